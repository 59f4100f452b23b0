//! What all trainers have in common.

use std::ops::ControlFlow;

use efh_runtime::Result;
use efh_runtime::contract::Side;

use crate::data::Data;
use crate::feed::Feed;
use crate::model::Model;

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

/// A way to train, with its settings: [`Automatic`](crate::Automatic), [`Pcd`](crate::Pcd), [`Tempered`](crate::Tempered),
/// [`Cd`](crate::Cd), [`Exact`](crate::Exact), [`Em`](crate::Em), [`MaximumLikelihood`](crate::MaximumLikelihood) or
/// [`Independent`](crate::Independent).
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
