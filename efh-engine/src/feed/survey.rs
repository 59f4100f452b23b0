//! The passes over the data that come before training: each column's mean and range, and each statistic's mean.

use std::ops::Range;

use efh_runtime::contract::{Interval, Support};
use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::on_lanes;
use efh_runtime::parameters::Layer;

use super::{Answer, Chunk};
use crate::lanes::{Features, Pass};
use crate::source::{Picked, Source};
use crate::threads::{Pieces, runs};

/// The fewest rows in a piece.
const SHORTEST: usize = 1024;
/// What reading and adding a value costs, in multiply–adds.
const WORK_FOR_A_VALUE: usize = 4;

/// The mean, the least and the greatest value of each column's observed cells.
pub(crate) struct Survey {
    pub counts: Vec<usize>,
    /// The share of all the weight that those cells have.
    pub shares: Vec<f64>,
    pub means: Vec<f64>,
    pub ranges: Vec<Interval>,
    pub has_gaps: bool,
}

impl Survey {
    /// Its sums are the counts, the shares, the means, the rows and the chunks with gaps; its least are both ends, the upper negated.
    pub fn answer(Chunk { source, share, .. }: Chunk<'_>, columns: usize) -> Answer {
        let (pieces, mut all) =
            (Pieces::new(source.rows(), WORK_FOR_A_VALUE * columns, SHORTEST), Answer::default());
        let mut parts: Vec<_> = (0..pieces.parts()).map(|_| Self::empty(0)).collect();
        let work = |(): &mut (), part: &mut Self, rows| *part = Self::of_rows(source, columns, rows);
        pieces.sum(&mut vec![(); pieces.threads], &mut parts, work, |part| {
            let weighted = part.shares.iter().chain(&part.means).map(|sum| share * sum);
            let sums = part.counts.iter().map(|&count| count as f64).chain(weighted).collect();
            let least = part.ranges.iter().flat_map(|range| [range.0, -range.1]).collect();
            all = std::mem::take(&mut all).merged(Answer { least, ..Answer::of_sums(sums) });
        });
        all.sums.extend([source.counted() as f64, source.has_gaps().into()]);
        all
    }

    pub fn of_answer(Answer { sums, least, .. }: &Answer) -> Self {
        let columns = least.len() / 2;
        let [counts, shares, means] = [0, 1, 2].map(|part| &sums[part * columns..][..columns]);
        let mut survey = Self {
            counts: counts.iter().map(|&count| count as usize).collect(),
            shares: shares.into(),
            means: means.into(),
            ranges: least.as_chunks().0.iter().map(|&[low, high]| Interval(low, -high)).collect(),
            has_gaps: sums[3 * columns + 1] > 0.0,
        };
        for column in (0..columns).filter(|&column| counts[column] < sums[3 * columns]) {
            match survey.counts[column] {
                0 => survey.ranges[column] = Interval(-1.0, 1.0),
                _ => survey.means[column] /= survey.shares[column],
            }
        }
        survey
    }

    fn empty(columns: usize) -> Self {
        Self {
            counts: vec![0; columns],
            shares: vec![0.0; columns],
            means: vec![0.0; columns],
            ranges: vec![Interval(f64::INFINITY, f64::NEG_INFINITY); columns],
            has_gaps: false,
        }
    }

    /// The same for some of the rows, with sums weighted by their shares in place of means.
    fn of_rows(source: &Source<'_>, columns: usize, rows: Range<usize>) -> Self {
        let (mut survey, mut cells) = (Self::empty(columns), vec![0.0; columns]);
        let (mut least, mut greatest) = (vec![f64::INFINITY; columns], vec![f64::NEG_INFINITY; columns]);
        let (each, mut count, mut total) = (1.0 / source.counted() as f64, 0, 0.0);
        on_lanes!(_ => for row in rows.filter(|&row| source.weight(row) > 0.0) {
            let share = each * source.weight(row);
            source.read_cells(row, &mut cells);
            // Comparisons pass over NaN, and unlike `min` and `max` are one instruction.
            for (((mean, least), greatest), &cell) in survey.means.iter_mut().zip(&mut least).zip(&mut greatest).zip(&cells) {
                *mean += if cell.is_nan() { 0.0 } else { share * cell };
                *least = if cell < *least { cell } else { *least };
                *greatest = if cell > *greatest { cell } else { *greatest };
            }
            if !source.has_gaps() {
                (count, total) = (count + 1, total + share);
                continue;
            }
            for ((count, total), cell) in survey.counts.iter_mut().zip(&mut survey.shares).zip(&cells) {
                *count += usize::from(!cell.is_nan());
                *total += if cell.is_nan() { 0.0 } else { share };
            }
        });
        if !source.has_gaps() {
            survey.counts.fill(count);
            survey.shares.fill(total);
        }
        survey.ranges =
            least.into_iter().zip(greatest).map(|(least, greatest)| Interval(least, greatest)).collect();
        survey
    }

    /// The mean of each statistic over a chunk that has no gaps, or over all the rows where that is known.
    pub fn mean_statistics(&self, source: &Source<'_>, layer: &Layer<f64>) -> Vec<f64> {
        let (layout, each) = (&layer.layout, 1.0 / source.counted() as f64);
        if layout.is_plain() && layer.origin.iter().all(|&origin| origin == 0.0) {
            let mut means = self.means.clone();
            means.resize(layout.width, 0.0);
            return means;
        }
        if layout.total.is_none() && layout.blocks.iter().any(|block| block.family.support == Support::Vector)
        {
            return means_in_lanes(source, layer);
        }
        sum_pieces(source, layout.width, &|rows, means| {
            let (mut cells, mut statistics) = (vec![0.0; layout.columns], vec![0.0; layout.width]);
            for row in rows.filter(|&row| source.weight(row) > 0.0) {
                let share = each * source.weight(row);
                source.read::<f64>(layer, row..row + 1, &mut cells, ViewMut::single(&mut statistics));
                means.iter_mut().zip(&statistics).for_each(|(mean, statistic)| *mean += share * statistic);
            }
        })
    }
}

/// A mixture's way of summing statistics, which does not write x xᵀ out for each row.
fn means_in_lanes(source: &Source<'_>, layer: &Layer<f64>) -> Vec<f64> {
    let features = Features::new(&layer.layout, 0);
    sum_pieces(source, layer.layout.width, &|places, means| {
        let (mut pass, mut rows) = (Pass::new(&features, &layer.layout, 1), Vec::new());
        for chunk in runs(places, pass.capacity()) {
            Picked::Counted.list(source, chunk, &mut rows);
            pass.load(&features, layer, source, &rows);
            pass.tally_shared(&features, layer);
        }
        pass.flush_shared(&features, 1.0 / source.counted() as f64, means);
    })
}

/// Adds the sums over some rows to zeros.
type Add<'a> = &'a (dyn Fn(Range<usize>, &mut [f64]) + Sync);

/// The `width` sums over all the rows.
fn sum_pieces(source: &Source<'_>, width: usize, add: Add<'_>) -> Vec<f64> {
    let (pieces, mut sums) =
        (Pieces::new(source.rows(), WORK_FOR_A_VALUE * width, SHORTEST), vec![0.0; width]);
    let mut parts = vec![sums.clone(); pieces.parts()];
    pieces.sum(
        &mut vec![(); pieces.threads],
        &mut parts,
        |(), part, rows| add(rows, part),
        |part| {
            sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += std::mem::take(part));
        },
    );
    sums
}
