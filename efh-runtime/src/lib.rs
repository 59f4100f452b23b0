//! The runtime that drives efh's generated models. It has no I/O and knows no family.

mod annealing;
mod constraints;
mod contract;
mod data;
mod em;
mod error;
mod exact;
#[allow(missing_docs, reason = "only the benchmarks see inside")]
mod kernels;
mod layer;
mod missing;
mod mixture;
mod model;
mod numeric;
mod primitives;
mod progress;
mod record;
mod retrieval;
mod sampling;
#[doc(hidden)]
pub mod saved;
mod state;
mod threads;
mod train;
mod verify;

pub use annealing::{Ais, Estimate, LogZ, Warning};
pub use contract::{Harmonium, Side};
pub use data::{Cell, Chunks, ColumnKey, Data, Dataset};
#[doc(hidden)]
pub use data::{DatasetBuilder, folded, without_underscore};
pub use em::{Em, EmReport, Floor, Start};
pub use error::{Error, ErrorKind, Result};
pub use missing::Inference;
pub use mixture::{Component, Criterion, FactorAnalysis, Selection, select_size};
pub use model::{Evaluator, Gradient, Imputation, Model, Moments, Score, StatisticLabel, Terms};
pub use nalgebra;
pub use numeric::Float;
pub use progress::{Progress, Work, show_progress_bars, watch};
pub use record::{Category, Record};
pub use retrieval::{Neighbour, Neighbours};
pub use sampling::{Chains, Samples, Sampling};
pub use state::{Input, OddValues};
pub use threads::with_threads;
pub use train::{
    Cd, Exact, Frozen, Independent, Optimiser, Pcd, Report, Schedule, Tempered, Trainer, Validation, Verdict,
};

/// The traits behind `new`, one for each number of sizes. The prelude brings them into scope.
pub mod constructors {
    pub use crate::model::{New0, New1, New2, New3, New4, New5, New6, New7, New8};
}

/// What most programs need.
pub mod prelude {
    pub use crate::annealing::Ais;
    pub use crate::constructors::{New0 as _, New1 as _, New2 as _, New3 as _, New4 as _};
    pub use crate::constructors::{New5 as _, New6 as _, New7 as _, New8 as _};
    pub use crate::record::{Category, Record};
    pub use crate::{
        Cd, Chunks, Component, Dataset, Em, Exact, Frozen, Harmonium, Imputation, Independent, Inference,
        Model, OddValues, Optimiser, Pcd, Sampling, Schedule, Side, Tempered, Terms,
    };
}

/// What generated code needs. It changes together with the compiler, and is not for programs.
#[doc(hidden)]
pub mod codegen {
    pub use crate::__resume as resume;
    pub use crate::contract::*;
    pub use crate::layer::{Layer, Scalars, Vectors};
    pub use crate::numeric::{Draws, Float, Real, Stream, Table, special};
    pub use crate::primitives::*;
    pub use crate::progress::{BARS, Bar, Bars};
    pub use crate::record::{CodeField, CountsField, LabelField, RealField, TwoValuedField, WholeField};
    pub use crate::record::{Field, FieldInfo, RecordColumn, RecordReader, RecordWriter, record_columns};
    pub use crate::verify::verify;
    pub use core::iter::Iterator;
    pub use core::option::Option::{self, None, Some};
}

/// What this crate's benchmarks time. It is not for programs.
#[doc(hidden)]
pub mod internals {
    pub use crate::kernels::{Operands, Outer, Panels, Rows, Segment, multiply, transpose};
}

/// Leads back to the compiler in a crate that depends on `efh-macros` and `efh-runtime`, not on `efh`.
#[doc(hidden)]
#[macro_export]
macro_rules! __resume {
    ($($state:tt)*) => { ::efh_macros::resume! { $($state)* } };
}
