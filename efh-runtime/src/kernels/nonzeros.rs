//! Sparse rows, and how to find them in dense ones.

use fearless_simd::{Level, Simd, SimdBase, dispatch, u32x8};

use super::View;
use crate::contract::Kernel;
use crate::numeric::{Float, LANES, Real, Vector, padded};

/// Reusable sparse rows.
///
/// The buffers keep their full length, so that whole vectors can be written past the last entry.
#[derive(Clone, Debug)]
pub struct Nonzeros<T> {
    indices: Vec<u32>,
    values: Vec<T>,
    /// Where each row starts, and where the last one ends.
    bounds: Vec<usize>,
    entries: usize,
    rows: usize,
    /// Every value is 1, and `values` need not say so.
    ones: bool,
}

impl<T: Float> Nonzeros<T> {
    /// Room for `rows` rows that hold `entries` entries in all. Pushing more allocates.
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        Self {
            indices: vec![0; entries],
            values: vec![T::ZERO; entries],
            bounds: vec![0; rows + 1],
            entries: 0,
            rows: 0,
            ones: true,
        }
    }

    /// The scratch that [`multiply`](super::multiply) needs for inputs up to this size.
    pub fn for_batch(rows: usize, columns: usize, kernel: Kernel) -> Self {
        match kernel {
            Kernel::RowSums | Kernel::Sparse => Self::with_capacity(rows, rows * padded(columns)),
            Kernel::Dense => Self::with_capacity(0, 0),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        (self.entries, self.rows, self.ones) = (0, 0, true);
    }

    /// Adds an entry to the current row. Products sum the entries in the order they were pushed.
    #[inline]
    pub fn push(&mut self, index: u32, value: T) {
        put(&mut self.indices, self.entries, index);
        put(&mut self.values, self.entries, value);
        self.entries += 1;
        self.ones &= value == T::ONE;
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.rows += 1;
        put(&mut self.bounds, self.rows, self.entries);
    }

    /// The rows that have been ended.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The indices of a row's entries, and their values unless all are 1.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> (&[u32], Option<&[T]>) {
        let entries = self.bounds[row]..self.bounds[row + 1];
        (&self.indices[entries.clone()], if self.ones { None } else { Some(&self.values[entries]) })
    }
}

#[inline]
fn put<T>(buffer: &mut Vec<T>, position: usize, value: T) {
    match buffer.get_mut(position) {
        Some(slot) => *slot = value,
        None => buffer.push(value),
    }
}

/// The positions of each byte's set bits.
static SET_BITS: [[u32; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut found) = (byte, 0);
        while rest != 0 {
            table[byte][found] = usize::trailing_zeros(rest);
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

/// Lists the non-zeros in the first `columns` columns of `input`, which are whole vectors.
///
/// Gives up, returning false, when there are more than `limit` or than `lists` has room for.
pub fn list<T: Float>(
    level: Level,
    input: View<T>,
    columns: usize,
    kernel: Kernel,
    limit: usize,
    lists: &mut Nonzeros<T>,
) -> bool {
    lists.clear();
    lists.ones = kernel == Kernel::RowSums;
    for row in input.iter() {
        let (row, start) = (&row[..columns], lists.entries);
        if start + columns > lists.indices.len() || lists.rows + 1 == lists.bounds.len() {
            return false;
        }
        let indices = &mut lists.indices[start..][..columns];
        let found = dispatch!(level, simd => find(simd, row, indices));
        if lists.ones {
            debug_assert!(indices[..found].iter().all(|&i| row[i as usize] == T::ONE), "not 0 or 1");
        } else {
            for (value, &index) in lists.values[start..].iter_mut().zip(&indices[..found]) {
                *value = row[index as usize];
            }
        }
        lists.entries += found;
        lists.end_row();
        if lists.entries > limit {
            return false;
        }
    }
    true
}

/// Writes the positions of the row's non-zeros, and counts them.
#[inline(always)]
fn find<S: Simd, T: Float>(simd: S, row: &[T], indices: &mut [u32]) -> usize {
    let zero = T::Lanes::splat(simd, T::ZERO);
    let mut first = u32x8::splat(simd, 0);
    let mut found = 0;
    for values in row.as_chunks().0 {
        let nonzero = T::Lanes::<S>::bitmask(!T::Lanes::load(simd, values).equals(zero));
        let positions = first + u32x8::load_array_ref(simd, &SET_BITS[usize::from(nonzero)]);
        positions.store_slice(&mut indices[found..][..LANES]);
        found += nonzero.count_ones() as usize;
        first += LANES as u32;
    }
    found
}
