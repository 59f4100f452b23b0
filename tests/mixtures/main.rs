//! Mixtures, EM and factor analysis.

mod factors;
mod families;
mod faults;
mod usage;

use efh::prelude::*;

#[harmonium(visible = Gaussian, hidden = Mixture)]
struct Diagonal;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Full;

#[harmonium(visible = Multinomial, hidden = Mixture)]
struct Topics;

/// EM that maximises the likelihood and nothing else.
fn plain_em() -> Em {
    Em::default().ridge(0.0).smoothing(0.0)
}

fn bundled(file: &str, columns: usize) -> Dataset {
    Csv::new().column_range(0..columns).read(format!("{}/data/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near, "{found:?} is not within {tolerance} of {expected:?}");
}
