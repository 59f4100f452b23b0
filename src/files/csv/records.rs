//! Splits a file into records, and knows which line each is on.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::{Content, trimmed};
use crate::files::bytes::{Input, changed};
use crate::files::lines::{Lines, MAX_LINE_BYTES, is_line_end, quoted, too_long};

pub(super) const MAX_COLUMNS: usize = 1_000_000;
/// Enough of a record's lines to tell that they are rows.
const LINES_JUDGED: usize = 100;

/// How a file is cut into records.
#[derive(Clone)]
pub(super) struct Dialect {
    pub input: Input,
    pub skip_lines: u64,
    pub delimiter: u8,
    /// The delimiter is any run of spaces and tabs.
    pub is_aligned: bool,
    /// As [`Csv::quotes`](super::Csv::quotes) says.
    pub quotes: Option<bool>,
    /// The last line of the comments at the top. Without those, no line is a comment.
    pub last_comment: Option<u64>,
    /// That line is the header, as NumPy writes it.
    pub has_commented_header: bool,
}

/// One pass over the records that are not blank. A line of `""` is not: pandas writes it for a lone
/// missing cell.
pub(super) struct Records {
    parser: csv::Reader<Feed>,
    pub(super) current: Record,
    /// Some record so far began with a quote, and ended on its line.
    has_proper_quotes: bool,
}

#[derive(Clone, Default)]
pub(super) struct Record {
    fields: StringRecord,
    pub(super) line: u64,
    pub(super) follows_blank_line: bool,
    pub(super) starts_quoted: bool,
    /// Runs of spaces stood between its cells.
    pub(super) is_padded: bool,
    /// It starts as a comment does, in a file that has none at its top.
    pub(super) may_be_comment: bool,
}

/// Gives the parser one line at a time, so that a record is measured before the parser spends eight bytes on
/// each of its cells. The parser's own count of lines takes in neither a lone CR nor blank lines.
struct Feed {
    lines: Lines,
    /// How much of the current line the parser has had.
    fed: usize,
    dialect: Dialect,
    written: Written,
}

/// How the current record is written.
#[derive(Default)]
struct Written {
    line: u64,
    bytes: usize,
    delimiters: usize,
    quotes: usize,
    /// The number of cells that each of its first lines would have on its own.
    widths: Vec<usize>,
    starts_quoted: bool,
    is_empty_quotes: bool,
    may_be_comment: bool,
    follows_blank_line: bool,
}

impl Records {
    pub(super) fn new(dialect: &Dialect) -> Result<Self> {
        let feed = Feed {
            lines: Lines::new(&dialect.input)?,
            fed: 0,
            dialect: dialect.clone(),
            written: Written::default(),
        };
        let mut parser = ReaderBuilder::new();
        parser
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.delimiter)
            .quoting(dialect.quotes != Some(false));
        Ok(Self { parser: parser.from_reader(feed), current: Record::default(), has_proper_quotes: false })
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
            let Feed { written, dialect, .. } = self.parser.get_mut();
            (record.line, record.starts_quoted, record.may_be_comment) =
                (written.line, written.starts_quoted, written.may_be_comment);
            record.follows_blank_line |= std::mem::take(&mut written.follows_blank_line);
            written.bytes = 0;
            if dialect.is_aligned {
                record.is_padded = record.is_gapped();
                record.fields = record.fields.iter().filter(|cell| !cell.is_empty()).collect();
            }
            // The parser lets a stray quote swallow the lines after it. In one column, any line is like a row.
            let rows = written.widths.iter().filter(|&&width| width == record.width()).count();
            let is_trusted = dialect.quotes.is_some() || record.width() == 1 && self.has_proper_quotes;
            self.has_proper_quotes |= written.starts_quoted;
            if written.quotes % 2 == 1 && record.fields.as_slice().contains(['\r', '\n']) {
                let remedy = "close the quote, or make quotes plain text with `Csv::new().quotes(false)`";
                return Err(record.error("a quote is never closed", remedy));
            }
            if rows > 1 && 2 * rows > written.widths.len() && !is_trusted {
                let cell = record.fields.iter().find(|cell| cell.contains(['\r', '\n'])).unwrap_or_default();
                let cause = format!("quotes make one cell of {}, whose lines split like rows", quoted(cell));
                let remedy = "make quotes plain text with `Csv::new().quotes(false)`, or keep the cell with `.quotes(true)`";
                return Err(record.error(cause, remedy));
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
        let Self { lines, dialect, written, .. } = self;
        let is_header = |number| dialect.has_commented_header && dialect.last_comment == Some(number);
        while lines.advance()? && written.bytes == 0 && !is_header(lines.number()) {
            let is_skipped = lines.number() <= dialect.skip_lines
                || dialect.last_comment.is_some() && is_comment(lines.line());
            if !is_skipped && !is_line_end(&lines.line()[0]) {
                break;
            }
            written.follows_blank_line |= !is_skipped;
        }
        if written.bytes == 0 && dialect.quotes.is_none() {
            double_escaped_quotes(lines.line_mut());
        }
        self.fed = lines.line().iter().take_while(|&&byte| byte == b'#' && is_header(lines.number())).count();
        let (line, number) = (&lines.line()[self.fed..], lines.number());
        if str::from_utf8(line).is_err() || line.contains(&0) {
            let error = Error::new(
                ErrorKind::Format,
                "the line holds a NUL or is not UTF-8",
                "save it as CSV in UTF-8",
            );
            return Err(error.at_line(number));
        }
        if written.bytes == 0 {
            (written.line, written.quotes, written.delimiters) = (number, 0, 0);
            (written.starts_quoted, written.is_empty_quotes) =
                (line.starts_with(b"\""), line.trim_ascii() == b"\"\"");
            written.may_be_comment = is_comment(line);
            written.widths.clear();
        }
        let count = |wanted: u8| memchr::memchr_iter(wanted, line).count();
        written.bytes += line.len();
        written.quotes += count(b'"');
        let delimiters = count(dialect.delimiter);
        written.delimiters += delimiters;
        if written.widths.len() < LINES_JUDGED {
            let words = || line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
            written.widths.push(if dialect.is_aligned { words() } else { delimiters + 1 });
        }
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
        if self.dialect.is_aligned {
            out[..count].iter_mut().filter(|byte| **byte == b'\t').for_each(|tab| *tab = b' ');
        }
        Ok(count)
    }
}

/// R's `write.table` writes a quote inside a cell as `\"`. In standard CSV that ends a cell such as `"C:\"`, so it
/// counts only where the line's quotes make no sense otherwise.
fn double_escaped_quotes(line: &mut [u8]) {
    if !line.contains(&b'\\') {
        return;
    }
    let escapes =
        Vec::from_iter((0..line.len().saturating_sub(2)).filter(|&at| line[at..].starts_with(b"\\\"")));
    let quotes = line.iter().filter(|&&byte| byte == b'"').count();
    let is_odd = quotes % 2 == 1 || escapes.iter().any(|&at| line[at + 2].is_ascii_alphanumeric());
    if is_odd && quotes > escapes.len() && (quotes - escapes.len()).is_multiple_of(2) {
        escapes.into_iter().for_each(|at| line[at] = b'"');
    }
}

/// `# of rooms` and `#` are names of columns, and `#1` is a label.
pub(super) fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'#', b' ' | b'#' | b'\r' | b'\n', ..]) && !line.starts_with(b"# of ")
}

impl Record {
    pub(super) fn error(&self, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::new(ErrorKind::Format, cause, remedy).at_line(self.line)
    }

    /// Whether an empty cell stands between others.
    fn is_gapped(&self) -> bool {
        self.cells().take(self.extent()).skip_while(|cell| cell.is_empty()).any(str::is_empty)
    }

    /// The same after an empty cell.
    pub(super) fn indented(&self) -> Self {
        Self { fields: [""].into_iter().chain(&self.fields).collect(), ..*self }
    }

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

    pub(super) fn as_written(&self) -> impl Iterator<Item = &str> {
        self.fields.iter()
    }

    pub(super) fn cell(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", trimmed)
    }

    pub(super) fn has_space_before(&self, column: usize) -> bool {
        self.fields.get(column).is_some_and(|cell| cell.starts_with(' '))
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = Content> {
        self.cells().map(Content::of)
    }

    pub(super) fn has_number(&self) -> bool {
        self.contents().any(Content::is_numeric)
    }

    pub(super) fn has_text(&self) -> bool {
        self.contents().any(|content| content == Content::Text)
    }
}
