//! A bounded sample of the rows, on which starts are tried.
//!
//! A row's chance grows with how badly a model fits it, so even a handful of far rows among millions are in it.
//! Priority sampling (Duffield, Lund and Thorup, 2007) gives weights under which its sums are unbiased.

use efh_runtime::Result;

use efh_runtime::numeric::{Draws, Stream};

use nalgebra::DVector;

use crate::data::{Dataset, DatasetBuilder};
use crate::feed::Passes;
use crate::source::Source;

/// The rows for each component and column, within these bounds on the rows and on their cells or responsibilities.
const ROWS_FOR_A_PARAMETER: usize = 20;
const FEWEST_ROWS: usize = 2000;
const MOST_CELLS: usize = 1 << 22;
/// The surprise, in nats, below which it says nothing of a row.
const LEAST_EXCESS: f64 = 0.5;

struct Entry {
    number: usize,
    weight: f64,
    importance: f64,
    priority: f64,
    cells: Vec<f64>,
}

/// The most rows in a sample for a mixture of this shape.
pub(super) fn size(components: usize, columns: usize) -> usize {
    (ROWS_FOR_A_PARAMETER * components * columns)
        .max(FEWEST_ROWS)
        .min(MOST_CELLS / columns.max(components / 4))
        .max(2 * components)
}

/// Each of some rows' log-probability, but for a constant.
pub(super) type Scores<'s> = &'s dyn Fn(&Source<'_>) -> Result<DVector<f64>>;

/// In the layer's own columns and codes. It has all the rows if they are few enough, and `scores` then plays no part.
pub(super) fn draw(
    (rows, counted): (&dyn Passes, usize),
    (size, columns): (usize, usize),
    scores: Scores<'_>,
    stream: &mut Stream,
) -> Result<Dataset> {
    let (mut kept, mut seen, mut scale) = (Vec::<Entry>::new(), 0, None);
    rows.each(&mut |source, share| {
        let scores = (counted > size).then(|| scores(source)).transpose()?;
        let surprise = |row: usize| scores.as_ref().map_or(0.0, |scores| -scores[row]);
        let mean = |of: &dyn Fn(usize) -> f64| {
            source.counted_rows().map(|row| source.weight(row) * of(row)).sum::<f64>()
                / source.counted() as f64
        };
        let (usual, excess) = *scale.get_or_insert_with(|| {
            let usual = mean(&surprise);
            (usual, mean(&|row| (surprise(row) - usual).max(0.0)).max(LEAST_EXCESS))
        });
        let mut least = 0.0;
        for row in source.counted_rows() {
            let weight = share * source.weight(row) / source.counted() as f64;
            let importance = weight * (1.0 + (surprise(row) - usual).max(0.0) / excess);
            let priority = importance / stream.uniform();
            if priority >= least {
                kept.push(Entry { number: seen + row, weight, importance, priority, cells: Vec::new() });
            }
            if kept.len() > 2 * size {
                least = keep_highest(&mut kept, size + 1);
            }
        }
        keep_highest(&mut kept, size + 1);
        for entry in kept.iter_mut().filter(|entry| entry.number >= seen) {
            entry.cells.resize(columns, 0.0);
            source.read_cells(entry.number - seen, &mut entry.cells);
        }
        seen += source.rows();
        Ok(())
    })?;
    let threshold = keep_highest(&mut kept, size);
    kept.sort_unstable_by_key(|entry| entry.number);
    let mut builder = DatasetBuilder::new(columns)?;
    kept.iter().try_for_each(|entry| builder.push_with_gaps(&entry.cells))?;
    builder
        .finish()?
        .with_weights(kept.iter().map(|entry| entry.weight * (threshold / entry.importance).max(1.0)))
}

/// Returns the highest priority that it drops, or zero.
fn keep_highest(entries: &mut Vec<Entry>, count: usize) -> f64 {
    if entries.len() <= count {
        return 0.0;
    }
    let next = entries.select_nth_unstable_by(count, |a, b| b.priority.total_cmp(&a.priority)).1.priority;
    entries.truncate(count);
    next
}
