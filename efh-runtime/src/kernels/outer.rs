//! The gradient's product Leftᵀ · Right, one panel at a time.

use fearless_simd::Level;

use super::panels::full_width;
use super::{Nonzeros, Panel, PanelMut, Rows, View, ViewMut};
use crate::contract::Kernel;
use crate::numeric::{Float, padded};

/// Leftᵀ, in the form that multiplies fastest. Threads may share it and take a panel each.
#[derive(Clone, Debug)]
pub struct Outer<T: Float> {
    kernel: Kernel,
    left_columns: usize,
    /// The rows of the last Left.
    rows: usize,
    transposed: Rows<T>,
    lists: Nonzeros<T>,
    listed: bool,
}

impl<T: Float> Outer<T> {
    /// Room for a Left of up to `max_rows` rows, whose entries suit `kernel`.
    pub fn new(max_rows: usize, left_columns: usize, kernel: Kernel) -> Self {
        Self {
            kernel,
            left_columns,
            rows: 0,
            transposed: Rows::new(padded(left_columns), padded(max_rows)),
            lists: Nonzeros::for_batch(left_columns, max_rows, kernel),
            listed: false,
        }
    }

    /// The scratch that one thread needs for [`add_to`](Self::add_to).
    pub fn scratch(&self) -> Rows<T> {
        Rows::new(self.transposed.stride(), full_width::<T>())
    }

    /// Takes in a new Left, whose stride is whole vectors that cover its columns.
    pub fn prepare(&mut self, left: View<T>) {
        self.prepare_at(Level::new(), left);
    }

    /// `panel[i][j] += Σᵣ left[r][i] · right[r][panel.first_column + j]`, for the prepared `left`.
    pub fn add_to(&self, left: View<T>, right: View<T>, scratch: &mut Rows<T>, panel: PanelMut<T>) {
        debug_assert!(self.left_columns == 0 || left.rows() == self.rows, "another Left was prepared");
        self.add_to_at(Level::new(), right, scratch, panel);
    }

    pub(super) fn prepare_at(&mut self, level: Level, left: View<T>) {
        self.rows = left.rows();
        assert!(self.rows <= self.transposed.stride(), "Left has more rows than were planned");
        let (columns, depth) = (self.transposed.rows(), padded(self.rows));
        // Packing the rows tightly keeps a short batch in few cache lines.
        let values = self.transposed.values_mut();
        (T::kernels().transpose_rows)(level, left, columns, ViewMut { values, stride: depth });
        let transposed = View { values: &values[..self.left_columns * depth], stride: depth };
        let limit = self.rows * self.left_columns / 2;
        self.listed = self.kernel != Kernel::Dense
            && (T::kernels().list)(level, transposed, depth, self.kernel, limit, &mut self.lists);
    }

    pub(super) fn add_to_at(&self, level: Level, right: View<T>, scratch: &mut Rows<T>, panel: PanelMut<T>) {
        // In place, rows that lie a power of two apart would compete for a few cache sets.
        let width = panel.width;
        let packed = &mut scratch.values_mut()[..self.rows * width];
        for (row, packed) in packed.chunks_exact_mut(width).enumerate() {
            packed.copy_from_slice(&right.row(row)[panel.first_column..][..width]);
        }
        let packed = Panel { first_column: 0, width, values: packed };
        let out = ViewMut { values: panel.values, stride: width };
        if self.listed {
            (T::kernels().sparse)(level, &self.lists, packed, out);
        } else {
            let stride = padded(self.rows);
            let values = &self.transposed.values()[..self.left_columns * stride];
            (T::kernels().dense)(level, View { values, stride }, packed, out);
        }
    }
}
