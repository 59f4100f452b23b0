//! Sums that are cut into pieces at places which do not depend on the number of threads, and merged in order.

use std::convert::Infallible;
use std::ops::Range;

use super::{for_each_with, in_pool, worth};

/// The multiply–adds that repay waking the pool, and those that then repay one more piece.
const WORK_TO_CUT: usize = 1 << 22;

const WORK_FOR_A_PIECE: usize = 1 << 19;

/// The pieces' sums that are kept at once. With several each, a slow thread does not hold up the others.
const PARTS_FOR_A_THREAD: usize = 16;

const BYTES_OF_ALL_PARTS: usize = 1 << 27;

const MOST_PIECES: usize = 256;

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
            threads: if count == 1 { 1 } else { worth(work).min(count) },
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
        let work = |workspace: &mut W, part: &mut P, piece| work(workspace, part, cut(piece)..cut(piece + 1));
        let merge = |part: &mut P, _| {
            merge(part);
            Ok::<_, Infallible>(())
        };
        let Ok(()) = in_pool(workspaces.len(), || in_order(workspaces, parts, self.count, work, merge));
    }
}

/// Consecutive runs of `places`, each at most `size` long.
pub(crate) fn runs(places: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    places.clone().step_by(size).map(move |start| start..places.end.min(start.saturating_add(size)))
}

/// Has `work` leave each of the pieces `0..count` in one of `parts`, and `merge` take them out in that order.
/// There is a thread for each of `workspaces`.
///
/// `merge` runs on the calling thread, and its first error ends the job.
pub(crate) fn in_order<W: Send, P: Send, E>(
    workspaces: &mut [W],
    parts: &mut [P],
    count: usize,
    work: impl Fn(&mut W, &mut P, usize) + Sync,
    mut merge: impl FnMut(&mut P, usize) -> Result<(), E>,
) -> Result<(), E> {
    for wave in runs(0..count, parts.len()) {
        let (threads, pieces) = (workspaces.len().min(wave.len()), parts.iter_mut().zip(wave.clone()));
        for_each_with(&mut workspaces[..threads], pieces, |workspace, (part, piece)| {
            work(workspace, part, piece)
        });
        parts.iter_mut().zip(wave).try_for_each(|(part, piece)| merge(part, piece))?;
    }
    Ok(())
}
