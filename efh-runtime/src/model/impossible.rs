//! The scores of rows that an odd value makes impossible.

use std::ops::Range;

use super::Evaluator;
use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::numeric::Float;
use crate::state::Source;

impl<H: Harmonium, T: Float> Evaluator<'_, H, T> {
    /// [`for_chunks`](Self::for_chunks) for one score a row. An impossible row scores −∞.
    pub(super) fn for_scores(
        &mut self,
        side: Side,
        source: &Source<'_>,
        scores: &mut [f64],
        mut work: impl FnMut(&mut Self, Range<usize>, &mut [f64]),
    ) -> Result<()> {
        let mut next = 0;
        self.for_chunks(side, source, scores, 1, |this, rows, scores| {
            work(this, rows, scores);
            // Zero passes the check for overflow.
            source.fill_impossible(next, scores, 0.0);
            next += scores.len();
        })?;
        source.fill_impossible(0, scores, f64::NEG_INFINITY);
        Ok(())
    }
}
