//! Numbers: the two precisions, vector lanes, elementary functions, and random draws.

mod decays;
mod dispatch;
mod draws;
mod elementary;
mod float;
mod format;
mod lane_variates;
mod lanes;
mod portable;
mod precision;
mod real;
mod scalar;

mod stream;
mod table;
#[cfg(test)]
mod tests;
mod variates;
mod vector;

pub use decays::{decays, log_sum_exp};
pub use dispatch::{apart, levels};
pub use float::Float;
pub use portable::FormulaLanes;
pub(crate) use portable::on_formula_lanes;
pub use precision::{Precise, of_precision};
pub use real::{Draws, Real};
pub use stream::Stream;
pub use table::Table;
pub use vector::{LANES, Vector, padded};

pub use crate::__on_lanes as on_lanes;
