//! A bit for each entry that a sum of rows must visit.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::View;
use efh_runtime::numeric::{Float, LANES, Real, Vector, on_lanes, padded};
use efh_runtime::units::Segment;
use fearless_simd::{Level, Simd};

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
    on_lanes!(level, simd => for (row, mask) in rows.iter().zip(masks) {
        let entries = &row[start..][..padded(length)];
        *mask = match entries.first_chunk::<DEPTH>() {
            Some(whole) => differing(simd, whole, zero),
            None => differing(simd, entries, zero),
        } & all(length);
    });
}

#[inline(always)]
fn differing<S: Simd, T: Float>(simd: S, entries: &[T], from: T) -> u64 {
    let mut equal = 0;
    for (index, entries) in entries.as_chunks().0.iter().enumerate() {
        let lanes = T::Lanes::load(simd, entries).equals(T::Lanes::splat(simd, from));
        equal |= u64::from(T::Lanes::<S>::bitmask(lanes)) << (index * LANES);
    }
    !equal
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
    on_lanes!(level, _ => {
        swap_quarters::<32>(square);
        swap_quarters::<16>(square);
        swap_quarters::<8>(square);
        swap_quarters::<4>(square);
        swap_quarters::<2>(square);
        swap_quarters::<1>(square);
    });
}
