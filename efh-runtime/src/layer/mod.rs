//! A layer of units: where its statistics lie in a row, and the loops that apply its formulas.

mod blocks;
mod layout;
mod newton;
mod origin;
mod scalars;
mod support;
mod vectors;

pub use blocks::{Layer, Matched};
pub use layout::{Block, Extent, Layout, MAX_STATISTICS, Unit};
pub use scalars::Scalars;
pub use vectors::Vectors;
