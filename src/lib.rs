//! A compiler for exponential-family harmoniums.

pub use efh_runtime::*;
