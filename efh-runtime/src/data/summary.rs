//! What each column's values have in common, so that a support is checked without a pass over the rows.

use std::ops::{Add, Neg, Sub};

use super::Cell;
use super::storage::{SparseRows, Storage, WORD_BITS, bit};

/// Of the observed cells. Without any, `min` is +∞ and `max` is −∞.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ColumnSummary {
    pub(crate) min: f64,
    pub(crate) max: f64,
    /// Whether every value is a whole number.
    pub(crate) whole: bool,
    pub(crate) has_gaps: bool,
}

/// Summarises every column of at least one row.
pub(super) fn summarise(storage: &Storage, rows: usize, columns: usize) -> Vec<ColumnSummary> {
    match storage {
        Storage::Bits(words) => of_bits(words, columns),
        Storage::Sparse(sparse) => of_sparse(sparse, rows, columns),
        Storage::Single(values) => of_dense(values, columns, 1.0 / f32::EPSILON, f32::INFINITY),
        Storage::Double(values) => of_dense(values, columns, 1.0 / f64::EPSILON, f64::INFINITY),
    }
}

fn of_bits(words: &[u64], columns: usize) -> Vec<ColumnSummary> {
    let stride = columns.div_ceil(WORD_BITS);
    let (mut all, mut any) = (vec![u64::MAX; stride], vec![0; stride]);
    for row in words.chunks_exact(stride) {
        for ((all, any), word) in all.iter_mut().zip(&mut any).zip(row) {
            *all &= word;
            *any |= word;
        }
    }
    let summary = |column| ColumnSummary {
        min: bit(&all, column).into(),
        max: bit(&any, column).into(),
        whole: true,
        has_gaps: false,
    };
    (0..columns).map(summary).collect()
}

fn of_sparse(sparse: &SparseRows, rows: usize, columns: usize) -> Vec<ColumnSummary> {
    let mut summaries =
        vec![
            ColumnSummary { min: f64::INFINITY, max: f64::NEG_INFINITY, whole: true, has_gaps: false };
            columns
        ];
    let mut zeros = vec![rows; columns];
    for (column, value) in (0..rows).flat_map(|row| sparse.row(row)) {
        summaries[column].include(value);
        zeros[column] -= 1;
    }
    for (summary, _) in summaries.iter_mut().zip(zeros).filter(|(_, zeros)| *zeros > 0) {
        summary.include(0.0);
    }
    summaries
}

impl ColumnSummary {
    fn include(&mut self, value: f64) {
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.whole &= value.fract() == 0.0 || value.is_nan();
        self.has_gaps |= value.is_nan();
    }
}

/// From `all_whole` up the type has no fractions, so adding it rounds; unlike `floor`, that vectorises
/// on every processor.
fn of_dense<T>(values: &[T], columns: usize, all_whole: T, infinity: T) -> Vec<ColumnSummary>
where
    T: Cell + PartialOrd + Add<Output = T> + Sub<Output = T> + Neg<Output = T>,
{
    const FRACTION: u32 = 1;
    const GAP: u32 = 2;

    // Both pass over NaN as their first argument.
    let smaller = |a: T, b: T| if a < b { a } else { b };
    let larger = |a: T, b: T| if a > b { a } else { b };
    let (mut min, mut max) = (vec![infinity; columns], vec![-infinity; columns]);
    let mut seen = vec![0u32; columns];
    for row in values.chunks_exact(columns) {
        for (((min, max), seen), &value) in min.iter_mut().zip(&mut max).zip(&mut seen).zip(row) {
            *min = smaller(value, *min);
            *max = larger(value, *max);
            let size = smaller(larger(value, -value), all_whole);
            *seen |= FRACTION * u32::from(size + all_whole - all_whole != size);
            *seen |= GAP * u32::from(value.partial_cmp(&value).is_none());
        }
    }
    let summary = |column: usize| ColumnSummary {
        min: min[column].widened(),
        max: max[column].widened(),
        whole: seen[column] & FRACTION == 0,
        has_gaps: seen[column] & GAP != 0,
    };
    (0..columns).map(summary).collect()
}
