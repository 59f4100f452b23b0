//! Every public item of the first release, used with its types written out.

mod data;
mod declarations;
mod models;
mod outputs;
mod training;

const MEASURED: [&str; 2] = ["height", "mass"];
const BITS: [&str; 3] = ["smoker", "walker", "swimmer"];

/// Rounding in `f32`.
#[track_caller]
fn assert_near(got: f64, expected: f64) {
    assert!((got - expected).abs() <= 1e-4 * (1.0 + expected.abs()), "{got} is not {expected}");
}
