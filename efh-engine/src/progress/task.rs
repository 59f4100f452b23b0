//! One piece of long work, and when it is reported.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use efh_runtime::{Error, ErrorKind, Result};

use super::context::{Context, Entered};
use super::watch::Watcher;
use super::{Bar, Bars, Progress, Work, bar};

const BETWEEN_REPORTS: Duration = Duration::from_millis(100);
const BEFORE_A_BAR: Duration = Duration::from_millis(500);
/// A bar that had to give way to callbacks more often than this would slow the work, so it stays hidden.
const BETWEEN_REDRAWS: Duration = Duration::from_millis(1);

/// What a score measures, and its value.
pub(crate) type NamedScore = (&'static str, f64);

/// Work in progress. Any thread may advance it, and the thread that began it drops it.
///
/// While it lives, tasks that begin on its thread, or in `threads::in_pool` from there, are parts of it:
/// they report nothing and cannot be stopped.
pub(crate) struct Task {
    reporter: Option<Arc<Reporter>>,
    _entered: Option<Entered>,
}

pub(super) struct Reporter {
    began: Instant,
    is_stopped: AtomicBool,
    state: Mutex<State>,
}

struct State {
    audience: Audience,
    progress: Progress,
    /// When the next report is due, and when the last callback returned, both since the work began.
    due: Duration,
    resumed: Duration,
}

enum Audience {
    Watcher(Arc<Watcher>),
    Bar(Box<dyn Bar>),
}

impl Task {
    /// For work that is too short to report.
    pub const UNSEEN: Self = Self { reporter: None, _entered: None };

    /// For the preparation of other work, whose own tasks then report nothing.
    pub fn hidden() -> Self {
        Self { reporter: None, _entered: Some(Context { is_in_task: true, ..Context::current() }.enter()) }
    }

    /// The rate is `done` over the time since this call, so resumed work counts only what is left of it.
    pub fn begin(work: Work, total: impl Into<Option<u64>>) -> Self {
        Self::begin_with(bar::installed(), work, total.into())
    }

    fn begin_with(bars: Bars, work: Work, total: Option<u64>) -> Self {
        let Context { watcher, is_in_task: false, .. } = Context::current() else { return Self::UNSEEN };
        let audience = match &watcher {
            Some(watcher) => Some((Audience::Watcher(watcher.clone()), Duration::ZERO)),
            None => bar::if_wanted(bars).map(|bar| (Audience::Bar(bar), BEFORE_A_BAR)),
        };
        let reporter = audience.map(|(audience, due)| {
            let progress = Progress { work, done: 0, total, score: None, elapsed: Duration::ZERO };
            let state = Mutex::new(State { audience, progress, due, resumed: Duration::ZERO });
            Arc::new(Reporter { began: Instant::now(), is_stopped: AtomicBool::new(false), state })
        });
        let context = Context { watcher, is_in_task: true, reporter: reporter.clone() };
        Self { reporter, _entered: Some(context.enter()) }
    }

    /// Whether a score is worth computing.
    pub fn is_watched(&self) -> bool {
        self.reporter.is_some()
    }

    /// Notes that `done` units are done in all. Without a `score` the last one stands.
    ///
    /// Once the watcher has asked to stop, every call breaks.
    #[inline]
    pub fn advance(&self, done: u64, score: Option<NamedScore>) -> ControlFlow<()> {
        self.reporter.as_ref().map_or(ControlFlow::Continue(()), |reporter| reporter.advance(done, score))
    }

    /// [`advance`](Self::advance) for work that is worth nothing unless it is whole, as it is at its total.
    pub fn advance_or_fail(&self, done: u64, score: Option<NamedScore>) -> Result<()> {
        let Some(reporter) = &self.reporter else { return Ok(()) };
        if reporter.advance(done, score).is_continue() {
            return Ok(());
        }
        let Progress { work, total, .. } = reporter.state().progress;
        if total == Some(done) {
            return Ok(());
        }
        let cause = format!("the callback of `watch` stopped the {work}");
        Err(Error::new(ErrorKind::Stopped, cause, "let it run to its end for a result"))
    }
}

impl Reporter {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn advance(&self, done: u64, score: Option<NamedScore>) -> ControlFlow<()> {
        // A thread that finds another reporting goes on with its work.
        if let Ok(mut state) = self.state.try_lock()
            && !self.is_stopped.load(Relaxed)
        {
            let State { audience, progress, due, .. } = &mut *state;
            let is_last = progress.done < done && progress.total == Some(done);
            (progress.done, progress.score) = (progress.done.max(done), score.or(progress.score));
            progress.elapsed = self.began.elapsed();
            let is_due = progress.elapsed >= *due;
            match audience {
                Audience::Watcher(watcher) if is_due || is_last => {
                    self.is_stopped.store(watcher.ask(progress).is_break(), Relaxed);
                }
                Audience::Bar(bar) if is_due => bar.show(progress),
                _ => return ControlFlow::Continue(()),
            }
            *due = self.began.elapsed() + BETWEEN_REPORTS;
        }
        if self.is_stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Hides the bar, and returns how long the work has run since the last callback.
    fn pause(&self) -> Duration {
        let mut state = self.state();
        if let Audience::Bar(bar) = &mut state.audience {
            bar.hide();
        }
        self.began.elapsed() - state.resumed
    }

    fn resume(&self, worked: Duration) {
        let State { audience: Audience::Bar(bar), progress, due, resumed } = &mut *self.state() else {
            return;
        };
        progress.elapsed = self.began.elapsed();
        if progress.elapsed >= BEFORE_A_BAR && worked >= BETWEEN_REDRAWS {
            bar.show(progress);
        }
        *resumed = self.began.elapsed();
        *due = BEFORE_A_BAR.max(*resumed + BETWEEN_REPORTS);
    }
}

/// Runs a program's own callback outside the current task: with the bar hidden, so that it may print, and
/// with any long work of its own reported as such.
///
/// `fit_with` wraps its callback in this, so a trainer need not. `fit` has no callback, and keeps its bar.
pub fn suspend<R>(callback: impl FnOnce() -> R) -> R {
    let Context { watcher, reporter, .. } = Context::current();
    let paused = reporter.map(|reporter| (reporter.pause(), reporter));
    let result = Context { watcher, ..Context::NONE }.run(callback);
    if let Some((worked, reporter)) = paused {
        reporter.resume(worked);
    }
    result
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local! {
        static SHOWN: Cell<Option<u64>> = const { Cell::new(None) };
    }

    struct Line;

    impl Bar for Line {
        fn show(&mut self, progress: &Progress) {
            SHOWN.set(Some(progress.done));
        }

        fn hide(&mut self) {
            SHOWN.set(None);
        }
    }

    fn begin() -> Task {
        Task::begin_with(|| Some(Box::new(Line)), Work::Training, Some(10))
    }

    #[test]
    fn a_bar_waits_and_then_gives_way_to_callbacks() {
        let (began, task) = (Instant::now(), begin());
        _ = task.advance(1, None);
        assert!(SHOWN.get().is_none() || began.elapsed() >= BEFORE_A_BAR);
        std::thread::sleep(BEFORE_A_BAR);
        _ = task.advance(2, None);
        assert_eq!(SHOWN.get(), Some(2));
        suspend(|| assert_eq!(SHOWN.get(), None));
        assert_eq!(SHOWN.get(), Some(2));
    }

    #[test]
    fn only_the_outermost_task_and_those_of_callbacks_are_watched() {
        let outer = begin();
        assert!(outer.is_watched() && !begin().is_watched());
        // As a thread of the pool is entered.
        let context = Context::current();
        assert!(!std::thread::spawn(|| context.run(|| begin().is_watched())).join().unwrap());
        assert!(suspend(|| begin().is_watched()));
        drop(outer);
        assert!(begin().is_watched());
    }
}
