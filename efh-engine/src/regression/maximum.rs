//! The trainer that ends at the maximum likelihood.

use std::fmt;
use std::ops::ControlFlow;

use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::{Error, ErrorKind, Result};

use super::ascent::{Climber, End};
use super::cases::{Case, Cases, Observations, frequency_scale};
use super::coordinates::Coordinates;
use super::likelihood::{States, evaluate};
use super::starts::{bases, highest, in_parallel, random};
use crate::batch::Purpose;
use crate::covariates::{Conditional, ConditionalTrainer, Effects};
use crate::data::{Dataset, Supply};
use crate::em::{Em, Start};
use crate::feed::Feed;
use crate::model::{Model, stored};
use crate::progress::Task;
use crate::trainer::{Callback, Mode, Sealed, Trainer};

/// A start has reached the best one if it ends within so many nats in all.
const SAME: f64 = 0.01;
/// One start in so many comes from a short run of [`Em`], which knows how to seed clusters.
const SEEDED: usize = 10;

/// The fit to report: the highest likelihood of many starts, without smoothing, and with a mixture's largest component first.
///
/// It takes any model whose hidden layer has at most 4,096 states, with or without covariates.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MaximumLikelihood {
    pub(super) starts: usize,
    pub(super) iterations: usize,
    pub(super) seed: u64,
    prior: f64,
    sorts: bool,
}

/// How a fit by [`MaximumLikelihood`] ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Maximum {
    /// The sum over the rows, and not their mean.
    pub total_log_likelihood: f64,
    /// The starts that were made. A model with one hidden state needs only one.
    pub starts: usize,
    /// Those that ended within 0.01 of the best. If it is only one, more starts may find a better fit.
    pub starts_at_best: usize,
    /// The best one ended at a maximum, and not at the last step or against the edge of a domain.
    pub converged: bool,
}

impl fmt::Display for Maximum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total_log_likelihood, starts, starts_at_best, converged } = self;
        let note = if *converged { "" } else { ", which is no maximum" };
        write!(
            formatter,
            "{starts_at_best} of {starts} starts reached a log-likelihood of {total_log_likelihood:.4}{note}"
        )
    }
}

impl Default for MaximumLikelihood {
    fn default() -> Self {
        Self { starts: 60, iterations: 2000, seed: 0, prior: 0.0, sorts: true }
    }
}

impl MaximumLikelihood {
    /// The number of starts; 60 by default. A model that was trained or given weights is the first.
    pub fn starts(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    /// The most steps in each stage of a start's climb; 2,000 by default.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// The seed of the starts; 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// One climb from the model's own parameters, which leaves its components in their order.
    #[doc(hidden)]
    pub fn nearest() -> Self {
        Self { starts: 1, sorts: false, ..Self::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        require(
            (1..=1_000_000).contains(&self.starts),
            "the number of starts",
            self.starts,
            "use from 1 to a million",
        )?;
        require(self.iterations > 0, "the number of iterations", 0, "use at least 1")
    }

    /// The start with this number, unless it is a random one.
    fn informed(
        &self,
        given: &Conditional,
        feed: &Feed<'_>,
        coordinates: &Coordinates,
        index: usize,
    ) -> Option<Vec<f64>> {
        if index == 0 && given.model.given.w {
            return Some(coordinates.point(given.model.parameters.converted(), &given.effects));
        }
        (coordinates.is_mixture && coordinates.states.rows() > 1 && index.is_multiple_of(SEEDED))
            .then_some(())?;
        let em = Em::default().seed(self.seed.wrapping_add((index as u64) << 32)).iterations(30);
        let (mut model, _quiet) = (given.model.clone(), Task::hidden());
        let em = em.start(if index == 0 { Start::Search } else { Start::KMeans });
        em.train(&mut model, feed, Mode::Begin, &mut |_, _| Ok(ControlFlow::Continue(()))).ok()?;
        Some(coordinates.point(model.parameters.converted(), &Effects::new(&model, &given.design)))
    }
}

impl Sealed for MaximumLikelihood {}

impl ConditionalTrainer for MaximumLikelihood {
    type Report = Maximum;

    fn train_given(&self, given: &mut Conditional, feed: &Feed<'_>, rows: Supply<'_>) -> Result<Maximum> {
        self.check()?;
        let baseline = stored!(&given.model.parameters, own => feed.baseline(own))?.independent;
        let (coordinates, mut named) = (&Coordinates::new(given, baseline)?, given.clone());
        named.model.schema = feed.schema.clone();
        let scale = frequency_scale(rows)?;
        let read = |data: &Dataset| Cases::of(&named, &coordinates.shape.visible, data, scale);
        let held = if let Supply::Whole(data) = rows { Some(read(data)?) } else { None };
        let observations = held.as_ref().map_or(Observations::Streamed(rows, &read), Cases::observations);
        let climber = Climber { coordinates, observations, prior: self.prior, steps: self.iterations };

        let count = if coordinates.states.rows() > 1 { self.starts } else { 1 };
        let bases = bases(&climber, &coordinates.shape.visible.bias, count)?;
        let is_valid = |point: &Vec<f64>| {
            evaluate(coordinates, observations, point, &mut ()).is_ok_and(|own| own.value.is_finite())
        };
        let summits = in_parallel(count, &|index| {
            let base = &bases[index % bases.len()];
            let drawn = || match coordinates.states.rows() {
                1 => Ok(base.clone()),
                _ => random(&climber, base, &mut Purpose::Start.stream(self.seed, 1, index)),
            };
            climber.climb(
                self.informed(given, feed, coordinates, index).filter(is_valid).map_or_else(drawn, Ok)?,
            )
        })?;
        let values = Vec::from_iter(summits.iter().map(|summit| summit.value));
        let mut best = highest(summits);
        if !best.value.is_finite() {
            let cause = "at some row's offset, every start has a parameter outside its domain";
            return Err(Error::new(
                ErrorKind::Constraint,
                cause,
                "give the column to `Covariates::visible` instead",
            ));
        }
        let starts_at_best = values.iter().filter(|&&value| (value - best.value).abs() <= SAME).count();
        if self.prior == 0.0 {
            best = climber.polish(best.point)?;
        }
        let mut shares = vec![0.0; coordinates.states.rows()];
        let mut add = |states: &States<'_>, _, _: &Case, weight: f64| {
            shares.iter_mut().zip(&states.prior).for_each(|(sum, own)| *sum += weight * own)
        };
        let total_log_likelihood = evaluate(coordinates, observations, &best.point, &mut add)?.value;
        if coordinates.is_mixture && self.sorts {
            let mut order = Vec::from_iter(0..shares.len());
            order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
            best.point = coordinates.reordered(&best.point, &order);
        }
        given.set_point(coordinates, &best.point)?;
        Ok(Maximum {
            total_log_likelihood,
            starts: count,
            starts_at_best,
            converged: best.end == End::Converged,
        })
    }
}

impl Trainer for MaximumLikelihood {
    type Report = Maximum;

    fn train(
        &self,
        model: &mut Model,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Maximum>,
    ) -> Result<Maximum> {
        if mode != Mode::Begin {
            let cause = "`MaximumLikelihood` has no run to resume, and needs all the rows";
            return Err(Error::new(
                ErrorKind::Unavailable,
                cause,
                "call `fit`, which starts from the model's parameters too",
            ));
        }
        let mut given = Conditional::plain(model);
        let report = self.train_given(&mut given, feed, feed.supply)?;
        *model = given.model;
        model.schema = feed.schema.clone();
        callback(&report, model).map(|_| report)
    }
}

/// With covariates the M-step has no closed form, so this is the same climb, with the smoothing as its prior.
impl ConditionalTrainer for Em {
    type Report = Maximum;

    fn train_given(&self, given: &mut Conditional, feed: &Feed<'_>, rows: Supply<'_>) -> Result<Maximum> {
        self.check()?;
        let refuse = |cause: &str, remedy: &str| Err(Error::new(ErrorKind::Unavailable, cause, remedy));
        if !given.model.layout(Side::Hidden).is_one_category() {
            return refuse("with covariates, `Em` fits only mixtures", "use `Pcd` or `MaximumLikelihood`");
        }
        if self.ridge.is_some() || self.start.is_some() || self.tolerance != Self::default().tolerance {
            return refuse("with covariates, `Em` has no `ridge`, `start` or `tolerance`", "leave it out");
        }
        // The first start knows nothing of the covariates, and their effect may hide the classes from it.
        let is_blind = given.design.shifts_visible() && !given.model.given.w;
        MaximumLikelihood {
            starts: self.restarts.max(if is_blind { SEEDED } else { 1 }),
            iterations: self.iterations,
            seed: self.seed,
            prior: self.smoothing,
            sorts: true,
        }
        .train_given(given, feed, rows)
    }
}

impl Conditional {
    pub(super) fn set_point(&mut self, coordinates: &Coordinates, point: &[f64]) -> Result<()> {
        let (parameters, effects) = coordinates.parameters(point);
        self.model.install_as_is(&parameters).map(|()| self.effects = effects)
    }
}
