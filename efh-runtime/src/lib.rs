//! The runtime that drives efh's generated models. It has no I/O and knows no family.

mod contract;

mod data;
#[doc(hidden)]
pub use data::DatasetBuilder;
pub use data::{Cell, Dataset};

mod error;

mod kernels;

mod numeric;

pub use contract::Harmonium;
pub use error::{Error, ErrorKind, Result};
pub use nalgebra;

/// What generated code needs. It changes together with the compiler, and is not for programs.
#[doc(hidden)]
pub mod codegen {
    pub use crate::contract::*;
    pub use crate::numeric::{Draws, Float, Real};
    pub use core::option::Option::{self, None, Some};
}
