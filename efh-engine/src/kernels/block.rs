//! The step that every product is made of: a block of factors times a few rows of one panel.
//!
//! Every kernel but that of signs adds an element's terms one by one in ascending order, so for finite weights
//! the choice changes nothing but the sign of a zero. Signs always take their own. So a row's result is the
//! same in any batch.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::{Panel, ViewMut};
use efh_runtime::numeric::Float;
use efh_runtime::numeric::Level;

use super::dense::{self, TILE_ROWS};
use super::row_sums;

/// A factor for each of the result's rows and each step, which is a row of the panel.
#[derive(Clone, Copy)]
pub struct Block<'a, T> {
    pub values: &'a [T],
    pub rows: usize,
    /// The distances in `values` from row to row and from step to step. One of them is 1.
    pub strides: [usize; 2],
    pub kernel: Kernel,
    /// Each row's [mask](super::masks::scan), and how many bits they have in all.
    pub masks: Option<(&'a [u64], usize)>,
}

/// Whether finding the non-zeros of `rows` rows is likely to pay, in a product with so many columns.
#[inline]
pub fn is_worth_scanning<T>(kernel: Kernel, rows: usize, columns: usize) -> bool {
    let registers = columns * size_of::<T>() / REGISTER;
    match kernel {
        Kernel::Signs => true,
        Kernel::RowSums | Kernel::Sparse => rows < TILE_ROWS || registers > 1,
        Kernel::Dense => registers >= 8,
    }
}

/// The bytes of an AVX2 register, on which the costs below were measured.
const REGISTER: usize = 32;

/// Adds `block` times `panel` to the panel's columns of `out`.
pub fn add_product<T: Float>(level: Level, block: Block<T>, panel: Panel<T>, out: ViewMut<T>) {
    let (registers, depth) = (panel.width * size_of::<T>() / REGISTER, panel.values.len() / panel.width);
    let registers = if level.is_wide() { registers.div_ceil(2) } else { registers };
    // In quarters of a cycle. A lone row waits for each addition, and each list ends in a wrong guess.
    let dense_cost =
        block.rows * depth * if block.rows < TILE_ROWS { 16.max(2 * registers) } else { 2 * registers };
    match block.masks {
        Some((masks, _)) if block.kernel == Kernel::Signs => {
            row_sums::add_signed(level, masks, block, panel, out)
        }
        Some((masks, marked)) if marked * 12.max(3 * registers) + block.rows * depth.min(60) < dense_cost => {
            match block.kernel {
                Kernel::RowSums => row_sums::add_marked(level, masks, panel, out),
                _ => row_sums::add_multiples(level, masks, block, panel, out),
            }
        }
        _ => dense::add_product(level, block, panel, out),
    }
}
