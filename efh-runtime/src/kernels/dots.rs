//! Rows times Wᵀ, from W itself. For a few rows this is cheaper than keeping the transpose current.
//!
//! Each lane sums every eighth term, so the rounding differs from that of the other products.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use super::panels::full_width;
use super::{Panels, View, ViewMut};
use crate::numeric::{Float, LANES, Vector};

/// `out[r][i] += Σⱼ input[r][j] · weights[i][j]`, for i among `rows`, which are whole vectors.
#[inline]
pub fn multiply_transposed<T: Float>(
    input: View<T>,
    weights: &Panels<T>,
    rows: Range<usize>,
    out: ViewMut<T>,
) {
    (T::kernels().multiply_transposed)(Level::new(), input, weights, rows, out);
}

/// The rows of the input, and of W, whose twelve sums fill the registers.
const INPUTS: usize = 3;
const HALF: usize = LANES / 2;

pub(super) fn of_rows<T: Float>(
    level: Level,
    input: View<T>,
    weights: &Panels<T>,
    rows: Range<usize>,
    mut out: ViewMut<T>,
) {
    for first in rows.step_by(LANES) {
        for (input, out) in input.bands(INPUTS).zip(out.reborrow().bands(INPUTS)) {
            match input.values.len() / input.stride {
                1 => dispatch!(level, simd => add_tile::<_, T, 1>(simd, input, weights, first, out)),
                2 => dispatch!(level, simd => add_tile::<_, T, 2>(simd, input, weights, first, out)),
                _ => dispatch!(level, simd => add_tile::<_, T, INPUTS>(simd, input, weights, first, out)),
            }
        }
    }
}

/// The products of `N` rows with the vector of W's rows that starts at `first`.
#[inline(always)]
fn add_tile<S: Simd, T: Float, const N: usize>(
    simd: S,
    input: View<T>,
    weights: &Panels<T>,
    first: usize,
    mut out: ViewMut<T>,
) {
    let zero = T::Lanes::splat(simd, T::ZERO);
    let mut folded = [[zero; N]; 2];
    // The even rows and then the odd ones, which the last fold interleaves.
    for (parity, folded) in folded.iter_mut().enumerate() {
        let mut sums = [[zero; HALF]; N];
        for panel in weights.panels() {
            let (factors, band) =
                (&input.values[panel.first_column..], &panel.values[(first + parity) * panel.width..]);
            // With a constant width, the loop needs no bounds checks.
            match panel.width == full_width::<T>() {
                true => add_band(simd, (factors, input.stride), (band, full_width::<T>()), &mut sums),
                false => add_band(simd, (factors, input.stride), (band, panel.width), &mut sums),
            }
        }
        for (folded, [a, b, c, d]) in folded.iter_mut().zip(sums) {
            *folded = fold(fold(a, c), fold(b, d));
        }
    }
    for (row, (&even, &odd)) in folded[0].iter().zip(&folded[1]).enumerate() {
        let out = &mut out.row_mut(row).as_chunks_mut().0[first / LANES];
        (T::Lanes::load(simd, out) + fold(even, odd)).store(out);
    }
}

#[inline(always)]
fn add_band<S: Simd, T: Float, const N: usize>(
    simd: S,
    (factors, stride): (&[T], usize),
    (band, width): (&[T], usize),
    sums: &mut [[T::Lanes<S>; HALF]; N],
) {
    let (vectors, band) = (width / LANES, band[..(LANES - 1) * width].as_chunks().0);
    let mut rows: [&[[T; LANES]]; N] = [&[]; N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &factors[index * stride..].as_chunks().0[..vectors];
    }
    for column in 0..vectors {
        let mut factors = [sums[0][0]; N];
        for (factor, row) in factors.iter_mut().zip(rows) {
            *factor = T::Lanes::load(simd, &row[column]);
        }
        for place in 0..HALF {
            let weights = T::Lanes::load(simd, &band[2 * place * vectors + column]);
            for (sums, factor) in sums.iter_mut().zip(factors) {
                sums[place] = factor.mul_add(weights, sums[place]);
            }
        }
    }
}

/// Halves each vector by adding its halves, and takes their lanes in turn.
#[inline(always)]
fn fold<S: Simd, V: Vector<S>>(left: V, right: V) -> V {
    let (low, high) = left.interleave(right);
    low + high
}
