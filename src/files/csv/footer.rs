//! Whether a table's last line is a row.

use efh_runtime::{Error, ErrorKind, Result};

use super::cell::Content;
use super::records::Record;

const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// Fewer small numbers than this could add up by chance.
const FEWEST_TERMS: usize = 6;

#[derive(Default)]
pub(super) struct Footer {
    columns: Vec<Sum>,
    rows: usize,
    line: u64,
    /// How many rows have a word for a total, and whether the last does.
    totals: usize,
    has_total: bool,
    is_note: bool,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    above: f64,
    largest: f64,
    last: f64,
}

impl Footer {
    pub(super) fn note(&mut self, row: &Record, contents: &[Content]) {
        let number = |content: &Content| {
            if let Content::Number(value) | Content::CommaNumber(value) = *content { value } else { 0.0 }
        };
        self.note_numbers(row.line, contents.iter().map(number));
        let is_total =
            |cell: &str| TOTALS.iter().any(|word| word.eq_ignore_ascii_case(cell.trim_end_matches(':')));
        self.has_total = contents
            .iter()
            .enumerate()
            .any(|(place, content)| *content == Content::Text && is_total(row.cell(place)));
        self.is_note = row.follows_blank_line && contents.len() > 2 && row.extent() == 1 && row.has_text();
        self.totals += usize::from(self.has_total);
    }

    /// The same for a row without words, with 0 for each gap.
    pub(super) fn note_numbers(&mut self, line: u64, numbers: impl ExactSizeIterator<Item = f64>) {
        self.columns.resize(numbers.len(), Sum::default());
        for (sum, last) in self.columns.iter_mut().zip(numbers) {
            *sum = Sum { above: sum.above + sum.last, largest: sum.largest.max(sum.last.abs()), last };
        }
        (self.rows, self.line) = (self.rows + 1, line);
    }

    pub(super) fn check(&self) -> Result<()> {
        let filled = || self.columns.iter().filter(|sum| sum.last != 0.0);
        let sums = filled()
            .filter(|sum| sum.last.abs() > sum.largest && (sum.last / sum.above - 1.0).abs() < 1e-6)
            .count();
        let sign = match self.rows {
            ..=2 => return Ok(()),
            _ if self.has_total && self.totals == 1 && filled().count() > 0 => "alone has a word for a total",
            4.. if 2 * sums >= filled().count()
                && (sums * (self.rows - 1) >= FEWEST_TERMS || filled().any(|sum| sum.largest >= 10.0)) =>
            {
                "holds the sums of the rows above"
            }
            _ if self.is_note => "stands apart and has one cell",
            _ => return Ok(()),
        };
        let remedy = "leave it out with `Csv::new().footer(1)`, or keep it with `.footer(0)`";
        Err(Error::new(
            ErrorKind::Format,
            format!("the last line {sign}, so it may be no row of data"),
            remedy,
        )
        .at_line(self.line))
    }
}
