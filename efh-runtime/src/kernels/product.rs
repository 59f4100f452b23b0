//! Rows times W, by whichever kernel is fastest.
//!
//! Every kernel adds an element's terms one by one in ascending order, so for finite weights the choice
//! changes nothing but the sign of a zero: a row's result is the same in any batch.

use fearless_simd::Level;

use super::dense::TILE_ROWS;
use super::{Nonzeros, Panels, View, ViewMut};
use crate::contract::Kernel;
use crate::numeric::Float;

/// `out[r][j] += Σᵢ input[r][i] · weights[i][j]`. Either view may be wider than `weights` needs.
#[inline]
pub fn multiply<T: Float>(
    input: View<T>,
    kernel: Kernel,
    weights: &Panels<T>,
    scratch: &mut Nonzeros<T>,
    out: ViewMut<T>,
) {
    multiply_at(Level::new(), input, kernel, weights, scratch, out);
}

/// [`multiply`] for rows whose non-zeros are already listed.
#[inline]
pub fn multiply_sparse<T: Float>(input: &Nonzeros<T>, weights: &Panels<T>, out: ViewMut<T>) {
    multiply_sparse_at(Level::new(), input, weights, out);
}

pub(super) fn multiply_at<T: Float>(
    level: Level,
    input: View<T>,
    kernel: Kernel,
    weights: &Panels<T>,
    scratch: &mut Nonzeros<T>,
    mut out: ViewMut<T>,
) {
    if kernel != Kernel::Dense
        && let limit @ 1.. = break_even(input.rows(), weights)
        && (T::kernels().list)(level, input, weights.rows(), kernel, limit, scratch)
    {
        return multiply_sparse_at(level, scratch, weights, out);
    }
    for panel in weights.panels() {
        (T::kernels().dense)(level, input, panel, out.reborrow());
    }
}

fn multiply_sparse_at<T: Float>(level: Level, input: &Nonzeros<T>, weights: &Panels<T>, mut out: ViewMut<T>) {
    for panel in weights.panels() {
        (T::kernels().sparse)(level, input, panel, out.reborrow());
    }
}

/// The most non-zeros for which row sums are expected to beat the dense kernel.
///
/// Tiles fill two AVX2 registers a cycle. Row sums fill about one, because they read the second-level
/// cache, and wait four cycles for each addition however narrow W is.
fn break_even<T: Float>(rows: usize, weights: &Panels<T>) -> usize {
    let entries = rows * weights.rows();
    match weights.columns() * size_of::<T>() / 32 {
        _ if rows < TILE_ROWS => entries,
        // Listing alone would cost half of the dense product.
        ..=2 => 0,
        3 => entries * 3 / 8,
        _ => entries / 2,
    }
}
