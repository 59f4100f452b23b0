//! Draws of a block of scalar units in vectors of `f64`, whatever the model's precision.

use crate::contract::ScalarFamily;

use crate::numeric::{Float, FormulaLanes, LANES, Stream, on_formula_lanes};
use crate::units::Block;

/// A block with fewer units is quicker one unit at a time.
pub const FEWEST_UNITS: usize = 4;

/// `cells` are the block's own, or none if they are not wanted.
pub fn draw_row<F: ScalarFamily<K>, const K: usize, T: Float>(
    family: F,
    block: &Block,
    eta: &[T],
    stream: &mut Stream,
    statistics: &mut [T],
    cells: &mut [f64],
) {
    for first in (0..block.units.len()).step_by(LANES) {
        // Runs are padded to whole vectors, with valid parameters.
        let starts: [usize; K] = std::array::from_fn(|a| block.runs[a].start + first);
        let mut lanes = starts.map(|start| eta.as_chunks::<LANES>().0[start / LANES].map(T::to_f64));
        let values = draw(family, &mut lanes, stream);
        let count = LANES.min(block.units.len() - first);
        for (start, drawn) in starts.into_iter().zip(lanes) {
            let slots = statistics[start..][..count].iter_mut();
            slots.zip(drawn).for_each(|(slot, drawn)| *slot = T::from_f64(drawn));
        }
        cells.iter_mut().skip(first).zip(values).for_each(|(cell, value)| *cell = value);
    }
}

/// Replaces parameters by statistics, and returns the values. Both precisions share one copy.
#[inline(never)]
fn draw<F: ScalarFamily<K>, const K: usize>(
    family: F,
    lanes: &mut [[f64; LANES]; K],
    stream: &mut Stream,
) -> [f64; LANES] {
    on_formula_lanes!(f64, zero => {
        let mut eta = [zero; K];
        for (eta, lanes) in eta.iter_mut().zip(&*lanes) {
            *eta = zero.read(lanes);
        }
        let (values, drawn) = family.draw(eta, &mut zero.draws_from(stream));
        for (drawn, lanes) in drawn.iter().zip(lanes) {
            *lanes = drawn.values();
        }
        values.values()
    })
}
