//! Matrix kernels. None allocates once its buffers exist.

mod aligned;
mod blend;
mod block;
mod compiled;
pub mod definite;
mod dense;
mod gram;
mod masks;
mod nonzeros;
mod odds;
mod outer;
mod panels;

mod product;
mod row_sums;
mod rows;
mod scratch;
mod segments;
mod small;
pub mod strips;
mod sums;
#[cfg(test)]
mod tests;
mod transpose;

pub use blend::blend;
pub use compiled::HasKernels;
pub use gram::Gram;
pub use nonzeros::Nonzeros;
pub use odds::{BitChain, MOST_SWEEPS, Odds};
pub use outer::{Operands, Outer};
pub use panels::{Panel, PanelMut, Panels, Tile};
pub use product::{multiply, multiply_columns, multiply_sparse};
pub use rows::{Rows, View, ViewMut};
pub use scratch::with_scratch;
pub use segments::Segment;
pub use small::SmallProduct;
pub use transpose::transpose;
