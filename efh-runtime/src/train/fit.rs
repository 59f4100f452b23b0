//! The methods that train a model.

use super::{Callback, Mode, Trainer, Verdict};
use crate::Result;
use crate::contract::Harmonium;
use crate::data::{Data, Dataset, Supply};
use crate::model::Model;
use crate::numeric::Float;
use crate::progress::suspend;
use crate::state::Feed;

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Trains on a [`Dataset`] or a stream of [`Chunks`](crate::Chunks), and returns the last report.
    ///
    /// The first `fit` after `new` starts from the data's moments. A model that was given parameters, loaded
    /// or trained before continues from them, with a new optimiser and new chains.
    ///
    /// # Errors
    /// A setting is out of range, or the data does not suit the model; the model then stays as it was. If
    /// training leaves the finite numbers, the error names the step and the model holds its last good epoch.
    /// If a stream fails after a gradient trainer's first epoch, the model holds a run that
    /// [`resume`](Self::resume) can finish.
    pub fn fit<M: Trainer>(&mut self, data: &impl Data, trainer: &M) -> Result<M::Report> {
        self.train(data.supply(), trainer, Mode::Begin, &mut |_, _| ().flow())
    }

    /// The same, calling back with a report and the model after each epoch. The callback returns `()`, or a
    /// [`ControlFlow`](std::ops::ControlFlow) whose `Break` stops training and keeps the model, or a `Result`
    /// of either, whose error does the same and is passed on.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_with<M: Trainer, V: Verdict>(
        &mut self,
        data: &impl Data,
        trainer: &M,
        mut callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        self.train(data.supply(), trainer, Mode::Begin, &mut |report, model| {
            suspend(|| callback(report, model)).flow()
        })
    }

    /// Finishes the run that a callback stopped, or that a checkpoint holds. The result has the same bits as
    /// that of a run which was never stopped. On a new model, this is [`fit`](Self::fit).
    ///
    /// # Errors
    /// The model has weights and no run, the data or the trainer is not the run's, or as for `fit`.
    pub fn resume<M: Trainer>(&mut self, data: &impl Data, trainer: &M) -> Result<M::Report> {
        self.train(data.supply(), trainer, Mode::Resume, &mut |_, _| ().flow())
    }

    /// The same, with the callback of [`fit_with`](Self::fit_with).
    ///
    /// # Errors
    /// As for [`resume`](Self::resume).
    pub fn resume_with<M: Trainer, V: Verdict>(
        &mut self,
        data: &impl Data,
        trainer: &M,
        mut callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        self.train(data.supply(), trainer, Mode::Resume, &mut |report, model| {
            suspend(|| callback(report, model)).flow()
        })
    }

    /// Learns from one more chunk of rows that will not come again.
    ///
    /// A gradient trainer makes one pass at its first learning rate, and keeps its optimiser and its chains
    /// from call to call. [`Em`](crate::Em) fits a mixture to the first chunk, and takes one step for each
    /// later one. The first chunk settles the start, the names and the labels, so it should be typical.
    ///
    /// # Errors
    /// The trainer needs all the rows or the run's end, as early stopping and averaging do, or as for
    /// [`fit`](Self::fit).
    pub fn partial_fit<M: Trainer>(&mut self, chunk: &Dataset, trainer: &M) -> Result<M::Report> {
        self.train(chunk.supply(), trainer, Mode::Partial, &mut |_, _| ().flow())
    }

    fn train<M: Trainer>(
        &mut self,
        rows: Supply<'_>,
        trainer: &M,
        mode: Mode,
        callback: Callback<'_, M::Report, H, T>,
    ) -> Result<M::Report> {
        let mut sample = None;
        let feed = Feed::new(self, rows, &mut sample)?;
        trainer.train(self, &feed, mode, callback)
    }
}
