//! What efh's generated code calls, and the loops that drive it a row at a time.
//!
//! It has no threads and no I/O, and knows no family. With `efh-macros` it is enough to train a model: start
//! at [`rows`]. Most programs depend on `efh` instead, which has all of this and much more.

// The engine builds on the hidden modules. They are not for programs.
#[doc(hidden)]
pub mod constraints;
#[doc(hidden)]
pub mod contract;
#[doc(hidden)]
pub mod error;
mod harmonium;
#[doc(hidden)]
pub mod matrix;
#[doc(hidden)]
pub mod numeric;
#[doc(hidden)]
pub mod parameters;
mod primitives;
#[doc(hidden)]
pub mod record;
#[doc(hidden)]
pub mod row_functions;
pub mod rows;
#[doc(hidden)]
pub mod spec;
#[doc(hidden)]
pub mod units;
#[doc(hidden)]
pub mod verify;

pub use efh_theory::Side;
pub use error::{Error, ErrorKind, Result};
pub use harmonium::{Harmonium, Record};
pub use numeric::Float;
pub use record::Category;
pub use units::{CompiledFamily, Extent};

/// What generated code needs. It changes together with the compiler, and is not for programs.
#[doc(hidden)]
pub mod codegen {
    pub use core::convert::Into;
    pub use core::iter::Iterator;
    pub use core::option::Option::{self, None, Some};
    pub use core::prelude::v1::{Clone, Copy, Default, derive};

    pub use efh_theory::special;

    pub use crate::__resume as resume;
    pub use crate::contract::*;
    pub use crate::matrix::with_scratch;
    pub use crate::numeric::{Draws, Float, RETRY, Real, Stream, Table};
    pub use crate::parameters::{Parameters, Sums};
    pub use crate::primitives::*;
    pub use crate::record::{CodeField, CountsField, LabelField, RealField, TwoValuedField, WholeField};
    pub use crate::record::{Field, FieldInfo, RecordReader, RecordWriter};
    pub use crate::row_functions::*;
    pub use crate::spec::{Count, CountList, Size};
    pub use crate::units::{Argument, Scalars, Vectors};
    pub use crate::verify::verify;
}

/// Leads back to the compiler in a crate that depends on `efh-macros` and `efh-runtime`, not on `efh`.
#[doc(hidden)]
#[macro_export]
macro_rules! __resume {
    ($($state:tt)*) => { ::efh_macros::resume! { $($state)* } };
}
