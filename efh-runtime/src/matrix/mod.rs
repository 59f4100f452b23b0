//! Matrices, and their products with one row. Nothing here allocates once its buffers exist.

mod aligned;
pub mod definite;
mod panels;
mod product;
mod rows;
mod scratch;

pub use aligned::Aligned;
pub use panels::{Panel, PanelMut, Panels, Tile, full_width};
pub use product::{Run, add_outer, add_product, add_scaled, are_finite, cast, dot};
pub use rows::{Rows, View, ViewMut};
pub use scratch::with_scratch;
