//! Matrix kernels. None allocates once its buffers exist.

mod blend;
mod block;
mod dense;
mod gram;
mod masks;
mod nonzeros;
mod odds;
mod outer;

mod product;
mod row_sums;
mod segments;
mod small;
pub mod strips;
mod sums;
#[cfg(test)]
mod tests;
mod transpose;

pub use blend::blend;
pub use gram::Gram;
pub use nonzeros::Nonzeros;
pub use odds::{BitChain, MOST_SWEEPS, Odds};
pub use outer::{Operands, Outer};
pub use product::{multiply, multiply_columns, multiply_sparse};
pub use small::SmallProduct;
pub use transpose::{mirror_w, transpose};
