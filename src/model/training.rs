//! The methods that train a model.

use efh_engine::internals::{Mode, suspend};
use efh_engine::{Data, Dataset, Trainer, Verdict};
use efh_runtime::{Float, Result};

use super::Model;

impl<H, T: Float> Model<H, T> {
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
        self.engine.train(data, trainer, Mode::Begin, &mut |_, _| ().flow())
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
        callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        self.train_with(data, trainer, Mode::Begin, callback)
    }

    /// Finishes the run that a callback stopped, or that a checkpoint holds. The result has the same bits as
    /// that of a run which was never stopped. On a new model, this is [`fit`](Self::fit).
    ///
    /// # Errors
    /// The model has weights and no run, the data or the trainer is not the run's, or as for `fit`.
    pub fn resume<M: Trainer>(&mut self, data: &impl Data, trainer: &M) -> Result<M::Report> {
        self.engine.train(data, trainer, Mode::Resume, &mut |_, _| ().flow())
    }

    /// The same, with the callback of [`fit_with`](Self::fit_with).
    ///
    /// # Errors
    /// As for [`resume`](Self::resume).
    pub fn resume_with<M: Trainer, V: Verdict>(
        &mut self,
        data: &impl Data,
        trainer: &M,
        callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        self.train_with(data, trainer, Mode::Resume, callback)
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
        self.engine.train(chunk, trainer, Mode::Partial, &mut |_, _| ().flow())
    }

    fn train_with<M: Trainer, V: Verdict>(
        &mut self,
        data: &dyn Data,
        trainer: &M,
        mode: Mode,
        mut callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        // The callback needs the trainer's model with its types, so the two change places while it runs.
        let mut typed = self.clone();
        self.engine.train(data, trainer, mode, &mut |report, current| {
            std::mem::swap(&mut typed.engine, current);
            let verdict = suspend(|| callback(report, &typed));
            std::mem::swap(&mut typed.engine, current);
            verdict.flow()
        })
    }
}
