//! Weighted sums of x xᵀ over chosen rows, in `f64`.

use efh_runtime::matrix::{Rows, View};
use efh_runtime::numeric::{LANES, Level, Line, Registers, on_lines, padded};

use super::strips::is_roomy;

/// The rows that are packed at a time, so that they stay in the first-level cache.
const DEPTH: usize = 56;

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
            on_lines!(level, _ => for (packed, &(row, weight)) in packed.chunks_exact_mut(stride).zip(chosen) {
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
    on_lines!(level, registers => {
        let mut top = 0;
        // Taller tiles waste more work across the diagonal, but four lines cannot keep wide registers busy.
        while top < length {
            top += match is_roomy(registers) && top + 4 < length {
                true => add_band::<_, 8>(registers, packed, top, sums),
                false => add_band::<_, 4>(registers, packed, top, sums),
            };
        }
    });
}

/// Adds to `N` rows of the sums from the `top`, and returns `N`.
#[inline(always)]
fn add_band<R: Registers, const N: usize>(
    registers: R,
    packed: View<f64>,
    top: usize,
    sums: &mut [f64],
) -> usize {
    let stride = packed.stride;
    let sums = sums[top * stride..][..N * stride].as_chunks_mut::<LANES>().0;
    for vector in 0..=top / LANES {
        let (mut tile, mut rest) = ([R::Double::splat(registers, 0.0); N], packed.values);
        while let Some((values, later)) = rest.split_at_checked(stride) {
            let (right, left) =
                (R::Double::load(registers, &values.as_chunks::<LANES>().0[vector]), &values[top..][..N]);
            for row in 0..N {
                tile[row] = right.mul_add(R::Double::splat(registers, left[row]), tile[row]);
            }
            rest = later;
        }
        for row in 0..N {
            let sum = &mut sums[row * (stride / LANES) + vector];
            (R::Double::load(registers, sum) + tile[row]).store(sum);
        }
    }
    N
}
