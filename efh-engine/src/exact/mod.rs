//! Exact sums over a model: log Z, the model's moments and independent draws.
//!
//! Each is a weighted sum over states of one layer, with the other layer integrated out. The states are
//! all those of a finite layer, or a few points of a Gaussian one that give its low moments exactly.

mod bit_sum;
mod codes;
mod difference;
mod enumeration;

mod gaussian;
mod hybrid;
mod lists;
mod piece;
mod scaled_sum;
mod summation;
mod tally;
mod two_valued;
mod workspace;

pub(crate) use difference::Difference;
pub(crate) use hybrid::Hybrid;
pub(crate) use summation::Summation;

/// The most terms in a sum that is made again at every training step, or to draw samples.
pub(crate) const MOST_REPEATED_TERMS: u64 = 1 << 27;
