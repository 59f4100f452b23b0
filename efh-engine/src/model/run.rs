//! The run of training that a model carries.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use efh_runtime::{Error, ErrorKind, Result};

use super::Model;
use crate::checkpoint::{Run, SavedRun, State};

impl Model {
    /// Calls `visit` while the model carries `state`.
    pub(crate) fn carrying<S: State, R>(
        &mut self,
        state: Box<S>,
        visit: impl FnOnce(&mut Self) -> R,
    ) -> (Box<S>, R) {
        self.run = Run::Lent(Mutex::new(state));
        let result = visit(self);
        let Run::Lent(state) = std::mem::take(&mut self.run) else {
            unreachable!("a callback only reads the model")
        };
        let state: Box<dyn Any> = state.into_inner().unwrap_or_else(PoisonError::into_inner);
        (state.downcast().expect("the state is the one that was lent"), result)
    }

    /// The hidden statistics of the last run's chains, one after another.
    pub fn chain_states(&self) -> Option<Vec<f64>> {
        Some(self.run.saved()?.tensors.get("chains")?.values.to_vec())
    }

    /// The run for `resume`, which must have these `settings`. A model without weights has none yet, and
    /// begins one.
    pub(crate) fn run_to_resume(&self, settings: &[(&'static str, String)]) -> Result<Option<Arc<SavedRun>>> {
        match self.run.saved() {
            None if self.given.w => Err(Error::new(
                ErrorKind::Unavailable,
                "the model carries no run to resume",
                "load a file from `save_checkpoint`, or begin a run from these parameters with `fit`",
            )),
            None => Ok(None),
            Some(saved) => saved.expect_settings(settings).map(|()| Some(saved)),
        }
    }
}
