//! Records to a data set, and back.

use super::Record;
use crate::contract::{Form, Harmonium, Interval, Support};
use crate::data::{Dataset, DatasetBuilder};
use crate::error::shown;
use crate::layer::Layer;
use crate::state::{NewLabels, Schema, Takes};
use crate::{Error, ErrorKind, Result};

/// One column of a record.
pub struct RecordColumn {
    /// The field's name, followed by `_0`, `_1` and so on in an array.
    pub name: String,
    /// An enum's labels.
    pub labels: &'static [&'static str],
    takes: Takes,
    is_real: bool,
    /// Where a value must stay when it is rounded to the field's type.
    bounds: Interval,
}

/// The columns of a record, and none for a struct that only names its model.
pub fn record_columns<H: Harmonium>() -> Vec<RecordColumn> {
    let mut columns = Vec::new();
    for field in H::FIELDS {
        let support = H::Visible::family(field.block).support;
        columns.extend((0..field.columns).map(|index| RecordColumn {
            name: if field.is_array { format!("{}_{index}", field.name) } else { field.name.to_owned() },
            labels: field.labels,
            takes: Takes::new(support, H::VISIBLE[field.block].categories.unwrap_or(0)),
            is_real: matches!(support, Support::Reals(_) | Support::Circle | Support::Vector),
            bounds: bounds::<H::Visible>(field.block),
        }));
    }
    columns
}

/// A real support, less each end at which the density may not be finite.
fn bounds<L: Layer>(block: usize) -> Interval {
    let family = L::family(block);
    let Support::Reals(Interval(low, high)) = family.support else { return Interval::ALL };
    let polynomial = family.statistics.iter().all(|statistic| statistic.form != Form::Other);
    let takes = |end: f64| polynomial && L::log_base(block, &[end]).is_finite();
    Interval(if takes(low) { low } else { low.next_up() }, if takes(high) { high } else { high.next_down() })
}

/// Collects the cells of one record.
pub struct RecordWriter<'a> {
    columns: &'a [RecordColumn],
    cells: Vec<f64>,
}

impl RecordWriter<'_> {
    pub(super) fn number(&mut self, cell: f64) {
        self.cells.push(cell);
    }

    pub(super) fn truth(&mut self, truth: bool) {
        self.number(self.columns[self.cells.len()].low_and_high()[usize::from(truth)]);
    }
}

/// Hands out the cells of one record.
pub struct RecordReader<'a> {
    columns: &'a [RecordColumn],
    cells: &'a [f64],
    taken: usize,
    /// Whether an integer field of a real-valued family rounds a fraction, or refuses it.
    rounds: bool,
}

impl RecordReader<'_> {
    /// Takes the next cell if it is missing.
    pub(super) fn skip_gap(&mut self) -> bool {
        let is_gap = self.cells[self.taken].is_nan();
        self.taken += usize::from(is_gap);
        is_gap
    }

    pub(super) fn number(&mut self) -> Result<f64> {
        if self.skip_gap() {
            let remedy = "make the field an `Option`, or leave such rows out: `complete_rows` does so for a data \
                          set, and `Csv::new().drop_incomplete_rows()` for a file";
            return Err(Error::new(
                ErrorKind::Value,
                "the cell is missing, and its field needs a value",
                remedy,
            ));
        }
        self.taken += 1;
        Ok(self.cells[self.taken - 1])
    }

    /// A cell, and the bounds that rounding must not take it past. One outside them is left for a model to judge.
    pub(super) fn number_and_bounds(&mut self) -> Result<(f64, Interval)> {
        let (bounds, cell) = (self.columns[self.taken].bounds, self.number()?);
        Ok((cell, if bounds.holds(cell) { bounds } else { Interval::ALL }))
    }

    pub(super) fn whole_number(&mut self) -> Result<f64> {
        let rounds = self.rounds && self.columns[self.taken].is_real;
        let (cell, Interval(low, high)) = self.number_and_bounds()?;
        if cell.fract() == 0.0 || rounds && low.ceil() <= high.floor() {
            return Ok(cell.round().clamp(low.ceil(), high.floor()));
        }
        let cause = format!("{} is not a whole number, and the field is an integer", shown(cell));
        Err(Error::new(ErrorKind::Value, cause, "correct the cell, or make the field a float"))
    }

    pub(super) fn truth(&mut self) -> Result<bool> {
        let [low, high] = self.columns[self.taken].low_and_high();
        let cell = self.number()?;
        if cell == low || cell == high {
            return Ok(cell == high);
        }
        let cause = format!("{} is neither false nor true", shown(cell));
        Err(Error::new(ErrorKind::Value, cause, format!("write {low} or {high}, or no or yes")))
    }
}

impl RecordColumn {
    fn low_and_high(&self) -> [f64; 2] {
        self.takes.two_values().expect("the compiler allows a bool only under a family of two values")
    }
}

impl Dataset {
    /// A row for each record, with the fields' names and the enums' labels. `None` is a missing cell.
    ///
    /// # Errors
    /// There is no record, or a field holds NaN, an infinity or an integer that an `f64` cannot hold exactly.
    pub fn from_records<'a, R: Record>(records: impl IntoIterator<Item = &'a R>) -> Result<Self> {
        let columns = record_columns::<R>();
        let mut builder = DatasetBuilder::new(columns.len())?;
        let mut writer = RecordWriter { columns: &columns, cells: Vec::new() };
        for (row, record) in records.into_iter().enumerate() {
            writer.cells.clear();
            record.write_fields(&mut writer).map_err(|error| {
                let column = writer.cells.len();
                error.at_row(row).at_column(column, Some(&columns[column].name))
            })?;
            builder.push_with_gaps(&writer.cells)?;
        }
        Schema::of_record(&columns).finish(builder)
    }

    /// The rows as records. Columns are found by name, or by place if they have none, and labels by their text.
    /// An integer field of a real-valued family is rounded. Rounding, to an integer or to an `f32`, never takes
    /// a value out of its family's support.
    ///
    /// # Errors
    /// A column is absent, a label is unknown, a value does not fit its field's type, or a cell is missing
    /// and its field is not an `Option`.
    pub fn to_records<R: Record>(&self) -> Result<Vec<R>> {
        self.records(true)
    }

    /// The same without rounding, for rows that were observed rather than drawn.
    #[doc(hidden)]
    pub fn to_exact_records<R: Record>(&self) -> Result<Vec<R>> {
        self.records(false)
    }

    fn records<R: Record>(&self, rounds: bool) -> Result<Vec<R>> {
        let columns = record_columns::<R>();
        let takes = columns.iter().map(|column| column.takes);
        let binding =
            Schema::of_record(&columns).bind_columns(self, columns.len(), takes, NewLabels::Refuse)?;
        let mut cells = vec![0.0; columns.len()];
        let record = |row| {
            cells.iter_mut().enumerate().for_each(|(column, cell)| *cell = binding.cell(self, row, column));
            let mut reader = RecordReader { columns: &columns, cells: &cells, taken: 0, rounds };
            R::read_fields(&mut reader)
                .map_err(|error| self.at_cell(error, row, binding.column(reader.taken - 1)))
        };
        (0..self.rows()).map(record).collect()
    }
}
