//! Transposes, in blocks of 8 × 8 held in registers.

use fearless_simd::{Level, Simd, dispatch};

use super::{Panels, View, ViewMut};
use crate::numeric::{Float, LANES, Vector};

/// Writes the transpose of `from` into `to`.
#[inline]
pub fn transpose<T: Float>(from: &Panels<T>, to: &mut Panels<T>) {
    (T::kernels().transpose_panels)(Level::new(), from, to);
}

pub fn of_panels<T: Float>(level: Level, from: &Panels<T>, to: &mut Panels<T>) {
    assert_eq!((from.rows(), from.columns()), (to.columns(), to.rows()));
    for target in to.panels_mut() {
        // Where two panels cross, both hold the square contiguously.
        for source in from.panels() {
            let values = &source.values[target.first_column * source.width..][..target.width * source.width];
            let square = View { values, stride: source.width };
            let values = &mut target.values[source.first_column * target.width..];
            of_rows(level, square, source.width, ViewMut { values, stride: target.width });
        }
    }
}

/// Transposes the first `columns` columns, which are whole vectors. Zeros fill each row's last vector.
pub fn of_rows<T: Float>(level: Level, from: View<T>, columns: usize, to: ViewMut<T>) {
    dispatch!(level, simd => in_blocks(simd, from, columns, to));
}

#[inline(always)]
fn in_blocks<S: Simd, T: Float>(simd: S, from: View<T>, columns: usize, to: ViewMut<T>) {
    assert!(from.stride.is_multiple_of(LANES) && to.stride.is_multiple_of(LANES) && columns <= from.stride);
    // Counting in vectors leaves one bounds check for each.
    let (source, source_stride) = (from.values.as_chunks().0, from.stride / LANES);
    let (target, target_stride) = (to.values.as_chunks_mut().0, to.stride / LANES);
    let zeros = [T::ZERO; LANES];
    let bands = from.rows().div_ceil(LANES);
    for column in 0..columns / LANES {
        for band in 0..bands {
            let source = &source[band * LANES * source_stride + column..];
            let target = &mut target[column * LANES * target_stride + band..];
            let mut block = [T::Lanes::splat(simd, T::ZERO); LANES];
            for (row, vector) in block.iter_mut().enumerate() {
                *vector = T::Lanes::load(simd, source.get(row * source_stride).unwrap_or(&zeros));
            }
            for (row, vector) in shuffle(shuffle(shuffle(block))).iter().enumerate() {
                vector.store(&mut target[row * target_stride]);
            }
        }
    }
}

/// A perfect shuffle of the 64 elements. It rotates an index by one bit, so three make a transpose.
#[inline(always)]
fn shuffle<S: Simd, V: Vector<S>>([a, b, c, d, e, f, g, h]: [V; LANES]) -> [V; LANES] {
    let (ae, bf, cg, dh) = (a.interleave(e), b.interleave(f), c.interleave(g), d.interleave(h));
    [ae.0, ae.1, bf.0, bf.1, cg.0, cg.1, dh.0, dh.1]
}
