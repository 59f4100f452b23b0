//! Streams that are sorted, and how their rows are dealt into hands that are not.

use std::ops::ControlFlow;

use efh_runtime::Result;
use efh_runtime::numeric::Draws;

use super::{Feed, Passes};
use crate::batch::Purpose;
use crate::data::DatasetBuilder;
use crate::source::{Schema, Source};

/// The cells in a hand, unless a chunk has more.
const HAND_CELLS: usize = 1 << 22;
/// An epoch reads the stream at most so often. Past that it uses some hands again and leaves others out.
const MOST_PASSES: usize = 8;
/// Chunks differ if they explain this share of a column's variance, and so many times what chance would.
const EXPLAINED: (f64, f64) = (0.02, 25.0);

/// An analysis of variance of each column, between chunks.
#[derive(Default)]
pub(super) struct Drift {
    chunks: usize,
    columns: Vec<Column>,
}

/// Sums of cells, which are measured from the first.
#[derive(Clone, Copy, Default)]
struct Column {
    first: Option<f64>,
    /// The count and the sum, of the present chunk and of the earlier ones.
    open: [f64; 2],
    closed: [f64; 2],
    squares: f64,
    /// Each chunk's squared sum over its count.
    between: f64,
}

impl Drift {
    pub fn add_row(&mut self, cells: &[f64]) {
        self.columns.resize(cells.len(), Column::default());
        for (column, &cell) in self.columns.iter_mut().zip(cells).filter(|own| !own.1.is_nan()) {
            let value = cell - *column.first.get_or_insert(cell);
            (column.open, column.squares) =
                ([column.open[0] + 1.0, column.open[1] + value], column.squares + value * value);
        }
    }

    pub fn end_chunk(&mut self) {
        self.chunks += 1;
        for column in &mut self.columns {
            let [count, sum] = std::mem::take(&mut column.open);
            column.between += sum * sum / count.max(1.0);
            column.closed = [column.closed[0] + count, column.closed[1] + sum];
        }
    }

    pub fn is_sorted(&self) -> bool {
        let freedom = self.chunks as f64 - 1.0;
        self.columns.iter().any(|&Column { closed: [count, sum], squares, between, .. }| {
            let share = (between - sum * sum / count) / (squares - sum * sum / count);
            freedom > 0.0 && share > EXPLAINED.0 && share * count > freedom + EXPLAINED.1 * freedom.sqrt()
        })
    }
}

impl Feed<'_> {
    /// [`Self::each_until`], except that a sorted stream comes in hands, each a random part of the whole. They have at
    /// least as many rows in all as the stream.
    pub(crate) fn each_mixed(
        &self,
        (seed, epoch): (u64, usize),
        visit: &mut dyn FnMut(&Source<'_>, f64) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Some((_, layer)) = self.stream.as_ref().filter(|_| self.census.drift.is_sorted()) else {
            return self.each_until(visit);
        };
        let (rows, columns) = (self.census.counted, layer.layout.columns);
        let hands = rows.div_ceil((HAND_CELLS / columns).max(self.census.largest_chunk));
        let (passes, mut cells, mut done) = (hands.min(MOST_PASSES), vec![0.0; columns], 0);
        for pass in 0..passes {
            let (mut builder, mut weights, mut number) = (DatasetBuilder::new(columns)?, Vec::new(), 0);
            let (mut stream, mut turn) = (Purpose::Dealing.stream(seed, epoch, 0), 0);
            self.each(&mut |source, share| {
                for row in source.counted_rows() {
                    // Each run of rows gives one to each hand.
                    if number % hands == 0 {
                        turn = (stream.uniform() * hands as f64) as usize;
                    }
                    if (number + turn) % hands == pass {
                        source.read_cells(row, &mut cells);
                        builder.push_with_gaps(&cells)?;
                        weights.push(share * source.weight(row) / source.counted() as f64);
                    }
                    number += 1;
                }
                Ok(())
            })?;
            let (share, hand) = (weights.iter().sum::<f64>(), builder.finish()?.with_weights(&weights)?);
            let source = Source::for_training(&hand, &Schema::default(), layer)?;
            let due = if hands == passes { done + 1 } else { (rows * (pass + 1)).div_ceil(passes) };
            while done < due {
                done += hand.rows();
                if visit(&source, share)?.is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
