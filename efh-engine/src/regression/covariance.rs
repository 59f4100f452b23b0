//! Which directions the data determines, and the variance of a quantity along those.
//!
//! A direction in which even complete rows would say nothing leads to a boundary. One in which they would say something, and
//! the observed rows do not, is not identified.

use nalgebra::{DMatrix, DVector};

use super::coordinates::{Coordinates, Free};
use super::report::Standing;

/// The complete information of a log-odds is about the expected count of its rarer side. Below the first of these it is
/// none. Up to the second it may also be that of a slope whose covariate has an outlier, and the likelihood must decide.
const NO_ROWS: (f64, f64) = (1e-11, 1e-3);
/// What that of a continuous statistic is scaled to, so that only rounding can bring it so low.
const CONTINUOUS: f64 = 1e8;
/// The share of the complete information below which none is observed.
const NONE_OBSERVED: f64 = 1e-5;
/// A gradient with more of its length in such directions depends on them: those to a boundary, and those that are not
/// identified.
const INVOLVED: (f64, f64) = (0.02, 5e-4);

pub(super) struct Covariance {
    /// A unit step in each free coordinate, in the scale of what follows.
    scales: DVector<f64>,
    /// Rows that span the directions to a boundary.
    boundary: DMatrix<f64>,
    /// Rows for the others, in which the complete information is 1 and the observed is one of the `shares`.
    inside: DMatrix<f64>,
    shares: DVector<f64>,
}

impl Covariance {
    /// `fall` is what the log-likelihood loses by a step.
    pub fn new(
        coordinates: &Coordinates,
        [complete, observed]: [&DMatrix<f64>; 2],
        fall: &dyn Fn(DVector<f64>) -> f64,
    ) -> Self {
        let scale = |(own, free): (f64, &Free)| {
            if free.is_discrete { 1.0 } else { (CONTINUOUS / own.max(1e-290)).sqrt() }
        };
        let scales = DVector::from_iterator(
            complete.nrows(),
            complete.diagonal().iter().copied().zip(&coordinates.free).map(scale),
        );
        let [complete, observed] =
            [complete, observed].map(|matrix| matrix.component_mul(&(&scales * scales.transpose())));
        let (values, vectors) = eigen(complete);
        // One standard error to either side of a maximum costs half a nat.
        let is_summit = |index: usize| {
            let step = vectors.column(index).component_mul(&scales) / values[index].sqrt();
            [1.0, -1.0].into_iter().all(|sign| (0.1..2.0).contains(&fall(sign * &step)))
        };
        let is_flat =
            |&index: &usize| values[index] < NO_ROWS.0 || values[index] < NO_ROWS.1 && !is_summit(index);
        let (flat, curved): (Vec<_>, Vec<_>) = (0..values.len()).partition(is_flat);
        let whitening = vectors.select_columns(&curved)
            * DMatrix::from_diagonal(&values.select_rows(&curved).map(|value| value.sqrt().recip()));
        let (shares, turned) = eigen(whitening.transpose() * observed * &whitening);
        Self {
            scales,
            boundary: vectors.select_columns(&flat).transpose(),
            inside: (whitening * turned).transpose(),
            shares,
        }
    }

    pub fn is_identified(&self) -> bool {
        self.shares.iter().all(|&share| share >= NONE_OBSERVED)
    }

    /// Whether a point with this gradient is a maximum, but for a hundredth of a nat.
    pub fn is_maximum(&self, gradient: &DVector<f64>) -> bool {
        let gradient = gradient.component_mul(&self.scales);
        let slopes = &self.inside * &gradient;
        self.shares.iter().zip(&slopes).map(|(share, slope)| slope * slope / share.max(1e-3)).sum::<f64>()
            < 0.01
            && self.shares.iter().all(|&share| share > -1e-2)
            && (&self.boundary * gradient).norm() < 0.1
    }

    /// The standard error of a quantity with this gradient, or why it has none.
    pub fn standard_error(&self, gradient: &DVector<f64>) -> Result<f64, Standing> {
        let gradient = gradient.component_mul(&self.scales);
        if (&self.boundary * &gradient).norm() > INVOLVED.0 * gradient.norm() || !gradient.norm().is_finite()
        {
            return Err(Standing::Boundary);
        }
        let (slopes, mut variance, mut unseen) = (&self.inside * gradient, 0.0, 0.0);
        for (slope, &share) in slopes.iter().zip(&self.shares) {
            if share < NONE_OBSERVED { unseen += slope * slope } else { variance += slope * slope / share }
        }
        if unseen.sqrt() > INVOLVED.1 * slopes.norm() {
            Err(Standing::NotIdentified)
        } else {
            Ok(variance.sqrt())
        }
    }

    /// A step in each free coordinate that suits a central difference.
    pub fn steps(&self) -> DVector<f64> {
        self.scales.map(|scale| if scale == 1.0 { 1e-4 } else { 1e-4 * scale / CONTINUOUS.sqrt() })
    }
}

fn eigen(matrix: DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
    if matrix.is_empty() {
        return (DVector::zeros(0), matrix);
    }
    let found = matrix.symmetric_eigen();
    (found.eigenvalues, found.eigenvectors)
}
