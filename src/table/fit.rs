//! Training a table's model: short runs on a sample choose the penalty, and one long run takes all the rows.

use efh_engine::{Automatic, AutomaticReport, Data, Dataset, Imputation, Inference, Pcd, Report, Trial};
use efh_runtime::error::require;
use efh_runtime::numeric::{Draws, Stream};
use efh_runtime::{Error, ErrorKind, Result, Side};

use super::plan::Plan;
use super::puzzle::{Puzzle, counted_rows};
use super::reader::{Reader, coded};
use super::survey::Survey;
use super::{Table, TableOptions};
use crate::model::{Assembled, Model};

/// The most short runs, and the ratio between their penalties.
const TRIALS: usize = 4;
const RATIO: f64 = 3.0;
/// A weaker penalty must improve the score by this share, since a short run needs less than a long one.
const CLEAR_GAIN: f64 = 0.003;
/// A short run's updates times its weights, the fewest and the most updates, and the most epochs.
const WORK: usize = 120_000_000;
const UPDATES: (usize, usize) = (600, 1500);
const EPOCHS: usize = 100;
/// The long run is so many times as long, and has at least so many epochs if the budget allows.
const LONG: (usize, usize) = (8, 3);
/// The most rows of the sample, of which one in so many is held out.
const SAMPLE: (usize, usize) = (20_000, 5);
/// The sweeps of an update, which also complete a row that has gaps, and those of the chains that infer a row's means.
const TRAINING_SWEEPS: usize = 3;
const SWEEPS: usize = 16;
/// The learning rate times the root of the updates, and the highest rate. More makes modes that trap the chains of gaps.
const RATE: (f64, f64) = (0.8, 0.03);
/// More restarts give better imputations, and fewer better draws.
const RESTARTS: f64 = 0.6;

/// Fewer rows than this cannot tell a curve's bends from noise: in the data, and in a bootstrap, whose repeated rows pass for
/// evidence.
const ROUGH_FROM: (f64, f64) = (2000.0, 8000.0);
/// An analysis of multiple imputations needs unshrunken relations more than it needs precise ones.
const POOLED_PENALTY: f64 = 0.1;

impl Table {
    /// Fits a model to a [`Dataset`] or a stream of [`Chunks`](crate::Chunks).
    ///
    /// # Errors
    /// There is one row or no column to model, dates may be read in two ways, a cell is not of its column's kind, or
    /// the callback of [`watch`](crate::watch) stops the training.
    pub fn fit(data: &impl Data, trainer: &Automatic) -> Result<Self> {
        TableOptions::new().fit(data, trainer)
    }

    /// So many imputations by draws, for [`Pooled`](super::Pooled). Each comes from a model of its own, which is trained on
    /// a bootstrap of `data` with this table's units and a lighter penalty, so that together they also show how unsure the model is.
    ///
    /// # Errors
    /// The data has less than half as many rows as the table was fitted to, or as for [`impute`](Self::impute) and `fit`.
    pub fn impute_many(&self, data: &Dataset, count: usize, seed: u64) -> Result<Vec<Dataset>> {
        let (codes, counted) = (Reader::new(&self.plan, data, None)?.training_codes()?, counted_rows(data));
        let remedy =
            "add the rows that the table was fitted to, since each imputation trains on what it is given";
        require(2 * counted.len() >= self.plan.rows, "the number of rows", counted.len(), remedy)?;
        let imputation = |index: usize| {
            let mut stream = Stream::new(seed, [u64::MAX, 2, index as u64]);
            let rows = codes.select_rows(
                counted.iter().map(|_| counted[(stream.uniform() * counted.len() as f64) as usize]),
            )?;
            let (hidden_units, seed) = (self.model.columns(Side::Hidden), stream.uniform().to_bits());
            let (run, Trial { l1, epochs, .. }) = (
                Run { plan: &self.plan, hidden_units, rows: counted.len(), rough_from: ROUGH_FROM.1, seed },
                self.report.chosen,
            );
            let updates = (epochs * run.batches() / LONG.0).max(epochs.min(LONG.1) * run.batches());
            let model = run.train(&rows, POOLED_PENALTY * l1, updates, true)?.0;
            Self::new(self.plan.clone(), model, self.report.clone()).impute(data, Imputation::Draw { seed })
        };
        (0..count).map(imputation).collect()
    }
}

impl TableOptions {
    /// [`Table::fit`] with these overrides.
    ///
    /// # Errors
    /// The same, or an override names no column or does not suit its column.
    pub fn fit(&self, data: &impl Data, trainer: &Automatic) -> Result<Table> {
        self.fit_to(data, trainer)
    }

    fn fit_to(&self, data: &dyn Data, trainer: &Automatic) -> Result<Table> {
        let ((budget, validation, seed), runs) = (trainer.parts(), TRIALS + LONG.0);
        require(budget >= runs, "the budget", budget, &format!("use at least {runs} updates"))?;
        let survey = Survey::of(data.supply())?;
        let rows = survey.rows;
        if rows < 2 {
            return Err(Error::new(
                ErrorKind::Shape,
                "one row shows nothing of how columns go together",
                "give more",
            ));
        }
        let plan = Plan::new(survey, self)?;
        let code = |data: &Dataset| Reader::new(&plan, data, None)?.training_codes();
        let codes = coded(data.supply(), code)?;
        let sample = sample(&codes, (rows, plan.variables.len()), seed)?;
        let (train, held_out) = match validation {
            Some(rows) => (sample, code(rows)?),
            None => sample.hold_out_every(SAMPLE.1.min(sample.rows()))?,
        };

        // The penalty switches off what the data has no use for, so the size need only be enough.
        let hidden_units = self.hidden_units.unwrap_or((2 * rows.isqrt()).next_power_of_two().clamp(16, 128));
        let [short, long] = [train.rows(), rows].map(|rows| Run {
            plan: &plan,
            hidden_units,
            rows,
            rough_from: ROUGH_FROM.0,
            seed,
        });
        let categories: usize = plan.variables.iter().map(|variable| variable.coding.categories()).sum();
        let updates = (WORK / categories / hidden_units.max(1))
            .clamp(UPDATES.0, UPDATES.1)
            .min(EPOCHS * short.batches())
            .min(budget / runs);
        let mut report = short.search(&train, &Puzzle::of(&held_out)?, updates)?;

        // The right penalty falls as the root of the rows, and a longer run needs more.
        report.chosen.l1 *= (2.0 * train.rows() as f64 / rows as f64).sqrt();
        let updates = (LONG.0 * updates).max(LONG.1 * long.batches()).min(budget - report.updates);
        let (model, last) = long.train(&codes, report.chosen.l1, updates, true)?;
        (report.chosen.epochs, report.updates) = (last.epoch, report.updates + last.updates);
        drop(codes);
        Ok(Table::new(plan, model, report))
    }
}

/// About so many of the rows in a random order, without those of no weight.
fn sample(codes: &dyn Data, (rows, columns): (usize, usize), seed: u64) -> Result<Dataset> {
    let (mut stream, mut kept) = (Stream::new(seed, [u64::MAX, 3, 0]), Vec::new());
    codes.supply().each(&mut |chunk| {
        for row in counted_rows(chunk) {
            let key = stream.uniform();
            if key * rows as f64 <= SAMPLE.0 as f64 {
                let cells = (0..columns).map(|column| chunk.get(row, column).map(|code| code as u32));
                kept.push((key, chunk.weight(row), Vec::from_iter(cells)));
            }
        }
        Ok(())
    })?;
    kept.sort_by(|a, b| a.0.total_cmp(&b.0));
    Dataset::from_rows(kept.iter().map(|row| &row.2))?.with_weights(kept.iter().map(|row| row.1))
}

/// Training on so many rows.
struct Run<'p> {
    plan: &'p Plan,
    hidden_units: usize,
    rows: usize,
    rough_from: f64,
    seed: u64,
}

impl Run<'_> {
    fn batch_size(&self) -> usize {
        (self.rows / 10).clamp(32, 100)
    }

    fn batches(&self) -> usize {
        self.rows.div_ceil(self.batch_size())
    }

    /// Whole epochs with at most so many updates, but for those that the ends of chunks add. Only a model that is to be
    /// drawn from needs `jumps`.
    fn train(
        &self,
        codes: &impl Data,
        l1: f64,
        updates: usize,
        jumps: bool,
    ) -> Result<(Model<Assembled>, Report)> {
        let mut model = Model::assemble(&self.plan.assembly(self.hidden_units)?)?;
        let (batch_size, epochs) =
            (self.batch_size().max(self.rows.div_ceil(updates)), (updates / self.batches()).max(1));
        let rate = (RATE.0 / (updates as f64).sqrt()).min(RATE.1);
        let trainer = Pcd::new(TRAINING_SWEEPS)
            .restarts(RESTARTS)
            .jumps(jumps)
            .learning_rate(rate)
            .l1(l1)
            .smoothness((self.rough_from / self.rows as f64).clamp(1.0, 30.0))
            .seed(self.seed);
        model.set_inference(Inference::chains(TRAINING_SWEEPS, 0))?;
        let report =
            model.fit(codes, &trainer.batch_size(batch_size).chains(self.batch_size()).epochs(epochs))?;
        if report.epoch < epochs {
            return Err(Error::new(
                ErrorKind::Stopped,
                "the callback of `watch` stopped the training",
                "let it run to its end for a table",
            ));
        }
        model.set_inference(Inference::chains(SWEEPS, 0))?;
        Ok((model, report))
    }

    /// Goes down from a first penalty while that helps, or else up.
    fn search(&self, train: &Dataset, puzzle: &Puzzle, updates: usize) -> Result<AutomaticReport> {
        let (mut report, mut trial, mut factor) =
            (AutomaticReport::default(), Trial::default(), RATIO.recip());
        trial.l1 = 0.03 / (self.rows as f64).sqrt();
        while report.trials.len() < TRIALS {
            let (model, run) = self.train(train, trial.l1, updates, false)?;
            (trial.epochs, trial.validation) = (run.epoch, puzzle.score(&model)?);
            report.trials.push(trial);
            report.updates += run.updates;
            let to_beat = report.chosen.validation * if factor < 1.0 { 1.0 - CLEAR_GAIN } else { 1.0 };
            match report.trials.len() {
                count if count == 1 || trial.validation > to_beat => report.chosen = trial,
                2 => factor = RATIO,
                _ => break,
            }
            trial.l1 = factor * report.chosen.l1;
        }
        Ok(report)
    }
}
