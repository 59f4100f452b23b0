//! Sums of some of the statistics, under one or more weightings of the rows.

use efh_runtime::contract::Form;
use efh_runtime::matrix::{Rows, View};
use efh_runtime::numeric::{LANES, Level, padded};

use super::features::{Features, Part};
use crate::kernels::{Gram, strips};

pub(super) struct Tally {
    weightings: usize,
    /// A row for each feature, and in it a vector for each weighting, whose lanes add up to the sum.
    features: Rows<f64>,
    /// For each x xᵀ that is not among the features, a matrix for each weighting.
    squares: Vec<(Gram, Rows<f64>)>,
    chosen: Vec<(usize, f64)>,
    gathered: Vec<f64>,
}

impl Tally {
    pub fn new(part: &Part, weightings: usize, most_rows: usize) -> Self {
        let lengths = part.squares.iter().map(|square| square.columns.len());
        Self {
            weightings,
            features: Rows::new(part.features.len(), weightings * LANES),
            squares: lengths.map(|n| (Gram::new(n), Rows::new(weightings, padded(n).pow(2)))).collect(),
            gathered: vec![0.0; weightings],
            chosen: vec![(0, 0.0); if part.squares.is_empty() { 0 } else { most_rows }],
        }
    }

    /// Takes the same rows as strips of `features` and of `weights`, and as `cells`.
    pub fn add(
        &mut self,
        part: &Part,
        features: View<'_, f64>,
        weights: View<'_, f64>,
        (cells, origin): (View<'_, f64>, &[f64]),
    ) {
        let level = Level::best();
        strips::add_dots(level, features, part.features.clone(), weights, self.features.values_mut());
        for weighting in (0..self.weightings).filter(|_| !part.squares.is_empty()) {
            let count = choose(weights, weighting, &mut self.chosen);
            for (square, (gram, sums)) in part.squares.iter().zip(&mut self.squares) {
                let (cells, origin) = ((cells, square.columns.start), &origin[square.columns.clone()]);
                gram.add(level, cells, origin, &self.chosen[..count], sums.row_mut(weighting));
            }
        }
    }

    /// Visits each statistic's position, unless it is the constant, and its sums, and then clears those.
    pub fn drain(&mut self, features: &Features, part: &Part, mut visit: impl FnMut(Option<usize>, &[f64])) {
        let positions = &features.positions[part.features.clone()];
        for (&position, sums) in positions.iter().zip(self.features.view(0..positions.len()).iter()) {
            self.gathered
                .iter_mut()
                .zip(sums.as_chunks::<LANES>().0)
                .for_each(|(sum, lanes)| *sum = lanes.iter().sum());
            visit(position, &self.gathered);
        }
        self.features.values_mut().fill(0.0);
        for (square, (_, sums)) in part.squares.iter().zip(&mut self.squares) {
            let stride = padded(square.columns.len());
            Form::Outer.products(square.columns.len(), |entry, i, j| {
                let matrices = sums.view(0..self.weightings).iter();
                self.gathered
                    .iter_mut()
                    .zip(matrices)
                    .for_each(|(sum, matrix)| *sum = matrix[j * stride + i]);
                visit(Some(square.positions.start + entry), &self.gathered);
            });
            sums.values_mut().fill(0.0);
        }
    }
}

/// Lists the rows that count under a weighting, and returns their number. All the others together weigh less
/// than the rounding of the total weight, however small that is.
fn choose(weights: View<'_, f64>, weighting: usize, chosen: &mut [(usize, f64)]) -> usize {
    let vectors = || weights.iter().map(|strip| &strip.as_chunks::<LANES>().0[weighting]);
    let total: f64 = vectors().map(|vector| vector.iter().sum::<f64>()).sum();
    let negligible = 0.5 * f64::EPSILON * total / (weights.rows() * LANES) as f64;
    let mut count = 0;
    for (strip, vector) in vectors().enumerate() {
        for (lane, &weight) in vector.iter().enumerate() {
            chosen[count] = (strip * LANES + lane, weight);
            count += usize::from(weight > negligible);
        }
    }
    count
}
