//! What one pass finds out about all the rows. Checkpoints hold its hashes.

use efh_runtime::units::Layout;

use super::Answer;
use super::dealing::Drift;
use crate::data::Dataset;
use crate::missing::Gapped;
use crate::source::Source;

/// About how many cells of each chunk go into the hash of evenly spaced rows.
const HASHED_CELLS: usize = 1 << 16;
/// As many go into the test for a sorted stream, but at least these rows.
const DRIFT_ROWS: usize = 256;

#[derive(Default)]
pub(crate) struct Census {
    /// The rows whose weight is not zero.
    pub counted: usize,
    pub weight: f64,
    /// The least weight that is not zero.
    lightest: Option<f64>,
    pub chunks: usize,
    /// The weighted sum of the rows' log-densities within their bins.
    in_bins: f64,
    pub(super) largest_chunk: usize,
    pub(super) drift: Drift,
    /// A hash of each chunk's size and of evenly spaced rows, which is all that a checkpoint of format 1 holds.
    spaced: u64,
    /// A hash of every cell and weight.
    whole: u64,
}

impl Census {
    pub fn add(&mut self, data: &Dataset, source: &Source<'_>, columns: usize) {
        self.counted += data.counted_rows();
        self.weight += data.total_weight();
        self.chunks += 1;

        self.in_bins += (0..data.rows())
            .map(|row| data.weight(row) * source.log_density_in_bins(row, columns))
            .sum::<f64>();
        self.largest_chunk = self.largest_chunk.max(data.rows());
        let weights = data.weights().unwrap_or(&[1.0]).iter().copied().filter(|&weight| weight > 0.0);
        self.lightest = weights.chain(self.lightest).reduce(f64::min);
        self.whole = self.whole.rotate_left(23).wrapping_add(source.hash(columns));
        self.mix(data.counted_rows() as f64);
        let mut cells = vec![0.0; columns];
        for row in (0..data.rows()).step_by(data.rows().div_ceil(HASHED_CELLS.div_ceil(columns))) {
            source.read_cells(row, &mut cells);
            cells.iter().chain([&source.weight(row)]).for_each(|&value| self.mix(value));
        }
        for row in
            source.counted_rows().step_by((source.counted() / DRIFT_ROWS.max(HASHED_CELLS / columns)).max(1))
        {
            source.read_cells(row, &mut cells);
            self.drift.add_row(&cells);
        }
        self.drift.end_chunk();
    }

    /// What EM needs of one chunk's census.
    pub fn answer(data: &Dataset, source: &Source<'_>, layout: &Layout) -> Answer {
        let (mut own, gapped) = (Self::default(), Gapped::of(layout, source, None));
        own.add(data, source, layout.columns);
        Answer {
            sums: vec![own.counted as f64, own.weight, own.in_bins, gapped.rows as f64],
            least: vec![own.lightest.unwrap_or(1.0), gapped.normal.into()],
            ..Answer::default()
        }
    }

    pub fn of_answer(Answer { sums, least, .. }: &Answer) -> (Self, Gapped) {
        let (counted, weight, in_bins) = (sums[0] as usize, sums[1], sums[2]);
        (
            Self { counted, weight, in_bins, lightest: Some(least[0]), ..Self::default() },
            Gapped { rows: sums[3] as usize, normal: least[1] > 0.0 },
        )
    }

    /// What takes a mean log-likelihood of the bins to that of the numbers.
    pub fn log_density_in_bins(&self) -> f64 {
        self.in_bins / self.weight
    }

    /// The number of observations if the lightest row is one, which does not depend on the weights' scale.
    pub fn observations(&self) -> f64 {
        self.weight / self.lightest.unwrap_or(1.0)
    }

    /// The rows, as a run's settings name them.
    pub fn named(&self) -> [(&'static str, String); 2] {
        let Self { counted, chunks, spaced, whole, .. } = self;
        [
            ("data", format!("{counted} rows (chunks: {chunks}, hash: {spaced:016x})")),
            ("data_hash", format!("{whole:016x}")),
        ]
    }

    fn mix(&mut self, value: f64) {
        // Adding zero turns −0 into 0.
        let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
        self.spaced = ((self.spaced ^ bits).rotate_left(23) ^ 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}
