//! Sparse rows, as lists.

use efh_runtime::numeric::Float;

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry<T> {
    pub row: u32,
    pub index: u32,
    pub value: T,
}

/// Reusable sparse rows.
#[derive(Clone, Debug)]
pub struct Nonzeros<T> {
    entries: Vec<Entry<T>>,
    /// Where each row ends.
    ends: Vec<usize>,
}

impl<T: Float> Nonzeros<T> {
    /// Room for `rows` rows that hold `entries` entries in all. Pushing more allocates.
    pub fn with_capacity(rows: usize, entries: usize) -> Self {
        Self { entries: Vec::with_capacity(entries), ends: Vec::with_capacity(rows) }
    }

    /// Leaves no rows, and room for so many `entries`.
    pub fn reserve(&mut self, entries: usize) {
        self.clear();
        self.entries.reserve(entries);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.entries.clear();
        self.ends.clear();
    }

    /// Adds an entry to the current row. Products sum the entries in the order they were pushed.
    #[inline(always)]
    pub fn push(&mut self, index: u32, value: T) {
        self.entries.push(Entry { row: self.ends.len() as u32, index, value });
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.ends.push(self.entries.len());
    }

    /// The rows that have been ended.
    #[inline]
    pub fn rows(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn entries(&self) -> &[Entry<T>] {
        &self.entries
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Entry<T>] {
        &self.entries[row.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[row]]
    }
}
