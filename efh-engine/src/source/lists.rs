//! Rows as lists of the statistics that are not zero.

use efh_runtime::numeric::Float;
use efh_runtime::units::Layout;

use super::{Raw, Source};
use crate::data::Dataset;
use crate::kernels::Nonzeros;

/// The rows whose non-zeros are counted to size a job.
const SURVEYED_ROWS: usize = 16;

impl<'a> Source<'a> {
    /// The data, if its stored non-zeros are the layer's statistics as they stand.
    pub fn stored(&self, layout: &Layout) -> Option<&'a Dataset> {
        let Raw::Table(data) = self.raw else { return None };
        (data.lists_nonzeros() && layout.is_linear() && self.binding.is_identity() && !self.has_gaps)
            .then_some(data)
    }

    /// The same if it is sparse.
    pub fn sparse(&self, layout: &Layout) -> Option<&'a Dataset> {
        self.stored(layout).filter(|data| data.is_sparse())
    }

    /// Whether [`list`](Self::list) can read the rows, and their lists are enough for ln r.
    pub fn lists(&self, layout: &Layout) -> bool {
        match self.stored(layout) {
            Some(_) => layout.blocks[0].family.listed_log_base(&[], 0).is_some(),
            None => self.has_categories(layout),
        }
    }

    /// Adds a row to `nonzeros`. Of stored ones, it returns the number and the sum, and leaves them at the front of
    /// `cells`, which has room for a row.
    #[inline]
    pub fn list<T: Float>(
        &self,
        layout: &Layout,
        row: usize,
        cells: &mut [f64],
        nonzeros: &mut Nonzeros<T>,
    ) -> (usize, f64) {
        let (mut count, mut total) = (0, 0.0);
        if let Some(data) = self.stored(layout) {
            data.for_each_nonzero(row, |column, value| {
                nonzeros.push(column as u32, T::from_f64(value));
                (cells[count], count, total) = (value, count + 1, total + value);
            });
        } else {
            self.categories(layout, row, cells).for_each(|position| nonzeros.push(position, T::ONE));
        }
        nonzeros.end_row();
        (count, total)
    }

    /// About the entries of a listed row, judged from a few.
    pub fn entries_in_a_row(&self, layout: &Layout) -> usize {
        let (Some(data), mut entries) = (self.stored(layout), 0) else { return layout.columns };
        (0..SURVEYED_ROWS)
            .for_each(|index| data.for_each_nonzero(index * self.rows / SURVEYED_ROWS, |_, _| entries += 1));
        entries / SURVEYED_ROWS
    }
}
