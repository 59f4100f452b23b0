//! Turns the chosen columns into numbers: a survey of what each holds, then the conversion.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use efh_engine::Dataset;
use efh_engine::internals::{DatasetBuilder, folded};
use efh_runtime::{Error, ErrorKind, Result};

use super::cell::{Content, unmarked};
use super::records::Record;
use super::table::{Pass, Table, no_rows};
use super::{Choice, Csv};
use crate::files::bytes::{Input, changed};
use crate::files::lines::quoted;
use crate::files::rows::{Rows, check_chunk};

/// Every chunk carries all the labels, so a column of identifiers would make memory grow with the file.
const MAX_CHUNK_LABELS: usize = 100_000;
const MAX_CHUNK_LABEL_BYTES: usize = 16 << 20;

const TRUTHS: [[&str; 2]; 2] = [["no", "yes"], ["false", "true"]];

#[derive(Default)]
struct Column {
    place: usize,
    /// The labels that a record's enum or the options declare, folded. They are text, whatever they look like.
    declared: HashSet<String>,
    is_text: bool,
    has_numbers: bool,
    /// Whether some comma in it can only be a decimal mark.
    has_decimal_comma: bool,
    /// The options say that no comma is one.
    commas_are_text: bool,
    /// A text column's labels: by the folded form, the first spelling and the code.
    labels: BTreeMap<String, (String, usize)>,
    /// The spelling of each code.
    spellings: Vec<String>,
}

/// The chosen columns of a table.
pub(super) struct Columns {
    table: Table,
    columns: Vec<Column>,
    /// The cells that a row needs. Short rows are not padded, so a table never has more cells than its file.
    width: usize,
    drops_incomplete_rows: bool,
    decimal_comma: bool,
}

impl Columns {
    /// `chunk` is the number of rows that will be read at a time, unless it is all of them.
    pub(super) fn survey(input: &Input, options: &Csv, chunk: Option<usize>) -> Result<Self> {
        let table = Table::find(input, options)?;
        let places = table.choose(options)?;
        let commas_are_text = options.decimal_comma == Some(false);
        let mut columns: Vec<_> =
            places.iter().map(|&place| Column { place, commas_are_text, ..Column::default() }).collect();
        if let Choice::Fields(fields) = &options.choice {
            for (column, (_, labels)) in columns.iter_mut().zip(fields) {
                column.declared = labels.iter().map(|label| folded(label)).collect();
            }
        }
        let mut promised = Vec::new();
        for (name, labels) in &options.labels {
            let place = table.place_of(name)?;
            promised.push((place, labels));
            if HashSet::<_>::from_iter(labels.iter().map(|label| folded(label))).len()
                < HashSet::<_>::from_iter(labels).len()
            {
                let cause =
                    format!("labels of {name:?} differ only in letter case or spacing, which makes them one");
                return Err(Error::new(ErrorKind::Setting, cause, "respell them in the file"));
            }
            for column in columns.iter_mut().filter(|column| column.place == place) {
                column.declared.extend(labels.iter().map(|label| folded(label)));
                column.is_text = true;
            }
        }
        chunk.map_or(Ok(()), |rows| check_chunk(rows, columns.len()))?;
        let width = places.iter().max().map_or(0, |last| last + 1);
        let drops_incomplete_rows = options.drop_incomplete_rows;
        let mut this = Self { table, columns, width, drops_incomplete_rows, decimal_comma: false };
        this.observe(chunk.is_some())?;
        // The numbers above a column's first word prove to be labels too.
        if this.columns.iter().any(|column| column.is_text && column.has_numbers) {
            this.columns.iter_mut().for_each(|column| column.labels.clear());
            this.observe(chunk.is_some())?;
        }
        DatasetBuilder::new(this.columns.len())?;
        for (place, labels) in promised {
            for column in this.columns.iter_mut().filter(|column| column.place == place) {
                labels
                    .iter()
                    .for_each(|label| _ = column.labels.entry(folded(label)).or_insert((label.clone(), 0)));
            }
        }
        this.columns.iter_mut().for_each(Column::assign_codes);
        this.decimal_comma = options.decimal_comma == Some(true)
            || this.columns.iter().any(|column| column.has_decimal_comma && !column.is_text);
        Ok(this)
    }

    /// Notes what each column holds, and its labels from where it is known to be text.
    fn observe(&mut self, limits_labels: bool) -> Result<()> {
        let (mut pass, mut has_rows) = (self.table.start()?, false);
        let (mut labels, mut label_bytes) = (0, 0);
        while self.advance(&mut pass)? {
            has_rows = true;
            for column in &mut self.columns {
                let Some(new) = column.observe(pass.row()) else { continue };
                (labels, label_bytes) = (labels + 1, label_bytes + new.len());
                if limits_labels && (labels > MAX_CHUNK_LABELS || label_bytes > MAX_CHUNK_LABEL_BYTES) {
                    return Err(self.too_many_labels(pass.row()));
                }
            }
        }
        if !has_rows && self.table.advance(&mut self.table.start()?, 0)? {
            let cause = "every row has a missing value in a chosen column";
            return Err(Error::new(ErrorKind::Shape, cause, "leave out the columns with the most gaps"));
        }
        if has_rows { Ok(()) } else { Err(no_rows()) }
    }

    fn too_many_labels(&self, row: &Record) -> Error {
        let most =
            self.columns.iter().max_by_key(|column| column.labels.len()).map_or(0, |column| column.place);
        let cause = format!(
            "the labels are past the limit for chunks of {MAX_CHUNK_LABELS}, or {} MiB",
            MAX_CHUNK_LABEL_BYTES >> 20
        );
        let remedy = "leave out identifiers and free text with `Csv::new().without([…])`";
        self.table.error(row, ErrorKind::Limit, cause, remedy).at_column(most, self.table.name(most))
    }

    /// Moves an error from a cell of the data set to the line and column that it was read from.
    pub(super) fn place_in_file(&self, error: Error) -> Error {
        let (Some(wanted), Some(column)) = (error.row(), error.column()) else { return error };
        let place = self.columns[column].place;
        let Ok(mut pass) = self.table.start() else { return error };
        if !(0..=wanted).all(|_| self.advance(&mut pass) == Ok(true)) {
            return error;
        }
        let moved = self.table.error(pass.row(), error.kind(), error.cause(), error.remedy());
        moved.at_column(place, self.table.name(place))
    }

    /// Moves to the next row that is not dropped.
    fn advance(&self, pass: &mut Pass) -> Result<bool> {
        while self.table.advance(pass, self.width)? {
            let is_missing = |column: &Column| column.content(pass.row()) == Content::Missing;
            if !(self.drops_incomplete_rows && self.columns.iter().any(is_missing)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Rows for Columns {
    type Pass = Pass;

    fn input(&self) -> &Input {
        self.table.input()
    }

    fn start(&self) -> Result<Pass> {
        self.table.start()
    }

    fn next(&self, pass: &mut Pass, rows: usize) -> Result<Option<Dataset>> {
        let Self { table, columns, .. } = self;
        let mut builder = DatasetBuilder::new(columns.len())?;
        let (mut values, mut read) = (vec![0.0; columns.len()], 0);
        while read < rows && self.advance(pass)? {
            for (value, column) in values.iter_mut().zip(columns) {
                *value = column.convert(table, pass.row(), self.decimal_comma)?;
            }
            builder.push_with_gaps(&values)?;
            read += 1;
        }
        if read == 0 {
            return Ok(None);
        }
        for (index, column) in columns.iter().enumerate().filter(|(_, column)| !column.spellings.is_empty()) {
            builder.set_labels(index, column.spellings.clone());
        }
        let data = builder.finish()?;
        match columns.iter().map(|column| table.name(column.place)).collect::<Option<Vec<_>>>() {
            Some(names) => data.with_names(names).map(Some),
            None => Ok(Some(data)),
        }
    }
}

impl Column {
    fn content(&self, row: &Record) -> Content {
        let cell = row.cell(self.place);
        if !self.declared.is_empty() && self.declared.contains(&folded(cell)) {
            Content::Text
        } else {
            match Content::of(cell) {
                Content::CommaNumber { .. } | Content::Separated
                    if self.commas_are_text && cell.contains(',') =>
                {
                    Content::Text
                }
                content => content,
            }
        }
    }

    /// Labels are numbered in order, except that a column of yes and no reads as one of 1 and 0 would.
    fn assign_codes(&mut self) {
        let place = |word: &str| {
            TRUTHS.iter().find_map(|pair| Some((pair, pair.iter().position(|own| *own == word)?)))
        };
        let places = Option::<Vec<_>>::from_iter(self.labels.keys().map(|word| place(word)));
        match places.filter(|places| !places.is_empty() && self.declared.is_empty()) {
            Some(places) => {
                self.spellings = places[0].0.map(String::from).into();
                for (label, (_, code)) in self.labels.values_mut().zip(places) {
                    (label.1, self.spellings[code]) = (code, std::mem::take(&mut label.0));
                }
            }
            None => {
                for (code, label) in self.labels.values_mut().enumerate() {
                    label.1 = code;
                    self.spellings.push(std::mem::take(&mut label.0));
                }
            }
        }
    }

    /// Returns the row's label, if it is a new one.
    fn observe<'a>(&mut self, row: &'a Record) -> Option<&'a str> {
        let content = self.content(row);
        self.is_text |= content == Content::Text;
        if !self.is_text || content == Content::Missing {
            self.has_numbers |= content.is_numeric();
            self.has_decimal_comma |= matches!(content, Content::CommaNumber { may_be_thousands: false, .. });
            return None;
        }
        let label = unmarked(row.cell(self.place));
        let Entry::Vacant(entry) = self.labels.entry(folded(label)) else { return None };
        entry.insert((label.to_owned(), 0));
        Some(label)
    }

    fn code(&self, cell: &str) -> Result<f64> {
        self.labels.get(&folded(unmarked(cell))).map(|&(_, code)| code as f64).ok_or_else(changed)
    }

    fn convert(&self, table: &Table, row: &Record, decimal_comma: bool) -> Result<f64> {
        use ErrorKind::{Format, Value};

        let cell = row.cell(self.place);
        let refuse = |kind, cause: &str, remedy: &str| {
            let error = table.error(row, kind, format!("{} {cause}", quoted(cell)), remedy);
            Err(error.at_column(self.place, table.name(self.place)))
        };
        match self.content(row) {
            Content::Missing => Ok(f64::NAN),
            Content::Text => self.code(cell),
            _ if self.is_text => self.code(cell),
            Content::Number(value) | Content::CommaNumber { value, .. } if value.is_infinite() => {
                refuse(Value, "is not a finite number", "replace it, or delete the line")
            }
            Content::Number(_) if decimal_comma && cell.contains('.') => refuse(
                Format,
                "has a point, but the decimal mark of this file is a comma",
                "save the file with one decimal mark and no thousands separators",
            ),
            Content::CommaNumber { .. } if !decimal_comma => refuse(
                Format,
                "may have a decimal comma or a thousands separator",
                "set `Csv::new().decimal_comma(true)`, or save the file without thousands separators",
            ),
            Content::Separated => refuse(
                Format,
                "is several numbers, or one with thousands separators",
                "set the delimiter, as in `Csv::new().delimiter(b' ')`, or save the file without the separators",
            ),
            Content::Number(value) | Content::CommaNumber { value, .. } => Ok(value),
        }
    }
}
