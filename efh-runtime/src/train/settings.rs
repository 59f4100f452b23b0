//! The settings that all gradient trainers share, and their defaults.

use super::Optimiser;
use crate::{Error, ErrorKind, Result};

/// How the learning rate changes over a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Schedule {
    /// It stays.
    Constant,
    /// It falls in a straight line to zero.
    #[default]
    Linear,
}

impl Schedule {
    /// The share of the rate that applies when `done` of the run has passed.
    pub(super) fn factor(self, done: f64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Linear => 1.0 - done,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    pub epochs: Option<usize>,
    pub batch_size: Option<usize>,
    pub learning_rate: Option<f64>,
    pub schedule: Schedule,
    pub optimiser: Optimiser,
    pub weight_decay: f64,
    pub seed: u64,
    pub shuffled: bool,
    pub centred: bool,
    pub scaled: bool,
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
            seed: 0,
            shuffled: true,
            centred: true,
            scaled: true,
        }
    }
}

/// The settings that depend on the data and the model.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub epochs: usize,
    pub batch_size: usize,
    pub learning_rate: f64,
}

impl Settings {
    /// A step adds the gradient to the parameters as it is.
    pub fn is_plain(&self) -> bool {
        !(self.centred || self.scaled || self.optimiser.has_memory() || self.weight_decay > 0.0)
    }

    /// `batch_size` and `updates` are the trainer's defaults.
    pub fn plan(&self, rows: usize, weights: usize, batch_size: usize, updates: usize) -> Result<Plan> {
        let batch_size = self.batch_size.unwrap_or(batch_size).min(rows);
        require(batch_size > 0, "the batch size", 0, "use at least 1")?;
        let epochs = self.epochs.unwrap_or_else(|| updates.div_ceil(rows.div_ceil(batch_size)).max(10));
        require(epochs > 0, "the number of epochs", 0, "use at least 1")?;
        // All the weights of a unit move at once, so a larger model takes smaller steps.
        let automatic = (0.6 / (weights as f64).sqrt()).min(0.03) * self.optimiser.rate_factor();
        let rate = self.learning_rate.unwrap_or(automatic);
        require(rate > 0.0 && rate.is_finite(), "the learning rate", rate, "use a positive number")?;
        let decay = self.weight_decay;
        require(decay >= 0.0 && decay.is_finite(), "the weight decay", decay, "use 0 or a positive number")?;
        self.optimiser.check()?;
        Ok(Plan { epochs, batch_size, learning_rate: rate })
    }
}

/// Refuses a setting unless it is `valid`.
pub(crate) fn require(valid: bool, name: &str, value: impl std::fmt::Display, remedy: &str) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::new(ErrorKind::Setting, format!("{name} is {value}"), remedy)) }
}

/// Gives a trainer with a `settings` field the shared setters. They never fail; `fit` checks.
macro_rules! shared_setters {
    ($trainer:ty) => {
        $crate::train::settings::shared_setters! { @each $trainer;
            /// The passes over the data. By default at least 10, and more for a small data set.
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
    (@each $trainer:ty; $($(#[$doc:meta])* $name:ident($argument:ident: $type:ty) = $value:expr;)*) => {
        impl $crate::train::Sealed for $trainer {}

        impl $trainer {$(
            $(#[$doc])*
            #[must_use]
            pub fn $name(mut self, $argument: $type) -> Self {
                self.settings.$name = $value;
                self
            }
        )*}
    };
}
pub(super) use shared_setters;
