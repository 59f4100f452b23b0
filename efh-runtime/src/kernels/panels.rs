//! The layout of W: column panels, so that a kernel reads memory in order.

use super::aligned::Aligned;
use crate::numeric::{Float, LANES};

/// The columns of a full panel. A row of it is 256 bytes, which fill eight AVX2 registers.
pub const fn full_width<T>() -> usize {
    256 / size_of::<T>()
}

/// A matrix stored as column panels, each row-major. The last may be narrower than the others.
#[derive(Clone, Debug)]
pub struct Panels<T: Float> {
    values: Aligned<T>,
    rows: usize,
    columns: usize,
}

/// `width` adjacent columns of every row, row-major.
#[derive(Clone, Copy, Debug)]
pub struct Panel<'a, T> {
    pub first_column: usize,
    pub width: usize,
    pub values: &'a [T],
}

/// A [`Panel`] borrowed for writing.
#[derive(Debug)]
pub struct PanelMut<'a, T> {
    pub first_column: usize,
    pub width: usize,
    pub values: &'a mut [T],
}

impl<T: Float> Panels<T> {
    /// A matrix of zeros. Both sizes are multiples of [`LANES`].
    pub fn new(rows: usize, columns: usize) -> Self {
        assert!(rows.is_multiple_of(LANES) && columns.is_multiple_of(LANES), "sizes must be whole vectors");
        Self { values: Aligned::zeros(rows * columns), rows, columns }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> T {
        self.values[self.position(row, column)]
    }

    #[inline]
    pub fn set(&mut self, row: usize, column: usize, value: T) {
        let position = self.position(row, column);
        self.values[position] = value;
    }

    /// Every element, in an order that depends only on the shape.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    #[inline]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    #[inline]
    pub fn panels(&self) -> impl ExactSizeIterator<Item = Panel<'_, T>> {
        let (rows, values) = (self.rows, self.values());
        spans::<T>(self.columns).map(move |(first_column, width)| Panel {
            first_column,
            width,
            values: &values[first_column * rows..][..width * rows],
        })
    }

    #[inline]
    pub fn panels_mut(&mut self) -> impl ExactSizeIterator<Item = PanelMut<'_, T>> {
        let (rows, mut rest) = (self.rows, &mut *self.values);
        spans::<T>(self.columns).map(move |(first_column, width)| {
            let values;
            (values, rest) = std::mem::take(&mut rest).split_at_mut(width * rows);
            PanelMut { first_column, width, values }
        })
    }

    #[inline]
    fn position(&self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns, "the element lies outside the matrix");
        let first_column = column - column % full_width::<T>();
        let width = full_width::<T>().min(self.columns - first_column);
        first_column * self.rows + row * width + column - first_column
    }
}

/// The first column and the width of each panel.
#[inline]
fn spans<T>(columns: usize) -> impl ExactSizeIterator<Item = (usize, usize)> {
    (0..columns.div_ceil(full_width::<T>())).map(move |panel| {
        let first_column = panel * full_width::<T>();
        (first_column, full_width::<T>().min(columns - first_column))
    })
}
