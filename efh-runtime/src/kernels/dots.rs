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

pub(super) fn of_rows<T: Float>(
    level: Level,
    input: View<T>,
    weights: &Panels<T>,
    rows: Range<usize>,
    out: ViewMut<T>,
) {
    let mut out = out;
    dispatch!(level, simd => for first in rows.step_by(LANES) {
        for (factors, out) in input.iter().zip(out.iter_mut()) {
            let mut sums = [T::Lanes::splat(simd, T::ZERO); LANES];
            for panel in weights.panels() {
                let (factors, band) = (&factors[panel.first_column..], &panel.values[first * panel.width..]);
                // With a constant width, the loop needs no bounds checks.
                if panel.width == full_width::<T>() {
                    add_band(simd, factors, band, full_width::<T>(), &mut sums);
                } else {
                    add_band(simd, factors, band, panel.width, &mut sums);
                }
            }
            let [a, b, c, d, e, f, g, h] = sums;
            let totals = fold(fold(fold(a, e), fold(c, g)), fold(fold(b, f), fold(d, h)));
            let out = &mut out.as_chunks_mut().0[first / LANES];
            (T::Lanes::load(simd, out) + totals).store(out);
        }
    });
}

#[inline(always)]
fn add_band<S: Simd, T: Float>(
    simd: S,
    factors: &[T],
    band: &[T],
    width: usize,
    sums: &mut [T::Lanes<S>; LANES],
) {
    let (factors, band) = (factors[..width].as_chunks().0, band[..LANES * width].as_chunks().0);
    for (column, factors) in factors.iter().enumerate() {
        let factors = T::Lanes::load(simd, factors);
        for (row, sum) in sums.iter_mut().enumerate() {
            *sum = factors.mul_add(T::Lanes::load(simd, &band[row * (width / LANES) + column]), *sum);
        }
    }
}

/// Halves each vector by adding its halves, and takes their lanes in turn.
#[inline(always)]
fn fold<S: Simd, V: Vector<S>>(left: V, right: V) -> V {
    let (low, high) = left.interleave(right);
    low + high
}
