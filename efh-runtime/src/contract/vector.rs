//! The formulas that the compiler derives for a family whose statistics are vectors.

use super::Family;
use crate::numeric::{Float, Stream};

/// One unit with `K` vectors of statistics. The runtime computes those from x, by their [`Form`](super::Form).
///
/// `total` is the row's total on the support [`Counts`](super::Support::Counts), and 1 elsewhere. No method
/// allocates once it has been called with a unit of this size.
pub trait VectorFamily<const K: usize>: Copy + Send + Sync + 'static {
    /// Leaving the zeros out of x does not change [`log_base`](Self::log_base).
    const BASE_SKIPS_ZEROS: bool = true;

    /// The family's structure.
    fn family() -> Family;

    /// ln r(x), for the unit's cells.
    fn log_base(_x: &[f64]) -> f64 {
        0.0
    }

    /// A(η).
    fn log_partition<T: Float>(eta: [&[T]; K], total: f64) -> f64;

    /// `E[f]` = A′(η).
    fn mean<T: Float>(eta: [&[T]; K], total: f64, mean: [&mut [T]; K]);

    /// `Cov[f]` = A″(η), row by row over all the unit's statistics.
    fn covariance(eta: [&[f64]; K], total: f64, covariance: &mut [f64]);

    /// Draws the first vector of statistics, which determines x.
    fn draw<T: Float>(eta: [&[T]; K], total: f64, stream: &mut Stream, first: &mut [T]);

    /// The inverse of A′, for a total of 1.
    fn from_moments(mean: [&[f64]; K], eta: [&mut [f64]; K]);

    /// The usual parameters, named by [`Family::terms`], each as long as its statistic.
    fn terms(eta: [&[f64]; K], terms: [&mut [f64]; K]);

    /// The inverse of [`terms`](Self::terms).
    fn from_terms(terms: [&[f64]; K], eta: [&mut [f64]; K]);
}
