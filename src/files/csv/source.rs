//! Finds a file's delimiter from its first records.

use std::cmp::Reverse;

use efh_runtime::{Error, ErrorKind, Result};

use super::Csv;
use super::cell::Content;
use super::records::{Record, Records};
use crate::files::bytes::Input;
use crate::files::lines::Lines;

pub(super) const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many records decide the delimiter and where the table starts.
pub(super) const SAMPLE: usize = 50;
/// Fewer do where they take more memory than this.
const SAMPLE_BYTES: usize = 8 << 20;
const SMALLEST_SAMPLE: usize = 3;

pub(super) struct Source {
    pub(super) input: Input,
    skip_lines: usize,
    delimiter: u8,
}

impl Source {
    pub(super) fn new(input: &Input, options: &Csv) -> Result<Self> {
        let mut candidates = options.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        if !candidates[0].is_ascii() || b"\"\r\n".contains(&candidates[0]) {
            let cause = format!("the byte {:#04x} cannot separate cells", candidates[0]);
            return Err(Error::new(ErrorKind::Setting, cause, "choose an ASCII delimiter such as b';'"));
        }
        // A comma can be both the delimiter and the decimal mark only with the help of quotes.
        if options.decimal_comma == Some(true) && candidates.contains(&b',') && !has_quote(input)? {
            candidates.retain(|&delimiter| delimiter != b',');
        }
        let tried = candidates.into_iter().map(|delimiter| {
            let source = Self { input: input.clone(), skip_lines: options.skip_lines, delimiter };
            source.sample().map(|(sample, _)| (misfit(&sample), source))
        });
        let best = tried.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(|(misfit, _)| *misfit);
        best.map(|(_, source)| source).ok_or_else(|| {
            let cause = "without quotes, a comma cannot be both the delimiter and the decimal mark";
            Error::new(ErrorKind::Setting, cause, "drop `.delimiter(b',')` or `.decimal_comma(true)`")
        })
    }

    pub(super) fn records(&self) -> Result<Records> {
        Records::new(&self.input, self.skip_lines, self.delimiter)
    }

    /// The first few records, and the fault of a malformed one that ends them.
    pub(super) fn sample(&self) -> Result<(Vec<Record>, Result<()>)> {
        let (mut records, mut sample, mut bytes) = (self.records()?, Vec::new(), 0);
        while sample.len() < if bytes < SAMPLE_BYTES { SAMPLE } else { SMALLEST_SAMPLE } {
            match records.advance() {
                Ok(true) => sample.push(records.current.compact()),
                // Under a wrong delimiter, a quote may stay open until the row is past its limit.
                Err(error) if error.kind() != ErrorKind::Format && !records.spans_lines() => {
                    return Err(error);
                }
                Err(error) => return Ok((sample, Err(error))),
                Ok(false) => break,
            }
            bytes += records.current.bytes();
        }
        Ok((sample, Ok(())))
    }
}

/// The right delimiter splits the most records alike, then leaves the fewest quotes inside cells, and then the
/// fewest cells that are no number.
fn misfit(sample: &[Record]) -> (Reverse<usize>, usize, usize) {
    let width = usual_width(sample);
    let alike = sample.iter().filter(|record| width > 1 && record.width() == width).count();
    let cells = || sample.iter().flat_map(Record::cells);
    let quotes = cells().map(|cell| cell.matches('"').count()).sum();
    let odd = |cell: &&str| matches!(Content::of(cell), Content::Text | Content::Separated);
    (Reverse(alike), quotes, cells().filter(odd).count())
}

/// The most common number of cells; of equally common ones, the last.
pub(super) fn usual_width(sample: &[Record]) -> usize {
    let count = |width: &usize| sample.iter().filter(|record| record.width() == *width).count();
    sample.iter().map(Record::width).max_by_key(count).unwrap_or(0)
}

fn has_quote(input: &Input) -> Result<bool> {
    let mut lines = Lines::new(input)?;
    while lines.advance()? && !lines.line().contains(&b'"') {}
    Ok(!lines.line().is_empty())
}
