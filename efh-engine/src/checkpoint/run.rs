//! The run of training that a model carries, so that it can be saved and taken up again.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use efh_runtime::{Error, ErrorKind, Result};

use super::{Archive, Tensors};

/// A run between two of its epochs or steps.
#[derive(Clone, Debug)]
pub struct SavedRun {
    /// All that decides how the run goes on, and is not in the tensors.
    pub settings: BTreeMap<String, String>,
    /// The optimiser, the chains and the counters.
    pub tensors: Tensors,
}

/// The names of the settings that a program has set. Two trainers with the same values are equal whatever these are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chosen(Vec<&'static str>);

impl Chosen {
    pub fn with(mut self, name: &'static str) -> Self {
        self.0.push(name);
        self
    }
}

impl PartialEq for Chosen {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What a trainer keeps from one epoch or step to the next.
pub(crate) trait State: Any + Send {
    fn settings(&self) -> &[(&'static str, String)];

    fn exchange(&mut self, archive: &mut Archive<'_>) -> Result<()>;
}

impl SavedRun {
    fn of(state: &mut dyn State) -> Arc<Self> {
        let mut tensors = Tensors::new();
        state.exchange(&mut Archive::Saving(&mut tensors)).expect("only restoring can fail");
        let settings = state.settings().iter().map(|(name, value)| (name.to_string(), value.clone()));
        Arc::new(Self { settings: settings.collect(), tensors })
    }

    /// Gives a setting that the program has not `chosen` the value that it has in this run, if `parse` can read that.
    pub(crate) fn fill<V>(
        &self,
        chosen: &Chosen,
        name: &str,
        setting: &mut V,
        parse: impl FnOnce(&str) -> Option<V>,
    ) {
        if let Some(value) =
            self.settings.get(name).filter(|_| !chosen.0.contains(&name)).and_then(|text| parse(text))
        {
            *setting = value;
        }
    }

    /// Refuses to go on under other `settings`. An earlier format did not hold them all.
    pub(crate) fn expect_settings(&self, settings: &[(&'static str, String)]) -> Result<()> {
        let saved = |name: &str| self.settings.get(name).map_or("unknown", String::as_str);
        let mut others = Vec::from_iter(
            settings
                .iter()
                .filter(|(name, value)| self.settings.get(*name).is_some_and(|saved| saved != value)),
        );
        if others.is_empty() {
            return Ok(());
        }
        // Another trainer has other settings, and other data other defaults.
        if let Some(&cause) = others.iter().find(|(name, _)| ["trainer", "data"].contains(name)) {
            others = vec![cause];
        }
        let theirs =
            Vec::from_iter(others.iter().map(|(name, _)| format!("{name} = {}", saved(name)))).join(", ");
        let own = Vec::from_iter(others.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ");
        Err(Error::new(
            ErrorKind::Setting,
            format!("the run to resume has {theirs}, and this call has {own}"),
            "give `resume` the data and the trainer that began the run, or begin another with `fit`",
        ))
    }
}

#[derive(Default)]
pub(crate) enum Run {
    #[default]
    None,
    /// The trainer's own state, while its callback runs. Nothing is copied unless the callback asks.
    Lent(Mutex<Box<dyn State>>),
    Kept(Arc<SavedRun>),
}

impl Run {
    pub fn kept(state: &mut dyn State) -> Self {
        Self::Kept(SavedRun::of(state))
    }

    pub fn saved(&self) -> Option<Arc<SavedRun>> {
        match self {
            Self::None => None,
            Self::Lent(state) => {
                Some(SavedRun::of(&mut **state.lock().unwrap_or_else(PoisonError::into_inner)))
            }
            Self::Kept(saved) => Some(saved.clone()),
        }
    }
}

impl Clone for Run {
    fn clone(&self) -> Self {
        self.saved().map_or(Self::None, Self::Kept)
    }
}
