//! A bounded sample of the rows, on which starts are tried.
//!
//! A row's chance grows with how badly a model fits it, so even a handful of far rows among millions are in it.
//! Priority sampling (Duffield, Lund and Thorup, 2007) gives weights under which its sums are unbiased. The sample does not
//! depend on how the rows are cut into chunks.

use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::parameters::{Layer, Parameters};
use nalgebra::DVector;

use crate::data::{Dataset, DatasetBuilder};
use crate::feed::{Answer, Chunk, Passes, Query, Topic, keep_highest};
use crate::source::{Schema, Source};

/// The rows for each component and column, within these bounds on the rows and on their cells or responsibilities.
const ROWS_FOR_A_PARAMETER: usize = 20;
const FEWEST_ROWS: usize = 2000;
const MOST_CELLS: usize = 1 << 22;
/// The surprise, in nats, below which it says nothing of a row.
const LEAST_EXCESS: f64 = 0.5;
/// So many rows share a random stream.
const BLOCK: usize = 1024;
/// A record begins with the row's priority, number, weight and importance, and then has its cells.
const HEAD: usize = 4;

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
/// Rows on other machines are scored by the `parameters`.
pub(super) fn draw(
    (rows, counted): (&dyn Passes, usize),
    (size, layer): (usize, &Layer<f64>),
    (scores, parameters): (Scores<'_>, Option<&Parameters<f64>>),
    stream: &mut Stream,
) -> Result<Dataset> {
    let (key, columns) = (stream.uniform(), layer.layout.columns);
    let take = |size: usize, scale: &[f64]| {
        let terms = Answer { most_records: size + 1, ..Answer::of_sums([&[key], scale].concat()) };
        let answer = |chunk: Chunk<'_>| candidates(chunk, &terms, columns, scores);
        dataset(rows.gather(Query(Topic::Sample, parameters, &terms), &answer)?.records, size, columns)
    };
    if counted <= size {
        return take(size, &[]);
    }
    // A plain sample first shows how surprising a row usually is.
    let pilot = take(size.min(FEWEST_ROWS), &[])?;
    let surprises = -scores(&Source::for_training(&pilot, &Schema::default(), layer)?)?;
    let usual = pilot.mean_of(surprises.as_slice());
    let excess = pilot.mean_of(surprises.map(|surprise| (surprise - usual).max(0.0)).as_slice());
    take(size, &[usual, excess.max(LEAST_EXCESS)])
}

/// A chunk's rows of the highest priority. The `terms` have the random key, and then any usual surprise and excess.
pub(crate) fn candidates(
    Chunk { source, share, first }: Chunk<'_>,
    terms: &Answer,
    columns: usize,
    scores: Scores<'_>,
) -> Result<Answer> {
    let (key, most_records) = (terms.sums[0].to_bits(), terms.most_records);
    let scored = match terms.sums[1..] {
        [usual, excess] => Some((scores(source)?, usual, excess)),
        _ => None,
    };
    let blocks = (first / BLOCK..).map(|block| Stream::new(key, [block as u64, 0, 0]));
    let uniforms =
        blocks.flat_map(|mut stream| (0..BLOCK).map(move |_| stream.uniform())).skip(first % BLOCK);
    let (mut kept, mut least) = (Vec::<([f64; HEAD], usize)>::new(), 0.0);
    for ((row, number), uniform) in source.counted_rows().zip(first..).zip(uniforms) {
        let weight = share * source.weight(row) / source.counted() as f64;
        // The pilot's rows are codes, with no density inside their bins.
        let oddness = scored.as_ref().map_or(0.0, |(scores, usual, excess)| {
            (source.log_density_in_bins(row, columns) - scores[row] - usual).max(0.0) / excess
        });
        let importance = weight * (1.0 + oddness);
        if importance / uniform >= least {
            kept.push(([importance / uniform, number as f64, weight, importance], row));
        }
        if kept.len() > 2 * most_records {
            least = keep_highest(&mut kept, most_records, |entry| entry.0[0]);
        }
    }
    keep_highest(&mut kept, most_records, |entry| entry.0[0]);
    let record = |(head, row): ([f64; HEAD], usize)| {
        let mut record = vec![0.0; HEAD + columns];
        record[..HEAD].copy_from_slice(&head);
        source.read_cells(row, &mut record[HEAD..]);
        record
    };
    Ok(Answer { records: kept.into_iter().map(record).collect(), most_records, ..Answer::default() })
}

fn dataset(mut records: Vec<Vec<f64>>, size: usize, columns: usize) -> Result<Dataset> {
    let threshold = keep_highest(&mut records, size, |record| record[0]);
    records.sort_unstable_by(|a, b| a[1].total_cmp(&b[1]));
    let mut builder = DatasetBuilder::new(columns)?;
    records.iter().try_for_each(|record| builder.push_with_gaps(&record[HEAD..]))?;
    builder.finish()?.with_weights(records.iter().map(|record| record[2] * (threshold / record[3]).max(1.0)))
}
