//! Sharing work between the threads of the current rayon pool.
//!
//! No result may depend on the number of threads. So a piece of work either owns what it writes, and
//! computes the same wherever the cuts fall, or is cut at fixed places and merged in order.

mod pieces;

use std::sync::{Mutex, PoisonError};

use efh_runtime::{Error, ErrorKind, Result};

pub(crate) use pieces::{Pieces, in_order, runs};

use crate::progress::Context;

/// The multiply–adds that repay a hand-off to another thread: a few tens of microseconds.
const WORK_FOR_A_THREAD: usize = 1 << 20;

const MOST_THREADS: usize = 1024;

/// The columns that are taken together, which the stack has room for.
const ABREAST: usize = 16;

/// Runs `work` with efh confined to `count` threads. No result depends on the count.
///
/// Outside such a call efh uses the current [rayon](https://docs.rs/rayon) pool: the one whose `install` is
/// running, or else the global one, which has a thread for each core unless `RAYON_NUM_THREADS` is set.
///
/// # Errors
/// `count` is 0 or above 1,024, or the system cannot start the threads.
pub fn with_threads<R: Send>(count: usize, work: impl FnOnce() -> R + Send) -> Result<R> {
    if !(1..=MOST_THREADS).contains(&count) {
        let cause = format!("the number of threads is {count}");
        return Err(Error::new(ErrorKind::Setting, cause, format!("use from 1 to {MOST_THREADS}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().map_err(|error| {
        Error::new(ErrorKind::Setting, format!("{count} threads cannot start: {error}"), "ask for fewer")
    })?;
    let context = Context::current();
    Ok(waiting(|| pool.install(|| context.run(work))))
}

/// How many threads a job of about `work` multiply–adds should use. A small job never touches the pool.
pub(crate) fn worth(work: usize) -> usize {
    match work / WORK_FOR_A_THREAD {
        0 | 1 => 1,
        most => most.min(rayon::current_num_threads()),
    }
}

/// Runs a long series of hand-offs from inside the pool, where each is far cheaper and none allocates.
pub(crate) fn in_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    if threads <= 1 {
        return work();
    }
    let (mut work, mut result) = (Some(work), None);
    enter(&mut || result = work.take().map(|work| work()));
    result.expect("the pool has run the work")
}

/// Does `work` on every piece, on up to `threads` threads.
pub(crate) fn for_each<I>(threads: usize, pieces: I, work: impl Fn(I::Item) + Sync)
where
    I: DoubleEndedIterator + Send,
{
    for_each_with(&mut vec![(); threads.max(1)], pieces, |(), piece| work(piece));
}

/// The same with a thread for each of the `workspaces`. A piece may meet any of them.
///
/// Threads take pieces from both ends, so that from call to call they find the same ones in their caches.
pub(crate) fn for_each_with<W: Send, I>(
    workspaces: &mut [W],
    pieces: I,
    work: impl Fn(&mut W, I::Item) + Sync,
) where
    I: DoubleEndedIterator + Send,
{
    let (threads, spare, pieces) = (workspaces.len(), Mutex::new(workspaces.iter_mut()), Mutex::new(pieces));
    fan_out(0..threads, &|thread| {
        let Some(workspace) = take(&spare, thread) else { return };
        while let Some(piece) = take(&pieces, thread) {
            work(workspace, piece);
        }
    });
}

/// [`for_each_with`] for columns of equal length, taken row by row, so that a thread keeps to the same rows.
pub(crate) fn for_each_abreast<W: Send, I>(
    workspaces: &mut [W],
    columns: impl Iterator<Item = I>,
    work: impl Fn(&mut W, I::Item) + Sync,
) where
    I: DoubleEndedIterator + Send,
{
    let mut columns = columns.peekable();
    while columns.peek().is_some() {
        let group = Abreast { columns: std::array::from_fn(|_| columns.next()), turns: [0; 2] };
        for_each_with(workspaces, group, &work);
    }
}

/// Some columns, which take turns at each end.
struct Abreast<I> {
    columns: [Option<I>; ABREAST],
    turns: [usize; 2],
}

impl<I: DoubleEndedIterator> Abreast<I> {
    fn take_turn(&mut self, end: usize, take: fn(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        (0..ABREAST).find_map(|_| {
            self.turns[end] += 1;
            self.columns[(self.turns[end] - 1) % ABREAST].as_mut().and_then(take)
        })
    }
}

impl<I: DoubleEndedIterator> Iterator for Abreast<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.take_turn(0, I::next)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Abreast<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.take_turn(1, I::next_back)
    }
}

fn take<I: DoubleEndedIterator>(items: &Mutex<I>, thread: usize) -> Option<I::Item> {
    let mut items = items.lock().unwrap_or_else(PoisonError::into_inner);
    if thread.is_multiple_of(2) { items.next() } else { items.next_back() }
}

// Neither of these is generic, so rayon's machinery is compiled once.
fn enter(work: &mut (dyn FnMut() + Send)) {
    let context = Context::current();
    waiting(|| rayon::scope(|_| context.run(work)));
}

fn fan_out(threads: std::ops::Range<usize>, work: &(dyn Fn(usize) + Sync)) {
    if threads.len() <= 1 {
        return threads.for_each(work);
    }
    let middle = threads.start.midpoint(threads.end);
    waiting(|| rayon::join(|| fan_out(threads.start..middle, work), || fan_out(middle..threads.end, work)));
}

/// A thread of a pool runs other jobs while it waits, and those are no part of its own work.
fn waiting<R>(wait: impl FnOnce() -> R) -> R {
    Context::NONE.run(wait)
}

#[cfg(test)]
mod tests {
    use crate::progress::{Progress, Task, Work, watch};

    #[test]
    fn work_in_the_pool_is_part_of_the_callers_task() {
        let is_watched = || Task::begin(Work::Training, 1).is_watched();
        let work = || {
            assert!(super::in_pool(2, is_watched));
            let _outer = Task::begin(Work::Training, 1);
            Ok(super::in_pool(2, is_watched))
        };
        assert_eq!(watch(|_: &Progress| (), work), Ok(false));
    }
}
