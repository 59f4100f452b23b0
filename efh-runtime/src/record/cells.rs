//! The cells of one record.

use super::FieldInfo;
use crate::contract::{Form, Interval, Order, Support};
use crate::error::shown;
use crate::units::CompiledFamily;
use crate::{Error, ErrorKind, Result};

/// One column of a record.
pub struct RecordColumn {
    /// The field's name, followed by `_0`, `_1` and so on in an array.
    pub name: String,
    /// An enum's labels.
    pub labels: &'static [&'static str],
    pub support: Support,
    /// Their number, if the support is categories.
    pub categories: usize,
    /// Where a value must stay when it is rounded to the field's type.
    bounds: Interval,
}

/// A real support, less each end at which the density may not be finite.
fn bounds(family: &CompiledFamily) -> Interval {
    let Support::Reals(Interval(low, high)) = family.support else { return Interval::ALL };
    let polynomial = family.statistics.iter().all(|statistic| statistic.form != Form::Other);
    let takes = |end: f64| polynomial && family.log_base(&[end]).is_finite();
    Interval(if takes(low) { low } else { low.next_up() }, if takes(high) { high } else { high.next_down() })
}

/// Collects the cells of one record.
pub struct RecordWriter<'a> {
    pub columns: &'a [RecordColumn],
    pub cells: Vec<f64>,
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
    pub columns: &'a [RecordColumn],
    pub cells: &'a [f64],
    pub taken: usize,
    /// Whether an integer field of a real-valued family rounds a fraction, or refuses it.
    pub rounds: bool,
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
        let rounds = self.rounds && self.columns[self.taken].support.step() == 0.0;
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
    /// The columns of a field, whose block has this family and so many categories.
    pub fn of_field(field: &FieldInfo, family: &CompiledFamily, categories: usize) -> Vec<Self> {
        let column = |index| Self {
            name: if field.is_array { format!("{}_{index}", field.name) } else { field.name.to_owned() },
            labels: field.labels,
            support: if family.order == Order::Bins { Support::Reals(Interval::ALL) } else { family.support },
            categories,
            bounds: bounds(family),
        };
        (0..field.columns).map(column).collect()
    }

    fn low_and_high(&self) -> [f64; 2] {
        self.support.two_values().expect("the compiler allows a bool only under a family of two values")
    }
}
