//! A compiler for exponential-family harmoniums.

pub use efh_macros::{Harmonium, harmonium};
pub use efh_runtime::*;

mod files;
pub use files::{Csv, DatasetFiles};
