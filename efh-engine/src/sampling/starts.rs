//! Hidden states for chains to start from, which have each mode's share.

use efh_runtime::contract::Side;
use efh_runtime::numeric::{Draws, log_sum_exp};
use efh_runtime::parameters::Parameters;
use rand::seq::SliceRandom;

use super::clamp::{Clamp, add_log_sums};
use crate::batch::{Pair, Purpose, systematic};

/// Draws from the model without its clamps.
pub(super) struct Starts {
    /// Row after row.
    pub cells: Vec<f64>,
    /// Chains in different ones need not agree.
    pub basins: Vec<usize>,
}

impl Starts {
    /// The log-probability that each state gives the clamped visible cells.
    pub fn log_weights(&self, parameters: &Parameters<f64>, clamp: &Clamp, total: f64) -> Vec<f64> {
        let rows = 0..self.basins.len();
        let (mut pair, [mut held, mut free]) =
            (Pair::new(rows.len(), parameters), [(); 2].map(|()| vec![0.0; rows.len()]));
        pair.set_states(parameters, Side::Hidden, &self.cells, &mut vec![0.0; rows.len()]);
        pair.set_totals(parameters, rows.clone(), total);
        pair.condition(parameters, Side::Visible, rows.clone());
        add_log_sums(&parameters.visible, Some(clamp), pair.visible.eta.view(rows.clone()), &mut held);
        add_log_sums(&parameters.visible, None, pair.visible.eta.view(rows), &mut free);
        held.into_iter().zip(free).map(|(held, free)| held - free).collect()
    }

    /// `count` of them in a random order, in proportion to their weights.
    pub fn pick(&self, log_weights: &[f64], count: usize, seed: u64) -> Self {
        let (mut stream, mut order) =
            (Purpose::Resampling.stream(seed, 1, 0), Vec::from_iter(0..self.basins.len()));
        order.shuffle(&mut stream);
        let (log_sum, columns) = (log_sum_exp(log_weights), self.cells.len() / order.len());
        let shares = Vec::from_iter(order.iter().map(|&state| (log_weights[state] - log_sum).exp()));
        let picked = Vec::from_iter(
            systematic(&shares, count, stream.uniform()).into_iter().map(|place| order[place]),
        );
        Self {
            cells: picked
                .iter()
                .flat_map(|state| &self.cells[state * columns..][..columns])
                .copied()
                .collect(),
            basins: picked.iter().map(|&state| self.basins[state]).collect(),
        }
    }
}
