//! The marginal of one of two quadratic layers, which is Gaussian.

use std::f64::consts::TAU;

use efh_runtime::constraints::JointPrecision;
use efh_runtime::contract::Side;
use efh_runtime::matrix::{View, ViewMut, definite};
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::Parameters;

pub(super) struct Marginal {
    joint: JointPrecision,
    /// Measured from the origin.
    mean: Vec<f64>,
    /// Each layer's mean statistics when the other's are zero.
    visible_means: Vec<f64>,
    hidden_means: Vec<f64>,
    precision: Vec<f64>,
}

impl Marginal {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let joint = JointPrecision::new(parameters);
        let size = joint.kept.positions.len();
        Self {
            joint,
            mean: vec![0.0; size],
            visible_means: vec![0.0; parameters.visible.layout.width],
            hidden_means: vec![0.0; parameters.hidden.layout.width],
            precision: vec![0.0; size * size],
        }
    }

    pub fn side(&self) -> Side {
        self.joint.side
    }

    /// Finds the mean and the precision, and tells whether they exist.
    pub fn solve(&mut self, parameters: &Parameters<f64>) -> bool {
        let Parameters { visible, hidden, .. } = parameters;
        visible.means(View::single(&visible.bias), ViewMut::single(&mut self.visible_means));
        hidden.means(View::single(&hidden.bias), ViewMut::single(&mut self.hidden_means));
        let side = self.side();
        let (own_means, other_means) = side.order(&self.visible_means, &self.hidden_means);
        let own = parameters.layers(side).0;
        for unit in &own.layout.units {
            unit.precision(|position| own.bias[position], &mut self.precision);
            let positions = &self.joint.kept.positions[unit.columns.clone()];
            let rows = self.precision.chunks_exact(positions.len());
            for ((slope, &j), row) in self.mean[unit.columns.clone()].iter_mut().zip(positions).zip(rows) {
                let others = self.joint.integrated.positions.iter();
                *slope =
                    row.iter().zip(positions).map(|(precision, &k)| precision * own_means[k]).sum::<f64>()
                        + others.map(|&i| parameters.weight(side, j, i) * other_means[i]).sum::<f64>();
            }
        }
        let definite = self.joint.factor(parameters, 0.0);
        definite::solve(&self.joint.factor, self.mean.len(), &mut self.mean);
        definite
    }

    /// ln of Z over the unnormalised density at the mean.
    pub fn log_volume(&self) -> f64 {
        let size = self.mean.len();
        (size as f64 * TAU.ln() - definite::ln_det(&self.joint.factor, size)) / 2.0
    }

    pub fn write_mean(&self, origin: &[f64], cells: &mut [f64]) {
        cells.fill(0.0);
        self.colour(origin, cells);
    }

    /// The points ±√n along each principal axis have, with equal weights, the moments up to the third.
    pub fn points(&self) -> usize {
        2 * self.mean.len()
    }

    pub fn write_point(&self, number: usize, origin: &[f64], cells: &mut [f64]) {
        cells.fill(0.0);
        cells[number / 2] =
            (self.mean.len() as f64).sqrt() * if number.is_multiple_of(2) { 1.0 } else { -1.0 };
        self.colour(origin, cells);
    }

    pub fn write_draw(&self, stream: &mut Stream, origin: &[f64], cells: &mut [f64]) {
        cells.fill_with(|| stream.normal());
        self.colour(origin, cells);
    }

    /// Takes a point of the standard normal to this distribution.
    fn colour(&self, origin: &[f64], cells: &mut [f64]) {
        definite::solve_upper(&self.joint.factor, cells.len(), cells);
        cells
            .iter_mut()
            .zip(&self.mean)
            .zip(origin)
            .for_each(|((cell, mean), origin)| *cell += mean + origin);
    }
}
