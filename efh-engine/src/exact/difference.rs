//! The exact gradient: hybrid moments − model moments.

use efh_runtime::Result;
use efh_runtime::matrix::with_scratch;
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::parameters::{Parameters, Sums};

use super::{Hybrid, Summation};
use crate::source::{Picked, Source};

pub(crate) struct Difference {
    pub hybrid: Hybrid,
    summation: Summation,
    pub sums: Sums,
}

impl Difference {
    pub fn new(parameters: &Parameters<f64>, most_terms: u64) -> Result<Self> {
        Ok(Self {
            summation: Summation::new(parameters, most_terms)?,
            hybrid: Hybrid::new(parameters),
            sums: Sums::new(parameters),
        })
    }

    /// Makes `sums` `gain` times the gradient of the rows' mean log-likelihood, and returns that mean.
    pub fn compute(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: Picked<'_>,
        gain: f64,
    ) -> Result<f64> {
        let Self { hybrid, summation, sums } = self;
        let share = 1.0 / rows.count(source) as f64;
        sums.clear();
        let mut mean = share * hybrid.add_moments(parameters, source, rows, gain * share, sums);
        if !parameters.visible.layout.total_scales_lambda {
            let mass = sums.mass;
            mean -= mass / gain * summation.add_moments(parameters, -mass, sums)?;
        }
        // Each total has a model of its own, which counts for its share of the rows.
        hybrid.totals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for equal in hybrid.totals.chunk_by(|a, b| a.0 == b.0) {
            let mass: f64 = equal.iter().map(|(_, weight)| weight).sum();
            summation.total = equal[0].0;
            mean -= mass / gain * summation.add_moments(parameters, -mass, sums)?;
        }
        // Both sides have the same mass; only rounding is left, which an origin's square would magnify.
        sums.mass = 0.0;
        project_counts(parameters, sums);
        Ok(mean)
    }
}

/// Turns hybrid − model moments into the gradient of a model whose counts are normalised anew after
/// every change: what would only scale a component's probabilities is taken out.
fn project_counts(parameters: &Parameters<f64>, gradient: &mut Sums) {
    let Some(counts) = parameters.mixed_counts() else { return };
    with_scratch(parameters.visible.bias.len(), |eta| {
        for component in 0..parameters.hidden.layout.coupled_order.len() {
            parameters.write_component(component, eta);
            let partition = log_sum_exp(&eta[counts.clone()]);
            let excess: f64 = counts.clone().map(|position| gradient.cross.get(position, component)).sum();
            for position in counts.clone() {
                let share = excess * (eta[position] - partition).exp();
                gradient.cross.set(position, component, gradient.cross.get(position, component) - share);
                gradient.visible[position] -= share;
            }
        }
    });
}
