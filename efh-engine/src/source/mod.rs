//! Rows that were checked against a layer, and are read as its statistics.

mod accepted;
mod arrangement;
mod binding;
mod codes;
mod hash;
mod input;
mod lists;
mod odd;
mod picked;
mod presentation;
mod records;
mod schema;
mod translation;

use std::collections::HashSet;
use std::ops::Range;

use efh_runtime::contract::Interval;
use efh_runtime::error::{counted, shown};
use efh_runtime::matrix::{ViewMut, cast};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Block, LARGEST_TOTAL, Layout, check_row_total};
use efh_runtime::{Error, ErrorKind, Result};

pub(crate) use accepted::Accepted;
pub(crate) use codes::{Coding, SPARE};
pub(crate) use hash::hash_cells;
pub use input::Input;
pub(crate) use input::Raw;
pub use odd::OddValues;
pub(crate) use picked::Picked;
pub(crate) use presentation::Presentation;
pub(crate) use schema::{NewLabels, Schema};
pub(crate) use translation::opposite;
pub use translation::{label_number, loses_digits, truth};

use self::accepted::takes_all;
use self::binding::Binding;
use crate::data::Dataset;

pub(crate) struct Source<'a> {
    raw: Raw<'a>,
    binding: Binding,
    rows: usize,
    odd_values: OddValues,
    /// The row and the layer's column of each odd value that was let through, in ascending order.
    odd_cells: Vec<(usize, usize)>,
    has_gaps: bool,
}

impl<'a> Source<'a> {
    /// Matches the columns and checks every cell. A caller that must not allocate has the `presentation` ready.
    pub fn new<T: Float>(
        raw: Raw<'a>,
        (schema, presentation): (&Schema, Option<&Presentation>),
        layer: &Layer<T>,
        odd_values: OddValues,
    ) -> Result<Self> {
        let new_labels = if odd_values == OddValues::Refuse { NewLabels::Refuse } else { NewLabels::Pass };
        let binding = match (raw, presentation) {
            (Raw::Table(data), _) => schema.bind(data, &layer.layout, new_labels)?,
            (_, Some(presentation)) => presentation.binding()?,
            (_, None) => Presentation::of(schema, &layer.layout).binding()?,
        };
        let mut source = Self { odd_values, ..Self::unchecked(raw, binding, &layer.layout)? };
        source.odd_cells = source.find_odd_cells::<T>(layer)?;
        source.has_gaps |= !source.odd_cells.is_empty();
        source.check_totals(&layer.layout)?;
        Ok(source)
    }

    /// Matches the columns only, for a trainer, which needs the cells to choose the origins.
    pub fn for_training<T: Float>(data: &'a Dataset, schema: &Schema, layer: &Layer<T>) -> Result<Self> {
        let source = Self::unchecked(
            Raw::Table(data),
            schema.bind(data, &layer.layout, NewLabels::Refuse)?,
            &layer.layout,
        )?;
        source.expect_known_totals(&layer.layout)?;
        Ok(source)
    }

    fn unchecked(raw: Raw<'a>, binding: Binding, layout: &Layout) -> Result<Self> {
        let columns = layout.columns;
        let source = |binding, rows, has_gaps| Self {
            raw,
            binding,
            rows,
            odd_values: OddValues::Refuse,
            odd_cells: Vec::new(),
            has_gaps,
        };
        let length = match raw {
            Raw::Table(data) => {
                let has_gaps = (0..columns).any(|column| data.summary(binding.column(column)).has_gaps);
                return Ok(source(binding, data.rows(), has_gaps));
            }
            Raw::Single(values) => values.len(),
            Raw::Double(values) => values.len(),
        };
        if length == 0 || length % columns != 0 {
            return Err(Error::new(
                ErrorKind::Shape,
                format!("one or more rows of {columns} cannot be made of {}", counted(length, "value")),
                "give whole rows, one after another",
            ));
        }
        Ok(source(binding, length / columns, false))
    }

    /// Checks every observed cell.
    pub fn check<T: Float>(&self, layer: &Layer<T>) -> Result<()> {
        self.find_odd_cells::<T>(layer)?;
        self.check_totals(&layer.layout)
    }

    /// Fails at the first row with an odd value that may not pass.
    fn find_odd_cells<T: Float>(&self, layer: &Layer<T>) -> Result<Vec<(usize, usize)>> {
        let mut odd_cells = Vec::new();
        if !matches!(self.raw, Raw::Table(_))
            && self.binding.is_identity()
            && layer
                .layout
                .blocks
                .iter()
                .all(|block| Accepted::of(block, layer).holds(self.raw, layer.layout.columns))
        {
            return Ok(odd_cells);
        }
        let mut first_error: Option<Error> = None;
        for unit in &layer.layout.units {
            let may_pass =
                self.odd_values != OddValues::Refuse && layer.layout.blocks[unit.block].total.is_none();
            for column in unit.columns.clone() {
                let origin = layer.origin[column];
                if let Raw::Table(data) = self.raw
                    && !self.binding.translates(column)
                {
                    let summary = data.summary(self.binding.column(column));
                    if takes_all::<T>(unit, Interval(summary.min, summary.max), summary.whole, origin) {
                        continue;
                    }
                }
                for row in 0..first_error.as_ref().and_then(Error::row).unwrap_or(self.rows) {
                    let cell = self.given_cell(row, column, layer.layout.columns);
                    let given = self.raw.get(row, self.binding.column(column), layer.layout.columns);
                    let error = match self.raw {
                        Raw::Table(_) if given.is_nan() => continue,
                        _ if given.is_nan() => Some(nan_in_slice()),
                        _ if cell.is_nan() => Some(unknown_number(given)),
                        _ => unit
                            .check_cell::<T>(cell, origin)
                            .err()
                            .map(|error| with_order(error, &layer.layout)),
                    };
                    match error {
                        Some(_) if may_pass && !given.is_nan() => odd_cells.push((row, column)),
                        Some(error) => {
                            first_error = Some(self.at_column(error.at_row(row), column));
                            break;
                        }
                        None => {}
                    }
                }
            }
        }
        odd_cells.sort_unstable();
        first_error.map_or(Ok(odd_cells), Err)
    }

    /// Whether [`read_cells`](Self::read_cells) gives NaN anywhere.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// Reads the row into `cells` if any row has a missing cell, and tells whether this one has.
    pub fn is_incomplete(&self, row: usize, cells: &mut [f64]) -> bool {
        self.has_gaps() && {
            self.read_cells(row, cells);
            cells.iter().any(|cell| cell.is_nan())
        }
    }

    /// Whether the row has an odd value, and the model gives such rows a probability of zero.
    pub fn is_impossible(&self, row: usize) -> bool {
        self.odd_values == OddValues::Impossible && self.odd_columns(row).next().is_some()
    }

    /// Overwrites the impossible ones among the scores of the rows from `first` on.
    pub fn fill_impossible(&self, first: usize, scores: &mut [f64], worst: f64) {
        if !self.odd_cells.is_empty() {
            (first..)
                .zip(scores)
                .filter(|(row, _)| self.is_impossible(*row))
                .for_each(|(_, score)| *score = worst);
        }
    }

    /// What the observed cells of a row add to its score by where they lie in their bins.
    pub fn log_density_in_bins(&self, row: usize, columns: usize) -> f64 {
        let places = self.binding.bins().filter_map(|(own, bins)| {
            let number = self.binding.number(own, self.raw.get(row, self.binding.column(own), columns))?;
            number.is_finite().then(|| bins.place(number))
        });
        places.map(|place| place.log_density).sum()
    }

    /// Adds so many times that to the score of each row.
    pub fn add_log_densities_in_bins(&self, layout: &Layout, times: f64, scores: &mut [f64]) {
        if self.binding.bins().next().is_some() {
            (0..)
                .zip(scores)
                .for_each(|(row, score)| *score += times * self.log_density_in_bins(row, layout.columns));
        }
    }

    fn odd_columns(&self, row: usize) -> impl Iterator<Item = usize> {
        let from_row = &self.odd_cells[self.odd_cells.partition_point(|cell| cell.0 < row)..];
        from_row.iter().take_while(move |cell| cell.0 == row).map(|cell| cell.1)
    }

    /// Refuses a missing cell in `columns`. `reason` completes "the cell is missing, and".
    pub fn expect_observed(&self, columns: Range<usize>, reason: &str) -> Result<()> {
        if !self.has_gaps() {
            return Ok(());
        }
        let given = columns.clone().find_map(|column| {
            let (Raw::Table(data), theirs) = (self.raw, self.binding.column(column)) else { return None };
            let rows = if data.summary(theirs).has_gaps { self.rows } else { 0 };
            (0..rows).find(|&row| data.is_missing(row, theirs)).map(|row| (row, column))
        });
        let odd = || self.odd_cells.iter().copied().find(|cell| columns.contains(&cell.1));
        let Some((row, column)) = given.or_else(odd) else { return Ok(()) };
        let remedy = "fill the cell in, or leave such rows out with `complete_rows`";
        let error = Error::new(ErrorKind::Value, format!("the cell is missing, and {reason}"), remedy);
        Err(self.at_column(error.at_row(row), column))
    }

    fn expect_known_totals(&self, layout: &Layout) -> Result<()> {
        let mut counts = layout.blocks.iter().filter(|block| block.total.is_some());
        counts.try_for_each(|block| {
            self.expect_observed(block.columns.clone(), "without it the total of the row's counts is unknown")
        })
    }

    fn check_totals(&self, layout: &Layout) -> Result<()> {
        self.expect_known_totals(layout)?;
        if let Raw::Table(data) = self.raw
            && self.binding.is_identity()
        {
            let counts = layout.blocks.iter().filter(|block| block.total.is_some());
            if counts
                .flat_map(|block| block.columns.clone())
                .map(|column| data.summary(column).max)
                .sum::<f64>()
                <= LARGEST_TOTAL
            {
                return Ok(());
            }
        }
        self.totals(layout)
            .enumerate()
            .try_for_each(|(row, total)| check_row_total(total).map_err(|error| error.at_row(row)))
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
                _ => block.columns.clone().map(|column| self.given_cell(row, column, layout.columns)).sum(),
            })
        })
    }

    /// The weighted mean of the rows' totals, or zero for a layer without one.
    pub fn mean_total(&self, layout: &Layout) -> f64 {
        let weighted = self.totals(layout).enumerate().map(|(row, total)| self.weight(row) * total);
        weighted.sum::<f64>() / self.counted() as f64
    }

    /// The number of models that the rows need, one for each total.
    pub fn distinct_totals(&self, layout: &Layout) -> u64 {
        self.totals(layout).map(f64::to_bits).collect::<HashSet<_>>().len().max(1) as u64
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

    /// The cell before odd values are taken out.
    fn given_cell(&self, row: usize, column: usize, columns: usize) -> f64 {
        self.binding
            .translated(column, self.raw.get(row, self.binding.column(column), columns))
            .unwrap_or(f64::NAN)
    }

    /// The data's column that fills the layer's `column`.
    pub fn data_column(&self, column: usize) -> usize {
        self.binding.column(column)
    }

    /// What a cell of the data means in the layer's `column`, before it is put in any bin.
    pub fn translated(&self, column: usize, cell: f64) -> Option<f64> {
        self.binding.number(column, cell)
    }

    /// Places an error at the data's column that fills the layer's `column`.
    pub fn at_column(&self, error: Error, column: usize) -> Error {
        let column = self.binding.column(column);
        let names = if let Raw::Table(data) = self.raw { data.names() } else { None };
        error.at_column(column, names.map(|names| names[column].as_str()))
    }

    /// A missing cell is NaN, and so is an odd value that was let through.
    pub fn read_cells(&self, row: usize, cells: &mut [f64]) {
        let columns = cells.len();
        match self.raw {
            Raw::Table(data) if self.binding.is_identity() => data.read_row(row, cells),
            Raw::Single(values) if self.binding.is_identity() => cast(&values[row * columns..], cells),
            Raw::Double(values) if self.binding.is_identity() => cast(&values[row * columns..], cells),
            _ => cells
                .iter_mut()
                .enumerate()
                .for_each(|(column, cell)| *cell = self.given_cell(row, column, columns)),
        }
        self.odd_columns(row).for_each(|column| cells[column] = f64::NAN);
    }

    /// Writes the cells and the weight of each of `rows`.
    pub fn read_many(&self, rows: &[usize], mut cells: ViewMut<'_, f64>, weights: &mut [f64]) {
        match self.raw {
            Raw::Table(data) if data.weights().is_none() => weights[..rows.len()].fill(1.0),
            _ => weights.iter_mut().zip(rows).for_each(|(weight, &row)| *weight = self.weight(row)),
        }
        // Not `all`, whose early exit would not vectorise.
        let is_run = |first| rows.iter().zip(first..).fold(true, |all, (&row, next)| all & (row == next));
        match (self.raw, rows.first()) {
            (Raw::Table(data), Some(&first))
                if self.binding.is_identity() && self.odd_cells.is_empty() && is_run(first) =>
            {
                data.read_run(first, &mut cells.values[..rows.len() * cells.stride]);
            }
            _ => rows.iter().zip(cells.iter_mut()).for_each(|(&row, cells)| self.read_cells(row, cells)),
        }
    }

    /// Writes the statistics of `rows`. `cells` is scratch for one row.
    pub fn read<T: Float>(
        &self,
        layer: &Layer<T>,
        rows: impl Iterator<Item = usize>,
        cells: &mut [f64],
        statistics: ViewMut<'_, T>,
    ) {
        self.read_blocks((layer, &layer.layout.blocks), rows, cells, statistics);
    }

    /// The same where only those of some blocks are needed.
    pub fn read_blocks<T: Float>(
        &self,
        (layer, blocks): (&Layer<T>, &[Block]),
        rows: impl Iterator<Item = usize>,
        cells: &mut [f64],
        mut statistics: ViewMut<'_, T>,
    ) {
        let plain = self.binding.is_identity() && layer.layout.is_plain() && self.odd_cells.is_empty();
        for (row, statistics) in rows.zip(statistics.iter_mut()) {
            match self.raw {
                Raw::Table(data) if plain => data.read_row_as(row, &mut statistics[..cells.len()]),
                Raw::Single(values) if plain => cast(&values[row * cells.len()..][..cells.len()], statistics),
                Raw::Double(values) if plain => cast(&values[row * cells.len()..][..cells.len()], statistics),
                _ => {
                    self.read_cells(row, cells);
                    blocks.iter().for_each(|block| block.encode(cells, &layer.origin, statistics));
                }
            }
        }
    }

    /// Writes ln r(x) of `rows`.
    pub fn log_bases<T: Float>(
        &self,
        layer: &Layer<T>,
        rows: impl Iterator<Item = usize>,
        cells: &mut [f64],
        log_bases: &mut [f64],
    ) {
        if layer.layout.has_flat_base() && !self.has_gaps {
            return rows.zip(log_bases).for_each(|(_, log_base)| *log_base = 0.0);
        }
        for (row, log_base) in rows.zip(log_bases) {
            self.read_cells(row, cells);
            *log_base = layer.log_base(cells);
        }
    }
}

/// In a layer of several blocks, the cell may be right and its column in the wrong place.
fn with_order(error: Error, layout: &Layout) -> Error {
    match layout.blocks.len() {
        1 => error,
        _ => Error::new(error.kind(), error.cause(), format!("{}; {}", error.remedy(), arrangement::REMEDY)),
    }
}

pub(crate) fn unknown_number(number: f64) -> Error {
    let cause = format!("{} is not a label that the model knows", shown(number));
    Error::new(
        ErrorKind::Value,
        cause,
        "give one of the column's `labels`, or give codes to `model.in_codes()`",
    )
}

fn nan_in_slice() -> Error {
    let remedy = "give rows with missing cells as a `Dataset`, built from `Option`s or by `with_missing`";
    Error::new(ErrorKind::Value, "NaN is not a number", remedy)
}
