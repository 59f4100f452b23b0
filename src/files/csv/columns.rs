//! Turns the chosen columns into numbers: a survey of what each holds, then the conversion.

use std::collections::BTreeMap;

use efh_runtime::{Dataset, DatasetBuilder, ErrorKind, Result};

use super::Csv;
use super::cell::{Content, folded, quoted};
use super::records::Record;
use super::table::Table;

#[derive(Default)]
struct Column {
    place: usize,
    is_text: bool,
    /// Whether some comma in it can only be a decimal mark.
    has_decimal_comma: bool,
    /// A text column's labels, as folded and as first spelt, in the order of the former.
    labels: Vec<(String, String)>,
}

pub(super) fn read(table: &Table, options: &Csv) -> Result<Dataset> {
    let places = table.choose(options)?;
    let mut builder = DatasetBuilder::new(places.len())?;
    let columns = survey(table, &places)?;
    for (index, column) in columns.iter().enumerate().filter(|(_, column)| column.is_text) {
        builder.set_labels(index, column.labels.iter().map(|(_, spelling)| spelling.clone()).collect());
    }
    let decimal_comma =
        options.decimal_comma || columns.iter().any(|column| column.has_decimal_comma && !column.is_text);

    let mut values = vec![0.0; columns.len()];
    table.for_each_row(|row| {
        for (value, column) in values.iter_mut().zip(&columns) {
            *value = column.convert(table, row, decimal_comma)?;
        }
        builder.push(&values)
    })?;
    let data = builder.finish()?;
    match places.iter().map(|&place| table.name(place)).collect::<Option<Vec<_>>>() {
        Some(names) => data.with_names(names),
        None => Ok(data),
    }
}

fn survey(table: &Table, places: &[usize]) -> Result<Vec<Column>> {
    let mut columns: Vec<_> = places.iter().map(|&place| Column { place, ..Column::default() }).collect();
    table.for_each_row(|row| {
        for column in columns.iter_mut().filter(|column| !column.is_text) {
            match Content::of(row.cell(column.place)) {
                Content::Text => column.is_text = true,
                Content::CommaNumber { may_be_thousands: false, .. } => column.has_decimal_comma = true,
                _ => {}
            }
        }
        Ok(())
    })?;

    // A column may prove to be text on its last line, so its labels take a pass of their own.
    let mut texts: Vec<_> =
        columns.iter_mut().filter(|column| column.is_text).map(|c| (c, BTreeMap::new())).collect();
    if !texts.is_empty() {
        table.for_each_row(|row| {
            for (column, labels) in &mut texts {
                let cell = row.cell(column.place);
                if Content::of(cell) != Content::Missing {
                    labels.entry(folded(cell)).or_insert_with(|| cell.to_owned());
                }
            }
            Ok(())
        })?;
    }
    texts.into_iter().for_each(|(column, labels)| column.labels = labels.into_iter().collect());
    Ok(columns)
}

impl Column {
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
        match Content::of(cell) {
            Content::Missing => refuse(
                Value,
                "is a missing value",
                "fill it in, delete the line, or leave the column out with `Csv::new().without([…])`",
            ),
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
