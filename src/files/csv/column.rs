//! What one column of a file holds, and the doubts that this leaves.

use std::collections::{HashMap, HashSet};

use efh_engine::internals::{Labels, folded, loses_digits};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::{Content, may_be_choices, may_be_label, may_be_thousands, unmarked};
use crate::files::lines::quoted;

const TRUTHS: [[&str; 2]; 2] = [["no", "yes"], ["false", "true"]];
/// More distinct words than this are no slips among numbers, but identifiers or free text.
const MOST_SLIPS: usize = 20;

/// A cell, and the line that it is on.
type Sighting = (String, u64);

/// What the cells have shown. Columns that are not read have one too, so that the choice changes nothing.
#[derive(Default)]
pub(super) struct Evidence {
    pub numbers: usize,
    pub words: usize,
    /// Some comma, and some point, can only be a decimal mark.
    pub has_decimal_comma: bool,
    pub has_decimal_point: bool,
    /// `950` and `3.750`, which no one format of decimals gives together.
    has_whole: bool,
    has_zero_after_point: bool,
    has_long_whole: bool,
    first_word: Option<Sighting>,
    pub gaps: Vec<Sighting>,
}

impl Evidence {
    pub(super) fn note(&mut self, cell: &str, content: Content, line: u64, delimiter: u8) {
        self.numbers += usize::from(content.is_numeric());
        match content {
            Content::Number(_) if self.has_decimal_point => {}
            Content::Number(value) if !cell.contains('.') => {
                self.has_whole = true;
                self.has_long_whole |= loses_digits(cell, value);
            }
            Content::Number(_) if may_be_thousands(cell) => self.has_zero_after_point |= cell.ends_with('0'),
            Content::Number(_) => self.has_decimal_point = true,
            Content::CommaNumber(_) => {
                self.has_decimal_comma |=
                    !(may_be_thousands(cell) || delimiter == b',' && may_be_choices(cell));
            }
            Content::Text => {
                self.words += 1;
                self.first_word.get_or_insert_with(|| (cell.to_owned(), line));
            }
            Content::Missing if !cell.is_empty() && self.gaps.iter().all(|(known, _)| known != cell) => {
                self.gaps.push((cell.to_owned(), line));
            }
            Content::Missing | Content::Separated => {}
        }
    }

    /// Whether it holds whole numbers that only their text tells apart.
    pub(super) fn has_long_identifiers(&self) -> bool {
        self.has_long_whole && !self.has_decimal_point && !self.has_decimal_comma
    }

    pub(super) fn has_thousands_points(&self) -> bool {
        self.has_whole && self.has_zero_after_point
    }
}

/// The labels of a column that is read.
#[derive(Default)]
pub(super) struct Text {
    /// Its numbers are labels too.
    pub takes_numbers: bool,
    /// The labels that the options or a record's enum give. They are text, whatever they look like.
    pub declared: Labels,
    labels: Labels,
    /// The code of each cell as it is written.
    pub codes: HashMap<String, usize>,
    doubtful_line: Option<u64>,
    /// The spelling of each code, once they are sorted.
    pub spellings: Vec<String>,
}

impl Text {
    pub(super) fn declare(&mut self, labels: &[impl AsRef<str>]) {
        let mut all = self.declared.spellings().to_vec();
        let mut known = HashSet::<_>::from_iter(all.clone());
        all.extend(
            labels.iter().map(|label| label.as_ref().to_owned()).filter(|label| known.insert(label.clone())),
        );
        self.declared = Labels::declared(&all);
        self.labels = self.declared.clone();
    }

    /// Returns whether the spelling is a new one.
    pub(super) fn admit(&mut self, cell: &str, line: u64) -> bool {
        let is_new = !self.codes.contains_key(cell);
        if is_new {
            self.codes.insert(cell.to_owned(), self.labels.admit(unmarked(cell)));
            self.doubtful_line = self.doubtful_line.or(self.labels.doubt().map(|_| line));
        }
        is_new
    }

    /// Decides whether a column of both numbers and words is text. `name` is how options name it.
    pub(super) fn settle_mixture(&mut self, evidence: &Evidence, name: &str) -> Result<()> {
        let Some((word, line)) =
            evidence.first_word.as_ref().filter(|_| evidence.numbers > 0 && !self.takes_numbers)
        else {
            return Ok(());
        };
        let words = self.labels.spellings().iter().filter(|label| label.starts_with(char::is_alphabetic));
        self.takes_numbers =
            words.count() > evidence.numbers.min(MOST_SLIPS) || !self.declared.spellings().is_empty();
        let remedy = format!(
            "correct it, or make it a missing cell with `Csv::new().missing([{}])`, or the column text with \
             `.categories([{name:?}])`; `.skip_lines(n)` skips a title, `.skip_rows(1)` a line of units, and `.footer(1)` a last line",
            quoted(word)
        );
        let cause = format!("{} is text, in a column that has numbers", quoted(word));
        if self.takes_numbers {
            Ok(())
        } else {
            Err(Error::new(ErrorKind::Value, cause, remedy).at_line(*line))
        }
    }

    /// Refuses labels that may be one or two, and gaps that may be labels unless they are `known` to be gaps.
    pub(super) fn check(&self, evidence: &Evidence, known: &dyn Fn(&str) -> bool, name: &str) -> Result<()> {
        if let (Some([one, other]), Some(line)) = (self.labels.doubt(), self.doubtful_line) {
            let [one, other] = [one, other].map(|label| quoted(label));
            let remedy = format!(
                "list the distinct labels: `Csv::new().labels({name:?}, [{one}, {other}])` keeps them apart, and `[{one}]` makes them one"
            );
            return Err(doubt(format!("{one} and {other} may be one label or two"), remedy, line));
        }
        let doubtful =
            evidence.gaps.iter().find(|(gap, _)| !known(gap) && may_be_label(gap, self.labels.spellings()));
        doubtful.map_or(Ok(()), |(gap, line)| {
            let gap = quoted(gap);
            let remedy = format!("choose with `Csv::new().labels({name:?}, [{gap}])` or `.missing([{gap}])`");
            Err(doubt(format!("{gap} may be a label or a missing cell"), remedy, *line))
        })
    }

    /// Numbers the labels in order, except that a column of yes and no reads as one of 1 and 0 would.
    pub(super) fn sort(&mut self) {
        let found = std::mem::take(&mut self.labels).spellings().to_vec();
        let mut order = Vec::from_iter(0..found.len());
        order.sort_by_cached_key(|&code| (folded(&found[code]), &found[code]));
        let truths = Option::<Vec<_>>::from_iter(order.iter().map(|&code| truth(&found[code])));
        let truths = truths.filter(|truths| !truths.is_empty() && self.declared.spellings().is_empty());
        self.spellings =
            truths.as_ref().map_or_else(|| found.clone(), |truths| truths[0].0.map(String::from).into());
        let mut new_codes = vec![0; found.len()];
        for (rank, &code) in order.iter().enumerate() {
            new_codes[code] = truths.as_ref().map_or(rank, |truths| truths[rank].1);
            self.spellings[new_codes[code]].clone_from(&found[code]);
        }
        self.codes.values_mut().for_each(|code| *code = new_codes[*code]);
    }
}

/// The pair of words that a word for no or yes is from, and its place there.
fn truth(word: &str) -> Option<([&'static str; 2], usize)> {
    TRUTHS
        .into_iter()
        .find_map(|pair| Some((pair, pair.iter().position(|own| own.eq_ignore_ascii_case(word))?)))
}

/// Whether the labels are a word for no and a word for yes, whose codes are the same in every table.
pub(in crate::files) fn are_truths(labels: &[String]) -> bool {
    labels.iter().map(|label| Some(truth(label)?.1)).eq([Some(0), Some(1)])
}

fn doubt(cause: String, remedy: String, line: u64) -> Error {
    Error::new(ErrorKind::Format, cause, remedy).at_line(line)
}
