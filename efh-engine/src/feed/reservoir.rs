//! A sample of fixed size in which every row of a stream is equally likely (Vitter's algorithm R).

use efh_runtime::Result;
use efh_runtime::numeric::Draws;

use crate::batch::Purpose;
use crate::data::{Dataset, DatasetBuilder};
use crate::source::Source;

/// It has as many rows as the first chunk, within these bounds.
const FEWEST_ROWS: usize = 256;
const MOST_ROWS: usize = 4096;

#[derive(Default)]
pub(super) struct Reservoir {
    /// Each row's weight, and its cells that are not zero.
    rows: Vec<(f64, Vec<(usize, f64)>)>,
    size: Option<usize>,
    seen: usize,
}

impl Reservoir {
    pub fn offer(&mut self, data: &Dataset, source: &Source<'_>, columns: usize) {
        let size = *self.size.get_or_insert(data.rows().clamp(FEWEST_ROWS, MOST_ROWS));
        let (mut stream, mut cells) = (Purpose::Reservoir.stream(0, self.seen, 0), vec![0.0; columns]);
        for row in source.counted_rows() {
            self.seen += 1;
            let place = if self.seen <= size {
                self.seen - 1
            } else {
                (stream.uniform() * self.seen as f64) as usize
            };
            if place < size {
                source.read_cells(row, &mut cells);
                let nonzeros = cells.iter().copied().enumerate().filter(|&(_, cell)| cell != 0.0).collect();
                self.rows.resize_with(self.rows.len().max(place + 1), Default::default);
                self.rows[place] = (data.weight(row), nonzeros);
            }
        }
    }

    /// The rows in the layer's own columns and codes.
    pub fn into_dataset(self, columns: usize) -> Result<Dataset> {
        let mut builder = DatasetBuilder::sparse(columns)?;
        self.rows.iter().for_each(|(_, nonzeros)| builder.push_sparse(nonzeros));
        builder.finish()?.with_weights(self.rows.iter().map(|(weight, _)| weight))
    }
}
