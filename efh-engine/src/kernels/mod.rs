//! Matrix kernels. None allocates once its buffers exist.
#![expect(
    clippy::needless_range_loop,
    reason = "an iterator that is not inlined would run without the vector instructions"
)]
#![allow(clippy::assign_op_pattern, reason = "not every line has these operators")]

pub mod bits;
mod blend;
mod block;
mod coded;
mod dense;
mod gram;
mod marks;
mod masks;
mod narrow;
mod nonzeros;
mod odds;
mod outer;

mod product;
mod rounded;
mod row_sums;
mod segments;
mod small;
mod softmax;
pub mod strips;
mod sums;
#[cfg(test)]
mod tests;
mod transpose;

pub use blend::blend;
pub use coded::{add_coded, scatter_coded};
pub use gram::Gram;
pub use nonzeros::{Entry, Nonzeros};
pub use odds::{BitChain, MOST_SWEEPS, Odds};
pub use outer::{Operands, Outer, sum_columns};
pub use product::{multiply, multiply_columns, multiply_sparse};
pub use rounded::Rounded;
pub use row_sums::scatter;
pub use small::SmallProduct;
pub use softmax::softmax_rows;
pub use transpose::{mirror_w, transpose};
