//! The formulas that the compiler derives for a family of single numbers.

use super::Family;
use crate::numeric::{Draws, Real};

/// One unit with `K` free statistics f(x) and natural parameters η: p(x) = r(x) exp(η·f(x) − A(η)).
///
/// A value of the type holds those of the family's arguments that were left to run time.
#[expect(clippy::wrong_self_convention, reason = "the names are those of a declaration's lines")]
pub trait ScalarFamily<const K: usize>: Copy + Send + Sync + 'static {
    /// Which statistic is x itself.
    const IDENTITY: Option<usize>;
    /// The formulas run lane by lane in `f64`, so vectors would gain nothing.
    const LANE_BY_LANE: bool = false;
    /// They do, but the sampler gains from vectors of `f64`.
    const DRAWS_IN_WIDE_LANES: bool = false;

    /// A program declared the family, so its formulas are checked before they are first used.
    const IS_OWN: bool = false;

    /// The family's structure.
    fn family(self) -> Family;

    /// f(x).
    fn statistics<R: Real>(self, x: R) -> [R; K];

    /// ln r(x).
    fn log_base(self, _x: f64) -> f64 {
        0.0
    }

    /// A(η).
    fn log_partition<R: Real>(self, eta: [R; K]) -> R;

    /// `E[f]` = A′(η).
    fn mean<R: Real>(self, eta: [R; K]) -> [R; K];

    /// `Cov[f]` = A″(η).
    fn covariance(self, eta: [f64; K]) -> [[f64; K]; K];

    /// A draw of x, and its statistics.
    fn draw<R: Real>(self, eta: [R; K], draws: &mut impl Draws<R>) -> (R, [R; K]);

    /// `E[x]`, where it is declared and x is not a statistic.
    fn expected_value(self, _eta: [f64; K]) -> Option<f64> {
        None
    }

    /// The inverse of A′, where it is declared.
    fn from_moments(self, _mean: [f64; K]) -> Option<[f64; K]> {
        None
    }

    /// The usual parameters, named by [`Family::terms`]. They are η unless others are declared.
    fn terms(self, eta: [f64; K]) -> [f64; K] {
        eta
    }

    /// The inverse of [`terms`](Self::terms), where it is known.
    fn from_terms(self, terms: [f64; K]) -> Option<[f64; K]> {
        Some(terms)
    }
}
