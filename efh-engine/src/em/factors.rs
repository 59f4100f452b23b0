//! The M-step of two quadratic layers, which is that of factor analysis.
//!
//! It regresses x on h, and lets h have any covariance for the moment. The hidden coordinates are then
//! changed so that their conditional precision is again the one that the layer has.

use efh_runtime::contract::Side;
use efh_runtime::matrix::definite;
use efh_runtime::matrix::definite::dot;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::{Error, ErrorKind, Result};

use super::matching::{Matcher, Scale};

pub(super) struct Regression {
    /// The number of hidden columns; the matrices below are that wide.
    size: usize,
    /// The Cholesky factor of the hidden layer's conditional precision, which does not change.
    hidden_root: Vec<f64>,
    /// The hidden base measure's coefficient of h.
    base_slope: Vec<f64>,
    /// For each visible column, its covariance with a whitened h.
    loadings: Vec<f64>,
    /// The noise's precision times the loadings.
    weighted: Vec<f64>,
    square: Vec<f64>,
    column: Vec<f64>,
    /// The visible means, and the noise's second moments.
    moments: Vec<f64>,
    means: Vec<f64>,
}

impl Regression {
    pub fn new(parameters: &Parameters<f64>) -> Result<Self> {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden);
        let size = hidden.layout.columns;
        let (mut root, mut base_slope) = (vec![0.0; size * size], vec![0.0; size]);
        let (mut own, mut means) = (root.clone(), vec![0.0; hidden.layout.width]);
        // With no coupled bias, the rounding does not depend on where a run is resumed.
        let mut bias = hidden.bias.clone();
        bias[..hidden.layout.coupled].fill(0.0);
        hidden.write_means(&bias, &mut means);
        for unit in &hidden.layout.units {
            unit.precision(|position| hidden.bias[position], &mut own);
            for (j, row) in unit.columns.clone().zip(own.chunks_exact(unit.columns.len())) {
                root[j * size..][unit.columns.clone()].copy_from_slice(row);
                base_slope[j] = dot(row, &means[unit.linear()]);
            }
        }
        factorise(&mut root, size, "the hidden layer's precision")?;
        let tall = vec![0.0; visible.columns * size];
        Ok(Self {
            size,
            hidden_root: root,
            base_slope,
            loadings: tall.clone(),
            weighted: tall,
            square: own,
            column: vec![0.0; size],
            moments: vec![0.0; visible.width],
            means: vec![0.0; visible.width],
        })
    }

    /// Random loadings beside the whole data's variances.
    pub fn start(
        &mut self,
        parameters: &mut Parameters<f64>,
        matcher: &mut Matcher,
        stream: &mut Stream,
    ) -> Result<()> {
        for (row, &position) in
            self.loadings.chunks_exact_mut(self.size).zip(&parameters.visible.layout.coupled_order)
        {
            row.fill_with(|| {
                stream.normal() * (0.25 * matcher.variances[position] / self.size as f64).sqrt()
            });
        }
        self.means.copy_from_slice(&matcher.whole);
        self.moments.copy_from_slice(&matcher.whole);
        self.install(parameters, matcher)
    }

    pub fn maximise(
        &mut self,
        parameters: &mut Parameters<f64>,
        sums: &Sums,
        matcher: &mut Matcher,
    ) -> Result<()> {
        let (size, visible, hidden) =
            (self.size, parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        self.means.iter_mut().zip(&sums.visible).for_each(|(mean, sum)| *mean = sum / sums.mass);
        for (row, &i) in self.loadings.chunks_exact_mut(size).zip(&visible.coupled_order) {
            for (covariance, &j) in row.iter_mut().zip(&hidden.coupled_order) {
                *covariance = (sums.cross.get(i, j) - self.means[i] * sums.hidden[j]) / sums.mass;
            }
        }
        // E[h | x] is linear in x, so Cov[h] = P⁻¹ (I + Wᵀ Cov[x, h]), where P is the conditional precision.
        for (b, row) in self.square.chunks_exact_mut(size).enumerate() {
            for (a, (entry, &j)) in row.iter_mut().zip(&hidden.coupled_order).enumerate() {
                let rows = visible.coupled_order.iter().zip(self.loadings.chunks_exact(size));
                *entry = f64::from(a == b)
                    + rows.map(|(&i, row)| parameters.weight(Side::Visible, i, j) * row[b]).sum::<f64>();
            }
            definite::solve(&self.hidden_root, size, row);
        }
        factorise(&mut self.square, size, "the factors' covariance")?;
        self.loadings.chunks_exact_mut(size).for_each(|row| definite::solve_lower(&self.square, size, row));
        self.moments.copy_from_slice(&self.means);
        for unit in &visible.units {
            let (means, loading) =
                (&self.means[unit.linear()], |i| &self.loadings[(unit.columns.start + i) * size..][..size]);
            unit.products(|position, i, j| {
                self.moments[position] -= means[i] * means[j] + dot(loading(i), loading(j))
            });
        }
        self.install(parameters, matcher)
    }

    /// Writes x = mean + loadings · z + noise, with z standard normal, as a harmonium.
    fn install(&mut self, parameters: &mut Parameters<f64>, matcher: &mut Matcher) -> Result<()> {
        let (size, visible, hidden) =
            (self.size, parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        for unit in &visible.units {
            matcher.solve_central(unit, &mut self.moments, &mut parameters.visible.bias, Scale::Whole);
            matcher.move_mean(unit, &mut parameters.visible.bias, |i| self.means[unit.linear().start + i]);
            for (column, precisions) in
                unit.columns.clone().zip(matcher.precision.chunks_exact(unit.columns.len()))
            {
                for (j, weighted) in self.weighted[column * size..][..size].iter_mut().enumerate() {
                    *weighted = unit
                        .columns
                        .clone()
                        .zip(precisions)
                        .map(|(i, precision)| precision * self.loadings[i * size + j])
                        .sum();
                }
            }
        }
        // The conditional precision of z.
        for (index, entry) in self.square.iter_mut().enumerate() {
            let (a, b) = (index / size, index % size);
            let rows = self.loadings.chunks_exact(size).zip(self.weighted.chunks_exact(size));
            *entry =
                f64::from(a == b) + rows.map(|(loading, weighted)| loading[a] * weighted[b]).sum::<f64>();
        }
        factorise(&mut self.square, size, "the factors' precision given a row")?;
        self.column.iter_mut().zip(&self.base_slope).for_each(|(slope, base)| *slope = -base);
        for (row, &i) in self.weighted.chunks_exact_mut(size).zip(&visible.coupled_order) {
            definite::solve_lower(&self.square, size, row);
            for ((root, &j), slope) in
                self.hidden_root.chunks_exact(size).zip(&hidden.coupled_order).zip(&mut self.column)
            {
                parameters.set_weight(Side::Visible, i, j, dot(root, row));
                *slope -= dot(root, row) * self.means[i];
            }
        }
        hidden
            .coupled_order
            .iter()
            .zip(&self.column)
            .for_each(|(&j, &slope)| parameters.hidden.bias[j] = slope);
        Ok(())
    }
}

fn factorise(matrix: &mut [f64], size: usize, name: &str) -> Result<()> {
    if definite::cholesky(matrix, size) {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Diverged, format!("{name} is not positive definite"), "use fewer factors"))
}
