//! Numbers: the two precisions, vector lanes, elementary functions, and random draws.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod decays;
mod dispatch;
mod draws;
mod elementary;
mod float;
mod format;
mod lane_variates;
mod lanes;
mod lines;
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

pub use decays::{decays, exp_within_range, log_sum_exp};
pub use dispatch::{Level, apart, levels};
pub use float::Float;
pub use lines::{Line, Registers, Words, line_length};
pub use portable::FormulaLanes;
pub(crate) use portable::on_formula_lanes;
pub use precision::{Precise, of_precision};
pub use real::{Draws, RETRY, Real};
pub use stream::{LineDraws, Stream};
pub use table::Table;
pub use vector::{LANES, Vector, padded};

pub use crate::{__on_lanes as on_lanes, __on_lines as on_lines};
