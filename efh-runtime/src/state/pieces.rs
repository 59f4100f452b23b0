//! Cuts the rows of a sum into pieces for threads, at places that do not depend on their number.

use std::convert::Infallible;
use std::ops::Range;

use super::{Parameters, Source};
use crate::threads;

/// The multiply–adds that repay a piece's hand-off and merging.
const WORK_FOR_A_PIECE: usize = 1 << 21;
const MOST_PIECES: usize = 256;
/// What an exponential, or the reading of a cell, costs in multiply–adds.
const WORK_FOR_A_VALUE: usize = 16;

/// About how many multiply–adds a row's hybrid moments take.
pub(crate) fn work_for_a_row(parameters: &Parameters<f64>) -> usize {
    let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
    2 * parameters.weights() + WORK_FOR_A_VALUE * (visible.columns + hidden.coupled_order.len())
}

/// The rows that a sum is over.
#[derive(Clone, Copy)]
pub(crate) enum Picked<'a> {
    /// All those whose weight is not zero.
    Counted,
    Listed(&'a [usize]),
}

impl Picked<'_> {
    pub fn count(self, source: &Source<'_>) -> usize {
        if let Self::Listed(rows) = self { rows.len() } else { source.counted() }
    }

    /// The number of places, each of which holds at most one row.
    pub fn places(self, source: &Source<'_>) -> usize {
        if let Self::Listed(rows) = self { rows.len() } else { source.rows() }
    }

    /// Replaces `rows` with those at `places`.
    pub fn list(self, source: &Source<'_>, places: Range<usize>, rows: &mut Vec<usize>) {
        rows.clear();
        match self {
            Self::Listed(listed) => rows.extend_from_slice(&listed[places]),
            Self::Counted if source.counted() == source.rows() => rows.extend(places),
            Self::Counted => rows.extend(places.filter(|&row| source.weight(row) > 0.0)),
        }
    }
}

/// Runs of about equal length that cover `0..places`.
#[derive(Clone, Copy)]
pub(crate) struct Pieces {
    places: usize,
    pub count: usize,
}

impl Pieces {
    /// `work` is for each place, and `shortest` the length that makes merging a piece cheap beside summing it.
    pub fn new(places: usize, work: usize, shortest: usize) -> Self {
        let most = (places.saturating_mul(work) / WORK_FOR_A_PIECE).min(places / shortest);
        // A power of two keeps the usual numbers of threads busy to the end.
        Self { places, count: 1 << most.clamp(1, MOST_PIECES).ilog2() }
    }

    pub fn threads(self) -> usize {
        threads::worth(self.count * WORK_FOR_A_PIECE * usize::from(self.count > 1)).min(self.count)
    }

    /// Has `work` sum each piece in a workspace, and `merge` take the sums out in order.
    pub fn sum<W: Send>(
        self,
        workspaces: &mut [W],
        work: &(dyn Fn(&mut W, Range<usize>) + Sync),
        merge: &mut (dyn FnMut(&mut W) + Send),
    ) {
        let cut = |piece: usize| (piece as u128 * self.places as u128 / self.count as u128) as usize;
        let Ok(()) = threads::in_pool(workspaces.len(), || {
            let work = |workspace: &mut W, piece| work(workspace, cut(piece)..cut(piece + 1));
            threads::in_order::<_, Infallible>(workspaces, self.count, work, |workspace, _| {
                merge(workspace);
                Ok(())
            })
        });
    }
}

/// Consecutive parts of `places`, each at most `size` long.
pub(crate) fn parts(places: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(size).map(move |start| start..places.end.min(start + size))
}
