//! Sparse rows, as lists.

use efh_runtime::numeric::Float;

/// Reusable sparse rows.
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
