//! The loop of EM, with its restarts.

use std::ops::ControlFlow;

use super::components::Components;
use super::factors::Regression;
use super::matching::Matcher;
use super::seeding::Sample;
use super::{Em, EmReport, Start};
use crate::constraints::Keeper;
use crate::contract::Harmonium;
use crate::data::Dataset;
use crate::exact::{Hybrid, MOST_TERMS, Summation};
use crate::model::Model;
use crate::numeric::Float;
use crate::state::{Parameters, Picked, Purpose, Source, Sums};
use crate::train::{Baseline, Callback, Sealed, Trainer};
use crate::{Error, ErrorKind, Result};

impl Sealed for Em {}

impl Trainer for Em {
    type Report = EmReport;

    fn collapsed_columns(report: &EmReport) -> usize {
        report.collapsed_columns()
    }

    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        data: &Dataset,
        callback: Callback<'_, EmReport, H, T>,
    ) -> Result<EmReport> {
        self.check()?;
        let source = Source::for_training(data, &model.schema, &model.parameters.visible)?;
        let start = self.start.unwrap_or(if model.given.w && self.restarts == 1 {
            Start::Given
        } else {
            Start::KMeans
        });
        if start == Start::Given && !model.given.w {
            let cause = "EM is to start from given parameters, and the model has no weights yet";
            return Err(Error::new(ErrorKind::Setting, cause, "give it components, or choose another start"));
        }
        // A model that was given or trained otherwise counts as one chunk like this.
        let earlier = if model.streamed > 0.0 { model.streamed } else { data.total_weight() };
        let share = self
            .forgetting
            .filter(|_| model.given.w)
            .map(|forgetting| (1.0 + earlier / data.total_weight()).powf(-forgetting));
        let mut run = Run::new(model, &source, self, data.total_weight(), share.unwrap_or(1.0))?;
        // The model itself changes only once a run is chosen.
        let mut current = model.clone();
        current.schema = model.schema.completed_from(data, &model.parameters.visible.layout);
        current.streamed = data.total_weight() + if share.is_some() { earlier } else { 0.0 };
        if let Some(share) = share {
            let report = run.step_towards(&mut current, share)?;
            _ = callback(&report, &current)?;
            *model = current;
            return Ok(report);
        }
        let mut best: Result<(EmReport, Model<H, T>)> = Err(failed(0, "there was no run"));
        for restart in 0..if start == Start::Given { 1 } else { self.restarts } {
            run.begin::<H>(start, restart);
            let (report, flow) = match run.iterate(&mut current, restart, callback) {
                Err(error) if error.kind() == ErrorKind::Diverged => {
                    best = best.or(Err(error));
                    continue;
                }
                outcome => outcome?,
            };
            if best.as_ref().ok().is_none_or(|(best, _)| report.beats(best)) {
                best = Ok((report, current.clone()));
            }
            if flow.is_break() {
                break;
            }
        }
        let (report, kept) = best?;
        *model = kept;
        Ok(report)
    }
}

enum Maximiser {
    Mixture(Components),
    Factors(Box<Regression>),
}

struct Run<'a> {
    settings: &'a Em,
    source: &'a Source<'a>,
    parameters: Parameters<f64>,
    independent: Parameters<f64>,
    maximiser: Maximiser,
    matcher: Matcher,
    hybrid: Hybrid,
    summation: Summation,
    sums: Sums,
    keeper: Keeper,
}

impl<'a> Run<'a> {
    fn new<H: Harmonium, T: Float>(
        model: &Model<H, T>,
        source: &'a Source<'a>,
        settings: &'a Em,
        rows: f64,
        share: f64,
    ) -> Result<Self> {
        let mut parameters = model.parameters.converted::<f64>();
        let (visible, hidden) = (parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        let has_shared_mean = visible
            .blocks
            .iter()
            .any(|block| block.family.support.has_vectors() && !block.family.statistics[0].coupled);
        let maximiser = if hidden.is_one_category() && !has_shared_mean {
            Maximiser::Mixture(Components::new(&parameters))
        } else if visible.is_quadratic() && hidden.is_quadratic() && settings.forgetting.is_none() {
            Maximiser::Factors(Box::new(Regression::new::<H>(&parameters)))
        } else {
            let cause = "EM has an M-step for a mixture whose vector units have their x coupled, and, except stepwise, for two quadratic layers";
            return Err(Error::new(ErrorKind::Unavailable, cause, "train this model with `Pcd` or `Exact`"));
        };
        let independent = Baseline::of::<H, _>(&model.parameters, source)?.independent;
        Hybrid::expect_exact::<H, _>(&parameters, source)?;
        parameters.move_origin(&independent.visible.origin);
        Ok(Self {
            settings,
            source,
            maximiser,
            matcher: Matcher::new::<H::Visible>(&independent.visible, settings, rows, share),
            hybrid: Hybrid::new::<H>(&parameters),
            summation: Summation::new::<H>(&parameters, MOST_TERMS)?,
            sums: Sums::new(&visible, &hidden),
            keeper: Keeper::new(&parameters, H::CONSTRAINTS),
            parameters,
            independent,
        })
    }

    fn begin<H: Harmonium>(&mut self, start: Start, restart: usize) {
        if start == Start::Given {
            return;
        }
        let Self { parameters, matcher, source, .. } = self;
        let stream = &mut Purpose::Start.stream(self.settings.seed, restart, 0);
        parameters.visible.bias.copy_from_slice(&self.independent.visible.bias);
        match &mut self.maximiser {
            Maximiser::Factors(regression) => regression.start::<H>(parameters, matcher, stream),
            Maximiser::Mixture(components) => {
                parameters.copy_from(&self.independent);
                let (half, hidden) = (&parameters.visible, &*parameters.hidden.layout);
                let sample =
                    Sample::new::<H::Visible>(source, half, matcher, hidden.coupled_order.len(), stream);
                let labels = sample.clusters(hidden.coupled_order.len(), start == Start::KMeans, stream);
                let sums = sample.moments::<H::Visible>(source, (half, hidden), matcher, &labels);
                components.maximise::<H>(parameters, &sums, matcher);
            }
        }
    }

    fn iterate<H: Harmonium, T: Float>(
        &mut self,
        model: &mut Model<H, T>,
        restart: usize,
        callback: Callback<'_, EmReport, H, T>,
    ) -> Result<(EmReport, ControlFlow<()>)> {
        let mut report = EmReport { restart, log_likelihood: self.expect::<H>(0)?, ..EmReport::default() };
        // Room for every floor at once, so that a later step need not allocate.
        let most_floors =
            (self.parameters.visible.layout.units.len() + 1) * self.parameters.hidden.layout.coupled;
        report.floors.reserve(most_floors);
        self.matcher.floors.reserve(most_floors);
        loop {
            self.step(model, &mut report)?;
            let flow = callback(&report, model)?;
            if flow.is_break() || report.converged || report.iterations == self.settings.iterations {
                return Ok((report, flow));
            }
        }
    }

    /// One step on the model's own moments, moved `share` of the way to those of the rows.
    fn step_towards<H: Harmonium, T: Float>(
        &mut self,
        model: &mut Model<H, T>,
        share: f64,
    ) -> Result<EmReport> {
        let mut report = EmReport { log_likelihood: self.expect::<H>(0)?, ..EmReport::default() };
        self.summation.total = self.source.mean_total(&self.parameters.visible.layout).round().max(1.0);
        self.summation.add_moments::<H>(
            &self.parameters,
            self.sums.mass * (1.0 - share) / share,
            &mut self.sums,
        )?;
        self.step(model, &mut report)?;
        Ok(report)
    }

    /// An M-step on the present sums, and the E-step that scores it.
    fn step<H: Harmonium, T: Float>(&mut self, model: &mut Model<H, T>, report: &mut EmReport) -> Result<()> {
        self.matcher.floors.clear();
        match &mut self.maximiser {
            Maximiser::Mixture(components) => {
                components.maximise::<H>(&mut self.parameters, &self.sums, &mut self.matcher)
            }
            Maximiser::Factors(regression) => {
                regression.maximise::<H>(&mut self.parameters, &self.sums, &mut self.matcher)
            }
        }
        report.iterations += 1;
        report.floors.clone_from(&self.matcher.floors);
        model.adopt(&self.parameters);
        self.keeper.check(&model.parameters).map_err(|error| failed(report.iterations, error.cause()))?;
        let score = self.expect::<H>(report.iterations)?;
        report.converged = (score - report.log_likelihood).abs() < self.settings.tolerance;
        report.log_likelihood = score;
        Ok(())
    }

    /// The E-step: sums the hybrid moments unless no step can follow, and returns the mean log-likelihood.
    fn expect<H: Harmonium>(&mut self, step: usize) -> Result<f64> {
        let share = 1.0 / self.source.counted() as f64;
        self.sums.clear();
        let log_z =
            self.summation.log_z::<H>(&self.parameters).map_err(|error| failed(step, error.cause()))?;
        let Self { hybrid, parameters, source, sums, .. } = self;
        let total = match step == self.settings.iterations {
            true => hybrid.score(parameters, source, sums),
            false => hybrid.add_moments(parameters, source, Picked::Counted, share, sums),
        };
        Some(share * total - log_z)
            .filter(|score| score.is_finite())
            .ok_or_else(|| failed(step, "the likelihood is not finite"))
    }
}

fn failed(step: usize, symptom: &str) -> Error {
    let cause = format!("EM failed at step {step} ({symptom}), and the model is as it was before");
    Error::new(ErrorKind::Diverged, cause, "use a larger ridge, fewer components or a model in f64")
}
