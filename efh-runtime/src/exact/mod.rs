//! Exact sums over a model: log Z, the model's moments and independent draws.
//!
//! Each is a weighted sum over states of one layer, with the other layer integrated out. The states are
//! all those of a finite layer, or a few points of a Gaussian one that give its low moments exactly.

mod finite;
mod gaussian;
mod hybrid;
mod summation;

pub(crate) use hybrid::Hybrid;
pub(crate) use summation::{Summation, log_sum_exp};

/// The most states that log Z is summed over.
pub(crate) const MOST_STATES: usize = 1 << 26;
/// The most states that are summed over again at every training step, or to draw samples.
pub(crate) const MOST_REPEATED_STATES: usize = 1 << 20;
