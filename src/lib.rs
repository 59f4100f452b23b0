//! A compiler for exponential-family harmoniums.

mod files;

pub use efh_macros::{Harmonium, harmonium};
pub use efh_runtime::*;
pub use files::{Csv, DatasetFiles};

/// What most programs need.
pub mod prelude {
    pub use efh_macros::{Harmonium, harmonium};
    pub use efh_runtime::prelude::*;

    pub use crate::{Csv, DatasetFiles};
}
