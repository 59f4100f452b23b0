//! Row-major matrices, owned and borrowed.

use std::ops::Range;
use std::slice::{ChunksExact, ChunksExactMut};

use super::aligned::Aligned;
use crate::numeric::{Float, LANES};

/// A row-major matrix that starts on a cache line, and whose rows are whole vectors.
#[derive(Clone, Debug)]
pub struct Rows<T: Float> {
    values: Aligned<T>,
    rows: usize,
    stride: usize,
}

impl<T: Float> Rows<T> {
    /// A matrix of zeros. `stride` is a multiple of [`LANES`].
    pub fn new(rows: usize, stride: usize) -> Self {
        assert!(stride.is_multiple_of(LANES), "a row must be whole vectors");
        Self { values: Aligned::zeros(rows * stride), rows, stride }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.stride
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        &self.values[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn view(&self, rows: Range<usize>) -> View<'_, T> {
        View { values: &self.values[rows.start * self.stride..rows.end * self.stride], stride: self.stride }
    }

    #[inline]
    pub fn view_mut(&mut self, rows: Range<usize>) -> ViewMut<'_, T> {
        let stride = self.stride;
        ViewMut { values: &mut self.values[rows.start * stride..rows.end * stride], stride }
    }

    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The same in another precision.
    pub fn converted<U: Float>(&self) -> Rows<U> {
        let mut rows = Rows::new(self.rows(), self.stride());
        super::cast(self.values(), rows.values_mut());
        rows
    }
}

/// Whole rows, borrowed. With a stride of 0 it counts as having none.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
}

impl<'a, T> View<'a, T> {
    /// One row.
    #[inline]
    pub fn single(values: &'a [T]) -> Self {
        Self { values, stride: values.len() }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.values.len() / self.stride.max(1)
    }

    #[inline]
    pub fn row(&self, row: usize) -> &'a [T] {
        &self.values[row * self.stride..][..self.stride]
    }

    /// The number of each row. Unlike [`iter`](Self::iter) it needs no division, which a single row would notice.
    #[inline]
    pub fn places(self) -> impl Iterator<Item = usize> {
        (0..).take_while(move |row| row * self.stride < self.values.len())
    }

    #[inline]
    pub fn iter(&self) -> ChunksExact<'a, T> {
        self.values.chunks_exact(self.stride.max(1))
    }

    /// Consecutive bands of at most `rows` rows.
    #[inline]
    pub fn bands(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.values.chunks((rows * self.stride).max(1)).map(move |values| Self { values, ..self })
    }
}

/// Whole rows, borrowed for writing. With a stride of 0 it counts as having none.
#[derive(Debug)]
pub struct ViewMut<'a, T> {
    pub values: &'a mut [T],
    pub stride: usize,
}

impl<'a, T> ViewMut<'a, T> {
    /// One row.
    #[inline]
    pub fn single(values: &'a mut [T]) -> Self {
        Self { stride: values.len(), values }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.as_view().rows()
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        self.as_view().row(row)
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.values[row * self.stride..][..self.stride]
    }

    #[inline]
    pub fn iter(&self) -> ChunksExact<'_, T> {
        self.as_view().iter()
    }

    #[inline]
    pub fn iter_mut(&mut self) -> ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.stride.max(1))
    }

    /// Consecutive bands of at most `rows` rows.
    #[inline]
    pub fn bands(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        let stride = self.stride;
        self.values.chunks_mut((rows * stride).max(1)).map(move |values| Self { values, stride })
    }

    #[inline]
    pub fn view_mut(&mut self, rows: Range<usize>) -> ViewMut<'_, T> {
        let stride = self.stride;
        ViewMut { values: &mut self.values[rows.start * stride..rows.end * stride], stride }
    }

    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { values: self.values, stride: self.stride }
    }

    #[inline]
    pub fn as_view(&self) -> View<'_, T> {
        View { values: self.values, stride: self.stride }
    }
}
