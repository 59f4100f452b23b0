//! Cells of one layer that are held at given values.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{View, cast, dot, with_scratch};
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Layout;
use efh_runtime::{Error, ErrorKind, Result};

use super::settings::{Held, Value};
use crate::batch::BatchSlice;
use crate::missing::Gaps;
use crate::model::{Model, stored};
use crate::source::{Presentation, Schema, unknown_number};

/// The clamps of the visible layer and of the hidden one.
pub(super) type Clamps = (Option<Clamp>, Option<Clamp>);

/// A row whose free cells are the missing ones.
pub(crate) struct Clamp(Gaps);

impl Clamp {
    /// Checks the cells that are held on `side`. `None` if there are none.
    pub(super) fn new(model: &Model, side: Side, held: &[Held]) -> Result<Option<Self>> {
        stored!(&model.parameters, own => Self::of(model, own.layers(side).0, side, held))
    }

    fn of<T: Float>(model: &Model, layer: &Layer<T>, side: Side, held: &[Held]) -> Result<Option<Self>> {
        let (layout, nameless) = (&layer.layout, Schema::default());
        let schema = side.pick(&model.schema, &nameless);
        let (presentation, placed) =
            (Presentation::of(schema, layout), |error, column| schema.at_column(error, column));
        let mut cells = vec![f64::NAN; layout.columns];
        let given = held.iter().filter(|held| held.side == side);
        for (held, (column, number)) in given.zip(held_cells(schema, layout, side, held)?) {
            let is_code = matches!(held.value, Value::Label(_)) && !schema.bins.contains_key(&column);
            let cell = if is_code {
                Ok(number)
            } else {
                presentation.cell(column, number).ok_or_else(|| unknown_number(number))
            };
            let checked = cell.and_then(|cell| {
                layout.unit_of(column).check_cell::<T>(cell, layer.origin[column]).map(|()| cell)
            });
            cells[column] = checked.map_err(|error| placed(error, column))?;
        }
        if cells.iter().all(|cell| cell.is_nan()) {
            return Ok(None);
        }
        for block in layout.blocks.iter().filter(|block| block.total.is_some()) {
            let (counts, total) = (&cells[block.columns.clone()], model.chosen_total()?);
            if counts.iter().any(|count| !count.is_nan()) && counts.iter().sum::<f64>() != total {
                let cause = format!("the counts are one unit, and the clamped ones are not a row of {total}");
                let remedy = "clamp none of the block's columns, or all of them to counts with that total";
                return Err(placed(Error::new(ErrorKind::Setting, cause, remedy), block.columns.start));
            }
        }
        let mut gaps = Gaps::new(layout);
        gaps.set(&layer.converted(), &cells);
        if let Some(total) = layout.total {
            (gaps.known[total], gaps.observed[total]) = (false, 0.0);
        }
        Ok(Some(Self(gaps)))
    }

    /// The layer's cells, with NaN in the free ones.
    pub(super) fn cells(&self) -> &[f64] {
        &self.0.cells
    }

    /// Turns free draws into draws given the held cells. `cells` are still measured from the origin.
    pub(super) fn hold<T: Float>(
        &self,
        layer: &Layer<T>,
        batch: &mut BatchSlice<T>,
        streams: &mut [Stream],
        cells: &mut [f64],
    ) {
        let layout = &layer.layout;
        with_scratch(2 * layout.width, |scratch| {
            let (eta, statistics) = scratch.split_at_mut(layout.width);
            for (row, (stream, cells)) in
                streams.iter_mut().zip(cells.chunks_exact_mut(layout.columns)).enumerate()
            {
                cast(batch.eta.row(row), eta);
                cast(batch.statistics.row(row), statistics);
                self.0.clamp(layout, eta, Some(stream), statistics);
                cast(statistics, batch.statistics.row_mut(row));
                for unit in self.0.partial.iter().map(|&index| &layout.units[index]) {
                    cells[unit.columns.clone()].copy_from_slice(&statistics[unit.parts[0].clone()]);
                }
            }
        });
    }

    /// Writes the held values into finished rows of cells.
    pub(super) fn write(&self, cells: &mut [f64]) {
        let pairs = cells.iter_mut().zip(self.cells().iter().cycle());
        pairs.filter(|(_, held)| !held.is_nan()).for_each(|(cell, &held)| *cell = held);
    }
}

/// The layer's column of each clamp on `side`, with its number, or with what its label stands for.
pub(super) fn held_cells(
    schema: &Schema,
    layout: &Layout,
    side: Side,
    held: &[Held],
) -> Result<Vec<(usize, f64)>> {
    let cell = |held: &Held| {
        let column = schema.column_at(held.column.find(schema.names.as_deref(), layout.columns)?);
        Ok((
            column,
            match &held.value {
                &Value::Number(number) => number,
                Value::Label(label) => schema
                    .cell_of_label(column, label, layout)
                    .map_err(|error| schema.at_column(error, column))?,
            },
        ))
    };
    held.iter().filter(|held| held.side == side).map(cell).collect()
}

/// Adds, for each row of θ̂, ln of the sum over the free visible cells: Σ A(θ̂) if all are free.
pub(super) fn add_log_sums<T: Float>(
    visible: &Layer<T>,
    clamp: Option<&Clamp>,
    eta: View<'_, T>,
    sums: &mut [f64],
) {
    let Some(Clamp(gaps)) = clamp else { return visible.add_log_partitions(eta, sums) };
    let layout = &visible.layout;
    // The A of counts has the total as a factor, which only their block's loop applies.
    for block in &layout.blocks {
        if block.total.is_some() && gaps.cells[block.columns.start].is_nan() {
            block.add_log_partitions(eta, sums);
        }
    }
    with_scratch(layout.width + layout.largest_unit + layout.units.len(), |scratch| {
        let (row, rest) = scratch.split_at_mut(layout.width);
        let (own, partitions) = rest.split_at_mut(layout.largest_unit);
        for (eta, sum) in eta.iter().zip(sums) {
            cast(eta, row);
            for &index in &gaps.missing {
                let unit = &layout.units[index];
                partitions[index] = match layout.blocks[unit.block].total {
                    Some(_) => 0.0,
                    None => unit.log_partition(unit.gather(row, own)),
                };
            }
            *sum += dot(row, &gaps.observed) + gaps.log_partition(layout, row, partitions);
        }
    });
}
