//! Tables in text. `records` splits them, `delimiter` finds how, and `heading` and `footer` where the rows of the
//! `table` begin and end. `cell` reads one cell, `column` weighs a column's, and `columns` turns the chosen ones
//! into numbers. `write` goes the other way, and `fill` does both.

mod cell;
mod column;
mod columns;
mod delimiter;
mod fill;
mod footer;
mod heading;
mod plain;
mod records;
mod table;
mod write;

use std::ops::Range;
use std::path::Path;

use efh_engine::{Chunks, Dataset};
use efh_runtime::{Record, Result};

pub(super) use self::column::are_truths;
pub(super) use self::write::{Words, numbers};

use self::columns::Columns;
use super::bytes::Input;
use super::output;
use super::rows::Rows;

/// Options for reading a CSV or TSV file, gzipped or not.
///
/// The delimiter, the header, a title above it and decimal commas are recognised where the file leaves
/// no doubt; otherwise the error names the option that settles it. A column of words is
/// text: see [`Dataset::labels`]. An empty cell, `NA` and the like are missing cells.
///
/// ```
/// let pixels = efh::Csv::new().without(["digit"]).read("data/digits.csv")?;
/// assert_eq!((pixels.rows(), pixels.columns()), (1797, 64));
/// # Ok::<(), efh::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Csv {
    choice: Choice,
    without: Vec<String>,
    labels: Vec<(String, Vec<String>)>,
    missing: Vec<String>,
    header: Option<bool>,
    row_names: Option<bool>,
    footer: Option<usize>,
    quotes: Option<bool>,
    delimiter: Option<u8>,
    decimal_comma: Option<bool>,
    skip_lines: usize,
    skip_rows: usize,
    drop_incomplete_rows: bool,
}

#[derive(Clone, Debug, Default)]
enum Choice {
    #[default]
    All,
    Named(Vec<String>),
    Range(Range<usize>),
    /// A record's columns, each with its declared labels.
    Fields(Vec<(String, &'static [&'static str])>),
}

impl Csv {
    /// The defaults: every column, and the rest from the file itself.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads these columns, in this order. Letter case and stray spaces in a name do not matter.
    pub fn columns(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { choice: Choice::Named(owned(names)), ..self }
    }

    /// Reads the columns at these places in the file, counted from 0. Replaces an earlier choice.
    pub fn column_range(self, range: Range<usize>) -> Self {
        Self { choice: Choice::Range(range), ..self }
    }

    /// Leaves these columns out.
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.without.extend(owned(names));
        self
    }

    /// Reads these columns as text even where they hold numbers, such as years or postcodes.
    pub fn categories(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.labels.extend(owned(names).into_iter().map(|name| (name, Vec::new())));
        self
    }

    /// Reads the named column as text with at least these labels, whether or not the file has them. One such
    /// as `NA` is then not a missing cell, and those that differ only in letter case stay apart.
    pub fn labels(mut self, column: &str, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.labels.push((column.to_owned(), owned(labels)));
        self
    }

    /// Adds spellings of a missing cell in any column, such as `-` or a survey's `-99`.
    pub fn missing(mut self, spellings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.missing.extend(owned(spellings));
        self
    }

    /// Says whether each row starts with its name, for which the header has no cell. The names are left out.
    pub fn row_names(self, row_names: bool) -> Self {
        Self { row_names: Some(row_names), ..self }
    }

    /// Ignores this many lines at the end, such as totals or notes. Empty ones do not count.
    pub fn footer(self, lines: usize) -> Self {
        Self { footer: Some(lines), ..self }
    }

    /// Says whether `"` encloses a cell, which may then hold delimiters and line breaks, or is plain text.
    pub fn quotes(self, quotes: bool) -> Self {
        Self { quotes: Some(quotes), ..self }
    }

    /// Says whether the table's first line holds the columns' names.
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Sets the character between cells. Comma, semicolon, tab, `|` and spaces are recognised without it.
    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Says whether `1,234` is a little more than one. If not, it is text, and `1.234` is that number.
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Ignores this many lines at the start of the file, empty ones included.
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: lines, ..self }
    }

    /// Ignores this many rows below the header, such as a line of units.
    pub fn skip_rows(self, rows: usize) -> Self {
        Self { skip_rows: rows, ..self }
    }

    /// Leaves out each row with a missing value in a chosen column.
    pub fn drop_incomplete_rows(self) -> Self {
        Self { drop_incomplete_rows: true, ..self }
    }

    /// Reads the file, of up to 1 GiB after decompression. The column in an error is its place in the file.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        Input::whole(path.as_ref(), |input| Columns::survey(&input, self, None)?.all())
    }

    /// Reads a file of any size, `rows` rows at a time. Joined together, the chunks are what
    /// [`read`](Self::read) gives: this call looks through the whole file, so that each chunk has the same
    /// text columns and all their labels.
    ///
    /// # Errors
    /// The file cannot be read or is no table, `rows` is zero, a chunk would have more than 2²⁷ cells, or
    /// there are more than 100,000 labels. A bad cell is an error in its chunk.
    pub fn chunks(&self, path: impl AsRef<Path>, rows: usize) -> Result<Chunks<'static>> {
        Input::streamed(path.as_ref(), |input| {
            Ok(Columns::survey(&input, self, Some(rows))?.into_chunks(rows))
        })
    }

    /// Reads `source`, has `impute` fill in its table, and copies the file to `target` with those cells in its gaps. Every
    /// other cell stays as it was written, in the columns that are not read too. Comments and empty lines are left out.
    ///
    /// # Errors
    /// As for [`read`](Self::read) and [`write_csv`](crate::TableFiles::write_csv), or `impute` fails or changes the table's shape.
    pub fn fill(
        &self,
        source: impl AsRef<Path>,
        target: impl AsRef<Path>,
        impute: impl FnOnce(&Dataset) -> Result<Dataset>,
    ) -> Result<()> {
        let (columns, data) = Input::whole(source.as_ref(), |input| {
            let columns = Columns::survey(&input, self, None)?;
            columns.all().map(|data| (columns, data))
        })?;
        let filled = impute(&data)?;
        output::write(target.as_ref(), output::TEXT, &|file| fill::write(&columns, [&data, &filled], file))
    }

    /// Reads the columns that the record's fields name, in place of any other choice of columns.
    ///
    /// An array's columns are `name_0`, `name_1`, … or `name0`, `name1`, …. An enum's label is never taken
    /// for a missing value. Only an `Option` field takes a missing cell.
    pub fn read_records<R: Record>(&self, path: impl AsRef<Path>) -> Result<Vec<R>> {
        let fields = R::spec::<f32>().record_columns().into_iter().map(|column| (column.name, column.labels));
        let options = Self { choice: Choice::Fields(fields.collect()), ..self.clone() };
        Input::whole(path.as_ref(), |input| {
            let columns = Columns::survey(&input, &options, None)?;
            columns.all()?.to_exact_records().map_err(|error| columns.place_in_file(error))
        })
    }
}

impl Csv {
    /// The columns that the options name.
    fn names(&self) -> impl Iterator<Item = &str> {
        let chosen: Vec<_> = match &self.choice {
            Choice::Named(names) => names.iter().collect(),
            Choice::Fields(fields) => fields.iter().map(|(name, _)| name).collect(),
            Choice::All | Choice::Range(_) => Vec::new(),
        };
        chosen
            .into_iter()
            .chain(&self.without)
            .chain(self.labels.iter().map(|(name, _)| name))
            .map(String::as_str)
    }
}

fn owned(names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect()
}
