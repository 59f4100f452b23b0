//! Drawing from a model: exactly, by Gibbs chains or by parallel tempering, with any units clamped.

mod chains;
mod clamp;
mod conditional;
mod convergence;
mod group;
mod ladder;
mod samples;
mod settings;
mod shared;
mod starts;

pub use chains::Chains;
pub(crate) use ladder::Ladder;
pub use samples::Samples;
pub use settings::{Held, Sampling, Value};
