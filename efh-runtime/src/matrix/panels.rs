//! The layout of W: column panels, so that a kernel reads memory in order.

use std::ops::Range;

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

/// Adjacent rows of a panel, borrowed for writing: the piece of W that a thread updates at a time.
#[derive(Debug)]
pub struct Tile<'a, T> {
    pub first_row: usize,
    pub first_column: usize,
    pub width: usize,
    pub values: &'a mut [T],
}

impl<T> Tile<'_, T> {
    /// The rows of all but a panel's last tile.
    pub const ROWS: usize = 128;

    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.values.len() / self.width
    }

    #[inline]
    pub fn columns(&self) -> Range<usize> {
        self.first_column..self.first_column + self.width
    }
}

impl<'a, T> PanelMut<'a, T> {
    #[inline]
    pub fn tiles(self) -> impl DoubleEndedIterator<Item = Tile<'a, T>> + ExactSizeIterator {
        let Self { first_column, width, values } = self;
        let tiles = values.chunks_mut(Tile::<T>::ROWS * width).enumerate();
        tiles.map(move |(tile, values)| Tile {
            first_row: tile * Tile::<T>::ROWS,
            first_column,
            width,
            values,
        })
    }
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
    pub fn panel(&self, index: usize) -> Panel<'_, T> {
        let first_column = index * full_width::<T>();
        let width = full_width::<T>().min(self.columns - first_column);
        Panel { first_column, width, values: &self.values[first_column * self.rows..][..width * self.rows] }
    }

    #[inline]
    pub fn panels(&self) -> impl ExactSizeIterator<Item = Panel<'_, T>> {
        (0..self.columns.div_ceil(full_width::<T>())).map(|index| self.panel(index))
    }

    #[inline]
    pub fn panels_mut(&mut self) -> impl DoubleEndedIterator<Item = PanelMut<'_, T>> + ExactSizeIterator {
        let rows = self.rows.max(1);
        self.values.chunks_mut(rows * full_width::<T>()).enumerate().map(move |(panel, values)| PanelMut {
            first_column: panel * full_width::<T>(),
            width: values.len() / rows,
            values,
        })
    }

    #[inline]
    pub fn tiles_mut(&mut self) -> impl DoubleEndedIterator<Item = Tile<'_, T>> {
        self.panels_mut().flat_map(PanelMut::tiles)
    }

    #[inline]
    fn position(&self, row: usize, column: usize) -> usize {
        assert!(row < self.rows && column < self.columns, "the element lies outside the matrix");
        let first_column = column - column % full_width::<T>();
        let width = full_width::<T>().min(self.columns - first_column);
        first_column * self.rows + row * width + column - first_column
    }
}
