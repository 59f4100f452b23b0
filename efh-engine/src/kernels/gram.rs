//! Weighted sums of x xᵀ over chosen rows, in `f64`.

use efh_runtime::matrix::{Rows, View};
use efh_runtime::numeric::{Float, LANES, Vector, on_lanes, padded};
use fearless_simd::Level;

type Lanes<S> = <f64 as Float>::Lanes<S>;

/// The rows that are packed at a time, so that they stay in the first-level cache.
const DEPTH: usize = 56;
/// The rows of a tile of sums. Taller tiles would waste more work across the diagonal.
const TILE_ROWS: usize = 4;

/// The workspace for vectors of one length.
pub struct Gram {
    packed: Rows<f64>,
}

impl Gram {
    pub fn new(length: usize) -> Self {
        Self { packed: Rows::new(DEPTH, padded(length)) }
    }

    /// Adds Σ w x xᵀ to the lower triangle of `sums`, a square of whole vectors whose other entries mean nothing.
    ///
    /// Each of `chosen` is a row of `cells` and its w. That row's x is its cells from `first` on, less `origin`.
    pub fn add(
        &mut self,
        level: Level,
        (cells, first): (View<f64>, usize),
        origin: &[f64],
        chosen: &[(usize, f64)],
        sums: &mut [f64],
    ) {
        let stride = self.packed.stride();
        let depth = chosen.len().div_ceil(chosen.len().div_ceil(DEPTH).max(1)).max(1);
        for chosen in chosen.chunks(depth) {
            let packed = &mut self.packed.values_mut()[..chosen.len() * stride];
            // With √w in both factors, one copy serves as either.
            on_lanes!(level, _ => for (packed, &(row, weight)) in packed.chunks_exact_mut(stride).zip(chosen) {
                let root = weight.sqrt();
                for ((packed, cell), origin) in packed.iter_mut().zip(&cells.row(row)[first..]).zip(origin) {
                    *packed = root * (cell - origin);
                }
            });
            add_tiles(level, View { values: packed, stride }, origin.len(), sums);
        }
    }
}

fn add_tiles(level: Level, packed: View<f64>, length: usize, sums: &mut [f64]) {
    let (rows, stride) = (packed.rows(), packed.stride);
    on_lanes!(level, simd => for top in (0..length).step_by(TILE_ROWS) {
        let sums = sums[top * stride..][..TILE_ROWS * stride].as_chunks_mut::<LANES>().0;
        for vector in 0..=top / LANES {
            let (mut tile, mut rest) = ([Lanes::splat(simd, 0.0); TILE_ROWS], packed.values);
            for _ in 0..rows {
                let values;
                (values, rest) = rest.split_at(stride);
                let right = Lanes::load(simd, &values.as_chunks().0[vector]);
                let left = &values[top..][..TILE_ROWS];
                for row in 0..TILE_ROWS {
                    tile[row] = right.mul_add(Lanes::splat(simd, left[row]), tile[row]);
                }
            }
            for row in 0..TILE_ROWS {
                let sum = &mut sums[row * (stride / LANES) + vector];
                (Lanes::load(simd, sum) + tile[row]).store(sum);
            }
        }
    });
}
