//! The units of a layer: where their statistics lie in a row, and the loops that apply their formulas.

mod arguments;
mod categories;
mod formulas;
mod layout;
mod quadratic;
mod scalars;
mod segments;
mod states;
mod support;
mod vectors;
mod wide_draws;

pub use arguments::Argument;
pub use formulas::{Blocks, CompiledFamily, RunFormulas, UnitFormulas};
pub use layout::{Block, Extent, Layout, Unit};
pub use scalars::Scalars;
pub use segments::Segment;
pub use states::MOST_TERMS;
pub use support::{LARGEST_TOTAL, check_row_total};
pub use vectors::Vectors;
