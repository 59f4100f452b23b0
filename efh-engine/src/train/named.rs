//! A run's settings in words, which checkpoints hold. They are part of the file format.

use efh_runtime::contract::Side;

use super::settings::{Plan, Settings};
use super::{Frozen, Mode, Optimiser, Schedule};
use crate::checkpoint::{Archive, SavedRun};
use crate::feed::Feed;
use crate::model::Model;
use crate::source::Input;

/// The scaled weights at which a program's own penalty is told from another.
const PROBES: [f64; 6] = [-7.3, -0.61, -0.013, 0.017, 0.83, 5.9];

impl Settings {
    /// The settings of one call: in the layer's own columns, and with those of a resumed run in place of defaults.
    pub fn for_call(&self, model: &Model, feed: &Feed<'_>, mode: Mode) -> Self {
        let mut this = self.clone();
        for part in &mut this.frozen {
            if let Frozen::Unit(Side::Visible, column) = part {
                *column = feed.schema.column_at(*column);
            }
        }
        if let Some(run) = model.run.saved().filter(|_| mode == Mode::Resume) {
            this.fill_from(&run);
        }
        this
    }

    fn fill_from(&mut self, run: &SavedRun) {
        macro_rules! fill {
            ($parse:expr => $($name:ident),*) => { $(run.fill(&self.chosen, stringify!($name), &mut self.$name, $parse);)* };
        }
        let is_tempered = self.temperatures.is_some();
        fill!(|text| text.parse().ok() => centred, scaled, averaging, weight_decay, l1, squared_l1, pooling, smoothness, seed, shuffled, sweeps, jumps, restarts);
        fill!(|text| text.parse().ok().map(Some) => batch_size, learning_rate, chains);
        fill!(|text| text.parse().ok().filter(|&count| count > 1 && is_tempered).map(Some) => temperatures);
        fill!(Optimiser::of_description => optimiser);
        fill!(Frozen::of_descriptions => frozen);
        fill!(|text| match text {
            "constant" => Some(Schedule::Constant),
            "linear" => Some(Schedule::Linear),
            "cosine" => Some(Schedule::Cosine),
            _ => text.strip_prefix("exponential to ")?.parse().ok().map(Schedule::Exponential),
        } => schedule);
        fill!(|text| {
            let (target, cost) = text.split_once(" at a cost of ").filter(|(_, cost)| *cost != "0")?;
            Some(Some((target.parse().ok()?, cost.parse().ok()?)))
        } => sparsity);
        // The words leave the number open where it may grow.
        let mut epochs = 0;
        fill!(|_| Archive::Restoring(&run.tensors).count("report.epochs", &mut epochs).ok().map(|()| Some(epochs)) => epochs);
    }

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
    pub fn of_course(
        &self,
        plan: Plan,
        model: &Model,
        (feed, mode): (&Feed<'_>, Mode),
    ) -> Vec<(&'static str, String)> {
        let schedule = match self.schedule {
            Schedule::Constant => "constant".into(),
            Schedule::Linear => "linear".into(),
            Schedule::Cosine => "cosine".into(),
            Schedule::Exponential(last) => format!("exponential to {last}"),
        };
        // Then the first epochs of a longer run are the same.
        let is_open_ended = self.schedule == Schedule::Constant && self.averaging == 0.0;
        let (target, cost) = self.sparsity.unwrap_or_default();
        let slopes = self.penalty.as_ref().map(|penalty| format!("{:.6?}", PROBES.map(&*penalty.0)));
        let validation = self.early_stopping.as_ref().and_then(|stopping| {
            let mut named = model.clone();
            named.schema = feed.schema.clone();
            Some(format!(
                "{:016x}",
                named.source(Side::Visible, stopping.rows.raw()).ok()?.hash(model.columns(Side::Visible))
            ))
        });
        let [data, hash] = feed.census.named();
        vec![
            ("method", if mode == Mode::Partial { "partial_fit" } else { "fit" }.into()),
            data,
            hash,
            ("validation_hash", validation.unwrap_or("none".into())),
            ("schedule", schedule),
            ("epochs", if is_open_ended { "any".into() } else { plan.epochs.to_string() }),
            ("batch_size", plan.batch_size.to_string()),
            ("learning_rate", plan.learning_rate.to_string()),
            ("weight_decay", self.weight_decay.to_string()),
            ("l1", self.l1.to_string()),
            ("squared_l1", self.squared_l1.to_string()),
            ("pooling", self.pooling.to_string()),
            ("smoothness", self.smoothness.to_string()),
            ("restarts", self.restarts.to_string()),
            ("penalty", self.penalty.is_some().to_string()),
            ("penalty_slopes", slopes.unwrap_or("none".into())),
            ("sparsity", format!("{target} at a cost of {cost}")),
            ("seed", self.seed.to_string()),
            ("shuffled", self.shuffled.to_string()),
        ]
    }
}
