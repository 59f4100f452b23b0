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
    let rows = from.rows();
    for column in (0..columns).step_by(LANES) {
        let band = &mut to.values[column * to.stride..][..LANES * to.stride];
        for row in (0..rows).step_by(LANES) {
            let mut block = [T::Lanes::splat(simd, T::ZERO); LANES];
            for (offset, vector) in block.iter_mut().enumerate() {
                if row + offset < rows {
                    let start = (row + offset) * from.stride + column;
                    *vector = T::Lanes::load(simd, &from.values[start..start + LANES].as_chunks().0[0]);
                }
            }
            for (offset, vector) in shuffle(shuffle(shuffle(block))).iter().enumerate() {
                let start = offset * to.stride + row;
                vector.store(&mut band[start..start + LANES].as_chunks_mut().0[0]);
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
