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
mod optimiser;
mod report;
mod scales;
mod settings;
mod shard;
mod start;
mod stopping;
mod survey;
mod tempered;
mod weight_step;

pub use contrastive::{Cd, Pcd};
pub use exact::Exact;
pub use frozen::Frozen;
pub use independent::Independent;
pub use optimiser::Optimiser;
pub use report::{Report, Verdict};
pub use settings::Schedule;
pub(crate) use settings::require;
pub(crate) use start::Baseline;
pub use stopping::Validation;
pub use tempered::Tempered;

use std::ops::ControlFlow;

use crate::Result;
use crate::contract::Harmonium;
use crate::data::Dataset;
use crate::model::Model;
use crate::numeric::Float;

/// What is called after each epoch.
pub type Callback<'c, R, H, T> = &'c mut dyn FnMut(&R, &Model<H, T>) -> Result<ControlFlow<()>>;

/// Programs cannot name this, and so cannot implement the traits that need it.
pub trait Sealed {}

/// A way to train, with its settings: [`Pcd`], [`Tempered`], [`Cd`], [`Exact`], [`Em`](crate::Em) or
/// [`Independent`].
pub trait Trainer: Sealed {
    /// What the trainer reports.
    type Report;

    #[doc(hidden)]
    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        data: &Dataset,
        callback: Callback<'_, Self::Report, H, T>,
    ) -> Result<Self::Report>;

    /// The units whose likelihood comes from a collapsed variance, and so says nothing of the model's size.
    #[doc(hidden)]
    fn collapsed_columns(_: &Self::Report) -> usize {
        0
    }
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Trains on the data, and returns the last report.
    ///
    /// The first `fit` after `new` starts from the data's moments. A model that was given parameters, or
    /// trained before, continues from where it is.
    ///
    /// # Errors
    /// A setting is out of range, or the data does not suit the model; the model then stays as it was. If
    /// training leaves the finite numbers, the error names the step and the model holds its last good epoch.
    pub fn fit<M: Trainer>(&mut self, data: &Dataset, trainer: &M) -> Result<M::Report> {
        self.fit_with(data, trainer, |_, _| ())
    }

    /// The same, calling back with a report and the model after each epoch. The callback returns `()`, or a
    /// [`ControlFlow`] whose `Break` stops training and keeps the model, or a `Result` of either, whose
    /// error also stops it and is passed on.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_with<M: Trainer, V: Verdict>(
        &mut self,
        data: &Dataset,
        trainer: &M,
        mut callback: impl FnMut(&M::Report, &Self) -> V,
    ) -> Result<M::Report> {
        trainer.train(self, data, &mut |report, model| callback(report, model).flow())
    }
}
