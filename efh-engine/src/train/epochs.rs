//! The loop that every gradient trainer runs.

use std::ops::ControlFlow;

use efh_runtime::Result;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use super::ascent::Slope;
use super::balance::balance;
use super::monitor::Monitor;
use super::session::Session;
use super::settings::{Plan, Settings};
use super::start::Start;
use super::stopping::Validator;
use super::traversal::{Traversal, diverged};
use super::{Callback, Mode, Report};
use crate::checkpoint::{Archive, Run};
use crate::feed::Feed;
use crate::kernels::mirror_w;
use crate::model::{Model, stored};
use crate::source::Source;

/// One way to the model's moments.
pub(super) trait Estimator<T: Float>: Slope<T> + Send + 'static {
    /// The threads that an update is worth.
    fn threads(&self) -> usize {
        1
    }

    /// Takes note of new weights, and tells whether it can do without their transposed copy.
    fn follow(&mut self, _: &Parameters<T>) -> bool {
        false
    }

    /// The sweeps of one persistent chain that an update makes in all.
    fn sweeps(&self) -> usize {
        0
    }

    /// The settings that decide the form of its state, then the others. Checkpoints hold these words.
    fn settings(&self) -> [Vec<(&'static str, String)>; 2];

    /// Saves or restores what it keeps between epochs.
    fn exchange(&mut self, _: &mut Archive<'_>, _: &Parameters<T>) -> Result<()> {
        Ok(())
    }

    /// Called before each pass over a chunk's rows, with the number of such rounds that the model has had.
    fn begin_round(&mut self, _: &Parameters<T>, _: &Source<'_>, _rows: &[usize], _round: usize) {}

    /// Makes the slope `gain` times the gradient on these rows. Returns their summed log-likelihood if known.
    fn estimate(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>>;

    /// Adds what only this estimator knows to an epoch's report.
    fn end_epoch(&mut self, _report: &mut Report) {}
}

/// Trains a copy of the parameters in precision `P`. The model takes it after each good epoch.
pub(super) fn run<P: Float>(
    model: &mut Model,
    (feed, mode): (&Feed<'_>, Mode),
    (settings, plan): (&Settings, Plan),
    (start, estimator): (Option<Start>, impl Estimator<P>),
    callback: Callback<'_, Report>,
) -> Result<Report> {
    let mut session = Session::open(model, (feed, mode), (settings, plan), (start, estimator))?;
    let mut monitor = Monitor::new(&session.parameters, &feed.sample);
    // What the model will hold must be checked as it will hold it.
    let mut rounded = (size_of::<P>() == 8 && !model.is_always_f64()).then(|| model.parameters.clone());
    let mut report = session.report.clone();
    report.epochs = plan.epochs.saturating_add(if mode == Mode::Partial { report.epoch } else { 0 });
    let mut traversal = Traversal::new(feed, (settings, plan), model.rounds, (&report, session.rows_done));
    traversal.show_start(|| monitor.reconstruction_error(&session.parameters));
    let validator = settings.early_stopping.as_ref().map(|stopping| {
        let mut named = model.clone();
        named.schema = feed.schema.clone();
        named.adopt(&session.parameters);
        Validator::new(&named, stopping, &feed.sample, report.validation)
    });
    let validator = validator.transpose()?;
    let (mut schema, mut verdict) = (Some(feed.schema.clone()), Ok(ControlFlow::Continue(())));
    while report.epoch < report.epochs
        && !traversal.is_stopped
        && verdict.as_ref().is_ok_and(|flow| flow.is_continue())
    {
        if let (Some(validator), Some((_, best))) = (&validator, &session.best)
            && validator.is_out_of_patience(report.epoch.saturating_sub(best.epoch))
        {
            break;
        }
        let is_whole = traversal.epoch(&mut session, &mut report)?;
        if let Some(error) = traversal.unread.take_if(|_| schema.is_some()) {
            // The model has not changed yet.
            return Err(error);
        }
        let Session { parameters, ascent, estimator, average, best, .. } = &mut *session;
        // Every constraint is convex, so a mean of valid parameters is valid. A stop inside an epoch leaves
        // the mean alone, as normalising it would change its rounding.
        let parameters = match average {
            Some((mean, 1..)) if is_whole => {
                mirror_w(mean, estimator.threads());
                mean.normalise_counts();
                &*mean
            }
            _ => &*parameters,
        };
        let valid = match &mut rounded {
            Some(rounded) => {
                rounded.set(parameters, model.needs_f64(parameters));
                stored!(rounded, own => ascent.projection().check(own))
            }
            None => ascent.projection().check(parameters),
        };
        valid.map_err(|error| diverged(&report, error.cause()))?;
        let error = monitor.reconstruction_error(parameters);
        report.reconstruction_error =
            error.ok_or_else(|| diverged(&report, "a row's score is not finite"))?;
        model.rounds = traversal.rounds;
        model.adopt(parameters);
        if let Some(schema) = schema.take() {
            model.schema = schema;
        }
        if !is_whole {
            session.report.copy_from(&report);
            break;
        }
        report.epoch += 1;
        estimator.end_epoch(&mut report);
        if let Some(validator) = &validator {
            let score = validator.score(model)?;
            report.validation = Some(score);
            if best
                .as_ref()
                .and_then(|(_, best)| best.validation)
                .is_none_or(|best| best.value() < score.value())
            {
                *best = Some((parameters.clone(), report.clone()));
            }
        }
        session.report.copy_from(&report);
        (session, verdict) = model.carrying(session, |model| callback(&report, model));
    }
    let is_stopped = traversal.is_stopped;
    let mut verdict = traversal.unread.take().map_or(verdict, Err);
    drop(traversal);
    if let Some((parameters, best)) = session.best.as_ref().filter(|_| verdict.is_ok()) {
        model.adopt(parameters);
        report.copy_from(best);
    }
    if !is_stopped && verdict.as_ref().is_ok_and(|flow| flow.is_continue()) {
        let sweeps = session.estimator.sweeps().saturating_mul(session.report.updates);
        verdict = balance(model, feed, settings, if mode == Mode::Partial { 0 } else { sweeps }).and(verdict);
    }
    model.run = Run::kept(&mut *session);
    verdict.map(|_| report)
}
