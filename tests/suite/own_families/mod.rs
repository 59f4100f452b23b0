//! `family!` and `verify()`.

mod first_use;
mod hygiene;
mod mistakes;
mod reach;
mod verified;

use efh::Harmonium;
use efh::codegen::{ScalarFamily, Scalars};

/// A(η) of a model's visible family, which has one statistic.
#[expect(clippy::extra_unused_type_parameters, reason = "the model is what names its family")]
fn log_partition<M: Harmonium<Visible = Scalars<V, 1>>, V: ScalarFamily<1> + Default>(eta: f64) -> f64 {
    V::default().log_partition([eta])
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
}
