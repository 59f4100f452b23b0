//! Finds a file's delimiter from its first records.

use std::cmp::Reverse;

use efh_runtime::{Error, ErrorKind, Result};

use super::Csv;
use super::cell::Content;
use super::records::{Dialect, Record, Records, is_comment};
use crate::files::bytes::Input;
use crate::files::lines::Lines;

pub(super) const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many records decide the delimiter and where the table starts.
pub(super) const SAMPLE: usize = 50;
/// Fewer do where they take more memory than this.
const SAMPLE_BYTES: usize = 8 << 20;
const SMALLEST_SAMPLE: usize = 3;

/// A file's first few records, as one dialect cuts them.
pub(super) struct Sample {
    pub dialect: Dialect,
    pub records: Vec<Record>,
    /// That of a malformed record which ends them.
    pub fault: Result<()>,
}

impl Sample {
    /// In the dialect that fits best.
    pub(super) fn find(input: &Input, options: &Csv) -> Result<Self> {
        let mut delimiters = options.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        if !delimiters[0].is_ascii() || b"\"\r\n".contains(&delimiters[0]) {
            let cause = format!("the byte {:#04x} cannot separate cells", delimiters[0]);
            return Err(Error::new(ErrorKind::Setting, cause, "choose an ASCII delimiter such as b';'"));
        }
        // A comma can be both the delimiter and the decimal mark only with the help of quotes.
        if options.decimal_comma == Some(true) && delimiters.contains(&b',') && !has_quote(input)? {
            delimiters.retain(|&delimiter| delimiter != b',');
        }
        let (skip_lines, quotes) = (options.skip_lines as u64, options.quotes);
        let last_comment = last_comment(input, skip_lines)?;
        let best = |ways: &[(u8, bool)]| {
            let tried = ways.iter().map(|&(delimiter, is_aligned)| {
                let input = input.clone();
                Self::of(Dialect {
                    input,
                    skip_lines,
                    delimiter,
                    is_aligned,
                    quotes,
                    last_comment,
                    has_commented_header: false,
                })
            });
            tried.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(Self::misfit).ok_or_else(|| {
                let cause = "without quotes, a comma cannot be both the delimiter and the decimal mark";
                Error::new(ErrorKind::Setting, cause, "drop `.delimiter(b',')` or `.decimal_comma(true)`")
            })
        };
        if options.delimiter == Some(b' ') {
            return best(&[(b' ', false), (b' ', true)]);
        }
        let plain = best(&Vec::from_iter(delimiters.into_iter().map(|delimiter| (delimiter, false))))?;
        let is_run_together = |row: &Record| row.contents().any(|content| content == Content::Separated);
        if options.delimiter.is_some() || plain.is_split() && !plain.is_mostly(is_run_together) {
            return Ok(plain);
        }
        let spaced = best(&[(b' ', true), (b' ', false)]).ok().filter(Self::is_table_of_words);
        Ok(spaced.filter(|spaced| !plain.is_split() || spaced.misfit() < plain.misfit()).unwrap_or(plain))
    }

    pub(super) fn of(dialect: Dialect) -> Result<Self> {
        let (mut pass, mut records, mut bytes) = (Records::new(&dialect)?, Vec::new(), 0);
        while records.len() < if bytes < SAMPLE_BYTES { SAMPLE } else { SMALLEST_SAMPLE } {
            match pass.advance() {
                Ok(true) => records.push(pass.current.compact()),
                // Under a wrong delimiter, a quote may stay open until the row is past its limit.
                Err(error) if error.kind() != ErrorKind::Format && !pass.spans_lines() => return Err(error),
                Err(error) => return Ok(Self { dialect, records, fault: Err(error) }),
                Ok(false) => break,
            }
            bytes += pass.current.bytes();
        }
        Ok(Self { dialect, records, fault: Ok(()) })
    }

    /// The most common number of cells; of equally common ones, the last.
    pub(super) fn width(&self) -> usize {
        self.records.iter().map(Record::width).max_by_key(|&width| self.alike(width)).unwrap_or(0)
    }

    fn alike(&self, width: usize) -> usize {
        self.records.iter().filter(|record| record.width() == width).count()
    }

    fn is_mostly(&self, holds: impl Fn(&Record) -> bool) -> bool {
        2 * self.records.iter().filter(|record| holds(record)).count() >= self.records.len().max(1)
    }

    fn is_split(&self) -> bool {
        let width = self.width();
        width > 1 && self.is_mostly(|record| record.width() == width)
    }

    /// The right delimiter splits the most records alike, then leaves the fewest quotes inside cells, and then the
    /// fewest cells that are empty or no number.
    fn misfit(&self) -> (Reverse<usize>, usize, usize) {
        let cells = || self.records.iter().flat_map(Record::cells);
        let is_odd =
            |cell: &&str| cell.is_empty() || matches!(Content::of(cell), Content::Text | Content::Separated);
        let alike = if self.width() > 1 { self.alike(self.width()) } else { 0 };
        (Reverse(alike), cells().map(|cell| cell.matches('"').count()).sum(), cells().filter(is_odd).count())
    }

    /// Whether what spaces split is a table, and not one column of phrases such as `5 cm` or `New York`.
    fn is_table_of_words(&self) -> bool {
        let is_header = |row: &Record| !row.has_number() && row.width() >= (self.width() - 1).max(2);
        let has_value = |row: &Record| row.contents().any(|content| content != Content::Text);
        let is_grid =
            self.width() > 2 && self.records.len() > 4 && self.alike(self.width()) == self.records.len();
        self.is_split()
            && (is_grid
                || self.is_mostly(|row| row.is_padded || row.starts_quoted || !row.has_text())
                || self.is_mostly(has_value)
                    && (is_header(&self.records[0]) || self.dialect.last_comment.is_some()))
    }
}

fn has_quote(input: &Input) -> Result<bool> {
    let mut lines = Lines::new(input)?;
    while lines.advance()? && !lines.line().contains(&b'"') {}
    Ok(!lines.line().is_empty())
}

fn last_comment(input: &Input, skip_lines: u64) -> Result<Option<u64>> {
    let (mut lines, mut last) = (Lines::new(input)?, None);
    while lines.advance()? {
        match lines.line() {
            line if lines.number() <= skip_lines || line.trim_ascii().is_empty() => {}
            line if is_comment(line) => last = Some(lines.number()),
            _ => break,
        }
    }
    Ok(last)
}
