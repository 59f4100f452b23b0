//! Sums of a panel's rows, with a whole row of the result in registers.

use efh_runtime::matrix::{Panel, Tile, View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, Registers, on_lines};

use super::block::Block;
use super::sums::{Sums, with_width};
use super::{Entry, Nonzeros};

/// Adds to each row of `out` the rows of `panel` that its mask marks.
pub fn add_marked<T: Float>(level: Level, masks: &[u64], panel: Panel<T>, out: ViewMut<T>) {
    with_width!(T, panel, N => on_lines!(level, registers => {
        let weights = rows::<T, N>(panel);
        for (row, &mask) in masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let mut sums = Sums::<_, T, N>::load(registers, out);
            for step in marked(mask) {
                sums.add(&Sums::load(registers, weights[step].as_flattened()));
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
    with_width!(T, panel, N => on_lines!(level, registers => {
        let (weights, [row_stride, step_stride]) = (rows::<T, N>(panel), block.strides);
        for (row, &mask) in masks.iter().enumerate().filter(|(_, mask)| **mask != 0) {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let (mut sums, factors) = (Sums::<_, T, N>::load(registers, out), &block.values[row * row_stride..]);
            for step in marked(mask) {
                sums.add_multiple(registers, factors[step * step_stride], &Sums::load(registers, weights[step].as_flattened()));
            }
            sums.store(out);
        }
    }))
}

/// The product for factors of ±1: subtracts the sum of all the rows, and corrects for those that are marked.
pub fn add_signed<T: Float>(level: Level, masks: &[u64], block: Block<T>, panel: Panel<T>, out: ViewMut<T>) {
    let [row_stride, step_stride] = block.strides;
    with_width!(T, panel, N => on_lines!(level, registers => {
        let (weights, mut total) = (rows::<T, N>(panel), Sums::<_, T, N>::zeros(registers));
        for weights in weights {
            total.add(&Sums::load(registers, weights.as_flattened()));
        }
        for (row, &mask) in masks.iter().enumerate() {
            let out = &mut out.values[row * out.stride + panel.first_column..];
            let mut sums = Sums::<_, T, N>::load(registers, out);
            sums.add_multiple(registers, -T::ONE, &total);
            for step in marked(mask) {
                let excess = block.values[row * row_stride + step * step_stride] + T::ONE;
                sums.add_multiple(registers, excess, &Sums::load(registers, weights[step].as_flattened()));
            }
            sums.store(out);
        }
    }))
}

/// Adds listed rows times a whole `panel` to the panel's columns of `out`.
pub fn add_listed<T: Float>(level: Level, input: &Nonzeros<T>, panel: Panel<T>, out: ViewMut<T>) {
    with_width!(T, panel, N => on_lines!(level, registers => sum_listed::<_, T, N>(registers, input, panel, out)))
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
fn sum_listed<R: Registers, T: Float, const N: usize>(
    registers: R,
    input: &Nonzeros<T>,
    panel: Panel<T>,
    mut out: ViewMut<T>,
) {
    let weights = rows::<T, N>(panel);
    for row in 0..input.rows() {
        let out = &mut out.row_mut(row)[panel.first_column..];
        let mut sums = Sums::<R, T, N>::load(registers, out);
        for entry in input.row(row) {
            sums.add_multiple(
                registers,
                entry.value,
                &Sums::load(registers, weights[entry.index as usize].as_flattened()),
            );
        }
        sums.store(out);
    }
}

/// `tile[index] += value · right[row]` for each entry, where the rows of `right` start at the tile's first column.
pub fn scatter<T: Float>(level: Level, entries: &[Entry<T>], right: View<T>, tile: Tile<T>) {
    with_width!(T, tile, N => on_lines!(level, registers => {
        let (rows, first, right) = (tile.values.as_chunks_mut::<LANES>().0.as_chunks_mut::<N>().0, tile.first_row, right);
        for &Entry { row, index, value } in entries {
            let out = rows[index as usize - first].as_flattened_mut();
            let mut sums = Sums::<_, T, N>::load(registers, out);
            sums.add_multiple(registers, value, &Sums::load(registers, &right.values[row as usize * right.stride..]));
            sums.store(out);
        }
    }))
}
