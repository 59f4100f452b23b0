//! Training: every trainer brings the model's moments to the hybrid joint's.

mod ascent;
mod contrast;
mod contrastive;

mod epochs;
mod exact;

mod frozen;
mod independent;
mod jumps;
mod monitor;
mod named;
mod optimiser;
mod replicas;
mod report;
mod scales;
mod session;
mod settings;
mod shard;

mod stopping;
mod traversal;
mod weight_step;
mod window;

use std::ops::ControlFlow;

use efh_runtime::contract::Side;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

pub use contrastive::{Cd, Pcd, Tempered};
pub use exact::Exact;
pub use frozen::Frozen;
pub use independent::Independent;
pub use optimiser::Optimiser;
pub use report::Report;
pub use settings::Schedule;

pub use stopping::Validation;

use crate::data::Data;
use crate::feed::Feed;
use crate::model::Model;
use crate::source::Source;

/// What is called after each epoch. It leaves the model as it finds it.
pub type Callback<'c, R> = &'c mut dyn FnMut(&R, &mut Model) -> Result<ControlFlow<()>>;

/// What a call does with the run that the model carries.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// It begins another.
    Begin,
    /// It takes the run up where it stopped.
    Resume,
    /// It adds one chunk to the run.
    Partial,
}

/// Programs cannot name this, and so cannot implement the trait that needs it.
pub trait Sealed {}

/// A way to train, with its settings: [`Pcd`], [`Tempered`], [`Cd`], [`Exact`], [`Em`](crate::Em) or
/// [`Independent`].
pub trait Trainer: Sealed {
    /// What the trainer reports.
    type Report;

    #[doc(hidden)]
    fn train(
        &self,
        model: &mut Model,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Self::Report>,
    ) -> Result<Self::Report>;

    /// The units whose likelihood comes from a collapsed variance, and so says nothing of the model's size.
    #[doc(hidden)]
    fn collapsed_columns(_: &Self::Report) -> usize {
        0
    }
}

impl Model {
    pub fn train<M: Trainer>(
        &mut self,
        data: &dyn Data,
        trainer: &M,
        mode: Mode,
        callback: Callback<'_, M::Report>,
    ) -> Result<M::Report> {
        let mut sample = None;
        let feed = Feed::new(&self.schema, self.layout(Side::Visible), data.supply(), &mut sample)?;
        trainer.train(self, &feed, mode, callback)
    }
}

/// Refuses starting parameters that the model's precision cannot hold.
fn check_start(model: &Model, start: &Parameters<f64>, source: &Source<'_>) -> Result<()> {
    model.parameters.rounded(start).check().map_err(|error| {
        let cause = format!("the data gives no valid start: {}", error.cause());
        let placed = Error::new(ErrorKind::Value, cause, "rescale the column, or use a model in f64");
        error.column().into_iter().fold(placed, |error, column| source.at_column(error, column))
    })
}
