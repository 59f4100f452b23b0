//! How the cells of one column of data become the values of a unit.

use efh_runtime::contract::{Order, Support};
use efh_runtime::error::shown;
use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};

use crate::data::{Dataset, Labels, listed};

const NO_AND_YES: [[&str; 4]; 2] = [["no", "false", "n", "f"], ["yes", "true", "y", "t"]];

/// Below this, an `f64` holds every whole number.
const ALL_WHOLE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// What a unit takes in one column.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    Numbers,
    TwoValues([f64; 2]),
    Categories(usize),
}

impl Takes {
    pub fn new(support: Support, categories: usize) -> Self {
        match support {
            Support::Categories => Self::Categories(categories),
            _ => support.two_values().map_or(Self::Numbers, Self::TwoValues),
        }
    }

    pub fn of(unit: &Unit) -> Self {
        if unit.family.order == Order::Bins {
            Self::Numbers
        } else {
            Self::new(unit.family.support, unit.len())
        }
    }

    pub fn two_values(self) -> Option<[f64; 2]> {
        match self {
            Self::TwoValues(values) => Some(values),
            Self::Categories(2) => Some([0.0, 1.0]),
            _ => None,
        }
    }

    /// The value of a text that is no label of the model's.
    pub fn value_of(self, text: &str) -> Option<f64> {
        label_number(text).or_else(|| Some(self.two_values()?[truth(text)?]))
    }
}

/// 0 for a word for no, and 1 for a word for yes.
pub fn truth(text: &str) -> Option<usize> {
    NO_AND_YES.iter().position(|words| words.iter().any(|word| word.eq_ignore_ascii_case(text)))
}

/// The word for no that goes with a word for yes, and the other way round.
pub(crate) fn opposite(word: &str) -> Option<&'static str> {
    let truth = truth(word)?;
    Some(NO_AND_YES[1 - truth][NO_AND_YES[truth].iter().position(|own| own.eq_ignore_ascii_case(word))?])
}

/// The label of a category that the training data did not name.
pub(super) fn spare_label(code: usize) -> String {
    format!("(category {code})")
}

/// Each cell that the unit takes, in ascending order, with the unit's value for it.
#[derive(Clone)]
pub(super) struct Translation(Vec<(f64, f64)>);

impl Translation {
    /// `None` where the cells are the unit's values already, which is found without allocating.
    pub fn new(data: &Dataset, column: usize, takes: Takes, own: Option<&[String]>) -> Option<Self> {
        match data.labels(column) {
            Some(theirs) => Self::of_labels(theirs, takes, own),
            None => {
                own.filter(|own| own.iter().any(|label| label_number(label).is_some())).map(Self::of_numbers)
            }
        }
    }

    /// The same for cells that are places in `theirs`.
    pub fn of_labels(theirs: &[String], takes: Takes, own: Option<&[String]>) -> Option<Self> {
        Some(match (own, takes) {
            (Some(own), _) if own.starts_with(theirs) => return None,
            (Some(own), Takes::Categories(count)) => Self::between_labels(own, theirs, count),
            _ => {
                let values = || theirs.iter().map(|label| takes.value_of(label));
                if values().enumerate().all(|(code, value)| value == Some(code as f64)) {
                    return None;
                }
                Self::of_codes(values())
            }
        })
    }

    /// A label that no row uses does no harm: a part of a table keeps the labels of the whole.
    pub fn expect_known(
        &self,
        data: &Dataset,
        column: usize,
        takes: Takes,
        own: Option<&[String]>,
    ) -> Result<()> {
        let mut cells = (0..data.rows()).filter_map(|row| Some((row, data.get(row, column)?)));
        let Some((row, cell)) = cells.find(|&(_, cell)| self.get(cell).is_none()) else {
            return Ok(());
        };
        let theirs = data.labels(column);
        let value = theirs.map_or_else(|| shown(cell), |labels| format!("{:?}", labels[cell as usize]));
        Err(data.at_cell(refusal(&value, takes, own), row, column))
    }

    pub fn get(&self, cell: f64) -> Option<f64> {
        let pair = self.0.get(self.0.partition_point(|pair| pair.0 < cell))?;
        (pair.0 == cell).then_some(pair.1)
    }

    fn of_codes(values: impl Iterator<Item = Option<f64>>) -> Self {
        Self(values.enumerate().filter_map(|(code, value)| Some((code as f64, value?))).collect())
    }

    fn between_labels(own: &[String], theirs: &[String], count: usize) -> Self {
        let all = Vec::from_iter(own.iter().cloned().chain((own.len()..count).map(spare_label)));
        let (known, given) = (Labels::declared(&all), Labels::declared(theirs));
        // Where the data tells labels apart by their letter case, so must the match.
        let code =
            |label| if given.twins(label).len() > 1 { known.find_exactly(label) } else { known.find(label) };
        let numbers = Self::of_numbers(own);
        // A single letter, such as `f`, may stand for something else.
        let meaning = |label: &String| truth(label).filter(|_| label.len() > 1);
        let truths = Option::<Vec<_>>::from_iter(own.iter().map(meaning)).filter(|truths| truths.len() == 2);
        let by_truth = |label| truths.as_ref()?.iter().position(|&own| Some(own) == meaning(label));
        Self::of_codes(theirs.iter().map(|label| match code(label) {
            Some(code) => Some(code as f64),
            None => by_truth(label).map(|code| code as f64).or_else(|| numbers.get(label_number(label)?)),
        }))
    }

    /// Leaves out a number that two labels spell, such as `1.1` and `1.10`.
    pub fn of_numbers(labels: &[String]) -> Self {
        let numbered =
            labels.iter().enumerate().filter_map(|(code, label)| Some((label_number(label)?, code as f64)));
        let mut pairs: Vec<_> = numbered.collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self(pairs.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0]).collect())
    }
}

/// The number that a label spells, unless that would stand for other labels too.
pub fn label_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|&value: &f64| value.is_finite() && !loses_digits(text, value))
}

/// Whether a whole number has more digits than its `value` keeps, as a long identifier does.
#[inline]
pub fn loses_digits(number: &str, value: f64) -> bool {
    (ALL_WHOLE..f64::INFINITY).contains(&value.abs()) && {
        let digits = number.trim_start_matches(['+', '-', '−', '0']);
        digits.bytes().all(|digit| digit.is_ascii_digit())
            && ![value.abs().to_string(), format!("{:.0}", value.abs())].iter().any(|kept| kept == digits)
    }
}

pub(super) fn refusal(value: &str, takes: Takes, own: Option<&[String]>) -> Error {
    let (cause, remedy) = match (own, takes) {
        (Some(own), _) => (
            "is not a label that the model knows",
            format!("write one of {}, or declare it with `Csv::labels` for the first fit", listed(own)),
        ),
        (None, Takes::Categories(count)) => (
            "is text, where the model has numbered categories and no labels",
            format!("write a code from 0 to {}", count.saturating_sub(1)),
        ),
        (None, Takes::TwoValues([low, high])) => (
            "is text, where the model takes one of two values",
            format!("write {low} or {high}, no or yes, or false or true, or declare the column categorical"),
        ),
        (None, Takes::Numbers) => (
            "is text, where the model takes a number",
            format!("correct the cell, or leave the column out; {}", super::arrangement::REMEDY),
        ),
    };
    Error::new(ErrorKind::Value, format!("{value} {cause}"), remedy)
}
