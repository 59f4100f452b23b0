//! Matrix kernels. None allocates once its buffers exist.

mod aligned;
mod compiled;
pub mod definite;
mod dense;
mod gram;
mod nonzeros;
mod outer;
mod panels;
mod product;
mod row_sums;
mod rows;
mod scratch;
pub mod strips;
#[cfg(test)]
mod tests;
mod transpose;

pub use compiled::HasKernels;
pub use gram::Gram;
pub use nonzeros::Nonzeros;
pub use outer::Outer;
pub use panels::{Panel, PanelMut, Panels};
pub use product::{multiply, multiply_sparse};
pub use rows::{Rows, View, ViewMut};
pub use scratch::with_scratch;
pub use transpose::transpose;
