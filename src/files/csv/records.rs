//! Splits a file into records, and knows which line each is on.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};
use efh_runtime::{Error, ErrorKind, Result};

use super::Csv;
use super::cell::{Content, trimmed};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
const LINE_ENDS: [char; 2] = ['\r', '\n'];
const MAX_COLUMNS: usize = 1_000_000;
/// How many records decide the delimiter and where the table starts.
const SAMPLE: usize = 50;

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    text: &'a str,
    /// The offset of the first byte that is not skipped.
    start: usize,
    delimiter: u8,
}

#[derive(Clone, Default)]
pub(super) struct Record {
    fields: StringRecord,
    offset: usize,
    pub(super) follows_blank_line: bool,
}

impl<'a> Source<'a> {
    pub(super) fn new(bytes: &'a [u8], options: &Csv) -> Result<Self> {
        let text = decode(bytes)?;
        let start = line_starts(text.as_bytes()).nth(options.skip_lines).unwrap_or(text.len());
        let mut candidates = options.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        if !candidates[0].is_ascii() || b"\"\r\n".contains(&candidates[0]) {
            let cause = format!("the byte {:#04x} cannot separate cells", candidates[0]);
            return Err(Error::new(ErrorKind::Setting, cause, "choose an ASCII delimiter such as b';'"));
        }
        // A comma can be both the delimiter and the decimal mark only with the help of quotes.
        if options.decimal_comma && !text.contains('"') {
            candidates.retain(|&delimiter| delimiter != b',');
        }
        check_width(&text[start..], &candidates)?;
        let sources = candidates.iter().map(|&delimiter| Self { text, start, delimiter });
        sources.min_by_key(|source| source.misfit()).ok_or_else(|| {
            let cause = "without quotes, a comma cannot be both the delimiter and the decimal mark";
            Error::new(ErrorKind::Setting, cause, "drop `.delimiter(b',')` or `.decimal_comma()`")
        })
    }

    /// The right delimiter splits the most records alike, and then leaves the fewest cells that are no number.
    fn misfit(self) -> (Reverse<usize>, usize) {
        let sample = self.sample();
        let width = usual_width(&sample);
        let alike = sample.iter().filter(|record| width > 1 && record.width() == width).count();
        let odd = |cell: &&str| matches!(Content::of(cell), Content::Text | Content::Separated);
        (Reverse(alike), sample.iter().flat_map(Record::cells).filter(odd).count())
    }

    /// The first few records. A faulty one ends them, and is reported when the whole file is read.
    pub(super) fn sample(self) -> Vec<Record> {
        self.records().take(SAMPLE).map_while(Result::ok).collect()
    }

    /// Every record that is not blank. A line of `""` is not: pandas writes it for a lone missing cell.
    pub(super) fn records(self) -> impl Iterator<Item = Result<Record>> {
        let mut reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .from_reader(&self.text.as_bytes()[self.start..]);
        let mut record = Record::default();
        let mut next = move || {
            record.follows_blank_line = false;
            loop {
                record.offset = self.start + reader.position().byte() as usize;
                let malformed = |record: &Record, cause: String| {
                    let remedy = "close the quote, or write a quote inside a cell twice";
                    Error::new(ErrorKind::Format, cause, remedy).at_line(self.line(record))
                };
                if !reader
                    .read_record(&mut record.fields)
                    .map_err(|error| malformed(&record, error.to_string()))?
                {
                    return Ok(None);
                }
                // The parser lets an open quote swallow the lines after it.
                let written = &self.text[record.offset..self.start + reader.position().byte() as usize];
                if written.matches('"').count() % 2 == 1 && record.fields.as_slice().contains(LINE_ENDS) {
                    return Err(malformed(&record, "a quote is never closed".into()));
                }
                // The parser stops between a CR and its LF.
                let ends_line = self.text[..record.offset].ends_with('\r') && written.starts_with('\n');
                record.follows_blank_line |= written[usize::from(ends_line)..].starts_with(LINE_ENDS);
                if record.extent() > 0 || written.trim() == "\"\"" {
                    return Ok(Some(record.clone()));
                }
                record.follows_blank_line = true;
            }
        };
        std::iter::from_fn(move || next().transpose())
    }

    /// Counted here, because the parser's count takes in neither a lone CR nor the blank lines before a record.
    pub(super) fn line(self, record: &Record) -> u64 {
        let rest = self.text[record.offset..].trim_start_matches(LINE_ENDS);
        line_at(self.text.as_bytes(), self.text.len() - rest.len())
    }
}

impl Record {
    /// The number of cells.
    pub(super) fn width(&self) -> usize {
        self.fields.len()
    }

    /// The number of cells, less the empty ones at the end.
    pub(super) fn extent(&self) -> usize {
        self.width() - self.cells().rev().take_while(|cell| cell.is_empty()).count()
    }

    pub(super) fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.fields.iter().map(trimmed)
    }

    pub(super) fn cell(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", trimmed)
    }

    pub(super) fn has_number(&self) -> bool {
        self.cells().any(|cell| Content::of(cell).is_numeric())
    }

    pub(super) fn has_text(&self) -> bool {
        self.cells().any(|cell| Content::of(cell) == Content::Text)
    }
}

/// The most common number of cells; of equally common ones, the last.
pub(super) fn usual_width(sample: &[Record]) -> usize {
    let count = |width: &usize| sample.iter().filter(|record| record.width() == *width).count();
    sample.iter().map(Record::width).max_by_key(count).unwrap_or(0)
}

fn decode(bytes: &[u8]) -> Result<&str> {
    let not_text = |offset| {
        Error::new(ErrorKind::Format, "the file is not UTF-8 text", "save it as CSV in UTF-8")
            .at_line(line_at(bytes, offset))
    };
    let text = str::from_utf8(bytes).map_err(|error| not_text(error.valid_up_to()))?;
    text.find('\0').map_or(Ok(text.trim_start_matches('\u{feff}')), |offset| Err(not_text(offset)))
}

/// Refuses an overlong line before the parser spends eight bytes on each of its cells.
fn check_width(text: &str, delimiters: &[u8]) -> Result<()> {
    let is_long = |line: &&str| line.len() >= MAX_COLUMNS;
    let too_wide =
        |line: &str| delimiters.iter().any(|&d| line.split(char::from(d)).nth(MAX_COLUMNS).is_some());
    if text.split('\n').filter(is_long).flat_map(|line| line.split('\r')).filter(is_long).any(too_wide) {
        let cause = format!("a line has more than the limit of {MAX_COLUMNS} columns");
        return Err(Error::new(ErrorKind::Limit, cause, "write one observation on each line"));
    }
    Ok(())
}

fn line_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    (0..=bytes.len()).filter(|&offset| match bytes[..offset].last() {
        None | Some(b'\n') => true,
        Some(b'\r') => bytes.get(offset) != Some(&b'\n'),
        Some(_) => false,
    })
}

fn line_at(bytes: &[u8], offset: usize) -> u64 {
    line_starts(bytes).take_while(|&start| start <= offset).count() as u64
}
