//! The settings that all gradient trainers share, and their defaults.

use std::sync::Arc;

use efh_runtime::Result;
use efh_runtime::error::require;

use super::stopping::EarlyStopping;
use super::{Frozen, Mode, Optimiser};
use crate::checkpoint::Chosen;

/// How the learning rate changes over a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Schedule {
    /// It stays.
    Constant,
    /// It falls in a straight line to zero.
    #[default]
    Linear,
    /// It falls to zero along half a cosine wave.
    Cosine,
    /// It falls geometrically, to this share of itself at the end.
    Exponential(f64),
}

impl Schedule {
    /// The share of the rate that applies when `done` of the run has passed.
    pub(super) fn factor(self, done: f64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Linear => 1.0 - done,
            Self::Cosine => (1.0 + (std::f64::consts::PI * done).cos()) / 2.0,
            Self::Exponential(last) => last.powf(done),
        }
    }
}

/// The slope of a user's penalty at a scaled weight.
#[derive(Clone)]
pub(super) struct Penalty(pub Arc<dyn Fn(f64) -> f64 + Send + Sync>);

impl std::fmt::Debug for Penalty {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Penalty")
    }
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub epochs: Option<usize>,
    pub batch_size: Option<usize>,
    pub learning_rate: Option<f64>,
    pub schedule: Schedule,
    pub optimiser: Optimiser,
    pub weight_decay: f64,
    pub l1: f64,
    pub squared_l1: f64,
    pub pooling: f64,
    pub smoothness: f64,
    pub penalty: Option<Penalty>,
    /// The target and the cost.
    pub sparsity: Option<(f64, f64)>,
    pub averaging: f64,
    pub frozen: Vec<Frozen>,
    pub early_stopping: Option<EarlyStopping>,
    pub seed: u64,
    pub shuffled: bool,
    pub centred: bool,
    pub scaled: bool,
    /// The rest are for the trainers with chains.
    pub sweeps: usize,
    pub chains: Option<usize>,
    pub jumps: bool,
    pub restarts: f64,
    pub temperatures: Option<usize>,
    pub chosen: Chosen,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            epochs: None,
            batch_size: None,
            learning_rate: None,
            schedule: Schedule::default(),
            optimiser: Optimiser::default(),
            weight_decay: 0.0,
            l1: 0.0,
            squared_l1: 0.0,
            pooling: 0.0,
            smoothness: 1.0,
            penalty: None,
            sparsity: None,
            averaging: 0.0,
            frozen: Vec::new(),
            early_stopping: None,
            seed: 0,
            shuffled: true,
            centred: true,
            scaled: true,
            sweeps: 1,
            chains: None,
            jumps: true,
            restarts: 0.0,
            temperatures: None,
            chosen: Chosen::default(),
        }
    }
}

/// The settings that depend on the data and the model.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
    pub schedule: Schedule,
}

impl Settings {
    /// A step adds the gradient to the parameters as it is.
    pub fn is_plain(&self) -> bool {
        !(self.centred || self.scaled || self.optimiser.has_memory() || self.is_penalised())
            && self.frozen.is_empty()
    }

    pub fn is_penalised(&self) -> bool {
        [self.weight_decay, self.l1, self.squared_l1, self.pooling].iter().any(|&cost| cost > 0.0)
            || self.penalty.is_some()
            || self.sparsity.is_some()
    }

    /// `batch_size` and `updates` are the trainer's defaults.
    pub fn plan(
        &self,
        (rows, mode): (usize, Mode),
        weights: usize,
        batch_size: usize,
        updates: usize,
    ) -> Result<Plan> {
        let batch_size = self.batch_size.unwrap_or(batch_size).min(rows);
        require(batch_size > 0, "the batch size", 0, "use at least 1")?;
        let is_partial = mode == Mode::Partial;
        let needs_end = self.averaging > 0.0 || self.early_stopping.is_some();
        require(
            !(is_partial && needs_end),
            "averaging or early stopping",
            "set for `partial_fit`",
            "leave it out, or give `fit` a stream of `Chunks`",
        )?;
        let automatic = if is_partial { 1 } else { updates.div_ceil(rows.div_ceil(batch_size)).max(10) };
        let epochs = self.epochs.unwrap_or(automatic);
        require(epochs > 0, "the number of epochs", 0, "use at least 1")?;
        // All the weights of a unit move at once, so a larger model takes smaller steps.
        let automatic = (0.6 / (weights as f64).sqrt()).min(0.03) * self.optimiser.rate_factor();
        let rate = self.learning_rate.unwrap_or(automatic);
        require(rate > 0.0 && rate.is_finite(), "the learning rate", rate, "use a positive number")?;
        let (target, cost) = self.sparsity.unwrap_or_default();
        for (name, value) in [
            ("the weight decay", self.weight_decay),
            ("the L1 penalty", self.l1),
            ("the squared L1 penalty", self.squared_l1),
            ("the cost of sparsity", cost),
        ] {
            require(value >= 0.0 && value.is_finite(), name, value, "use 0 or a positive number")?;
        }
        require(
            target.is_finite(),
            "the sparsity target",
            target,
            "use a mean that the hidden units can have",
        )?;
        require(
            (0.0..=1.0).contains(&self.averaging),
            "the averaged share",
            self.averaging,
            "use a number from 0 to 1",
        )?;
        require(
            (0.0..=1.0).contains(&self.pooling),
            "the pooled share",
            self.pooling,
            "use a number from 0 to 1",
        )?;
        require(
            (0.1..=1000.0).contains(&self.smoothness),
            "the smoothness",
            self.smoothness,
            "use from 0.1 to 1,000",
        )?;
        if let Schedule::Exponential(last) = self.schedule {
            require(
                last > 0.0 && last <= 1.0,
                "the schedule's last share",
                last,
                "use a number above 0, up to 1",
            )?;
        }
        self.optimiser.check()?;
        let schedule = if is_partial { Schedule::Constant } else { self.schedule };
        Ok(Plan { epochs, batch_size, learning_rate: rate, schedule })
    }
}

/// Gives a trainer with a `settings` field the shared setters. They never fail; `fit` checks.
macro_rules! shared_setters {
    ($trainer:ty) => {
        $crate::train::settings::shared_setters! { @each $trainer;
            /// The passes over the data. By default at least 10, more for a small data set, and 1 in `partial_fit`.
            epochs(epochs: usize) = Some(epochs);
            /// The rows in one update. The last batch of an epoch may be smaller.
            batch_size(rows: usize) = Some(rows);
            /// The first learning rate. By default it follows the optimiser and the size of W.
            learning_rate(rate: f64) = Some(rate);
            /// How the learning rate changes; by default it falls in a straight line to zero.
            schedule(schedule: $crate::Schedule) = schedule;
            /// How a gradient becomes a step; Adam by default.
            optimiser(optimiser: $crate::Optimiser) = optimiser;
            /// Subtracts `decay`/2 times the sum of the squared, scaled weights from the mean
            /// log-likelihood; 0 by default.
            weight_decay(decay: f64) = decay;
            /// Subtracts `cost` times the sum of the scaled weights' absolute values; 0 by default.
            l1(cost: f64) = cost;
            /// For each hidden statistic, subtracts `cost`/2 times the squared sum of its scaled weights' absolute values,
            /// over their number; 0 by default. Unlike `l1`, it presses the weakest units least.
            squared_l1(cost: f64) = cost;
            /// Moves the mean that each unit of bits or counts is fitted to this share of the way to that of its whole
            /// block; 0 by default. It suits many like columns with few events in each.
            pooling(share: f64) = share;
            /// How many times more slowly the weights of an ordered unit learn any shape but a trend, and how many times
            /// more those shapes are penalised; 1 by default. Few rows want more.
            smoothness(factor: f64) = factor;
            /// Subtracts a penalty of your own for each scaled weight, given as its derivative.
            penalty(slope: impl Fn(f64) -> f64 + Send + Sync + 'static) = Some($crate::train::settings::Penalty(std::sync::Arc::new(slope)));
            /// Adds `cost` × (`target` − the batch's unweighted mean) to the gradient of each coupled hidden bias.
            sparsity(target: f64, cost: f64) = Some((target, cost));
            /// Makes the model the mean of the parameters over this last share of the updates; 0 by default.
            averaging(share: f64) = share;
            /// Leaves these parameters as they are at the start. A later call replaces the list.
            frozen(parts: impl IntoIterator<Item = $crate::Frozen>) = parts.into_iter().collect();
            /// Scores `rows` after each epoch, stops once `patience` epochs bring no better score, and keeps
            /// the best model, with its report. [`Validation`](crate::Validation) says which score.
            early_stopping(rows: &$crate::Dataset, patience: usize) = Some($crate::train::stopping::EarlyStopping { rows: rows.clone(), patience });
            /// The seed of the starting weights, the order of the rows and the chains; 0 by default.
            seed(seed: u64) = seed;
            /// Whether each epoch takes the rows in a new order; true by default.
            shuffled(shuffled: bool) = shuffled;
            /// Whether steps are taken for statistics minus their means; true by default.
            centred(centred: bool) = centred;
            /// Whether steps are scaled to each statistic's spread; true by default.
            scaled(scaled: bool) = scaled;
        }
    };
    (@each $trainer:ty; $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) = $value:expr;)*) => {
        impl $crate::trainer::Sealed for $trainer {}

        impl $trainer {$(
            $(#[$doc])*
            #[must_use]
            pub fn $name(mut self, $($argument: $type),*) -> Self {
                self.settings.$name = $value;
                self.settings.chosen = self.settings.chosen.with(stringify!($name));
                self
            }
        )*}
    };
}
pub(super) use shared_setters;
