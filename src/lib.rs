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
//! Take matrix types from [`efh::nalgebra`], which is the version that efh uses, 0.35. That
//! stays as long as these types are in efh's signatures.

// `compiled_family!` names this crate.
extern crate self as efh;

#[cfg(any(feature = "files", feature = "pictures"))]
mod atomic;
pub mod families;
#[cfg(feature = "files")]
mod files;
#[cfg(doctest)]
mod manual;
mod model;
#[cfg(feature = "pictures")]
pub mod pictures;
#[cfg(feature = "progress")]
mod progress;
mod selection;
mod table;

pub use efh_engine::{
    Ais, Assembly, Automatic, AutomaticReport, Bins, Cd, Cell, Chunks, ColumnKey, Component,
    ConditionalTrainer, Covariates, Data, Dataset, Dependence, Em, EmReport, Estimate, Exact, FactorAnalysis,
    Floor, Frozen, Gradient, Imputation, Independent, Inference, Input, LogZ, Maximum, MaximumLikelihood,
    Moments, Neighbour, Neighbours, OddValues, Optimiser, Parameter, Part, PatternFit, Pcd, Progress,
    RatioTest, Report, Samples, Sampling, Schedule, Score, Standing, Start, StatisticLabel, Summary,
    Tempered, Terms, Trainer, Trial, Validation, Verdict, Warning, Work, nalgebra, show_progress_bars, watch,
    with_threads,
};
pub use efh_macros::{Category, Harmonium, compiled_family, family, harmonium};
#[doc(inline)]
pub use efh_runtime::{
    Category, CompiledFamily, Error, ErrorKind, Extent, Float, Harmonium, Record, Result, Side, rows,
};
#[cfg(feature = "files")]
pub use files::{
    AnyModel, ChunkFiles, Csv, DatasetFiles, LoadModel, RecordFiles, SaveModel, SklearnFiles, Svmlight,
    TableFiles,
};

pub use model::{Assembled, Chains, Conditional, Evaluator, Model};
pub use selection::{Criterion, Selection, select_size};
pub use table::{ColumnUnit, DateOrder, Pooled, Prediction, Table, TableOptions};

/// The traits behind `new`, one for each number of sizes. The prelude brings them into scope.
pub mod constructors {
    pub use crate::model::{New0, New1, New2, New3, New4, New5, New6, New7, New8};
}

/// What most programs need.
pub mod prelude {
    pub use efh_macros::{Category, Harmonium, harmonium};
    pub use efh_runtime::{Category, Harmonium, Record, Side};

    pub use crate::constructors::{New0 as _, New1 as _, New2 as _, New3 as _, New4 as _};
    pub use crate::constructors::{New5 as _, New6 as _, New7 as _, New8 as _};
    pub use crate::{
        Ais, Automatic, Cd, Chunks, Component, Conditional, Covariates, Dataset, Em, Exact, Frozen,
        Imputation, Independent, Inference, MaximumLikelihood, Model, OddValues, Optimiser, Pcd, Sampling,
        Schedule, Table, Tempered, Terms,
    };

    #[cfg(feature = "pictures")]
    pub use crate::pictures::{Curves, Ellipses, ImageGrid, Margins, Profiles};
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
}
