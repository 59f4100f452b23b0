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
#[inline(always)]
pub fn dot<T: Float>(left: &[T], right: &[T]) -> f64 {
    let mut sums = [0.0; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += left[lane].to_f64() * right[lane].to_f64());
    }
    sums.iter().sum()
}

/// `sums += scale · values`.
#[inline(always)]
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

/// Takes the block's first row and column, and its own parts of the input and the output.
type Product<T> = fn(&Panels<T>, (usize, usize), &[T], &mut [T]);

// A static is compiled in this crate, and not again with each model.
static SINGLE: Product<f32> = product;
static DOUBLE: Product<f64> = product;

/// `out[j] += Σᵢ input[i] · weights[i][j]`, for i in the first run and j in the second.
///
/// It adds the terms one by one in ascending order, as the engine's kernels do. So a row gives the same bits
/// alone as in a batch.
#[inline]
pub fn add_product<T: Float>(weights: &Panels<T>, [rows, columns]: [Run; 2], input: &[T], out: &mut [T]) {
    let (input, out) = (&input[rows.positions()], &mut out[columns.positions()]);
    of_precision::<Product<T>>(&SINGLE, &DOUBLE)(weights, (rows.start, columns.start), input, out);
}

fn product<T: Float>(weights: &Panels<T>, corner: (usize, usize), input: &[T], out: &mut [T]) {
    on_lanes!(simd => {
        let ((row, mut column), mut rest) = (corner, out.as_chunks_mut::<LANES>().0);
        while !rest.is_empty() {
            let panel = weights.panel(column / full_width::<T>());
            let (stride, skipped) = (panel.width / LANES, (column - panel.first_column) / LANES);
            let values = &panel.values.as_chunks().0[row * stride + skipped..];
            let done = match rest.len().min(stride - skipped) {
                8.. if const { size_of::<T>() == 4 } => add_rows::<_, T, 8>(simd, input, values, stride, rest),
                4.. => add_rows::<_, T, 4>(simd, input, values, stride, rest),
                2.. => add_rows::<_, T, 2>(simd, input, values, stride, rest),
                _ => add_rows::<_, T, 1>(simd, input, values, stride, rest),
            };
            (column, rest) = (column + done * LANES, &mut rest[done..]);
        }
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
        let weights = &weights[word * WORD * stride..];
        // A branch for each input would be mispredicted, so the non-zeros are found first.
        let mut nonzeros = 0_u64;
        for vector in input.as_chunks().0.iter().rev() {
            let zeros = T::Lanes::<S>::bitmask(T::Lanes::load(simd, vector).equals(zero));
            nonzeros = nonzeros << LANES | u64::from(!zeros);
        }
        let count = nonzeros.count_ones() as usize;
        if 4 * count > 3 * input.len() {
            for (i, &factor) in input.iter().enumerate() {
                add_row(simd, factor, &weights[i * stride..i * stride + N], &mut sums);
            }
            continue;
        }
        // Counting lets the processor see the loop's end early.
        for _ in 0..count {
            let i = nonzeros.trailing_zeros() as usize;
            add_row(simd, input[i], &weights[i * stride..i * stride + N], &mut sums);
            nonzeros &= nonzeros.wrapping_sub(1);
        }
    }
    for (sum, out) in sums.iter().zip(out) {
        sum.store(out);
    }
    N
}

#[inline(always)]
fn add_row<S: Simd, T: Float, const N: usize>(
    simd: S,
    factor: T,
    weights: &[[T; LANES]],
    sums: &mut [T::Lanes<S>; N],
) {
    for (sum, weights) in sums.iter_mut().zip(weights) {
        *sum = T::Lanes::splat(simd, factor).mul_add(T::Lanes::load(simd, weights), *sum);
    }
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
