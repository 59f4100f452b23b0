//! The posterior of a quadratic hidden layer, which is Gaussian when every missing unit is normal.

use std::f64::consts::TAU;

use efh_runtime::contract::{Form, Side};
use efh_runtime::matrix::{definite, with_scratch};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{Layout, Unit};

use super::Gaps;

pub(super) struct Normal {
    /// The position of each hidden column's x.
    positions: Vec<usize>,
    /// The Cholesky factor of the precision.
    factor: Vec<f64>,
    mean: Vec<f64>,
}

fn linear_positions(unit: &Unit) -> std::ops::Range<usize> {
    unit.part(Form::Identity).map_or_else(|| unit.parts[0].clone(), |(positions, _)| positions)
}

impl Normal {
    pub fn new(hidden: &Layout) -> Self {
        Self {
            positions: hidden.units.iter().flat_map(linear_positions).collect(),
            factor: vec![0.0; hidden.columns * hidden.columns],
            mean: vec![0.0; hidden.columns],
        }
    }

    /// `means` holds the hidden means given the row, completed by its expected statistics at h = 0.
    pub fn solve(&mut self, parameters: &Parameters<f64>, gaps: &Gaps, means: &[f64]) {
        let (Parameters { visible, hidden, .. }, size) = (parameters, self.mean.len());
        self.factor.fill(0.0);
        for unit in &hidden.layout.units {
            with_scratch(unit.columns.len().pow(2), |precision| {
                unit.precision(|position| hidden.bias[position], precision);
                for (j, row) in unit.columns.clone().zip(precision.chunks_exact(unit.columns.len())) {
                    self.factor[j * size..][unit.columns.clone()].copy_from_slice(row);
                    self.mean[j] = row.iter().zip(&means[linear_positions(unit)]).map(|(p, m)| p * m).sum();
                }
            });
        }
        // Integrating out cells of covariance C takes Wᵀ C W from the precision.
        for unit in gaps.missing.iter().chain(&gaps.partial).map(|&index| &visible.layout.units[index]) {
            gaps.with_conditional(unit, (&visible.bias, false), |precision, cells| {
                let (count, first) = (cells.len(), linear_positions(unit).start);
                with_scratch(size * count, |whitened| {
                    for (column, &j) in whitened.chunks_exact_mut(count).zip(&self.positions) {
                        for (weight, i) in column.iter_mut().zip(gaps.absent(unit)) {
                            if first + i < visible.layout.coupled && j < hidden.layout.coupled {
                                *weight = parameters.weight(Side::Visible, first + i, j);
                            }
                        }
                        definite::solve_lower(precision.factor, count, column);
                    }
                    for (j, left) in whitened.chunks_exact(count).enumerate() {
                        for (k, right) in whitened.chunks_exact(count).enumerate().take(j + 1) {
                            self.factor[j * size + k] -=
                                left.iter().zip(right).map(|(a, b)| a * b).sum::<f64>();
                        }
                    }
                });
            });
        }
        if !definite::cholesky(&mut self.factor, size) {
            self.factor.fill(f64::NAN);
        }
        definite::solve(&self.factor, size, &mut self.mean);
    }

    /// ln of the integral over the density at the mean.
    pub fn log_volume(&self) -> f64 {
        (self.mean.len() as f64 * TAU.ln() - definite::ln_det(&self.factor, self.mean.len())) / 2.0
    }

    /// Takes a point of the standard normal to the posterior.
    pub fn colour(&self, origin: &[f64], cells: &mut [f64]) {
        definite::solve_upper(&self.factor, cells.len(), cells);
        cells
            .iter_mut()
            .zip(&self.mean)
            .zip(origin)
            .for_each(|((cell, mean), origin)| *cell += mean + origin);
    }
}
