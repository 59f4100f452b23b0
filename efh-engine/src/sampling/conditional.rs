//! Exact draws of one layer given clamped cells.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::numeric::{Draws, Stream, log_sum_exp};
use efh_runtime::parameters::Parameters;

use super::clamp::{Clamps, add_log_sums};
use crate::batch::{CHUNK, Pair};
use crate::exact::MOST_REPEATED_TERMS;
use crate::threads::runs;

/// A layer and `count` rows of it, if the visible layer is wholly clamped or the free hidden units have few
/// enough states to list.
pub(super) fn draw(
    parameters: &Parameters<f64>,
    (visible, hidden): &Clamps,
    total: f64,
    count: usize,
    stream: &mut Stream,
) -> Result<Option<(Side, Vec<f64>)>> {
    if let Some(clamp) = visible.as_ref().filter(|clamp| !clamp.cells().iter().any(|cell| cell.is_nan())) {
        return Ok(Some((Side::Visible, clamp.cells().repeat(count))));
    }
    let layout = &parameters.hidden.layout;
    let held = hidden.as_ref().map_or_else(|| vec![f64::NAN; layout.columns], |clamp| clamp.cells().to_vec());
    let free = layout.units.iter().filter(|unit| held[unit.columns.clone()].iter().any(|cell| cell.is_nan()));
    let Some(free) = free.map(|unit| Some((unit, unit.states()?))).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let states: f64 = free.iter().map(|&(_, states)| states as f64).product();
    if states * parameters.visible.layout.width.max(128) as f64 > MOST_REPEATED_TERMS as f64 {
        return Ok(None);
    }
    let write = |mut state: usize, cells: &mut Vec<f64>| {
        let first = cells.len();
        cells.extend_from_slice(&held);
        for &(unit, states) in &free {
            cells[first + unit.columns.start] = unit.state(state % states);
            state /= states;
        }
    };
    let (mut pair, mut cells) = (Pair::new(CHUNK, parameters), Vec::new());
    let mut weights = vec![0.0; states as usize];
    for states in runs(0..weights.len(), CHUNK) {
        cells.clear();
        states.clone().for_each(|state| write(state, &mut cells));
        let (rows, sums) = (0..states.len(), &mut weights[states]);
        pair.set_states(parameters, Side::Hidden, &cells, sums);
        pair.set_totals(parameters, rows.clone(), total);
        pair.condition(parameters, Side::Visible, rows.clone());
        parameters.hidden.add_bias_terms(pair.hidden.statistics.view(rows.clone()), sums);
        add_log_sums::<f64>(&parameters.visible, visible.as_ref(), pair.visible.eta.view(rows), sums);
    }
    let (log_sum, mut so_far) = (log_sum_exp(&weights), 0.0);
    if !log_sum.is_finite() {
        return Err(too_large::<f64>("the energy of the clamped values"));
    }
    for weight in &mut weights {
        so_far += (*weight - log_sum).exp();
        *weight = so_far;
    }
    cells.clear();
    for _ in 0..count {
        let point = stream.uniform() * so_far;
        write(weights.partition_point(|&end| end < point), &mut cells);
    }
    Ok(Some((Side::Hidden, cells)))
}
