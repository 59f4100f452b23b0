//! How far long work has come, for a bar or for a program's callback.
//!
//! The work holds a [`Task`] and advances it. The bars themselves are drawn by the `efh` crate.

mod bar;
mod context;
mod task;
mod verdict;
mod watch;

use std::fmt;
use std::time::Duration;

pub use bar::{Bar, Bars, draw_bars_with, show_progress_bars};
pub(crate) use context::Context;
pub use task::suspend;
pub(crate) use task::{NamedScore, Task};
pub use verdict::Verdict;
pub use watch::{unless_stopped, watch};

/// A kind of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Work {
    /// Training by gradients, counted in updates.
    Training,
    /// EM, counted in steps. The total is an upper bound, since EM ends when it converges.
    Em,
    /// AIS, forwards or in reverse, counted in steps.
    Annealing,
    /// An exact sum, counted in states.
    Enumeration,
    /// Starts of `MaximumLikelihood`, or refits to other rows, counted in whole fits.
    Fits,
}

impl fmt::Display for Work {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Training => "training",
            Self::Em => "EM",
            Self::Annealing => "annealing",
            Self::Enumeration => "enumeration",
            Self::Fits => "fitting",
        })
    }
}

/// How far some work has come, as [`watch`] reports it.
///
/// It prints as the text of a bar: `1.2k updates/s, 14 s left, log-likelihood -20.413`.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    work: Work,
    done: u64,
    total: Option<u64>,
    score: Option<NamedScore>,
    elapsed: Duration,
}

impl Progress {
    /// The kind of work, which also says what is counted.
    pub fn work(&self) -> Work {
        self.work
    }

    /// The updates, steps or states done so far. It never falls during one piece of work.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The number that [`done`](Self::done) will reach unless the work ends early, if that is known.
    pub fn total(&self) -> Option<u64> {
        self.total
    }

    /// The latest score, once there is one.
    pub fn score(&self) -> Option<f64> {
        self.score.map(|(_, value)| value)
    }

    /// What the score measures, in words for people.
    pub fn score_name(&self) -> Option<&str> {
        self.score.map(|(name, _)| name)
    }

    /// The time since the work began.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, bound) = match self.work {
            Work::Training => ("updates", ""),
            Work::Em => ("steps", "≤ "),
            Work::Annealing => ("steps", ""),
            Work::Enumeration => ("states", ""),
            Work::Fits => ("fits", ""),
        };
        let rate = self.done as f64 / self.elapsed.as_secs_f64().max(1e-9);
        let prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
        let (size, prefix) = prefixes.into_iter().find(|&(size, _)| rate >= size).unwrap_or((1.0, ""));
        let digits = if rate < 1.0 { 2 } else { 1 };
        write!(formatter, "{:.digits$}{prefix} {unit}/s", rate / size)?;
        if let Some(total) = self.total.filter(|_| self.done > 0) {
            match (total.saturating_sub(self.done) as f64 / rate).ceil() {
                left @ ..120.0 => write!(formatter, ", {bound}{left} s left")?,
                left @ ..7200.0 => write!(formatter, ", {bound}{:.0} min left", left / 60.0)?,
                left => write!(formatter, ", {bound}{:.1} h left", left / 3600.0)?,
            }
        }
        match self.score {
            Some((name, value)) if value == 0.0 || (0.01..1e7).contains(&value.abs()) => {
                write!(formatter, ", {name} {value:.3}")
            }
            Some((name, value)) => write!(formatter, ", {name} {value:.3e}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_has_the_rate_the_time_left_and_the_score() {
        let text = |work, done, total, score| {
            Progress { work, done, total, score, elapsed: Duration::from_secs(2) }.to_string()
        };
        let score = Some(("log Z", 20.41349));
        assert_eq!(text(Work::Annealing, 2400, Some(19_200), score), "1.2k steps/s, 14 s left, log Z 20.413");
        assert_eq!(text(Work::Em, 1, Some(301), None), "0.50 steps/s, ≤ 10 min left");
        assert_eq!(text(Work::Training, 4, Some(18_004), None), "2.0 updates/s, 2.5 h left");
        assert_eq!(text(Work::Training, 0, Some(9), Some(("error", 2e-5))), "0.00 updates/s, error 2.000e-5");
        assert_eq!(text(Work::Enumeration, 5_000_000, None, None), "2.5M states/s");
    }
}
