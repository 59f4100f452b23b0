//! The loop of EM, with its restarts.

use std::ops::ControlFlow;

use efh_runtime::{Error, ErrorKind, Result};

use super::standing::Standing;
use super::steps::{Steps, failed, most_floors};
use super::{Em, EmReport, Start, start};
use crate::checkpoint::{Archive, Run, State, invalid_run};
use crate::feed::Feed;
use crate::model::Model;
use crate::progress::{Task, Work};
use crate::trainer::{Callback, Mode, Sealed, Trainer};

type AfterStep<'c> = &'c mut dyn FnMut(&EmReport, &mut Model) -> ControlFlow<()>;

impl Sealed for Em {}

impl Trainer for Em {
    type Report = EmReport;

    fn collapsed_columns(report: &EmReport) -> usize {
        report.collapsed_columns()
    }

    fn train(
        &self,
        model: &mut Model,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, EmReport>,
    ) -> Result<EmReport> {
        let run = model.run.saved().filter(|_| mode == Mode::Resume);
        let this = run.map_or_else(|| self.clone(), |run| self.clone().resuming(&run));
        this.check()?; // The model itself changes only once a run is chosen.
        let mut current = model.clone();
        current.schema = feed.schema.clone();
        // A callback's error stops the run as its `Break` does.
        let mut objection = Ok(());
        let mut callback = |report: &EmReport, model: &mut Model| {
            callback(report, model).unwrap_or_else(|error| {
                objection = Err(error);
                ControlFlow::Break(())
            })
        };
        let report = match mode == Mode::Partial && model.given.w {
            true => this.take_in(&mut current, feed)?,
            false => this.run(&mut current, (feed, mode), &mut callback)?,
        };
        *model = current;
        objection.map(|()| report)
    }
}

impl Em {
    /// One step on the model's own moments, moved part of the way to those of the rows.
    fn take_in(&self, model: &mut Model, feed: &Feed<'_>) -> Result<EmReport> {
        let weight = feed.census.weight;
        // A model that was given or trained otherwise counts as one chunk like this.
        let earlier = if model.streamed > 0.0 { model.streamed } else { weight };
        let share = (1.0 + earlier / weight).powf(-self.forgetting);
        let (mut steps, mut parameters) = Steps::new(model, (feed, Mode::Partial), self, share)?;
        let mut report = EmReport { log_likelihood: steps.expect(&parameters, 0)?, ..EmReport::default() };
        steps.add_own_moments(&parameters, share)?;
        steps.step(&mut parameters, model, &mut report)?;
        model.streamed = earlier + weight;
        Ok(report)
    }

    fn run(
        &self,
        model: &mut Model,
        (feed, mode): (&Feed<'_>, Mode),
        callback: AfterStep<'_>,
    ) -> Result<EmReport> {
        let goes_on = model.given.w && self.restarts == 1;
        let start = self.start.unwrap_or(if goes_on { Start::Given } else { Start::Search });
        if start == Start::Given && !model.given.w {
            let cause = "EM is to start from given parameters, and the model has no weights yet";
            return Err(Error::new(ErrorKind::Setting, cause, "give it components, or choose another start"));
        }
        let (mut steps, mut standing) = self.open(model, (feed, mode))?;
        let mut report = standing.report.clone();
        for report in [&mut report, &mut standing.report] {
            report.floors.reserve(most_floors(&standing.parameters));
        }
        let (mut flow, mut failure) = (ControlFlow::Continue(()), failed(0, "there was no run"));
        let restarts = if standing.is_over {
            0
        } else if start == Start::Given {
            1
        } else {
            self.restarts
        };
        let most_steps = restarts.saturating_sub(report.restart).saturating_mul(self.iterations);
        let (task, mut done) =
            (Task::begin(Work::Em, most_steps.saturating_sub(report.iterations) as u64), 0);
        _ = task.advance(0, None);
        for restart in report.restart..restarts {
            let mut begun = Ok(());
            // Only a run that is resumed has had steps.
            if restart > report.restart || report.iterations == 0 {
                begun = start::begin(&mut steps, model, &mut standing.parameters, (start, restart));
                report.copy_from(&EmReport { restart, ..EmReport::default() });
            }
            let mut outcome = begun
                .and_then(|()| steps.expect(&standing.parameters, report.iterations))
                .map(|score| report.log_likelihood = score);
            while outcome.is_ok()
                && flow.is_continue()
                && !report.converged
                && report.iterations < self.iterations
            {
                outcome = steps.step(&mut standing.parameters, model, &mut report);
                if outcome.is_ok() {
                    standing.report.copy_from(&report);
                    let verdict;
                    (standing, verdict) = model.carrying(standing, |model| callback(&report, model));
                    done += 1;
                    let watched = task.advance(done, Some(("log-likelihood", report.log_likelihood)));
                    flow = if verdict.is_break() { verdict } else { watched };
                }
            }
            match outcome {
                Err(error) if error.kind() == ErrorKind::Diverged => failure = error,
                Err(error) => return Err(error),
                Ok(()) if flow.is_break() => break,
                Ok(()) => {
                    let (parameters, report) = standing.leader();
                    standing.best = Some((parameters.clone(), report.clone()));
                }
            }
        }
        if flow.is_continue() && !standing.is_over {
            (standing.parameters, standing.report) = standing.best.take().ok_or(failure)?;
            standing.is_over = true;
        }
        let (parameters, kept) = standing.leader();
        model.adopt(parameters);
        model.streamed = feed.census.weight;
        report.copy_from(kept);
        model.run = Run::kept(&mut *standing);
        Ok(report)
    }

    /// Checks the data, and begins a run or takes up the model's.
    fn open<'a>(
        &'a self,
        model: &Model,
        (feed, mode): (&'a Feed<'a>, Mode),
    ) -> Result<(Steps<'a>, Box<Standing>)> {
        let mut settings = self.named();
        settings.push(("precision", model.spec.precision.into()));
        settings.extend(feed.census.named());
        let saved = if mode == Mode::Resume { model.run_to_resume(&settings)? } else { None };

        let (steps, parameters) = Steps::new(model, (feed, mode), self, 1.0)?;
        let mut standing = Box::new(Standing {
            parameters,
            report: EmReport::default(),
            best: None,
            is_over: false,
            settings,
        });
        if let Some(saved) = saved {
            standing.exchange(&mut Archive::Restoring(&saved.tensors))?;
            for parameters in standing.best.iter().map(|(best, _)| best).chain([&standing.parameters]) {
                model.rounded(parameters).check().map_err(invalid_run)?;
            }
        }
        Ok((steps, standing))
    }
}
