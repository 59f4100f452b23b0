//! The E-step and the M-step of one run of EM.

use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::MOST_TERMS;
use efh_runtime::{Error, ErrorKind, Result};

use super::components::Components;
use super::factors::Regression;
use super::matching::Matcher;

use super::{Em, EmReport, Floor};

use crate::exact::{Hybrid, Summation};
use crate::feed::{Answer, Chunk, Feed, Passes, Query, Topic};
use crate::missing::{Inference, Job};
use crate::model::{Model, stored};
use crate::projection::Projection;
use crate::source::Picked;
use crate::trainer::Mode;

pub(super) enum Maximiser {
    Mixture(Components),
    Factors(Box<Regression>),
}

pub(super) struct Steps<'a> {
    pub settings: &'a Em,
    pub feed: &'a Feed<'a>,
    pub independent: Parameters<f64>,
    pub maximiser: Maximiser,
    pub matcher: Matcher,
    hybrid: Hybrid,
    summation: Summation,
    pub sums: Sums,
    projection: Projection,
    /// The score of the last E-step.
    latest: f64,
}

impl<'a> Steps<'a> {
    /// Also returns the model's parameters about the data's origins. `share` is how much of the moments is new.
    pub fn new(
        model: &Model,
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
            Maximiser::Factors(Box::new(
                Regression::new(&parameters).map_err(|error| failed(0, error.cause()))?,
            ))
        } else {
            let cause = "EM has an M-step for a mixture whose vector units have their x coupled, and, except in `partial_fit`, for two quadratic layers";
            return Err(Error::new(ErrorKind::Unavailable, cause, "train this model with `Pcd` or `Exact`"));
        };
        let independent = stored!(&model.parameters, own => feed.baseline(own))?.independent;
        Job::new(&parameters, feed.gapped).route(Inference::Exact)?;
        parameters.move_origin(&independent.visible.origin);
        let mut matcher = Matcher::new(&independent.visible, settings, feed.census.observations(), share);
        matcher.floors.reserve(most_floors(&parameters));
        let steps = Self {
            settings,
            feed,
            maximiser,
            matcher,
            hybrid: Hybrid::new(&parameters),
            summation: Summation::new(&parameters, MOST_TERMS)?,
            sums: Sums::new(&parameters),
            projection: Projection::new(&parameters),
            independent,
            latest: f64::NEG_INFINITY,
        };
        Ok((steps, parameters))
    }

    /// Adds the model's own moments to the rows', so that those are only a `share` of the sums.
    pub fn add_own_moments(&mut self, parameters: &Parameters<f64>, share: f64) -> Result<()> {
        self.summation.total = self.feed.sample.mean_total(&parameters.visible.layout).round().max(1.0);
        let mass = self.sums.mass * (1.0 - share) / share;
        self.summation.add_moments(parameters, mass, &mut self.sums).map(drop)
    }

    /// An M-step on the present sums, which the model takes, and the E-step that scores it.
    pub fn step(
        &mut self,
        parameters: &mut Parameters<f64>,
        model: &mut Model,
        report: &mut EmReport,
    ) -> Result<()> {
        self.maximise(parameters).map_err(|error| failed(report.iterations + 1, error.cause()))?;
        report.iterations += 1;
        report.floors.clone_from(&self.matcher.floors);
        for floor in &mut report.floors {
            if let Floor::Variance { column, .. } | Floor::Domain { column, .. } = floor {
                *column = model.schema.place(*column);
            }
        }
        model.adopt(parameters);
        model.streamed = self.feed.census.weight;
        stored!(&model.parameters, own => self.projection.check(own))
            .map_err(|error| failed(report.iterations, error.cause()))?;
        let score = self.expect(parameters, report.iterations)?;
        report.converged = (score - report.log_likelihood).abs() < self.settings.tolerance;
        report.log_likelihood = score;
        Ok(())
    }

    /// The M-step on the present sums.
    pub fn maximise(&mut self, parameters: &mut Parameters<f64>) -> Result<()> {
        self.matcher.floors.clear();
        match &mut self.maximiser {
            Maximiser::Mixture(components) => components.maximise(parameters, &self.sums, &mut self.matcher),
            Maximiser::Factors(regression) => {
                regression.maximise(parameters, &self.sums, &mut self.matcher)?
            }
        }
        Ok(())
    }

    /// The E-step: sums the hybrid moments unless no step can follow, and returns the mean log-likelihood.
    pub fn expect(&mut self, parameters: &Parameters<f64>, step: usize) -> Result<f64> {
        let score = self.expect_on(self.feed, parameters, (step, step == self.settings.iterations))?
            + self.feed.census.log_density_in_bins();
        let before = std::mem::replace(&mut self.latest, score);
        Ok(self.settings.lag.map_or(score, |earlier| if step == 0 { earlier } else { before }))
    }

    /// The same on any `rows`.
    pub fn expect_on(
        &mut self,
        rows: &dyn Passes,
        parameters: &Parameters<f64>,
        (step, is_last): (usize, bool),
    ) -> Result<f64> {
        let Self { hybrid, summation, sums, .. } = self;
        let log_z = summation.log_z(parameters).map_err(|error| failed(step, error.cause()))?;
        let mut mean = 0.0;
        sums.clear();
        if let Some(remote) = rows.remote() {
            let answer = remote.gather(Query(Topic::Moments, Some(parameters), &Answer::default()))?;
            places(&mut mean, sums).zip(answer.sums).for_each(|(place, sum)| *place = sum);
        } else {
            rows.each(&mut |source, share| {
                let each = share / source.counted() as f64;
                mean += each
                    * match is_last {
                        true => hybrid.score(parameters, source, sums),
                        false => hybrid.add_moments(parameters, source, Picked::Counted, each, sums),
                    };
                Ok(())
            })?;
        }
        Some(mean - log_z)
            .filter(|score| score.is_finite())
            .ok_or_else(|| failed(step, "the likelihood is not finite"))
    }
}

/// One chunk's part of an E-step.
pub(crate) fn moments(Chunk { source, share, .. }: Chunk<'_>, parameters: &Parameters<f64>) -> Answer {
    let (each, mut sums) = (share / source.counted() as f64, Sums::new(parameters));
    let mut mean =
        each * Hybrid::new(parameters).add_moments(parameters, source, Picked::Counted, each, &mut sums);
    Answer::of_sums(places(&mut mean, &mut sums).map(|sum| *sum).collect())
}

/// The numbers of an E-step, in the order that they travel in.
fn places<'s>(
    mean: &'s mut f64,
    Sums { mass, visible, hidden, cross }: &'s mut Sums,
) -> impl Iterator<Item = &'s mut f64> {
    [mean, mass].into_iter().chain(visible).chain(hidden).chain(cross.values_mut())
}

/// Room for every floor at once, so that a later step need not allocate.
pub(super) fn most_floors(parameters: &Parameters<f64>) -> usize {
    (parameters.visible.layout.units.len() + 1) * parameters.hidden.layout.coupled
}

pub(super) fn failed(step: usize, symptom: &str) -> Error {
    let cause = format!("EM failed at step {step} ({symptom}), and the model is as it was before");
    Error::new(ErrorKind::Diverged, cause, "use a larger ridge, fewer components or a model in f64")
}
