//! Turns the chosen columns into numbers: a survey of what each holds, then the conversion.

use std::collections::{BTreeMap, BTreeSet};

use efh_runtime::{Dataset, DatasetBuilder, Error, ErrorKind, Result, folded};

use super::cell::{Content, quoted};
use super::records::Record;
use super::table::Table;
use super::{Choice, Csv};

#[derive(Default)]
struct Column {
    place: usize,
    /// The labels that a record's enum or the options declare, folded. They are text, whatever they look like.
    declared: BTreeSet<String>,
    is_text: bool,
    /// Whether some comma in it can only be a decimal mark.
    has_decimal_comma: bool,
    /// A text column's labels, as folded and as first spelt, in the order of the former.
    labels: Vec<(String, String)>,
}

/// The chosen columns of a table.
pub(super) struct Columns<'a> {
    table: &'a Table<'a>,
    options: &'a Csv,
    columns: Vec<Column>,
}

impl<'a> Columns<'a> {
    pub(super) fn survey(table: &'a Table<'a>, options: &'a Csv) -> Result<Self> {
        let places = table.choose(options)?;
        let mut columns: Vec<_> = places.iter().map(|&place| Column { place, ..Column::default() }).collect();
        if let Choice::Fields(fields) = &options.choice {
            for (column, (_, labels)) in columns.iter_mut().zip(fields) {
                column.declared = labels.iter().map(|label| folded(label)).collect();
            }
        }
        for (name, labels) in &options.labels {
            let place = table.place_of(name)?;
            for column in columns.iter_mut().filter(|column| column.place == place) {
                column.declared.extend(labels.iter().map(|label| folded(label)));
            }
        }
        table.for_each_row(|row| {
            if is_dropped(row, &columns, options) {
                return Ok(());
            }
            for column in columns.iter_mut().filter(|column| !column.is_text) {
                match column.content(row) {
                    Content::Text => column.is_text = true,
                    Content::CommaNumber { may_be_thousands: false, .. } => column.has_decimal_comma = true,
                    _ => {}
                }
            }
            Ok(())
        })?;
        let mut surveyed = Self { table, options, columns };
        surveyed.collect_labels()?;
        Ok(surveyed)
    }

    /// A column may prove to be text on its last line, so its labels take a pass of their own.
    fn collect_labels(&mut self) -> Result<()> {
        let texts = (0..self.columns.len()).filter(|&index| self.columns[index].is_text);
        let mut texts: Vec<_> = texts.map(|index| (index, BTreeMap::new())).collect();
        if !texts.is_empty() {
            self.for_each_row(|row| {
                for (index, labels) in &mut texts {
                    let column = &self.columns[*index];
                    if column.content(row) != Content::Missing {
                        let cell = row.cell(column.place);
                        labels.entry(folded(cell)).or_insert_with(|| cell.to_owned());
                    }
                }
                Ok(())
            })?;
        }
        texts
            .into_iter()
            .for_each(|(index, labels)| self.columns[index].labels = labels.into_iter().collect());
        Ok(())
    }

    pub(super) fn read(&self) -> Result<Dataset> {
        let Self { table, options, columns } = self;
        let mut builder = DatasetBuilder::new(columns.len())?;
        for (index, column) in columns.iter().enumerate().filter(|(_, column)| column.is_text) {
            builder.set_labels(index, column.labels.iter().map(|(_, spelling)| spelling.clone()).collect());
        }
        let decimal_comma =
            options.decimal_comma || columns.iter().any(|column| column.has_decimal_comma && !column.is_text);

        let (mut values, mut has_rows) = (vec![0.0; columns.len()], false);
        self.for_each_row(|row| {
            for (value, column) in values.iter_mut().zip(columns) {
                *value = column.convert(table, row, decimal_comma)?;
            }
            has_rows = true;
            builder.push_with_gaps(&values)
        })?;
        if !has_rows {
            let cause = "every row has a missing value in a chosen column";
            return Err(Error::new(ErrorKind::Shape, cause, "leave out the columns with the most gaps"));
        }
        let data = builder.finish()?;
        match columns.iter().map(|column| table.name(column.place)).collect::<Option<Vec<_>>>() {
            Some(names) => data.with_names(names),
            None => Ok(data),
        }
    }

    /// Moves an error from a cell of the data set to the line and column that it was read from.
    pub(super) fn place_in_file(&self, error: Error) -> Error {
        let (Some(wanted), Some(column)) = (error.row(), error.column()) else { return error };
        let (place, mut rows) = (self.columns[column].place, 0..);
        let found = self.for_each_row(|row| {
            if rows.next() != Some(wanted) {
                return Ok(());
            }
            let moved = self.table.error(row, error.kind(), error.cause(), error.remedy());
            Err(moved.at_column(place, self.table.name(place)))
        });
        found.err().unwrap_or(error)
    }

    fn for_each_row(&self, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<()> {
        self.table.for_each_row(|row| {
            if is_dropped(row, &self.columns, self.options) { Ok(()) } else { visit(row) }
        })
    }
}

fn is_dropped(row: &Record, columns: &[Column], options: &Csv) -> bool {
    options.drop_incomplete_rows && columns.iter().any(|column| column.content(row) == Content::Missing)
}

impl Column {
    fn content(&self, row: &Record) -> Content {
        let cell = row.cell(self.place);
        if !self.declared.is_empty() && self.declared.contains(&folded(cell)) {
            Content::Text
        } else {
            Content::of(cell)
        }
    }

    fn code(&self, label: &str) -> f64 {
        let label = folded(label);
        self.labels.partition_point(|(known, _)| *known < label) as f64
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
            Content::Text => Ok(self.code(cell)),
            _ if self.is_text => Ok(self.code(cell)),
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
                "set `Csv::new().decimal_comma()`, or save the file without thousands separators",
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
