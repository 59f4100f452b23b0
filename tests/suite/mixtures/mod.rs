//! Mixtures, EM and factor analysis.

mod best_fit;
mod factors;
mod families;
mod faults;
mod lanes;
mod threads;
mod usage;

use efh::prelude::*;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Distribution, StandardNormal};

#[harmonium(visible = Gaussian, hidden = Mixture)]
struct Diagonal;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Full;

#[harmonium(visible = MultivariateGaussian(couple = [x]), hidden = Mixture)]
struct Tied;

#[harmonium(visible = Multinomial, hidden = Mixture)]
struct Topics;

/// EM that maximises the likelihood and nothing else.
fn plain_em() -> Em {
    Em::default().ridge(0.0).smoothing(0.0)
}

fn bundled(file: &str, columns: usize) -> Dataset {
    Csv::new().column_range(0..columns).read(format!("{}/data/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Standard normal noise around five centres, which are themselves normal with a deviation of `separation`.
fn blobs(rows: usize, columns: usize, separation: f64) -> Dataset {
    let mut noise = StandardNormal.sample_iter(Xoshiro256PlusPlus::seed_from_u64(0));
    let centres: Vec<f64> = noise.by_ref().take(5 * columns).collect();
    let cells =
        centres.iter().cycle().zip(noise).map(|(centre, noise): (_, f64)| separation * centre + noise);
    Dataset::from_slice(&cells.take(rows * columns).collect::<Vec<_>>(), columns).unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let near =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(near, "{found:?} is not within {tolerance} of {expected:?}");
}
