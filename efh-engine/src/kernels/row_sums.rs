//! Sums of a panel's rows, with a whole row of the result in registers.

use efh_runtime::matrix::{Panel, ViewMut};
use efh_runtime::numeric::{Float, LANES, on_lanes};
use fearless_simd::{Level, Simd};

use super::Nonzeros;
use super::block::Block;
use super::sums::{Sums, with_width};

/// Adds to each row of `out` the rows of `panel` that its mask marks.
pub fn add_marked<T: Float>(level: Level, masks: &[u64], panel: Panel<T>, out: ViewMut<T>) {
    with_width!(T, panel, N => on_lanes!(level, simd => {
        let weights = rows::<T, N>(panel);
        for (row, &mask) in masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let mut sums = Sums::<_, T, N>::load(simd, out);
            for step in marked(mask) {
                sums.add(&Sums::load(simd, weights[step].as_flattened()));
            }
            sums.store(out);
        }
    }))
}

/// The same with each of those rows times its factor.
pub fn add_multiples<T: Float>(
    level: Level,
    masks: &[u64],
    block: Block<T>,
    panel: Panel<T>,
    out: ViewMut<T>,
) {
    with_width!(T, panel, N => on_lanes!(level, simd => {
        let (weights, [row_stride, step_stride]) = (rows::<T, N>(panel), block.strides);
        for (row, &mask) in masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let (mut sums, factors) = (Sums::<_, T, N>::load(simd, out), &block.values[row * row_stride..]);
            for step in marked(mask) {
                sums.add_multiple(simd, factors[step * step_stride], &Sums::load(simd, weights[step].as_flattened()));
            }
            sums.store(out);
        }
    }))
}

/// The product for factors of ±1: subtracts the sum of all the rows, and corrects for those that are marked.
pub fn add_signed<T: Float>(level: Level, masks: &[u64], block: Block<T>, panel: Panel<T>, out: ViewMut<T>) {
    let [row_stride, step_stride] = block.strides;
    with_width!(T, panel, N => on_lanes!(level, simd => {
        let (weights, mut total) = (rows::<T, N>(panel), Sums::<_, T, N>::zeros(simd));
        for weights in weights {
            total.add(&Sums::load(simd, weights.as_flattened()));
        }
        for (row, &mask) in masks.iter().enumerate() {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let mut sums = Sums::<_, T, N>::load(simd, out);
            sums.add_multiple(simd, -T::ONE, &total);
            for step in marked(mask) {
                let excess = block.values[row * row_stride + step * step_stride] + T::ONE;
                sums.add_multiple(simd, excess, &Sums::load(simd, weights[step].as_flattened()));
            }
            sums.store(out);
        }
    }))
}

/// Adds listed rows times a whole `panel` to the panel's columns of `out`.
pub fn add_listed<T: Float>(level: Level, input: &Nonzeros<T>, panel: Panel<T>, out: ViewMut<T>) {
    with_width!(T, panel, N => on_lanes!(level, simd => sum_listed::<_, T, N>(simd, input, panel, out)))
}

#[inline(always)]
fn rows<T, const N: usize>(panel: Panel<'_, T>) -> &[[[T; LANES]; N]] {
    panel.values.as_chunks().0.as_chunks().0
}

/// Counting the bits first lets the processor see the loop's end early.
#[inline(always)]
fn marked(mut mask: u64) -> impl Iterator<Item = usize> {
    (0..mask.count_ones()).map(
        #[inline(always)]
        move |_| {
            let lowest = mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
            lowest as usize
        },
    )
}

#[inline(always)]
fn sum_listed<S: Simd, T: Float, const N: usize>(
    simd: S,
    input: &Nonzeros<T>,
    panel: Panel<T>,
    mut out: ViewMut<T>,
) {
    let weights = rows::<T, N>(panel);
    for row in 0..input.rows() {
        let (indices, values) = input.row(row);
        if indices.is_empty() {
            continue;
        }
        let out = &mut out.row_mut(row)[panel.first_column..];
        let mut sums = Sums::<S, T, N>::load(simd, out);
        if let Some(values) = values {
            for (&index, &value) in indices.iter().zip(values) {
                sums.add_multiple(simd, value, &Sums::load(simd, weights[index as usize].as_flattened()));
            }
        } else {
            for &index in indices {
                sums.add(&Sums::load(simd, weights[index as usize].as_flattened()));
            }
        }
        sums.store(out);
    }
}
