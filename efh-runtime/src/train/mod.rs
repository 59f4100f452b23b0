//! Training: every trainer brings the model's moments to the hybrid joint's.

mod ascent;
mod contrast;
mod contrastive;
mod course;
mod epochs;
mod exact;
mod fit;
mod frozen;
mod independent;
mod jumps;
mod monitor;
mod named;
mod optimiser;
mod report;
mod scales;
mod session;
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
use crate::model::Model;
use crate::numeric::Float;
use crate::state::Feed;

/// What is called after each epoch.
pub type Callback<'c, R, H, T> = &'c mut dyn FnMut(&R, &Model<H, T>) -> Result<ControlFlow<()>>;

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
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Self::Report, H, T>,
    ) -> Result<Self::Report>;

    /// The units whose likelihood comes from a collapsed variance, and so says nothing of the model's size.
    #[doc(hidden)]
    fn collapsed_columns(_: &Self::Report) -> usize {
        0
    }
}
