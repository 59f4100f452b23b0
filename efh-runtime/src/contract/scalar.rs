//! The formulas that the compiler derives for a family of single numbers.

use super::Family;
use crate::numeric::{Draws, Real};

/// One unit with `K` free statistics f(x) and natural parameters η: p(x) = r(x) exp(η·f(x) − A(η)).
pub trait ScalarFamily<const K: usize>: 'static {
    /// The family's structure.
    const FAMILY: Family;

    /// The formulas run [lane by lane](Family::lane_by_lane), but the sampler gains from vectors of `f64`.
    const DRAWS_IN_WIDE_LANES: bool = false;

    /// f(x).
    fn statistics<R: Real>(x: R) -> [R; K];

    /// ln r(x).
    fn log_base(_x: f64) -> f64 {
        0.0
    }

    /// A(η).
    fn log_partition<R: Real>(eta: [R; K]) -> R;

    /// `E[f]` = A′(η).
    fn mean<R: Real>(eta: [R; K]) -> [R; K];

    /// `Cov[f]` = A″(η).
    fn covariance(eta: [f64; K]) -> [[f64; K]; K];

    /// A draw of x, and its statistics.
    fn draw<R: Real>(eta: [R; K], draws: &mut impl Draws<R>) -> (R, [R; K]);

    /// `E[x]`, where it is declared and x is not a statistic.
    fn expected_value(_eta: [f64; K]) -> Option<f64> {
        None
    }

    /// The inverse of A′, where it is declared.
    fn from_moments(_mean: [f64; K]) -> Option<[f64; K]> {
        None
    }

    /// The usual parameters, named by [`Family::terms`]. They are η unless others are declared.
    fn terms(eta: [f64; K]) -> [f64; K] {
        eta
    }

    /// The inverse of [`terms`](Self::terms), where it is known.
    fn from_terms(terms: [f64; K]) -> Option<[f64; K]> {
        Some(terms)
    }
}
