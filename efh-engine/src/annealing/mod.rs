//! Estimates of log Z by annealed importance sampling, forwards (AIS) and in reverse (RAISE).

mod annealer;
mod basins;
mod forward;
mod path;
mod results;
mod reverse;
mod settings;

pub(crate) use annealer::Annealer;
pub use results::{Estimate, LogZ, Warning};
pub use settings::Ais;
