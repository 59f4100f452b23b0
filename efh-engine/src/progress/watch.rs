//! A program's own callback in place of the bars.
//!
//! Work finds its watcher in thread-local storage, which cannot hold a closure that borrows. So the closure
//! lives on a scoped thread, and the storage holds the channels to it.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::{panic, thread};

use efh_runtime::{Error, ErrorKind, Result};

use super::{Context, Progress, Verdict};

pub(super) struct Watcher {
    channels: Mutex<(SyncSender<Progress>, Receiver<ControlFlow<()>>)>,
    stops: AtomicUsize,
}

impl Watcher {
    /// A callback that has failed or panicked stops all further work.
    pub fn ask(&self, progress: &Progress) -> ControlFlow<()> {
        let (reports, verdicts) = &*self.channels.lock().unwrap_or_else(PoisonError::into_inner);
        let verdict = reports.send(progress.clone()).ok().and_then(|()| verdicts.recv().ok());
        let verdict = verdict.unwrap_or(ControlFlow::Break(()));
        self.stops.fetch_add(usize::from(verdict.is_break()), Relaxed);
        verdict
    }
}

/// Fails if the watcher stops any part of `work`, for a result that needs all its parts whole.
pub fn unless_stopped<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    let stops = || Context::current().watcher.map_or(0, |watcher| watcher.stops.load(Relaxed));
    let (before, result) = (stops(), work()?);
    if stops() == before {
        return Ok(result);
    }
    Err(Error::new(
        ErrorKind::Stopped,
        "the callback of `watch` stopped a part of the work",
        "let it run to its end for a result",
    ))
}

/// Runs `work`, and reports its training, EM, annealing and enumeration to `callback` instead of to bars.
///
/// Each of these reports as it begins, about ten times a second, and on reaching its total. The callback runs
/// on a thread of its own while the work waits. It returns `()`, or a [`ControlFlow`] whose `Break` stops
/// what was reported, or a `Result` of either. Stopped training and EM keep the model and return their
/// report. Stopped annealing and enumeration return [`ErrorKind::Stopped`] and change nothing.
///
/// The callback follows the work into [`with_threads`](crate::with_threads), but not into threads that the
/// program starts. Watching changes no result.
///
/// # Errors
/// The callback's error, which stops the work, or else the work's own; or the system cannot start a thread.
pub fn watch<R, V: Verdict>(
    mut callback: impl FnMut(&Progress) -> V + Send,
    work: impl FnOnce() -> Result<R>,
) -> Result<R> {
    let ((report, reports), (answer, verdicts)) = (sync_channel(1), sync_channel(1));
    let listen = move || -> Result<()> {
        for progress in reports {
            _ = answer.send(callback(&progress).flow()?);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let listener = thread::Builder::new().spawn_scoped(scope, listen).map_err(|error| {
            let cause = format!("the callback's thread cannot start: {error}");
            Error::new(ErrorKind::Setting, cause, "use fewer threads elsewhere")
        })?;
        // The context holds the only sender, so the listener ends when the work does.
        let watcher =
            Some(Arc::new(Watcher { channels: Mutex::new((report, verdicts)), stops: AtomicUsize::new(0) }));
        let result = Context { watcher, ..Context::NONE }.run(work);
        listener.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        result
    })
}
