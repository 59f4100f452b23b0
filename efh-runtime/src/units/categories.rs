//! Units with few categories, with lanes across the units of all rows.
//!
//! Their statistic is one-hot, so every such unit is the softmax of its parameters.

use fearless_simd::Level;

use super::{Block, Unit};
use crate::contract::Support;
use crate::matrix::{View, ViewMut};
use crate::numeric::{Draws, Float, LANES, Stream};
use crate::primitives::small_softmax::{LONGEST, SmallSoftmax};

impl Unit {
    /// Whether the functions here cover this unit. They pass over the others.
    #[inline]
    pub(super) fn has_few_categories(&self) -> bool {
        matches!(self.family.support, Support::Categories) && self.parts[0].len() <= LONGEST
    }
}

pub fn add_log_partitions<T: Float>(block: &Block, eta: View<'_, T>, sums: &mut [f64]) {
    for_each(block, eta.iter().take(sums.len()), |softmax, lane, row, _| sums[row] += softmax.log_sum(lane));
}

pub fn means<T: Float>(block: &Block, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
    for_each(block, eta.iter().take(means.rows()), |softmax, lane, row, unit| {
        softmax.write_shares(lane, &mut means.row_mut(row)[unit.parts[0].clone()]);
    });
}

pub fn draws<T: Float>(
    block: &Block,
    eta: View<'_, T>,
    streams: &mut [Stream],
    mut statistics: ViewMut<'_, T>,
    mut cells: Option<ViewMut<'_, f64>>,
) {
    for_each(block, eta.iter().take(streams.len().min(statistics.rows())), |softmax, lane, row, unit| {
        let drawn = &mut statistics.row_mut(row)[unit.parts[0].clone()];
        let category = softmax.write_one_hot(lane, streams[row].uniform(), drawn);
        if let Some(cells) = &mut cells {
            cells.row_mut(row)[unit.columns.start] = category;
        }
    });
}

/// Visits each row's units in order, with the softmax and the lane that hold the unit.
fn for_each<'a, T: Float>(
    block: &Block,
    rows: impl Iterator<Item = &'a [T]>,
    mut visit: impl FnMut(&SmallSoftmax, usize, usize, &Unit),
) {
    let (level, mut softmax) = (Level::new(), SmallSoftmax::EMPTY);
    let (mut places, mut filled) = ([(0, 0); LANES], 0);
    let mut flush = |softmax: &mut SmallSoftmax, places: &[(usize, usize)]| {
        softmax.compute(level);
        for (lane, &(row, unit)) in places.iter().enumerate() {
            visit(softmax, lane, row, &block.vector_units[unit]);
        }
        softmax.clear();
    };
    for (row, eta) in rows.enumerate() {
        for (index, unit) in
            block.vector_units.iter().enumerate().filter(|(_, unit)| unit.has_few_categories())
        {
            softmax.set(filled, &eta[unit.parts[0].clone()]);
            places[filled] = (row, index);
            filled = (filled + 1) % LANES;
            if filled == 0 {
                flush(&mut softmax, &places);
            }
        }
    }
    if filled > 0 {
        flush(&mut softmax, &places[..filled]);
    }
}
