//! A compiler for exponential-family harmoniums: two-layer models such as RBMs and factor analysis.
//!
//! Declare a model with [`macro@harmonium`], make one with `new`, and train and use it through [`Model`].
//!
//! ```
//! use efh::prelude::*;
//!
//! #[harmonium(visible = Bernoulli, hidden = Bernoulli)]
//! struct Pairs;
//!
//! let data = Dataset::from_rows([[0, 0], [1, 1], [1, 1], [0, 0]])?;
//! let mut model = Pairs::new(data.columns(), 2)?;
//! model.fit(&data, &Exact::default())?;
//! assert!(model.log_likelihood(&data)? > -0.8);
//! # Ok::<(), efh::Error>(())
//! ```
//!
//! # Features
//!
//! All three are on by default. With `default-features = false`, efh is the mathematics alone.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `files` | Reading and writing data files, model files and checkpoints |
//! | `pictures` | The module `pictures`: image grids and plots |
//! | `progress` | Progress bars on a terminal. [`watch`] works without it |
//!
//! # Stability
//!
//! A program that uses what these pages show keeps working in later releases. These may change:
//!
//! - Whatever these pages hide, such as the items of [`trait@Harmonium`] that the macro writes.
//! - The wording of messages, and what `Debug` prints.
//! - The variants and fields of a type that is marked non-exhaustive, which may grow.
//! - The names in the prelude and the items of its traits, which may grow. As with the standard library, a new
//!   one that meets a name of your own needs a qualified path.
//!
//! Take matrix types from [`efh::nalgebra`](nalgebra), which is the version that efh uses, 0.35. That
//! stays as long as these types are in efh's signatures.

#[cfg(any(feature = "files", feature = "pictures"))]
mod atomic;
pub mod families;
#[cfg(feature = "files")]
mod files;
#[cfg(doctest)]
mod manual;
#[cfg(feature = "pictures")]
pub mod pictures;
#[cfg(feature = "progress")]
mod progress;

pub use efh_macros::{Category, Harmonium, family, harmonium};
pub use efh_runtime::{
    Ais, Category, Cd, Cell, Chains, Chunks, ColumnKey, Component, Criterion, Data, Dataset, Em, EmReport,
    Error, ErrorKind, Estimate, Evaluator, Exact, FactorAnalysis, Float, Floor, Frozen, Gradient, Harmonium,
    Imputation, Independent, Inference, Input, LogZ, Model, Moments, Neighbour, Neighbours, OddValues,
    Optimiser, Pcd, Progress, Record, Report, Result, Samples, Sampling, Schedule, Score, Selection, Side,
    Start, StatisticLabel, Tempered, Terms, Trainer, Validation, Verdict, Warning, Work, constructors,
    nalgebra, select_size, show_progress_bars, watch, with_threads,
};
#[cfg(feature = "files")]
pub use files::{
    ChunkFiles, Csv, DatasetFiles, LoadModel, RecordFiles, SaveModel, SklearnFiles, Svmlight, TableFiles,
};

/// What most programs need.
pub mod prelude {
    pub use efh_macros::{Category, Harmonium, harmonium};
    pub use efh_runtime::prelude::*;

    #[cfg(feature = "pictures")]
    pub use crate::pictures::{Curves, Ellipses, ImageGrid};
    #[cfg(feature = "files")]
    pub use crate::{
        ChunkFiles, Csv, DatasetFiles, LoadModel, RecordFiles, SaveModel, SklearnFiles, TableFiles,
    };
}

/// What generated code needs. It changes together with the compiler, and is not for programs.
#[doc(hidden)]
pub mod codegen {
    pub use efh_macros::resume;
    pub use efh_runtime::codegen::*;

    #[cfg(feature = "progress")]
    pub use crate::progress::BARS;
}
