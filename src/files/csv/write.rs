//! Writes a table so that it reads back as the same table, and no cell of it is a formula.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write;

use csv::{QuoteStyle, WriterBuilder};
use efh_engine::Dataset;
use efh_engine::internals::{Labels, numbered_name};
use efh_runtime::{Error, ErrorKind, Result};

use super::Csv;
use super::cell::{Content, marked, may_be_label, trimmed, unmarked};
use super::delimiter::{DELIMITERS, SAMPLE};
use super::records::MAX_COLUMNS;
use super::table::Table;
use crate::atomic::unwritable;
use crate::files::bytes::Input;
use crate::files::lines::{MAX_LINE_BYTES, quoted, too_long};

/// A table's names and labels, as they are written.
pub(in crate::files) struct Words {
    names: Vec<String>,
    /// Those of each text column, and then its word for a missing cell.
    labels: BTreeMap<usize, Vec<String>>,
}

impl Words {
    pub(in crate::files) fn numbered(columns: usize) -> Self {
        Self { names: (0..columns).map(numbered_name).collect(), labels: BTreeMap::new() }
    }

    pub(in crate::files) fn of(data: &Dataset) -> Result<Self> {
        let mut words = Self::numbered(data.columns());
        for column in 0..data.columns() {
            let name = data.names().map(|names| names[column].as_str());
            let place = |error: Error| error.at_column(column, name);
            words.names[column] = written(name.unwrap_or(&words.names[column])).map_err(place)?;
            let Some(labels) = data.labels(column) else { continue };
            check_distinct(labels).map_err(place)?;
            let mut cells = match numbers(labels) {
                Some(_) => labels.to_vec(),
                None => labels.iter().map(|label| written(label)).collect::<Result<_>>().map_err(place)?,
            };
            // Any rows may be written, so any of the labels may be all that the reader meets.
            let is_doubtful = labels.chunks(1).any(|label| may_be_label("NA", label));
            cells.push(if is_doubtful { "N/A" } else { "NA" }.into());
            words.labels.insert(column, cells);
        }
        Ok(words)
    }

    /// Writes the header and the rows, in which NaN is a missing cell.
    pub(in crate::files) fn write(
        &self,
        file: &mut dyn Write,
        delimiter: u8,
        (rows, columns): (usize, usize),
        cell: &dyn Fn(usize, usize) -> f64,
    ) -> Result<()> {
        if columns > MAX_COLUMNS {
            let cause = format!("the table has {columns} columns, and the limit for CSV is {MAX_COLUMNS}");
            return Err(Error::new(ErrorKind::Limit, cause, "write it as npy"));
        }
        let mut words = self.names.iter().chain(self.labels.values().flatten());
        let may_split = |byte| DELIMITERS.contains(&byte) || columns == 1 && b" \r\n".contains(&byte);
        if !words.any(|word| word.starts_with('#') || word.bytes().any(may_split)) {
            return self.write_rows(file, delimiter, QuoteStyle::Necessary, (rows, columns), cell);
        }
        // Even in quotes, words can make another delimiter fit better. Only the reader can tell.
        let mut trial = Vec::new();
        self.write_rows(&mut trial, delimiter, QuoteStyle::NonNumeric, (rows.min(SAMPLE), columns), cell)?;
        let has_names = |table: Table| {
            table.width() == columns
                && self
                    .names
                    .iter()
                    .enumerate()
                    .all(|(column, name)| table.name(column) == Some(unmarked(name)))
        };
        if !Table::find(&Input::of_bytes(trial), &Csv::new().header(true)).is_ok_and(has_names) {
            let cause = "so many names and labels hold delimiters that the file would not read back";
            return Err(Error::new(ErrorKind::Value, cause, "take `,`, `;`, `|` and tabs out of the names"));
        }
        self.write_rows(file, delimiter, QuoteStyle::NonNumeric, (rows, columns), cell)
    }

    fn write_rows(
        &self,
        file: &mut dyn Write,
        delimiter: u8,
        quotes: QuoteStyle,
        (rows, columns): (usize, usize),
        cell: &dyn Fn(usize, usize) -> f64,
    ) -> Result<()> {
        let mut writer = WriterBuilder::new().delimiter(delimiter).quote_style(quotes).from_writer(file);
        let mut write = |record: &csv::StringRecord| {
            // Each cell may gain two quotes and a delimiter, and each quote in it another.
            let text = record.as_slice();
            if text.len() + text.matches('"').count() + 3 * columns > MAX_LINE_BYTES {
                return Err(too_long());
            }
            writer.write_record(record).map_err(unwritten)
        };
        write(&self.names.iter().collect())?;
        let (mut record, mut number) = (csv::StringRecord::new(), String::new());
        for row in 0..rows {
            record.clear();
            for column in 0..columns {
                record.push_field(match (cell(row, column), self.labels.get(&column)) {
                    // Unlike empty cells, a row of these is not an empty row.
                    (value, labels) if value.is_nan() => {
                        labels.and_then(|labels| labels.last()).map_or("NA", String::as_str)
                    }
                    (code, Some(labels)) => &labels[code as usize],
                    (value, None) => shortest(value, &mut number),
                });
            }
            write(&record).map_err(|error| error.at_row(row))?;
        }
        writer.flush().map_err(unwritable)
    }
}

pub(super) fn unwritten(error: csv::Error) -> Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => unwritable(error),
        _ => unwritable(std::io::ErrorKind::InvalidData.into()),
    }
}

/// The labels as numbers, if that loses nothing: a model matches such numbers to its labels.
pub(in crate::files) fn numbers(labels: &[String]) -> Option<Vec<f64>> {
    labels
        .iter()
        .map(|label| {
            label.parse().ok().filter(|number: &f64| number.is_finite() && number.to_string() == *label)
        })
        .collect()
}

/// The fewest digits that read back as the value.
pub(super) fn shortest(value: f64, text: &mut String) -> &str {
    text.clear();
    let is_plain = value == 0.0 || (1e-4..1e16).contains(&value.abs());
    if is_plain { write!(text, "{value}") } else { write!(text, "{value:e}") }
        .expect("a string takes any text");
    text
}

fn written(word: &str) -> Result<String> {
    let cell = marked(word);
    if unmarked(trimmed(&cell)) == word && Content::of(&cell) == Content::Text && !cell.contains('\0') {
        return Ok(cell);
    }
    let cause = format!("the name or label {} would not read back as it is", quoted(word));
    Err(Error::new(ErrorKind::Value, cause, "give it a letter, and no NUL or space at its end"))
}

fn check_distinct(labels: &[String]) -> Result<()> {
    let mut read = Labels::default();
    let twins = labels.iter().enumerate().find_map(|(code, label)| {
        let twin = read.admit(label);
        (twin != code).then(|| (&labels[twin], label))
    });
    // Where the reader is in doubt it asks, and nothing is lost.
    let twins = twins.filter(|_| read.doubt().is_none());
    twins.map_or(Ok(()), |(one, other)| {
        let cause = format!("the labels {} and {} would read back as one", quoted(one), quoted(other));
        Err(Error::new(ErrorKind::Value, cause, "make them differ in more than letter case and spacing"))
    })
}
