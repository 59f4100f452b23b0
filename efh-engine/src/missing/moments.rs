//! The hybrid moments of incomplete rows.

use efh_runtime::matrix::Rows;
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::Segment;

use super::{Posterior, Route};
use crate::batch::{CHUNK, Factors};
use crate::threads::runs;

/// Each hidden state's mass and visible statistics, summed over the rows that share the states.
pub(crate) struct StateSums {
    pub posterior: Posterior,
    masses: Vec<f64>,
    visible: Rows<f64>,
    hidden: Rows<f64>,
    factors: Factors<f64>,
}

impl StateSums {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let posterior = Posterior::new(parameters, Route::exact_for(hidden), &Default::default);
        Self {
            masses: vec![0.0; posterior.room()],
            visible: Rows::new(posterior.room(), visible.width),
            hidden: Rows::new(CHUNK, hidden.width),
            factors: Factors::new(CHUNK, visible, hidden, Segment::ANY),
            posterior,
        }
    }

    /// Takes `scale` times a row's moments, and returns its log-marginal but for log Z.
    pub fn add(&mut self, parameters: &Parameters<f64>, cells: &[f64], scale: f64, sums: &mut Sums) -> f64 {
        self.posterior.infer(parameters, cells);
        for (state, weight) in self.posterior.weighted_states() {
            self.masses[state] += scale * weight;
            let visible = self.visible.row_mut(state);
            self.posterior.add_completed(&parameters.visible.layout, state, scale * weight, visible);
        }
        if self.posterior.route != Route::Finite {
            self.flush(sums);
        }
        self.posterior.log_marginal
    }

    /// Moves what was taken into `sums`.
    pub fn flush(&mut self, sums: &mut Sums) {
        if self.masses.iter().all(|&mass| mass == 0.0) {
            return;
        }
        for states in runs(0..self.masses.len(), CHUNK) {
            for (row, state) in states.clone().enumerate() {
                let mass = self.masses[state];
                self.visible.row_mut(state).iter_mut().filter(|_| mass != 0.0).for_each(|sum| *sum /= mass);
                self.hidden.row_mut(row).copy_from_slice(self.posterior.hidden(state));
            }
            let (visible, hidden) = (self.visible.view(states.clone()), self.hidden.view(0..states.len()));
            self.factors.add_to(sums, visible, hidden, &self.masses[states]);
        }
        self.masses.fill(0.0);
        self.visible.values_mut().fill(0.0);
    }
}
