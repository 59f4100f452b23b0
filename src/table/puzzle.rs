//! Held-out rows with some cells hidden. Predicting those is what a table is for, and needs no log Z.

use efh_engine::Dataset;
use efh_engine::internals::DatasetBuilder;
use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};

use crate::model::{Assembled, Model};

/// One cell in so many is hidden at a time.
const ONE_IN: usize = 4;
/// The cells of all the rows together, and the fewest and the most rows.
const CELLS: usize = 12_000;
const ROWS: (usize, usize) = (300, 1000);

pub(super) struct Puzzle {
    answers: Dataset,
    questions: Dataset,
}

impl Puzzle {
    /// The rows are codes.
    pub fn of(held_out: &Dataset) -> Result<Self> {
        let (counted, columns) = (counted_rows(held_out), held_out.columns());
        let copies = (CELLS / columns).clamp(ROWS.0, ROWS.1).min(ONE_IN * counted.len());
        let answers = held_out.select_rows((0..copies).map(|copy| counted[copy * counted.len() / copies]))?;
        let (mut builder, mut cells) = (DatasetBuilder::new(columns)?, vec![0.0; columns]);
        for copy in 0..copies {
            // Adjacent copies share their dice, and so hide each cell of a repeated row once.
            let mut dice = Stream::new(0, [u64::MAX, 4, (copy / ONE_IN) as u64]);
            for (column, cell) in cells.iter_mut().enumerate() {
                let is_hidden = (dice.uniform() * ONE_IN as f64) as usize == copy % ONE_IN;
                *cell = answers.get(copy, column).filter(|_| !is_hidden).unwrap_or(f64::NAN);
            }
            builder.push_with_gaps(&cells)?;
        }
        Ok(Self { answers, questions: builder.finish()? })
    }

    /// The mean log-probability of a hidden cell's category.
    pub fn score(&self, model: &Model<Assembled>) -> Result<f64> {
        let (mut sum, mut cells) = (0.0, f64::MIN_POSITIVE);
        model.engine.each_gap(&self.questions, &mut |row, column, probabilities| {
            if let Some(code) = self.answers.get(row, column) {
                let weight = self.answers.weight(row);
                (sum, cells) = (sum + weight * probabilities[code as usize].max(1e-30).ln(), cells + weight);
            }
        })?;
        Ok(sum / cells)
    }
}

/// Those whose weight is not zero.
pub(super) fn counted_rows(data: &Dataset) -> Vec<usize> {
    (0..data.rows()).filter(|&row| data.weight(row) > 0.0).collect()
}
