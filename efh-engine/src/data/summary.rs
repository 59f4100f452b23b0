//! What each column's values have in common, so that a support is checked without a pass over the rows.

use efh_runtime::numeric::{Float, Level, on_lanes};

use super::storage::{SparseRows, Storage, WORD_BITS, bit};
use crate::threads;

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
        Storage::Bytes(values) => of_bytes(values, columns),
        Storage::Single(values) => summarise_dense(values, columns),
        Storage::Double(values) => summarise_dense(values, columns),
    }
}

pub(super) fn summarise_dense<T: Float>(values: &[T], columns: usize) -> Vec<ColumnSummary> {
    let threads = threads::worth(values.len());
    let parts = values.chunks((values.len() / columns).div_ceil(threads) * columns);
    let mut found = vec![Vec::new(); parts.len()];
    threads::for_each(threads, found.iter_mut().zip(parts), |(found, part)| *found = of_dense(part, columns));
    let merged = |own: &ColumnSummary, other: ColumnSummary| ColumnSummary {
        min: own.min.min(other.min),
        max: own.max.max(other.max),
        whole: own.whole && other.whole,
        has_gaps: own.has_gaps || other.has_gaps,
    };
    found
        .into_iter()
        .reduce(|all, part| all.iter().zip(part).map(|(own, other)| merged(own, other)).collect())
        .unwrap_or_default()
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

fn of_bytes(values: &[u8], columns: usize) -> Vec<ColumnSummary> {
    let (mut min, mut max) = (vec![u8::MAX; columns], vec![0; columns]);
    for row in values.chunks_exact(columns) {
        for ((min, max), &value) in min.iter_mut().zip(&mut max).zip(row) {
            (*min, *max) = (value.min(*min), value.max(*max));
        }
    }
    let summary = |(min, max): (u8, u8)| ColumnSummary {
        min: min.into(),
        max: max.into(),
        whole: true,
        has_gaps: false,
    };
    min.into_iter().zip(max).map(summary).collect()
}

fn of_sparse(sparse: &SparseRows, rows: usize, columns: usize) -> Vec<ColumnSummary> {
    let mut summaries =
        vec![
            ColumnSummary { min: f64::INFINITY, max: f64::NEG_INFINITY, whole: true, has_gaps: false };
            columns
        ];
    let mut zeros = vec![rows; columns];
    for row in 0..rows {
        for (column, value) in sparse.row(row) {
            summaries[column].include(value);
            zeros[column] -= 1;
        }
    }
    for (summary, _) in summaries.iter_mut().zip(zeros).filter(|(_, zeros)| *zeros > 0) {
        summary.include(0.0);
    }
    summaries
}

impl ColumnSummary {
    fn include(&mut self, value: f64) {
        // Comparisons pass over NaN, and unlike `min` and `max` are one instruction.
        self.min = if value < self.min { value } else { self.min };
        self.max = if value > self.max { value } else { self.max };
        // `fract` is a call on the baseline instruction set, so small whole numbers are recognised without it.
        self.whole &= f64::from(value as i32) == value || value.fract() == 0.0 || value.is_nan();
        self.has_gaps |= value.is_nan();
    }
}

/// From `all_whole` up the type has no fractions, so adding it rounds; unlike `floor`, that vectorises
/// on every processor.
fn of_dense<T: Float>(values: &[T], columns: usize) -> Vec<ColumnSummary> {
    const FRACTION: u32 = 1;
    const GAP: u32 = 2;

    let (all_whole, infinity) = (T::from_f64(1.0 / T::EPSILON), T::from_f64(f64::INFINITY));
    // Both pass over NaN as their first argument.
    let smaller = |a: T, b: T| if a < b { a } else { b };
    let larger = |a: T, b: T| if a > b { a } else { b };
    let (mut min, mut max) = (vec![infinity; columns], vec![-infinity; columns]);
    let mut seen = vec![0u32; columns];
    on_lanes!(Level::best(), _ => for row in values.chunks_exact(columns) {
        for (((min, max), seen), &value) in min.iter_mut().zip(&mut max).zip(&mut seen).zip(row) {
            *min = smaller(value, *min);
            *max = larger(value, *max);
            let size = smaller(larger(value, -value), all_whole);
            *seen |= FRACTION * u32::from(size + all_whole - all_whole != size);
            *seen |= GAP * u32::from(value.partial_cmp(&value).is_none());
        }
    });
    let summary = |column: usize| ColumnSummary {
        min: min[column].to_f64(),
        max: max[column].to_f64(),
        whole: seen[column] & FRACTION == 0,
        has_gaps: seen[column] & GAP != 0,
    };
    (0..columns).map(summary).collect()
}
