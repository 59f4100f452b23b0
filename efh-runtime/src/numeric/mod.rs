//! Numbers: the two precisions, vector lanes, elementary and special functions, and random draws.

mod decays;
mod dispatch;
mod draws;
mod elementary;
mod float;
mod format;
mod lane_variates;
mod lanes;
mod real;
mod scalar;
pub mod special;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod variates;
mod vector;

pub(crate) use decays::decays;
#[cfg(test)]
pub(crate) use dispatch::levels;
pub(crate) use dispatch::on_lanes;
pub use float::Float;
pub use real::{Draws, Real};
pub use stream::Stream;
pub use table::Table;
pub use vector::{LANES, Vector, padded};
