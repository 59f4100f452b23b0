//! The dense product, in register tiles.

use fearless_simd::{Level, Simd, dispatch};

use super::row_sums::{Sums, with_width};
use super::{Panel, View, ViewMut};
use crate::numeric::{Float, LANES};

/// The rows of a tile. At 64 bytes a row, its sums take twelve of AVX2's sixteen registers.
pub const TILE_ROWS: usize = 6;

/// The rows of a panel that are used at a time: 24 KiB, which stay in the first-level cache.
const DEPTH: usize = 96;

/// Adds `input` times `panel` to the panel's columns of `out`.
pub fn add_product<T: Float>(level: Level, input: View<T>, panel: Panel<T>, mut out: ViewMut<T>) {
    let rows = input.rows();
    let tiled = rows - rows % TILE_ROWS;
    for (block, values) in panel.values.chunks(DEPTH * panel.width).enumerate() {
        let (panel, start) = (Panel { values, ..panel }, block * DEPTH);
        let depth = values.len() / panel.width;
        for first in (0..tiled).step_by(TILE_ROWS) {
            let factors = std::array::from_fn(|row| &input.row(first + row)[start..][..depth]);
            let out = ViewMut { values: &mut out.values[first * out.stride..], stride: out.stride };
            dispatch!(level, simd => add_tiles(simd, factors, panel, out));
        }
        for row in tiled..rows {
            let factors = &input.row(row)[start..][..depth];
            let out = &mut out.row_mut(row)[panel.first_column..];
            with_width!(T, panel, N => {
                dispatch!(level, simd => add_row::<_, T, N>(simd, factors, values, out))
            });
        }
    }
}

#[inline(always)]
fn add_row<S: Simd, T: Float, const N: usize>(simd: S, factors: &[T], weights: &[T], out: &mut [T]) {
    let mut sums = Sums::<S, T, N>::load(simd, out);
    for (&factor, weights) in factors.iter().zip(weights.chunks_exact(N * LANES)) {
        sums.add_multiple(simd, factor, &Sums::load(simd, weights));
    }
    sums.store(out);
}

#[inline(always)]
fn add_tiles<S: Simd, T: Float>(simd: S, factors: [&[T]; TILE_ROWS], panel: Panel<T>, mut out: ViewMut<T>) {
    let mut column = 0;
    if const { size_of::<T>() == 4 } {
        while column + 2 * LANES <= panel.width {
            add_tile::<S, T, 2>(simd, factors, panel, column, out.reborrow());
            column += 2 * LANES;
        }
    }
    while column < panel.width {
        add_tile::<S, T, 1>(simd, factors, panel, column, out.reborrow());
        column += LANES;
    }
}

#[inline(always)]
fn add_tile<S: Simd, T: Float, const N: usize>(
    simd: S,
    mut factors: [&[T]; TILE_ROWS],
    panel: Panel<T>,
    column: usize,
    out: ViewMut<T>,
) {
    // Slicing every row to one length takes the bounds checks out of the loop.
    let depth = factors[0].len();
    for row in &mut factors {
        *row = &row[..depth];
    }
    let corner = &mut out.values[panel.first_column + column..];
    let mut tile = [Sums::<S, T, N>::zeros(simd); TILE_ROWS];
    for (row, sums) in tile.iter_mut().enumerate() {
        *sums = Sums::load(simd, &corner[row * out.stride..]);
    }
    for (step, weights) in (0..depth).zip(panel.values.chunks_exact(panel.width)) {
        let weights = Sums::load(simd, &weights[column..]);
        for (sums, factors) in tile.iter_mut().zip(&factors) {
            sums.add_multiple(simd, factors[step], &weights);
        }
    }
    for (row, sums) in tile.iter().enumerate() {
        sums.store(&mut corner[row * out.stride..]);
    }
}
