//! The dense product, in register tiles.

use efh_runtime::matrix::{Panel, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, Registers, on_lines};

use super::block::Block;
use super::sums::{Sums, with_width};

/// The rows of a tile. Their sums take three quarters of the registers, at one line a row or, with AVX-512, four.
pub const TILE_ROWS: usize = 6;

/// Adds `block` times `panel` to the panel's columns of `out`.
pub fn add_product<T: Float>(level: Level, block: Block<T>, panel: Panel<T>, mut out: ViewMut<T>) {
    let ([row_stride, step_stride], depth) = (block.strides, panel.values.len() / panel.width);
    let tiled = block.rows - block.rows % TILE_ROWS;
    for first in (0..tiled).step_by(TILE_ROWS) {
        let values = &block.values[first * row_stride..];
        let out = ViewMut { values: &mut out.values[first * out.stride..], stride: out.stride };
        if step_stride == 1 {
            let factors = ByRow(std::array::from_fn(|row| &values[row * row_stride..][..depth]));
            on_lines!(level, registers => add_tiles(registers, factors, depth, panel, out));
        } else {
            on_lines!(level, registers => add_tiles(registers, ByStep(values, step_stride), depth, panel, out));
        }
    }
    for row in tiled..block.rows {
        let (factors, out) = (&block.values[row * row_stride..], &mut out.row_mut(row)[panel.first_column..]);
        with_width!(T, panel, N => {
            on_lines!(level, registers => add_row::<_, T, N>(registers, factors, step_stride, panel.values, out))
        });
    }
}

/// The factors of a tile's rows.
trait Factors<T>: Copy {
    /// Slicing to a known length takes the bounds checks out of the loop.
    fn trimmed(self, depth: usize) -> Self;
    fn at(&self, step: usize) -> [&T; TILE_ROWS];
}

#[derive(Clone, Copy)]
struct ByRow<'a, T>([&'a [T]; TILE_ROWS]);

/// Each step's factors are adjacent, and steps are a stride apart.
#[derive(Clone, Copy)]
struct ByStep<'a, T>(&'a [T], usize);

impl<T: Copy> Factors<T> for ByRow<'_, T> {
    #[inline(always)]
    fn trimmed(mut self, depth: usize) -> Self {
        for row in &mut self.0 {
            *row = &row[..depth];
        }
        self
    }

    #[inline(always)]
    fn at(&self, step: usize) -> [&T; TILE_ROWS] {
        let [a, b, c, d, e, f] = self.0;
        [&a[step], &b[step], &c[step], &d[step], &e[step], &f[step]]
    }
}

impl<T: Copy> Factors<T> for ByStep<'_, T> {
    #[inline(always)]
    fn trimmed(self, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn at(&self, step: usize) -> [&T; TILE_ROWS] {
        let [a, b, c, d, e, f, ..] = &self.0[step * self.1..] else {
            panic!("a tile lies outside its block")
        };
        [a, b, c, d, e, f]
    }
}

#[inline(always)]
fn add_row<R: Registers, T: Float, const N: usize>(
    registers: R,
    factors: &[T],
    stride: usize,
    weights: &[T],
    out: &mut [T],
) {
    let mut sums = Sums::<R, T, N>::load(registers, out);
    for (step, weights) in weights.chunks_exact(N * LANES).enumerate() {
        sums.add_multiple(registers, factors[step * stride], &Sums::load(registers, weights));
    }
    sums.store(out);
}

#[inline(always)]
fn add_tiles<R: Registers, T: Float>(
    registers: R,
    factors: impl Factors<T>,
    depth: usize,
    panel: Panel<T>,
    mut out: ViewMut<T>,
) {
    let mut column = 0;
    // The widest tiles that the registers hold come first.
    macro_rules! tiles {
        ($($vectors:literal)*) => {$(
            if const { 8 * Sums::<R, T, $vectors>::LINES <= R::LINES } {
                while column + $vectors * LANES <= panel.width {
                    add_tile::<R, T, $vectors>(registers, factors, depth, panel, column, out.reborrow());
                    column += $vectors * LANES;
                }
            }
        )*};
    }
    tiles!(8 4 2 1);
}

#[inline(always)]
fn add_tile<R: Registers, T: Float, const N: usize>(
    registers: R,
    factors: impl Factors<T>,
    depth: usize,
    panel: Panel<T>,
    column: usize,
    out: ViewMut<T>,
) {
    let (factors, corner) = (factors.trimmed(depth), &mut out.values[panel.first_column + column..]);
    let mut tile = [Sums::<R, T, N>::zeros(registers); TILE_ROWS];
    for (row, sums) in tile.iter_mut().enumerate() {
        *sums = Sums::load(registers, &corner[row * out.stride..]);
    }
    let mut rest = panel.values;
    for step in 0..depth {
        let Some((weights, later)) = rest.split_at_checked(panel.width) else { break };
        let weights = Sums::load(registers, &weights[column..]);
        for (sums, &factor) in tile.iter_mut().zip(factors.at(step)) {
            sums.add_multiple(registers, factor, &weights);
        }
        rest = later;
    }
    for (row, sums) in tile.iter().enumerate() {
        sums.store(&mut corner[row * out.stride..]);
    }
}
