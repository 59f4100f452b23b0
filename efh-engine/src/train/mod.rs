//! Training: every trainer brings the model's moments to the hybrid joint's.

mod ascent;
mod automatic;
mod balance;
mod contrast;
mod contrastive;
mod curves;

mod embedding;
mod epochs;
mod exact;

mod frozen;
mod given;
mod independent;
mod jumps;
mod monitor;
mod named;
mod optimiser;
mod pooling;

mod replicas;
mod report;
mod scales;
mod session;
mod settings;
mod shard;
mod sparse;

mod start;
mod stopping;
mod strays;
mod switches;
mod tilt;
mod traversal;
mod weight_step;
mod window;

use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

pub use automatic::{Automatic, AutomaticReport, Trial};
pub use contrastive::{Cd, Pcd, Tempered};
pub use exact::Exact;
pub use frozen::Frozen;
pub use independent::Independent;
pub use optimiser::Optimiser;
pub use report::Report;
pub use settings::Schedule;

pub use stopping::Validation;

use crate::model::Model;
use crate::source::Source;
use crate::trainer::{Callback, Mode, Sealed, Trainer};

/// Refuses starting parameters that the model's precision cannot hold.
fn check_start(model: &Model, start: &Parameters<f64>, source: &Source<'_>) -> Result<()> {
    model.rounded(start).check().map_err(|error| {
        let cause = format!("the data gives no valid start: {}", error.cause());
        let placed = Error::new(ErrorKind::Value, cause, "rescale the column, or use a model in f64");
        error.column().into_iter().fold(placed, |error, column| source.at_column(error, column))
    })
}
