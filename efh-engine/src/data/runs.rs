//! Reading consecutive rows in one go, which matters when they are short.

use super::Dataset;
use super::storage::Storage;

impl Dataset {
    /// Fills `out` with whole rows from `first` on.
    pub(crate) fn read_run(&self, first: usize, out: &mut [f64]) {
        let cells = first * self.columns..first * self.columns + out.len();
        match &*self.storage {
            Storage::Double(values) => out.copy_from_slice(&values[cells]),
            Storage::Single(values) => {
                out.iter_mut().zip(&values[cells]).for_each(|(out, &value)| *out = value.into())
            }
            _ => {
                out.chunks_exact_mut(self.columns).zip(first..).for_each(|(out, row)| self.read_row(row, out))
            }
        }
    }
}
