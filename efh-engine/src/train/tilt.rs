//! Reweighs a model's states, as a step in θ would, until they resemble the data.

use efh_runtime::numeric::log_sum_exp;
use nalgebra::{DMatrix, DVector};

/// A direction is slow if it keeps this correlation. Among 192 chains and 15 directions, chance gives up to 0.4.
const SLOW: f64 = 0.6;
/// Keeps the step finite where no state is like the data. It leaves a share off by about this much.
const RIDGE: f64 = 0.003;
/// What the likelihood counts for against the shares, which keeps pieces that hardly differ from pulling on the step.
const LIKELIHOOD: f64 = 0.15;
const NEWTON_STEPS: usize = 40;

/// A row for each state, and a column for each piece of the data.
pub(super) struct Features {
    /// The state's statistics times the piece's direction.
    pub along: DMatrix<f64>,
    /// 1 in the piece that the state fits best.
    pub within: DMatrix<f64>,
}

/// Uncorrelated combinations of the columns with a variance of 1, if any changes little from `before` to `after`.
pub(super) fn whitening_if_slow([before, after]: [DMatrix<f64>; 2]) -> Option<DMatrix<f64>> {
    let scatter = |rows: &DMatrix<f64>| rows.transpose() * rows / (2 * rows.nrows()) as f64;
    let mean = (before.row_mean() + after.row_mean()) / 2.0;
    let spread = scatter(&less(&before, mean.as_slice())) + scatter(&less(&after, mean.as_slice()));
    let nalgebra::SymmetricEigen { eigenvectors: axes, eigenvalues: variances } =
        spread.try_symmetric_eigen(f64::EPSILON, 1000)?;
    let kept = Vec::from_iter((0..mean.len()).filter(|&axis| variances[axis] > 1e-10 * variances.max()));
    let white =
        DMatrix::from_fn(mean.len(), kept.len(), |i, j| axes[(i, kept[j])] / variances[kept[j]].sqrt());
    let least_change =
        |white: &DMatrix<f64>| scatter(&((after - before) * white)).symmetric_eigen().eigenvalues.min();
    (!white.is_empty() && least_change(&white) < 1.0 - SLOW).then_some(white)
}

pub(super) struct Tilt {
    /// The step along each piece's direction.
    pub lengths: DVector<f64>,
    /// The most nats by which it moves one state against another.
    pub reach: f64,
    /// Of the weights after it.
    pub effective_size: f64,
}

impl Tilt {
    /// The weights become those after the step.
    pub fn of([states, data]: [&Features; 2], white: &DMatrix<f64>, log_weights: &mut [f64]) -> Option<Self> {
        let offsets = less(&states.along, data.along.as_slice()) * white;
        let tilted = Tilted { first: DVector::from_column_slice(log_weights), offsets };
        let mut lengths = tilted.most_likely()?;
        // A penalty draws the model's clusters together, so that right means still leave too much in the outer ones.
        let mut surplus = less(&states.within, data.within.as_slice());
        surplus
            .column_iter_mut()
            .zip(&data.within)
            .for_each(|(mut column, share)| column /= (share + RIDGE).sqrt());
        let (mean, slopes) = tilted.moments(&lengths, &surplus);
        lengths -= solve(slopes.transpose() * &slopes, LIKELIHOOD, slopes.transpose() * mean)?;
        log_weights.copy_from_slice(tilted.log_weights(&lengths).as_slice());
        let (moves, effective_size) =
            (&tilted.offsets * &lengths, tilted.shares(&lengths).norm_squared().recip());
        Some(Self { lengths: white * lengths, reach: moves.max() - moves.min(), effective_size })
    }
}

struct Tilted {
    first: DVector<f64>,
    /// How far each state lies from the data's mean along each axis.
    offsets: DMatrix<f64>,
}

impl Tilted {
    /// Maximises the likelihood as the states estimate it (Geyer and Thompson, 1992).
    fn most_likely(&self) -> Option<DVector<f64>> {
        let loss = |lengths: &DVector<f64>| {
            log_sum_exp(self.log_weights(lengths).as_slice()) + RIDGE / 2.0 * lengths.norm_squared()
        };
        let mut lengths = DVector::zeros(self.offsets.ncols());
        for _ in 0..NEWTON_STEPS {
            let (mean, curvature) = self.moments(&lengths, &self.offsets);
            let step = solve(curvature, RIDGE, mean + &lengths * RIDGE)?;
            let mut trials = (0..30).map(|halvings| &lengths - &step * 0.5_f64.powi(halvings));
            let Some(better) = trials.find(|trial| loss(trial) < loss(&lengths)) else { break };
            lengths = better;
        }
        Some(lengths)
    }

    fn log_weights(&self, lengths: &DVector<f64>) -> DVector<f64> {
        &self.first + &self.offsets * lengths
    }

    fn shares(&self, lengths: &DVector<f64>) -> DVector<f64> {
        let log_weights = self.log_weights(lengths);
        log_weights.add_scalar(-log_sum_exp(log_weights.as_slice())).map(f64::exp)
    }

    /// The weighted mean of each column of `values`, and its slope in each length.
    fn moments(&self, lengths: &DVector<f64>, values: &DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let shares = self.shares(lengths);
        let weighted = DMatrix::from_fn(values.ncols(), shares.len(), |column, state| {
            shares[state] * values[(state, column)]
        });
        (weighted.column_sum(), weighted * less(&self.offsets, self.offsets.tr_mul(&shares).as_slice()))
    }
}

fn less(rows: &DMatrix<f64>, row: &[f64]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.nrows(), rows.ncols(), |i, j| rows[(i, j)] - row[j])
}

fn solve(matrix: DMatrix<f64>, ridge: f64, right: DVector<f64>) -> Option<DVector<f64>> {
    Some((matrix + DMatrix::identity(right.len(), right.len()) * ridge).cholesky()?.solve(&right))
}
