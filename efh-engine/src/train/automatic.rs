//! A trainer that chooses its own settings, by the likelihood of rows that it does not train on.

use std::fmt;

use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::numeric::Draws;
use efh_runtime::{Error, ErrorKind, Result};
use rand::seq::SliceRandom;

use super::contrastive::default_batch_size;
use super::{Callback, Mode, Pcd, Sealed, Trainer, pooling};
use crate::annealing::Ais;
use crate::batch::Purpose;
use crate::data::{Chunks, Data, Dataset, Supply};
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::feed::Feed;
use crate::model::{Model, stored};
use crate::progress::Task;

/// The budget holds so many short runs. They are shorter still where that would be more epochs than this.
const SHORT_RUNS: usize = 24;
const SHORT_EPOCHS: usize = 200;
/// The most short runs that look for the penalty, and the ratio between their penalties, and between lengths.
const PENALTIES: usize = 6;
const RATIO: usize = 3;
/// The share of the rows that is held out, and the most of them.
const HELD_OUT: (f64, f64) = (0.2, 5000.0);
/// The chains and the steps that estimate a trial's log Z.
const ANNEALING: (usize, usize) = (300, 1500);

/// Trains by [`Pcd`] with nothing to tune: it tries L1 penalties and then lengths of training, and keeps the best.
///
/// Unless it is given [`validation`](Self::validation) rows, it holds out a fifth of the training rows, at most 5,000,
/// and trains on all of them once it has chosen.
#[derive(Clone, Debug)]
pub struct Automatic {
    budget: usize,
    validation: Option<Dataset>,
    seed: u64,
}

/// One run that [`Automatic`] has tried.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its [`l1`](Pcd::l1).
    pub l1: f64,
    /// Its [`pooling`](Pcd::pooling).
    pub pooling: f64,
    /// Its [`epochs`](Pcd::epochs).
    pub epochs: usize,
    /// The mean log-likelihood of the validation rows: exact, or estimated by annealing.
    pub validation: f64,
}

/// What [`Automatic`] has tried and chosen.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AutomaticReport {
    /// The best of the trials.
    pub chosen: Trial,
    /// All of them, in order.
    pub trials: Vec<Trial>,
    /// The updates of all the runs together.
    pub updates: usize,
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { l1, pooling, epochs, validation } = self;
        write!(formatter, "l1 {l1:.1e}, pooling {pooling:.1e}, {epochs} epochs: validation {validation:.4}")
    }
}

impl fmt::Display for AutomaticReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}, the best of {} runs with {} updates",
            self.chosen,
            self.trials.len(),
            self.updates
        )
    }
}

impl Default for Automatic {
    fn default() -> Self {
        Self { budget: 120_000, validation: None, seed: 0 }
    }
}

impl Automatic {
    /// The most updates of all its runs together; 120,000 by default.
    #[must_use]
    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// The rows to choose by, in place of held-out ones.
    #[must_use]
    pub fn validation(self, rows: &Dataset) -> Self {
        Self { validation: Some(rows.clone()), ..self }
    }

    /// The seed of the held-out rows and of each run; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The budget, the validation rows and the seed.
    #[doc(hidden)]
    pub fn parts(&self) -> (usize, Option<&Dataset>, u64) {
        (self.budget, self.validation.as_ref(), self.seed)
    }

    /// The rows of a chunk that are `held` out, or else the others, if there are any.
    fn part(
        &self,
        (index, chunk): (Option<usize>, &Dataset),
        share: f64,
        held: bool,
    ) -> Option<Result<Dataset>> {
        let mut rows = Vec::from_iter((0..chunk.rows()).filter(|&row| chunk.weight(row) > 0.0));
        let mut stream = Purpose::HoldOut.stream(self.seed, index.unwrap_or(0), 0);
        rows.shuffle(&mut stream);
        let wanted = share * rows.len() as f64;
        // Chunks are rounded at random, so that small ones together give the share too.
        let count = index.map_or((wanted.ceil() as usize).min(rows.len().saturating_sub(1)), |_| {
            (wanted + stream.uniform()) as usize
        });
        let rest = rows.split_off(count);
        let mut rows = if held { rows } else { rest };
        rows.sort_unstable();
        (!rows.is_empty()).then(|| chunk.select_rows(rows))
    }

    fn split<'a>(&'a self, supply: Supply<'a>, share: f64, held: bool) -> Result<Box<dyn Data + 'a>> {
        Ok(match supply {
            Supply::Whole(data) => Box::new(self.part((None, data), share, held).ok_or_else(|| {
                Error::new(
                    ErrorKind::Shape,
                    "one row leaves none to hold out",
                    "give more, or `validation` rows",
                )
            })??),
            Supply::Stream(chunks) => Box::new(Chunks::new(move || {
                let parts = chunks.reopen().enumerate();
                parts.filter_map(move |(index, chunk)| {
                    chunk.map_or_else(
                        |error| Some(Err(error)),
                        |chunk| self.part((Some(index), &chunk), share, held),
                    )
                })
            })),
        })
    }
}

impl Sealed for Automatic {}

impl Trainer for Automatic {
    type Report = AutomaticReport;

    fn train(
        &self,
        model: &mut Model,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, AutomaticReport>,
    ) -> Result<AutomaticReport> {
        if mode == Mode::Partial || mode == Mode::Resume && model.given.w {
            let cause = "`Automatic` compares whole runs, so it has none to add to or to resume";
            return Err(Error::new(ErrorKind::Unavailable, cause, "call `fit`, or use `Pcd`"));
        }
        let (rows, mut fresh) = (feed.census.counted, model.clone());
        let (epoch, runs) = (batches(feed), if self.validation.is_some() { 1 } else { 2 });
        require(
            self.budget >= runs * epoch,
            "the budget",
            self.budget,
            &format!("use at least {} updates", runs * epoch),
        )?;
        fresh.schema = feed.schema.clone();
        // A bad cell is reported at its place in all the rows.
        stored!(&fresh.parameters, own => feed.baseline(own))?;
        let (share, mut rooms) = (HELD_OUT.0.min(HELD_OUT.1 / rows as f64), [None, None]);
        let parts = match &self.validation {
            Some(rows) => (None, Box::new(rows.clone()) as Box<dyn Data>),
            None => (Some(self.split(feed.supply, share, false)?), self.split(feed.supply, share, true)?),
        };
        let (layout, [room, other_room]) = (fresh.layout(Side::Visible), &mut rooms);
        let rest =
            parts.0.as_ref().map(|rest| Feed::new(&fresh.schema, layout, rest.supply(), room)).transpose()?;
        let train = rest.as_ref().unwrap_or(feed);
        let pooling =
            best_pooling(&fresh, train, &Feed::new(&fresh.schema, layout, parts.1.supply(), other_room)?)?;
        let (report, refit) = (AutomaticReport::default(), (runs - 1) * epoch);
        let mut search = Search {
            settings: self,
            fresh: &fresh,
            train,
            validation: &*parts.1,
            refit,
            model,
            callback,
            report,
            is_stopped: false,
        };
        let epochs = (self.budget / SHORT_RUNS / epoch).clamp(1, SHORT_EPOCHS);
        search.choose(Trial { l1: 0.05 / (rows as f64).sqrt(), pooling, epochs, validation: 0.0 })?;
        if rest.is_some() && !search.is_stopped {
            let refitted = search.run(search.report.chosen, feed)?;
            if !search.is_stopped {
                *search.model = refitted;
            }
        }
        Ok(search.report)
    }
}

/// The most updates in an epoch. Each chunk may end with a short batch.
fn batches(feed: &Feed<'_>) -> usize {
    let rows = feed.census.counted;
    (rows.div_ceil(default_batch_size(rows)) + feed.census.chunks - 1).min(rows)
}

/// The share that suits independent units best, which takes no training.
fn best_pooling(model: &Model, train: &Feed<'_>, validation: &Feed<'_>) -> Result<f64> {
    let [own, other] = [train, validation].map(|feed| stored!(&model.parameters, own => feed.baseline(own)));
    let (own, other) = (own?, other?);
    let score = |share: f64| {
        let (mut layer, mut sum) = (own.independent.visible.clone(), 0.0);
        pooling::set_biases(&mut layer, &own.means, share);
        pooling::each(&layer.layout, &own.means, |unit, at, _| {
            sum += layer.bias[at] * other.means[at] - unit.log_partition(&layer.bias[at..=at])
        });
        sum
    };
    let rows = train.census.counted as f64;
    let pseudo_rows = std::iter::successors(Some(1.0), |rows| Some(rows * RATIO as f64))
        .take_while(|&more| more < 100.0 * rows);
    let scored = pseudo_rows.map(|more| more / (more + rows)).map(|share| (share, score(share)));
    Ok(scored.fold((0.0, score(0.0)), |best, own| if own.1 > best.1 { own } else { best }).0)
}

struct Search<'a, 'c> {
    settings: &'a Automatic,
    fresh: &'a Model,
    train: &'a Feed<'a>,
    validation: &'a dyn Data,
    /// The updates in an epoch of the last run on all the rows, or 0 if there is to be none.
    refit: usize,
    /// It holds the best so far.
    model: &'a mut Model,
    callback: Callback<'c, AutomaticReport>,
    report: AutomaticReport,
    is_stopped: bool,
}

impl Search<'_, '_> {
    fn choose(&mut self, first: Trial) -> Result<()> {
        let ratio = RATIO as f64;
        self.wins(first)?;
        for factor in [ratio, ratio.recip(), ratio.sqrt(), ratio.sqrt().recip()] {
            while self.report.trials.len() < PENALTIES
                && self.wins(Trial { l1: factor * self.report.chosen.l1, ..first })?
            {}
        }

        while self.wins(Trial { epochs: RATIO * self.report.chosen.epochs, ..self.report.chosen })? {}
        while self.wins(Trial { epochs: self.report.chosen.epochs.div_ceil(RATIO), ..self.report.chosen })? {}
        // Two quadratic layers start from `Em`'s fit only without a penalty.
        self.wins(Trial { l1: 0.0, ..first }).map(drop)
    }

    /// Whether the trial is new, within the budget, and the best so far.
    fn wins(&mut self, mut trial: Trial) -> Result<bool> {
        let AutomaticReport { chosen, trials, updates } = &self.report;
        let is_known = trials
            .iter()
            .any(|own| own.epochs == trial.epochs && (own.l1 - trial.l1).abs() <= 1e-9 * trial.l1);
        let cost = trial.epochs * batches(self.train) + self.refit * trial.epochs.max(chosen.epochs);
        if self.is_stopped || is_known || !trials.is_empty() && updates + cost > self.settings.budget {
            return Ok(false);
        }
        let trained = self.run(trial, self.train)?;
        trial.validation = self.score(&trained)?;
        let wins = self.report.trials.is_empty() || trial.validation > self.report.chosen.validation;
        if wins {
            (self.report.chosen, *self.model) = (trial, trained);
        }
        self.report.trials.push(trial);
        self.is_stopped |= (self.callback)(&self.report, self.model)?.is_break();
        Ok(wins)
    }

    fn run(&mut self, Trial { l1, pooling, epochs, .. }: Trial, feed: &Feed<'_>) -> Result<Model> {
        let (mut model, pcd) = (
            self.fresh.clone(),
            Pcd::default().l1(l1).pooling(pooling).epochs(epochs).seed(self.settings.seed),
        );
        let report =
            pcd.train(&mut model, feed, Mode::Begin, &mut |_, _| Ok(std::ops::ControlFlow::Continue(())))?;
        self.report.updates += report.updates;
        self.is_stopped |= report.epoch < epochs;
        Ok(model)
    }

    fn score(&self, model: &Model) -> Result<f64> {
        let (ais, _part_of_training) =
            (Ais::default().chains(ANNEALING.0).steps(ANNEALING.1).seed(self.settings.seed), Task::hidden());
        let (layout, sample) = (model.layout(Side::Visible), &self.train.sample);
        if Summation::new(&model.parameters.converted(), MOST_REPEATED_TERMS / sample.distinct_totals(layout))
            .is_ok()
            && let Ok(exact) = model.log_likelihood(self.validation)
        {
            return Ok(exact);
        }
        if layout.total.is_some() {
            return Ok(self
                .validation
                .supply()
                .mean(&|rows| Ok(model.reverse_anneal(rows, rows, &ais)?.mean))?
                .0);
        }
        model.rough_log_likelihood(self.validation, &model.sketch(sample)?, &ais)
    }
}
