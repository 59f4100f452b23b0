//! Splits a file into records, and knows which line each is on.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::{Content, trimmed};
use crate::files::bytes::{Input, changed};
use crate::files::lines::{Lines, MAX_LINE_BYTES, is_line_end, too_long};

pub(super) const MAX_COLUMNS: usize = 1_000_000;

/// One pass over the records that are not blank. A line of `""` is not: pandas writes it for a lone
/// missing cell.
pub(super) struct Records {
    parser: csv::Reader<Feed>,
    pub(super) current: Record,
}

#[derive(Clone, Default)]
pub(super) struct Record {
    fields: StringRecord,
    pub(super) line: u64,
    pub(super) follows_blank_line: bool,
}

/// Gives the parser one line at a time, so that a record is measured before the parser spends eight bytes on
/// each of its cells. The parser's own count of lines takes in neither a lone CR nor blank lines.
struct Feed {
    lines: Lines,
    /// How much of the current line the parser has had.
    fed: usize,
    delimiter: u8,
    written: Written,
}

/// How the current record is written.
#[derive(Default)]
struct Written {
    line: u64,
    bytes: usize,
    delimiters: usize,
    quotes: usize,
    is_empty_quotes: bool,
    follows_blank_line: bool,
}

impl Records {
    pub(super) fn new(input: &Input, skip_lines: usize, delimiter: u8) -> Result<Self> {
        let mut lines = Lines::new(input)?;
        while lines.number() < skip_lines as u64 && lines.advance()? {}
        let feed = Feed { fed: lines.line().len(), lines, delimiter, written: Written::default() };
        let parser =
            ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(feed);
        Ok(Self { parser, current: Record::default() })
    }

    /// Whether the record that is being read has gone past its first line.
    pub(super) fn spans_lines(&self) -> bool {
        let Feed { written, lines, .. } = self.parser.get_ref();
        written.bytes > 0 && written.line < lines.number()
    }

    /// Moves to the next record, if there is one.
    pub(super) fn advance(&mut self) -> Result<bool> {
        let record = &mut self.current;
        record.follows_blank_line = false;
        while self.parser.read_record(&mut record.fields).map_err(fault_of_feed)? {
            let written = std::mem::take(&mut self.parser.get_mut().written);
            record.line = written.line;
            record.follows_blank_line |= written.follows_blank_line;
            // The parser lets an open quote swallow the lines after it.
            if written.quotes % 2 == 1 && record.fields.as_slice().contains(['\r', '\n']) {
                let remedy = "close the quote, or write a quote inside a cell twice";
                return Err(
                    Error::new(ErrorKind::Format, "a quote is never closed", remedy).at_line(record.line)
                );
            }
            if record.extent() > 0 || written.is_empty_quotes {
                return Ok(true);
            }
            record.follows_blank_line = true;
        }
        Ok(false)
    }
}

/// The parser has no faults of its own, as it takes records of any width and is fed only UTF-8.
fn fault_of_feed(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.downcast().unwrap_or_else(|_| changed()),
        _ => changed(),
    }
}

impl Feed {
    fn advance(&mut self) -> Result<()> {
        self.fed = 0;
        let written = &mut self.written;
        while self.lines.advance()? && written.bytes == 0 && is_line_end(&self.lines.line()[0]) {
            written.follows_blank_line = true;
        }
        let (line, number) = (self.lines.line(), self.lines.number());
        if str::from_utf8(line).is_err() || line.contains(&0) {
            let error = Error::new(
                ErrorKind::Format,
                "the line holds a NUL or is not UTF-8",
                "save it as CSV in UTF-8",
            );
            return Err(error.at_line(number));
        }
        if written.bytes == 0 {
            (written.line, written.is_empty_quotes) = (number, line.trim_ascii() == b"\"\"");
        }
        let count = |wanted: u8| line.iter().filter(|&&byte| byte == wanted).count();
        written.bytes += line.len();
        written.quotes += count(b'"');
        written.delimiters += count(self.delimiter);
        if written.delimiters >= MAX_COLUMNS {
            let cause = format!("the row has more than the limit of {MAX_COLUMNS} columns");
            let remedy = "write one observation on each line, and close every quote";
            return Err(Error::new(ErrorKind::Limit, cause, remedy).at_line(written.line));
        }
        if written.bytes > MAX_LINE_BYTES { Err(too_long().at_line(written.line)) } else { Ok(()) }
    }
}

impl Read for Feed {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.fed == self.lines.line().len() {
            self.advance().map_err(io::Error::other)?;
        }
        let count = (&self.lines.line()[self.fed..]).read(out)?;
        self.fed += count;
        Ok(count)
    }
}

impl Record {
    /// A copy without the spare room that the longest record so far has left.
    pub(super) fn compact(&self) -> Self {
        Self { fields: self.fields.iter().collect(), ..*self }
    }

    /// The memory that its cells need.
    pub(super) fn bytes(&self) -> usize {
        self.fields.as_slice().len() + self.width() * size_of::<usize>()
    }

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
