//! A layer of units: where its statistics lie in a row, and the loops that apply its formulas.

mod blocks;
mod categories;
mod layout;
pub mod newton;
mod quadratic;
mod scalars;
mod support;
mod vectors;
mod wide_draws;
mod window;

pub use blocks::{Layer, Matched};
pub use layout::{Block, Extent, Layout, MAX_STATISTICS, Unit};
pub use scalars::Scalars;
pub(crate) use support::LARGEST_TOTAL;
pub use vectors::Vectors;
pub use window::Window;
