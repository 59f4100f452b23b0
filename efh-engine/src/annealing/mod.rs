//! Estimates of log Z by annealed importance sampling, forwards (AIS) and in reverse (RAISE).

mod annealer;
mod base;
mod basins;
mod forward;
mod path;
mod results;
mod reverse;
mod settings;
mod sketch;

pub(crate) use annealer::Annealer;
pub use results::{Estimate, LogZ, Warning};
pub use settings::Ais;
pub(crate) use sketch::Sketch;
