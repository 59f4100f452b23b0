//! The JSON that describes a saved model. These types are the format, as `docs/model-format.md` states it.

use std::collections::BTreeMap;
use std::sync::Arc;

use efh_engine::internals::{Saved, SavedBins, SavedBlock, SavedRun, Tensors};
use efh_engine::{Inference, OddValues};
use efh_runtime::error::damaged;
use efh_runtime::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::covariates::CovariatesForm;
use super::table::TableForm;

/// The version that is written. Every earlier one stays readable.
const FORMAT: u64 = 2;
const TENSORS: [&str; 5] = ["lambda", "origins", "theta", "w", "reservoir"];

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    format: u64,
    model: String,
    visible: Vec<Block>,
    hidden: Vec<Block>,
    improper: bool,
    names: Option<Vec<String>>,
    /// Since format 2.
    #[serde(default)]
    places: Vec<usize>,
    labels: Option<BTreeMap<usize, Vec<String>>>,
    /// Since format 2.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    bins: BTreeMap<usize, SavedBins>,
    has_theta: bool,
    has_weights: bool,
    rounds: u32,
    rows_seen: f64,
    total: Option<usize>,
    odd_values: OddValuesForm,
    inference: InferenceForm,
    run: Option<BTreeMap<String, String>>,
    /// Since format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<TableForm>,
    /// Since format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub covariates: Option<CovariatesForm>,
    /// Since format 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    notes: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Block {
    family: String,
    support: String,
    statistics: Vec<String>,
    coupled: Vec<bool>,
    columns: usize,
    categories: Vec<usize>,
    probes: Vec<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OddValuesForm {
    Refuse,
    Missing,
    Impossible,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum InferenceForm {
    Automatic,
    Exact,
    Chains { seed: u64, sweeps: usize },
}

impl Description {
    pub fn of(saved: &Saved) -> Self {
        let [visible, hidden] =
            saved.layers.clone().map(|blocks| blocks.into_iter().map(Block::from).collect());
        Self {
            format: FORMAT,
            model: saved.name.clone(),
            visible,
            hidden,
            improper: saved.improper,
            names: saved.names.clone(),
            places: saved.places.clone(),
            labels: saved.labels.clone(),
            bins: saved.bins.clone(),
            has_theta: saved.has_theta,
            has_weights: saved.has_weights,
            rounds: saved.rounds,
            rows_seen: saved.rows_seen,
            total: saved.total,
            odd_values: match saved.odd_values {
                OddValues::Refuse => OddValuesForm::Refuse,
                OddValues::Missing => OddValuesForm::Missing,
                OddValues::Impossible => OddValuesForm::Impossible,
                other => unreachable!("the format has no word for {other:?}"),
            },
            inference: match saved.inference {
                Inference::Automatic => InferenceForm::Automatic,
                Inference::Exact => InferenceForm::Exact,
                Inference::Chains { seed, sweeps, .. } => InferenceForm::Chains { seed, sweeps },
                other => unreachable!("the format has no word for {other:?}"),
            },
            run: saved.run.as_ref().map(|run| run.settings.clone()),
            table: None,
            covariates: None,
            notes: saved.notes.clone(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data")
    }

    pub fn from_json(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let unreadable = |error| damaged(ErrorKind::Format, format!("the description is damaged: {error}"));
        match serde_json::from_str::<Version>(json).map_err(unreadable)?.format {
            1..=FORMAT => serde_json::from_str(json).map_err(unreadable),
            other => {
                let cause = format!("the file has format {other}, and this efh reads up to format {FORMAT}");
                Err(Error::new(ErrorKind::Format, cause, "use a later version of efh"))
            }
        }
    }

    pub fn with_tensors(self, tensors: Tensors, run: Tensors) -> Result<Saved> {
        let strays = tensors.keys().filter(|name| !TENSORS.contains(&name.as_str()));
        if let Some(stray) = strays.chain(run.keys().filter(|_| self.run.is_none())).next() {
            return Err(damaged(
                ErrorKind::Format,
                format!("the format has no place for a tensor {stray:?}"),
            ));
        }
        Ok(Saved {
            name: self.model,
            layers: [self.visible, self.hidden]
                .map(|blocks| blocks.into_iter().map(SavedBlock::from).collect()),
            improper: self.improper,
            names: self.names,
            places: self.places,
            labels: self.labels,
            bins: self.bins,
            has_theta: self.has_theta,
            has_weights: self.has_weights,
            rounds: self.rounds,
            rows_seen: self.rows_seen,
            total: self.total,
            odd_values: match self.odd_values {
                OddValuesForm::Refuse => OddValues::Refuse,
                OddValuesForm::Missing => OddValues::Missing,
                OddValuesForm::Impossible => OddValues::Impossible,
            },
            inference: match self.inference {
                InferenceForm::Automatic => Inference::Automatic,
                InferenceForm::Exact => Inference::Exact,
                InferenceForm::Chains { seed, sweeps } => Inference::chains(sweeps, seed),
            },
            tensors,
            run: self.run.map(|settings| Arc::new(SavedRun { settings, tensors: run })),
            notes: self.notes,
        })
    }
}

impl From<SavedBlock> for Block {
    fn from(
        SavedBlock { family, support, statistics, coupled, columns, categories, probes }: SavedBlock,
    ) -> Self {
        Self { family, support, statistics, coupled, columns, categories, probes }
    }
}

impl From<Block> for SavedBlock {
    fn from(Block { family, support, statistics, coupled, columns, categories, probes }: Block) -> Self {
        Self { family, support, statistics, coupled, columns, categories, probes }
    }
}
