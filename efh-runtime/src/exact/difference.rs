//! The exact gradient: hybrid moments − model moments.

use super::{Hybrid, Summation};
use crate::Result;
use crate::contract::Harmonium;
use crate::state::{Parameters, Picked, Source, Sums};

pub(crate) struct Difference {
    pub hybrid: Hybrid,
    summation: Summation,
    pub sums: Sums,
}

impl Difference {
    pub fn new<H: Harmonium>(parameters: &Parameters<f64>, most_terms: u64) -> Result<Self> {
        Ok(Self {
            summation: Summation::new::<H>(parameters, most_terms)?,
            hybrid: Hybrid::new::<H>(parameters),
            sums: Sums::new(&parameters.visible.layout, &parameters.hidden.layout),
        })
    }

    /// Makes `sums` `gain` times the gradient of the rows' mean log-likelihood, and returns that mean.
    pub fn compute<H: Harmonium>(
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
            mean -= mass / gain * summation.add_moments::<H>(parameters, -mass, sums)?;
        }
        // Each total has a model of its own, which counts for its share of the rows.
        hybrid.totals.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for equal in hybrid.totals.chunk_by(|a, b| a.0 == b.0) {
            let mass: f64 = equal.iter().map(|(_, weight)| weight).sum();
            summation.total = equal[0].0;
            mean -= mass / gain * summation.add_moments::<H>(parameters, -mass, sums)?;
        }
        // Both sides have the same mass; only rounding is left, which an origin's square would magnify.
        sums.mass = 0.0;
        parameters.project_counts(sums);
        Ok(mean)
    }
}
