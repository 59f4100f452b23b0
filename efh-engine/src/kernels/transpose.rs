//! Transposes, in blocks that are held in registers.

use efh_runtime::matrix::{Panels, full_width};
use efh_runtime::numeric::{Float, LANES, Level, Line, Registers, Vector, Words, on_lanes, on_lines};
use efh_runtime::parameters::Parameters;
use fearless_simd::Simd;

use crate::threads;

/// Writes the transpose of `from` into `to`.
#[inline]
pub fn transpose<T: Float>(threads: usize, from: &Panels<T>, to: &mut Panels<T>) {
    of_panels(Level::best(), threads, from, to);
}

pub fn of_panels<T: Float>(level: Level, threads: usize, from: &Panels<T>, to: &mut Panels<T>) {
    assert_eq!((from.rows(), from.columns()), (to.columns(), to.rows()));
    threads::for_each(threads, to.panels_mut(), |target| {
        // Where two panels cross, both hold the square contiguously.
        for source in from.panels() {
            let values = &source.values[target.first_column * source.width..][..target.width * source.width];
            let (square, to) = (values, &mut target.values[source.first_column * target.width..]);
            // With constant sizes, the loop needs no bounds checks.
            let is_full = source.width == full_width::<T>() && target.width == full_width::<T>();
            if is_full && level.is_wide() && size_of::<T>() == 4 {
                on_lines!(level, registers => of_lines(registers, square, to));
            } else if is_full {
                on_lanes!(level, simd => of_square(simd, [full_width::<T>(); 2], square, to));
            } else {
                on_lanes!(level, simd => of_square(simd, [target.width, source.width], square, to));
            }
        }
    });
}

/// A full square of `f32`.
#[inline(always)]
fn of_lines<R: Registers, T: Float>(registers: R, from: &[T], to: &mut [T]) {
    let (source, target) = (&from.as_chunks::<16>().0[..256], &mut to.as_chunks_mut::<16>().0[..256]);
    for block in 0..16 {
        let (band, column, mut words) = (block % 4, block / 4, [R::Words::splat(registers, 0); 16]);
        for row in 0..16 {
            words[row] = T::Line::load(registers, &source[(16 * band + row) * 4 + column]).bits();
        }
        let words = of_words::<R>(words);
        for row in 0..16 {
            T::Line::<R>::of_bits(words[row]).store(&mut target[(16 * column + row) * 4 + band]);
        }
    }
}

/// The transpose of 16 × 16 words, by four perfect [shuffles](shuffle).
#[inline(always)]
pub fn of_words<R: Registers>(mut words: [R::Words; 16]) -> [R::Words; 16] {
    for _ in 0..4 {
        let before = words;
        for row in 0..8 {
            (words[2 * row], words[2 * row + 1]) = before[row].interleave(before[row + 8]);
        }
    }
    words
}

#[inline(always)]
fn of_square<S: Simd, T: Float>(simd: S, [rows, columns]: [usize; 2], from: &[T], to: &mut [T]) {
    let (source, target) = (from[..rows * columns].as_chunks().0, to[..rows * columns].as_chunks_mut().0);
    let (bands, vectors) = (rows / LANES, columns / LANES);
    for column in 0..vectors {
        for band in 0..bands {
            let mut block = [T::Lanes::splat(simd, T::ZERO); LANES];
            for (row, vector) in block.iter_mut().enumerate() {
                *vector = T::Lanes::load(simd, &source[(band * LANES + row) * vectors + column]);
            }
            for (row, vector) in shuffle(shuffle(shuffle(block))).iter().enumerate() {
                vector.store(&mut target[(column * LANES + row) * bands + band]);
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

/// Brings the transposed copy of W up to date, after W was changed in bulk.
pub fn mirror_w<T: Float>(parameters: &mut Parameters<T>, threads: usize) {
    transpose(threads, &parameters.hidden.incoming, &mut parameters.visible.incoming);
}
