//! Batches, threads, trainers and estimators for any harmonium.
//!
//! It is compiled once, for `f32` and `f64`, and sees a model as a `ModelSpec`: no type of a model reaches it.
//! Programs use it through `efh`, which has these types and documents the methods of its `Model`.

mod annealing;
mod assembly;
mod batch;
mod bins;
mod checkpoint;
mod covariates;
mod data;
mod em;
mod exact;
mod feed;
#[allow(missing_docs, reason = "only the benchmarks see inside")]
mod kernels;
mod lanes;
mod missing;
mod mixture;
mod model;
mod modes;
mod newton;
mod partitions;
mod progress;
mod projection;
mod regression;
mod retrieval;
mod sampling;
mod saved;
mod source;
mod threads;
mod train;
mod trainer;

pub use annealing::{Ais, Estimate, LogZ, Warning};
pub use assembly::Assembly;
pub use bins::Bins;
pub use covariates::{ConditionalTrainer, Covariates};
pub use data::{Cell, Chunks, ColumnKey, Data, Dataset};
pub use em::{Em, EmReport, Floor, Start};
pub use missing::Inference;
pub use mixture::{Component, FactorAnalysis};
pub use model::{Gradient, Imputation, Moments, Score, StatisticLabel, Terms};
pub use nalgebra;
pub use progress::{Progress, Verdict, Work, show_progress_bars, watch};
pub use regression::{
    Dependence, Maximum, MaximumLikelihood, Parameter, Part, PatternFit, RatioTest, Standing, Summary,
};
pub use retrieval::{Neighbour, Neighbours};
pub use sampling::{Samples, Sampling};
pub use source::{Input, OddValues};
pub use threads::with_threads;
pub use train::{
    Automatic, AutomaticReport, Cd, Exact, Frozen, Independent, Optimiser, Pcd, Report, Schedule, Tempered,
    Trial, Validation,
};
pub use trainer::Trainer;

/// What `efh` wraps, and what this crate's benchmarks time. It is not for programs.
#[doc(hidden)]
pub mod internals {
    pub use crate::bins::{SavedBins, Tally};
    pub use crate::checkpoint::{SavedRun, Tensor, Tensors, Values};
    pub use crate::covariates::{Conditional, Design, Regressor, Role};
    pub use crate::data::{
        DatasetBuilder, Key, Labels, Shared, Supply, folded, listed, numbered_name, without_underscore,
    };
    pub use crate::feed::{Answer, Topic};
    pub use crate::kernels::{Operands, Outer, Rounded, multiply, transpose};
    pub use crate::model::{Evaluator, Model};
    pub use crate::partitions::Question;
    pub use crate::progress::{Bar, Bars, draw_bars_with, suspend, unless_stopped};
    pub use crate::sampling::{Chains, Held, Value};
    pub use crate::saved::{Saved, SavedBlock};
    pub use crate::source::{label_number, loses_digits, truth};
    pub use crate::trainer::Mode;
}
