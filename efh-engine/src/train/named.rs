//! A run's settings in words, which checkpoints hold. They are part of the file format.

use super::settings::{Plan, Settings};
use super::{Mode, Schedule};
use crate::feed::Feed;

impl Settings {
    /// What decides the form of a run's state. `partial_fit` keeps the state while these stay.
    pub fn of_state(&self) -> Vec<(&'static str, String)> {
        let frozen = Vec::from_iter(self.frozen.iter().map(|part| part.description()));
        let stopping = self.early_stopping.as_ref();
        let stopping =
            stopping.map(|stopping| format!("{} rows, patience {}", stopping.rows.rows(), stopping.patience));
        vec![
            ("optimiser", self.optimiser.description()),
            ("centred", self.centred.to_string()),
            ("scaled", self.scaled.to_string()),
            ("frozen", format!("[{}]", frozen.join(", "))),
            ("averaging", self.averaging.to_string()),
            ("early_stopping", stopping.unwrap_or("none".into())),
            ("penalised", self.is_penalised().to_string()),
        ]
    }

    /// The rest of what decides where a run goes.
    pub fn of_course(&self, plan: Plan, feed: &Feed<'_>, mode: Mode) -> Vec<(&'static str, String)> {
        let schedule = match self.schedule {
            Schedule::Constant => "constant".into(),
            Schedule::Linear => "linear".into(),
            Schedule::Cosine => "cosine".into(),
            Schedule::Exponential(last) => format!("exponential to {last}"),
        };
        // Then the first epochs of a longer run are the same.
        let is_open_ended = self.schedule == Schedule::Constant && self.averaging == 0.0;
        let (target, cost) = self.sparsity.unwrap_or_default();
        vec![
            ("method", if mode == Mode::Partial { "partial_fit" } else { "fit" }.into()),
            ("data", feed.description()),
            ("schedule", schedule),
            ("epochs", if is_open_ended { "any".into() } else { plan.epochs.to_string() }),
            ("batch_size", plan.batch_size.to_string()),
            ("learning_rate", plan.learning_rate.to_string()),
            ("weight_decay", self.weight_decay.to_string()),
            ("l1", self.l1.to_string()),
            ("penalty", self.penalty.is_some().to_string()),
            ("sparsity", format!("{target} at a cost of {cost}")),
            ("seed", self.seed.to_string()),
            ("shuffled", self.shuffled.to_string()),
        ]
    }
}
