//! Cuts the rows of a sum into pieces for threads, at places that do not depend on their number.

use std::ops::Range;

use super::{Parameters, Source, UNIT_WORK};
use crate::threads;

/// The multiply–adds that repay waking the pool, and those that then repay one more piece.
const WORK_TO_CUT: usize = 1 << 22;
const WORK_FOR_A_PIECE: usize = 1 << 19;
/// The pieces' sums that are kept at once. With several each, a slow thread does not hold up the others.
const PARTS_FOR_A_THREAD: usize = 16;
const BYTES_OF_ALL_PARTS: usize = 1 << 27;
const MOST_PIECES: usize = 256;

/// About how many multiply–adds a row's hybrid moments take.
pub(crate) fn work_for_a_row(parameters: &Parameters<f64>) -> usize {
    let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
    2 * parameters.weights() + UNIT_WORK * (visible.columns + hidden.coupled_order.len())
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
    count: usize,
    most_parts: usize,
    pub threads: usize,
}

impl Pieces {
    /// `work` is for each place, and `shortest` the length that makes merging a piece cheap beside summing it.
    pub fn new(places: usize, work: usize, shortest: usize) -> Self {
        let work = places.saturating_mul(work);
        let most = if work < WORK_TO_CUT { 1 } else { (work / WORK_FOR_A_PIECE).min(places / shortest) };
        // A power of two keeps the usual numbers of threads busy to the end.
        let count = 1 << most.clamp(1, MOST_PIECES).ilog2();
        Self {
            places,
            count,
            most_parts: count,
            threads: if count == 1 { 1 } else { threads::worth(work).min(count) },
        }
    }

    /// The same cuts, with no more threads than `most_threads`, and no more partial sums than memory allows.
    pub fn limited(self, most_threads: usize, bytes_of_a_part: usize) -> Self {
        let most_parts = (BYTES_OF_ALL_PARTS / bytes_of_a_part.max(1)).max(2).min(self.count);
        Self { most_parts, threads: self.threads.min(most_threads).min(most_parts), ..self }
    }

    pub fn is_single(self) -> bool {
        self.count == 1
    }

    /// The number of partial sums that [`sum`](Self::sum) can make use of.
    pub fn parts(self) -> usize {
        if self.threads == 1 { 1 } else { self.most_parts.min(PARTS_FOR_A_THREAD * self.threads) }
    }

    /// Has `work` sum each piece into one of `parts`, and `merge` take those out in order. There is a thread
    /// for each of `workspaces`.
    pub fn sum<W: Send, P: Send>(
        self,
        workspaces: &mut [W],
        parts: &mut [P],
        work: impl Fn(&mut W, &mut P, Range<usize>) + Sync,
        mut merge: impl FnMut(&mut P) + Send,
    ) {
        let cut = |piece: usize| (piece as u128 * self.places as u128 / self.count as u128) as usize;
        threads::in_pool(workspaces.len(), || {
            for wave in runs(0..self.count, parts.len()) {
                let parts = &mut parts[..wave.len()];
                threads::for_each_with(workspaces, parts.iter_mut().zip(wave), |workspace, (part, piece)| {
                    work(workspace, part, cut(piece)..cut(piece + 1));
                });
                parts.iter_mut().for_each(&mut merge);
            }
        });
    }
}

/// Consecutive runs of `places`, each at most `size` long.
pub(crate) fn runs(places: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(size).map(move |start| start..places.end.min(start + size))
}
