//! Rows that were checked against a layer, and are read as its statistics.

use std::collections::BTreeSet;

use super::schema::Binding;
use super::{Half, Schema};
use crate::contract::Interval;
use crate::data::Dataset;
use crate::kernels::ViewMut;
use crate::layer::{LARGEST_TOTAL, Layer, Layout};
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

/// Rows for a model: a [`Dataset`], or a row-major slice, array or vector of `f32` or `f64`.
pub trait Input {
    #[doc(hidden)]
    fn raw(&self) -> Raw<'_>;
}

/// The forms of [`Input`]. Programs cannot name it, which seals the trait.
#[derive(Clone, Copy)]
pub enum Raw<'a> {
    Table(&'a Dataset),
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl Input for Dataset {
    fn raw(&self) -> Raw<'_> {
        Raw::Table(self)
    }
}

impl Input for [f32] {
    fn raw(&self) -> Raw<'_> {
        Raw::Single(self)
    }
}

impl Input for [f64] {
    fn raw(&self) -> Raw<'_> {
        Raw::Double(self)
    }
}

impl<V, const N: usize> Input for [V; N]
where
    [V]: Input,
{
    fn raw(&self) -> Raw<'_> {
        self.as_slice().raw()
    }
}

impl<V> Input for Vec<V>
where
    [V]: Input,
{
    fn raw(&self) -> Raw<'_> {
        self.as_slice().raw()
    }
}

pub(crate) struct Source<'a> {
    raw: Raw<'a>,
    binding: Binding,
    rows: usize,
}

impl<'a> Source<'a> {
    /// Matches the columns and checks every cell.
    pub fn new<L: Layer, T: Float>(raw: Raw<'a>, schema: &Schema, half: &Half<T>) -> Result<Self> {
        let source = Self::unchecked(raw, schema, half)?;
        source.check::<L, T>(half)?;
        Ok(source)
    }

    /// Matches the columns only, for a trainer, which needs the cells to choose the origins.
    pub fn for_training<T: Float>(data: &'a Dataset, schema: &Schema, half: &Half<T>) -> Result<Self> {
        let binding = schema.bind(data, &half.layout, true)?;
        Ok(Self { raw: Raw::Table(data), binding, rows: data.rows() })
    }

    fn unchecked<T: Float>(raw: Raw<'a>, schema: &Schema, half: &Half<T>) -> Result<Self> {
        let columns = half.layout.columns;
        let length = match raw {
            Raw::Table(data) => {
                return Ok(Self { raw, binding: schema.bind(data, &half.layout, false)?, rows: data.rows() });
            }
            Raw::Single(values) => values.len(),
            Raw::Double(values) => values.len(),
        };
        if length == 0 || length % columns != 0 {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("{length} values are not one or more rows of {columns} columns"),
                "give whole rows, one after another",
            ));
        }
        Ok(Self { raw, binding: Binding::default(), rows: length / columns })
    }

    pub fn check<L: Layer, T: Float>(&self, half: &Half<T>) -> Result<()> {
        for unit in &half.layout.units {
            for column in unit.columns.clone() {
                let origin = half.origin[column];
                if let Raw::Table(data) = self.raw
                    && !self.binding.translates(column)
                {
                    let summary = data.summary(self.binding.column(column));
                    if unit.takes_all::<L, T>(Interval(summary.min, summary.max), summary.whole, origin) {
                        continue;
                    }
                }
                for row in 0..self.rows {
                    let cell = self.cell(row, column, half.layout.columns);
                    unit.check_cell::<L, T>(cell, origin)
                        .map_err(|error| self.at_column(error.at_row(row), column))?;
                }
            }
        }
        if let Some((row, total)) =
            self.totals(&half.layout).enumerate().find(|(_, total)| *total > LARGEST_TOTAL)
        {
            let cause = format!("the counts add up to {total}, and the limit is {LARGEST_TOTAL}");
            return Err(
                Error::new(ErrorKind::Limit, cause, "split the row, or scale its counts down").at_row(row)
            );
        }
        Ok(())
    }

    /// Each row's total, or nothing for a layer without one.
    pub fn totals(&self, layout: &Layout) -> impl Iterator<Item = f64> {
        let counts = layout.blocks.iter().filter(|block| block.total.is_some());
        counts.flat_map(move |block| {
            (0..self.rows).map(move |row| match self.raw {
                Raw::Table(data) if self.binding.is_identity() => {
                    let mut total = 0.0;
                    data.for_each_nonzero(row, |column, count| {
                        total += if block.columns.contains(&column) { count } else { 0.0 }
                    });
                    total
                }
                _ => block.columns.clone().map(|column| self.cell(row, column, layout.columns)).sum(),
            })
        })
    }

    /// The number of models that the rows need, one for each total.
    pub fn distinct_totals(&self, layout: &Layout) -> u64 {
        self.totals(layout).map(f64::to_bits).collect::<BTreeSet<_>>().len().max(1) as u64
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// A row's weight, on a scale where the counted rows' average 1.
    pub fn weight(&self, row: usize) -> f64 {
        if let Raw::Table(data) = self.raw { data.relative_weight(row) } else { 1.0 }
    }

    /// The number of rows whose weight is not zero.
    pub fn counted(&self) -> usize {
        if let Raw::Table(data) = self.raw { data.counted_rows() } else { self.rows }
    }

    pub fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows).filter(|&row| self.weight(row) > 0.0)
    }

    fn cell(&self, row: usize, column: usize, columns: usize) -> f64 {
        match self.raw {
            Raw::Table(data) => self.binding.cell(data, row, column),
            Raw::Single(values) => values[row * columns + column].into(),
            Raw::Double(values) => values[row * columns + column],
        }
    }

    /// Places an error at the data's column that fills the layer's `column`.
    pub fn at_column(&self, error: Error, column: usize) -> Error {
        let column = self.binding.column(column);
        let names = if let Raw::Table(data) = self.raw { data.names() } else { None };
        error.at_column(column, names.map(|names| names[column].as_str()))
    }

    pub fn read_cells(&self, row: usize, cells: &mut [f64]) {
        let columns = cells.len();
        match self.raw {
            Raw::Table(data) if self.binding.is_identity() => data.read_row(row, cells),
            _ => cells
                .iter_mut()
                .enumerate()
                .for_each(|(column, cell)| *cell = self.cell(row, column, columns)),
        }
    }

    /// Writes the statistics of `rows`. `cells` is scratch for one row.
    pub fn read<L: Layer, T: Float>(
        &self,
        half: &Half<T>,
        rows: impl Iterator<Item = usize>,
        cells: &mut [f64],
        mut statistics: ViewMut<'_, T>,
    ) {
        let plain = self.binding.is_identity() && half.layout.is_plain();
        for (row, statistics) in rows.zip(statistics.iter_mut()) {
            match self.raw {
                Raw::Table(data) if plain => data.read_row_as(row, &mut statistics[..cells.len()]),
                _ => {
                    self.read_cells(row, cells);
                    half.encode::<L>(cells, statistics);
                }
            }
        }
    }

    /// Writes ln r(x) of `rows`.
    pub fn log_bases<L: Layer, T: Float>(
        &self,
        half: &Half<T>,
        rows: impl Iterator<Item = usize>,
        cells: &mut [f64],
        log_bases: &mut [f64],
    ) {
        for (row, log_base) in rows.zip(log_bases) {
            self.read_cells(row, cells);
            *log_base = half.log_base::<L>(cells);
        }
    }
}
