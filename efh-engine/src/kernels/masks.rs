//! A bit for each entry that a sum of rows must visit.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::View;
use efh_runtime::numeric::{Float, Level, Line, Registers, line_length, on_lanes, on_lines, padded};
use efh_runtime::units::Segment;

use super::segments::DEPTH;

/// Gives each row a word that marks the slice's non-zeros, or for signs the entries other than −1.
pub fn scan<T: Float>(level: Level, rows: View<T>, slice: &Segment, masks: &mut [u64]) {
    debug_assert!(
        rows.iter().flat_map(|row| &row[slice.positions.clone()]).all(|&entry| match slice.kernel {
            Kernel::RowSums => entry == T::ZERO || entry == T::ONE || entry.to_f64().is_nan(),
            _ => true,
        }),
        "not 0 or 1"
    );
    let (start, length) = (slice.positions.start, slice.positions.len());

    let zero = if slice.kernel == Kernel::Signs { -T::ONE } else { T::ZERO };
    on_lines!(level, registers => for (row, mask) in rows.iter().zip(masks) {
        *mask = differing(registers, &row[start..][..padded(length)], zero) & all(length);
    });
}

/// A bit for each of up to [`DEPTH`] entries that is not `from`.
#[inline(always)]
pub fn differing<R: Registers, T: Float>(registers: R, entries: &[T], from: T) -> u64 {
    let (from, length, mut mask) = (T::Line::splat(registers, from), line_length::<T>(), 0);
    // With a constant length, the loop is unrolled.
    if let Some(whole) = entries.first_chunk::<DEPTH>() {
        for line in 0..DEPTH / length {
            mask |=
                u64::from(T::Line::load(registers, &whole[line * length..]).differs(from)) << (line * length);
        }
        return mask;
    }
    for (line, entries) in entries.chunks(length).enumerate() {
        mask |= u64::from(T::Line::load(registers, entries).differs(from)) << (line * length);
    }
    mask
}

/// The lowest `count` bits, of which there is at least one.
#[inline(always)]
fn all(count: usize) -> u64 {
    u64::MAX >> (DEPTH - count)
}

pub fn count(level: Level, masks: &[u64]) -> usize {
    on_lanes!(level, _ => masks.iter().map(|mask| mask.count_ones() as usize).sum())
}

/// Transposes a square of bits, by swapping ever smaller off-diagonal quarters.
pub fn transpose(level: Level, square: &mut [u64; DEPTH]) {
    #[inline(always)]
    fn swap_quarters<const HALF: usize>(square: &mut [u64; DEPTH]) {
        let low_halves = const { u64::MAX / ((1 << HALF) + 1) };
        for [upper, lower] in square.as_chunks_mut::<HALF>().0.as_chunks_mut().0 {
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = ((*upper >> HALF) ^ *lower) & low_halves;
                (*upper, *lower) = (*upper ^ (difference << HALF), *lower ^ difference);
            }
        }
    }
    on_lines!(level, _ => {
        swap_quarters::<32>(square);
        swap_quarters::<16>(square);
        swap_quarters::<8>(square);
        swap_quarters::<4>(square);
        swap_quarters::<2>(square);
        swap_quarters::<1>(square);
    });
}
