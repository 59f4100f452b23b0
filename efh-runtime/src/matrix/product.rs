//! The linear algebra of one row.

use std::ops::Range;

use fearless_simd::Simd;

use super::{Panels, full_width};
use crate::numeric::{Float, LANES, Real, Vector, of_precision, on_lanes, padded};

/// The positions of one statistic of all of a block's units, with their padding.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    start: usize,
    end: usize,
}

impl Run {
    #[inline]
    pub fn new(positions: &Range<usize>) -> Self {
        Self { start: positions.start, end: padded(positions.end) }
    }

    #[inline]
    pub fn positions(self) -> Range<usize> {
        self.start..self.end
    }
}

/// The dot product of two padded rows, summed in `f64`.
#[inline]
pub fn dot<T: Float>(left: &[T], right: &[T]) -> f64 {
    let mut sums = [0.0; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += left[lane].to_f64() * right[lane].to_f64());
    }
    sums.iter().sum()
}

/// `sums += scale · values`.
#[inline]
pub fn add_scaled<T: Float>(sums: &mut [T], scale: T, values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += scale * value);
}

/// `sums[i][j] += weight · left[i] · right[j]`, for i in `rows` and j in `columns`.
pub fn add_outer<T: Float>(
    sums: &mut Panels<T>,
    [rows, columns]: [Run; 2],
    weight: T,
    left: &[T],
    right: &[T],
) {
    on_lanes!(_ => for panel in sums.panels_mut() {
        let start = columns.start.clamp(panel.first_column, panel.first_column + panel.width);
        let right = &right[start..columns.end.clamp(start, panel.first_column + panel.width)];
        for i in rows.positions().filter(|&i| left[i] != T::ZERO) {
            add_scaled(&mut panel.values[i * panel.width + start - panel.first_column..], weight * left[i], right);
        }
    });
}

type Product<T> = fn(&Panels<T>, [Run; 2], &[T], &mut [T]);

// A static is compiled in this crate, and not again with each model.
static SINGLE: Product<f32> = product;
static DOUBLE: Product<f64> = product;

/// `out[j] += Σᵢ input[i] · weights[i][j]`, for i in the first run and j in the second.
///
/// It adds the terms one by one in ascending order, as the engine's kernels do. So a row gives the same bits
/// alone as in a batch.
#[inline]
pub fn add_product<T: Float>(weights: &Panels<T>, runs: [Run; 2], input: &[T], out: &mut [T]) {
    of_precision::<Product<T>>(&SINGLE, &DOUBLE)(weights, runs, input, out);
}

fn product<T: Float>(weights: &Panels<T>, [rows, columns]: [Run; 2], input: &[T], out: &mut [T]) {
    let (input, mut column) = (&input[rows.positions()], columns.start);
    on_lanes!(simd => while column < columns.end {
        let panel = weights.panel(column / full_width::<T>());
        let values = &panel.values[rows.start * panel.width + column - panel.first_column..];
        let (values, stride) = (values.as_chunks().0, panel.width / LANES);
        let out = out[column..columns.end.min(panel.first_column + panel.width)].as_chunks_mut().0;
        column += LANES * match out.len() {
            8.. if const { size_of::<T>() == 4 } => add_rows::<_, T, 8>(simd, input, values, stride, out),
            4.. => add_rows::<_, T, 4>(simd, input, values, stride, out),
            2.. => add_rows::<_, T, 2>(simd, input, values, stride, out),
            _ => add_rows::<_, T, 1>(simd, input, values, stride, out),
        };
    });
}

/// Does the first `N` vectors of `out`, in registers, and returns `N`.
#[inline(always)]
fn add_rows<S: Simd, T: Float, const N: usize>(
    simd: S,
    input: &[T],
    weights: &[[T; LANES]],
    stride: usize,
    out: &mut [[T; LANES]],
) -> usize {
    const WORD: usize = u64::BITS as usize;
    let (zero, out) = (T::Lanes::splat(simd, T::ZERO), &mut out[..N]);
    let mut sums = [zero; N];
    for (sum, out) in sums.iter_mut().zip(&*out) {
        *sum = T::Lanes::load(simd, out);
    }
    for (word, input) in input.chunks(WORD).enumerate() {
        // A branch for each input would be mispredicted, so the non-zeros are found first.
        let mut nonzeros = 0_u64;
        for (index, vector) in input.as_chunks().0.iter().enumerate() {
            let zeros = T::Lanes::<S>::bitmask(T::Lanes::load(simd, vector).equals(zero));
            nonzeros |= u64::from(!zeros) << (index * LANES);
        }
        while nonzeros != 0 {
            let i = nonzeros.trailing_zeros() as usize;
            let factor = T::Lanes::splat(simd, input[i]);
            for (sum, weights) in sums.iter_mut().zip(&weights[(word * WORD + i) * stride..][..N]) {
                *sum = factor.mul_add(T::Lanes::load(simd, weights), *sum);
            }
            nonzeros &= nonzeros - 1;
        }
    }
    for (sum, out) in sums.iter().zip(out) {
        sum.store(out);
    }
    N
}

/// Copies as many values as fit into another precision.
#[inline]
pub fn cast<V: Float, T: Float>(values: &[V], out: &mut [T]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out = T::from_f64(value.to_f64()));
}

#[inline(always)]
pub fn are_finite<T: Float>(values: &[T]) -> bool {
    // A fold and not `all`, whose early exit would not vectorise.
    values.iter().fold(true, |all, &value| all & (value * T::ZERO == T::ZERO))
}
