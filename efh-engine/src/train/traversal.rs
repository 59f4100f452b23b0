//! The way through the rows: chunks, batches and the learning rate of each update.

use std::ops::ControlFlow;

use efh_runtime::matrix::are_finite;
use efh_runtime::numeric::Float;
use efh_runtime::{Error, ErrorKind, Result};
use rand::seq::SliceRandom;

use super::Report;
use super::epochs::Estimator;
use super::report::RECONSTRUCTION;
use super::session::Session;
use super::settings::{Plan, Settings};
use crate::batch::Purpose;
use crate::feed::Feed;
use crate::progress::{NamedScore, Task, Work};
use crate::source::Source;
use crate::threads;

/// A run is measured in full batches, of which a stream may have fewer than it has updates.
pub(super) struct Traversal<'a> {
    feed: &'a Feed<'a>,
    settings: &'a Settings,
    plan: Plan,
    /// The present chunk's rows, in the order of their batches.
    order: Vec<usize>,
    pub rounds: u32,
    task: Task,
    /// The batches that were done before this call.
    first: f64,
    score: Option<NamedScore>,
    /// A watcher has asked to stop. The chunk is finished first, since a run can only resume between two.
    pub is_stopped: bool,
    /// A chunk could not be read, which also stops the run between two.
    pub unread: Option<Error>,
}

impl<'a> Traversal<'a> {
    pub fn new(
        feed: &'a Feed<'a>,
        (settings, plan): (&'a Settings, Plan),
        rounds: u32,
        (report, rows_done): (&Report, usize),
    ) -> Self {
        let batches = feed.census.counted.div_ceil(plan.batch_size) as f64;
        let first = report.epoch as f64 * batches + (rows_done / plan.batch_size) as f64;
        let task = Task::begin(Work::Training, (report.epochs as f64 * batches - first) as u64);
        _ = task.advance(0, None);
        Self {
            feed,
            settings,
            plan,
            order: Vec::new(),
            rounds,
            task,
            first,
            score: None,
            is_stopped: false,
            unread: None,
        }
    }

    /// Gives a watcher a score to see during the first epoch.
    pub fn show_start(&mut self, reconstruction_error: impl FnOnce() -> Option<f64>) {
        let error = self.task.is_watched().then(reconstruction_error).flatten();
        self.score = error.map(|error| (RECONSTRUCTION, error));
    }

    /// Does the rest of an epoch, and tells whether it got to the end. If not, the session's `rows_done` says where.
    pub fn epoch<P: Float, E: Estimator<P>>(
        &mut self,
        session: &mut Session<P, E>,
        report: &mut Report,
    ) -> Result<bool> {
        let (feed, mut passed) = (self.feed, 0);
        if session.rows_done == 0 {
            (self.score, report.log_likelihood) = (report.named_score().or(self.score), None);
        }
        let mut updated = Ok(());
        let (deal, is_shuffled) = ((self.settings.seed, report.epoch), self.settings.shuffled);
        let mut visit = |source: &Source<'_>, share| {
            passed += source.counted();
            if passed <= session.rows_done {
                return Ok(ControlFlow::Continue(()));
            }
            updated = self.chunk(session, (source, share), report);
            let leaves = updated.is_err() || (self.is_stopped && passed < feed.census.counted);
            Ok(if leaves { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let pass = if is_shuffled { feed.each_mixed(deal, &mut visit) } else { feed.each_until(&mut visit) };
        updated?;
        self.unread = pass.err();
        self.is_stopped |= self.unread.is_some();
        let is_whole = session.rows_done >= feed.census.counted;
        if is_whole {
            session.rows_done = 0;
        }
        Ok(is_whole)
    }

    fn chunk<P: Float, E: Estimator<P>>(
        &mut self,
        session: &mut Session<P, E>,
        (source, share): (&Source<'_>, f64),
        report: &mut Report,
    ) -> Result<()> {
        let (rows, round) = (self.feed.census.counted, self.rounds as usize);
        let Self { settings, plan, order, task, first, score, is_stopped, .. } = self;
        let Session { parameters, ascent, estimator, average, rows_done, .. } = session;
        order.clear();
        order.extend(source.counted_rows());
        if settings.shuffled {
            order.shuffle(&mut Purpose::Shuffle.stream(settings.seed, round, 0));
        }
        estimator.begin_round(parameters, source, order, round);
        self.rounds = self.rounds.wrapping_add(1);
        let batches = rows.div_ceil(plan.batch_size) as f64;
        let (earlier, all) = (report.epoch as f64 * batches, report.epochs as f64 * batches);
        // The chunk's mean weight, over the stream's.
        let (weight, threads) = (share * rows as f64 / order.len() as f64, estimator.threads());
        let update = |batch: &[usize]| {
            let done = earlier + *rows_done as f64 / plan.batch_size as f64;
            let rate = plan.learning_rate * plan.schedule.factor((done / all).min(1.0));
            *rows_done += batch.len();
            (report.updates, report.rows, report.learning_rate) =
                (report.updates + 1, report.rows + batch.len(), rate);
            let sum = estimator
                .estimate(parameters, source, batch, weight * ascent.gain(rate))
                .map_err(|error| diverged(report, error.cause()))?;
            let (theta, lambda) = estimator.biases();
            if !(are_finite(theta) && are_finite(lambda)) {
                return Err(diverged(report, "the gradient is not finite"));
            }
            if let Some(sum) = sum {
                *report.log_likelihood.get_or_insert(self.feed.census.log_density_in_bins()) +=
                    weight * sum / rows as f64;
            }
            ascent.step(parameters, estimator, rate);
            if !estimator.follow(parameters) {
                ascent.mirror(parameters);
            }
            if let Some((mean, count)) =
                average.as_mut().filter(|_| done + 1.0 > (1.0 - settings.averaging) * all)
            {
                *count += 1;
                mean.move_towards(parameters, 1.0 / *count as f64);
            }
            let done = earlier - *first + rows_done.div_ceil(plan.batch_size) as f64;
            *is_stopped |= task.advance(done as u64, *score).is_break();
            Ok(())
        };
        let updated = threads::in_pool(threads, || order.chunks(plan.batch_size).try_for_each(update));
        ascent.mirror(parameters);
        updated
    }
}

pub(super) fn diverged(report: &Report, symptom: &str) -> Error {
    let kept = match report.epoch {
        0 => "the model is as it was before".to_owned(),
        epoch => format!("the model is that of epoch {epoch}"),
    };
    Error::new(
        ErrorKind::Diverged,
        format!(
            "training diverged at step {}, in epoch {} ({symptom}), and {kept}",
            report.updates,
            report.epoch + 1
        ),
        format!("use a learning rate well below {:e}", report.learning_rate),
    )
}
