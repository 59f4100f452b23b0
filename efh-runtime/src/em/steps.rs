//! The start, the E-step and the M-step of one run of EM.

use super::components::Components;
use super::factors::Regression;
use super::matching::Matcher;
use super::seeding::Sample;
use super::{Em, EmReport, Start};
use crate::constraints::Keeper;
use crate::contract::Harmonium;
use crate::exact::{Hybrid, MOST_TERMS, Summation};
use crate::missing::{Inference, Job};
use crate::model::Model;
use crate::numeric::Float;
use crate::state::{Feed, Parameters, Passes, Picked, Purpose, Sums};
use crate::train::{Baseline, Mode};
use crate::{Error, ErrorKind, Result};

enum Maximiser {
    Mixture(Components),
    Factors(Box<Regression>),
}

pub(super) struct Steps<'a> {
    settings: &'a Em,
    feed: &'a Feed<'a>,
    independent: Parameters<f64>,
    maximiser: Maximiser,
    matcher: Matcher,
    hybrid: Hybrid,
    summation: Summation,
    sums: Sums,
    pub keeper: Keeper,
}

impl<'a> Steps<'a> {
    /// Also returns the model's parameters about the data's origins. `share` is how much of the moments is new.
    pub fn new<H: Harmonium, T: Float>(
        model: &Model<H, T>,
        (feed, mode): (&'a Feed<'a>, Mode),
        settings: &'a Em,
        share: f64,
    ) -> Result<(Self, Parameters<f64>)> {
        let mut parameters = model.parameters.converted::<f64>();
        let (visible, hidden) = (parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        let has_shared_mean = visible
            .blocks
            .iter()
            .any(|block| block.family.support.has_vectors() && !block.family.statistics[0].coupled);
        let maximiser = if hidden.is_one_category() && !has_shared_mean {
            Maximiser::Mixture(Components::new(&parameters))
        } else if visible.is_quadratic() && hidden.is_quadratic() && mode != Mode::Partial {
            Maximiser::Factors(Box::new(Regression::new::<H>(&parameters)))
        } else {
            let cause = "EM has an M-step for a mixture whose vector units have their x coupled, and, except in `partial_fit`, for two quadratic layers";
            return Err(Error::new(ErrorKind::Unavailable, cause, "train this model with `Pcd` or `Exact`"));
        };
        let independent = Baseline::of::<H, _>(&model.parameters, feed)?.independent;
        Job::new(&parameters, feed.gapped).route::<H>(Inference::Exact)?;
        parameters.move_origin(&independent.visible.origin);
        let mut matcher =
            Matcher::new::<H::Visible>(&independent.visible, settings, feed.census.weight, share);
        matcher.floors.reserve(most_floors(&parameters));
        let steps = Self {
            settings,
            feed,
            maximiser,
            matcher,
            hybrid: Hybrid::new::<H>(&parameters),
            summation: Summation::new::<H>(&parameters, MOST_TERMS)?,
            sums: Sums::new(&visible, &hidden),
            keeper: Keeper::new(&parameters, H::CONSTRAINTS),
            independent,
        };
        Ok((steps, parameters))
    }

    pub fn begin<H: Harmonium>(&mut self, parameters: &mut Parameters<f64>, start: Start, restart: usize) {
        if start == Start::Given {
            return;
        }
        let (matcher, source) = (&mut self.matcher, &self.feed.sample);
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

    /// Adds the model's own moments to the rows', so that those are only a `share` of the sums.
    pub fn add_own_moments<H: Harmonium>(&mut self, parameters: &Parameters<f64>, share: f64) -> Result<()> {
        self.summation.total = self.feed.sample.mean_total(&parameters.visible.layout).round().max(1.0);
        let mass = self.sums.mass * (1.0 - share) / share;
        self.summation.add_moments::<H>(parameters, mass, &mut self.sums).map(drop)
    }

    /// An M-step on the present sums, which the model takes, and the E-step that scores it.
    pub fn step<H: Harmonium, T: Float>(
        &mut self,
        parameters: &mut Parameters<f64>,
        model: &mut Model<H, T>,
        report: &mut EmReport,
    ) -> Result<()> {
        self.matcher.floors.clear();
        match &mut self.maximiser {
            Maximiser::Mixture(components) => {
                components.maximise::<H>(parameters, &self.sums, &mut self.matcher)
            }
            Maximiser::Factors(regression) => {
                regression.maximise::<H>(parameters, &self.sums, &mut self.matcher)
            }
        }
        report.iterations += 1;
        report.floors.clone_from(&self.matcher.floors);
        model.adopt(parameters);
        model.streamed = self.feed.census.weight;
        self.keeper.check(&model.parameters).map_err(|error| failed(report.iterations, error.cause()))?;
        let score = self.expect::<H>(parameters, report.iterations)?;
        report.converged = (score - report.log_likelihood).abs() < self.settings.tolerance;
        report.log_likelihood = score;
        Ok(())
    }

    /// The E-step: sums the hybrid moments unless no step can follow, and returns the mean log-likelihood.
    pub fn expect<H: Harmonium>(&mut self, parameters: &Parameters<f64>, step: usize) -> Result<f64> {
        let Self { settings, feed, hybrid, summation, sums, .. } = self;
        let log_z = summation.log_z::<H>(parameters).map_err(|error| failed(step, error.cause()))?;
        let mut mean = 0.0;
        sums.clear();
        feed.each(&mut |source, share| {
            let each = share / source.counted() as f64;
            mean += each
                * match step == settings.iterations {
                    true => hybrid.score(parameters, source, sums),
                    false => hybrid.add_moments(parameters, source, Picked::Counted, each, sums),
                };
            Ok(())
        })?;
        Some(mean - log_z)
            .filter(|score| score.is_finite())
            .ok_or_else(|| failed(step, "the likelihood is not finite"))
    }
}

/// Room for every floor at once, so that a later step need not allocate.
pub(super) fn most_floors(parameters: &Parameters<f64>) -> usize {
    (parameters.visible.layout.units.len() + 1) * parameters.hidden.layout.coupled
}

pub(super) fn failed(step: usize, symptom: &str) -> Error {
    let cause = format!("EM failed at step {step} ({symptom}), and the model is as it was before");
    Error::new(ErrorKind::Diverged, cause, "use a larger ridge, fewer components or a model in f64")
}
