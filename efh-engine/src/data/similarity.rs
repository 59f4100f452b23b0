//! Weights that make up for rows which are nearly copies of each other.

use std::collections::HashMap;

use efh_runtime::Result;
use efh_runtime::error::require;
use efh_runtime::numeric::on_lanes;

use super::Dataset;
use crate::threads;

/// The rows that a thread takes at a time.
const PIECE: usize = 64;

impl Dataset {
    /// Weighs each row by 1 over the number of rows that differ from it in at most this `share` of the columns, itself
    /// included. Related sequences then count about once. It compares every two rows, and replaces any weights.
    ///
    /// # Errors
    /// `share` is not from 0 to 1.
    pub fn weighted_by_similarity(&self, share: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&share), "the share of columns", share, "use a number from 0 to 1")?;
        let (mut known, width) = (HashMap::new(), self.columns().next_multiple_of(8));
        let mut codes = vec![0; self.rows() * width];
        for (row, codes) in codes.chunks_exact_mut(width).enumerate() {
            for (column, code) in codes[..self.columns()].iter_mut().enumerate() {
                let next = known.len() as u32;
                *code =
                    *known.entry(self.get(row, column).map(|value| (value + 0.0).to_bits())).or_insert(next);
            }
        }
        // A tenth of 30 is 3, however the product rounds.
        let (most, mut weights) = ((share * self.columns() as f64 + 1e-9) as u32, vec![0.0; self.rows()]);
        let pieces = weights.chunks_mut(PIECE).zip(codes.chunks(PIECE * width));
        threads::for_each(
            threads::worth(codes.len().saturating_mul(self.rows())),
            pieces,
            |(weights, rows)| {
                on_lanes!(_ => for other in codes.chunks_exact(width) {
                    for (near, row) in weights.iter_mut().zip(rows.chunks_exact(width)) {
                        *near += f64::from(row.iter().zip(other).map(|(a, b)| u32::from(a != b)).sum::<u32>() <= most);
                    }
                });
            },
        );
        self.clone().with_weights(weights.iter().map(|near| near.recip()))
    }
}
