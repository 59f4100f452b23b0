//! Weighted hidden states, with what each implies for the visible units.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::with_scratch;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

use super::Gaps;
use crate::batch::Pair;

pub(super) struct States {
    /// For each state: g, θ̂, and some units' A′(θ̂).
    pub pair: Pair<f64>,
    /// One for each state in use. They add up to 1.
    pub weights: Vec<f64>,
    /// For each state, those units' A(θ̂).
    partitions: Vec<f64>,
}

impl States {
    pub fn new(room: usize, parameters: &Parameters<f64>) -> Self {
        let partitions = vec![0.0; room * parameters.visible.layout.units.len()];
        Self { pair: Pair::new(room, parameters), weights: vec![0.0; room], partitions }
    }

    pub fn room(&self) -> usize {
        self.pair.hidden.statistics.rows()
    }

    /// Computes θ̂ of some states, which may be means, and A and A′ of some `units`.
    pub fn tabulate(
        &mut self,
        parameters: &Parameters<f64>,
        states: Range<usize>,
        units: impl Iterator<Item = usize> + Clone,
    ) {
        let layout = &parameters.visible.layout;
        self.pair.condition_on_means(parameters, Side::Visible, states.clone());
        with_scratch(2 * layout.largest_unit, |scratch| {
            let (eta, mean) = scratch.split_at_mut(layout.largest_unit);
            for state in states {
                for index in units.clone() {
                    let unit = &layout.units[index];
                    let eta = unit.gather(self.pair.visible.eta.row(state), eta);
                    self.partitions[state * layout.units.len() + index] = unit.log_partition(eta);
                    unit.mean(eta, mean);
                    unit.scatter(mean, self.pair.visible.statistics.row_mut(state));
                }
            }
        });
    }

    /// What the missing cells add to a state's exponent.
    pub fn missing_part(&self, layout: &Layout, gaps: &Gaps, state: usize) -> f64 {
        gaps.log_partition(
            layout,
            self.pair.visible.eta.row(state),
            &self.partitions[state * layout.units.len()..],
        )
    }

    /// Writes E[f] given a state and the observed cells.
    pub fn complete(&self, layout: &Layout, gaps: &Gaps, state: usize, completed: &mut [f64]) {
        completed.copy_from_slice(self.pair.visible.statistics.row(state));
        gaps.clamp(layout, self.pair.visible.eta.row(state), None, completed);
    }
}
