//! `cargo bench --bench best_fit`: how often the default `Em` reaches the best of 50 restarts, and at what cost.

use std::time::Instant;

use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const SEEDS: u64 = 20;
/// In nats a row.
const NEAR: f64 = 0.01;

#[harmonium(visible = MultivariateGaussian, hidden = Mixture)]
struct Full;

#[harmonium(visible = Gaussian, hidden = Mixture)]
struct Diagonal;

fn main() -> efh::Result<()> {
    let unequal = [2000, 500, 100, 50, 20];
    let many = Vec::from_iter((0..20).map(|cluster| 30 + 2000 / (cluster + 1)));
    let wine = |column: usize| 10_f64.powi(column as i32 % 6 - 2);
    println!("{:34} {:>8} {:>10} {:>9}", "data and covariances", "reached", "worst miss", "seconds");
    report("5 blobs in 2 columns, full", Full::new(2, 5)?, &|seed| blobs(&unequal, 2, 10.0, |_| 1.0, seed))?;
    report("5 blobs in 10 columns, full", Full::new(10, 5)?, &|seed| {
        blobs(&unequal, 10, 10.0, |_| 1.0, seed)
    })?;
    report("20 blobs in 8 columns, diagonal", Diagonal::new(8, 20)?, &|seed| {
        blobs(&many, 8, 10.0, |_| 1.0, seed)
    })?;
    report("4 blobs in 20,000 rows, full", Full::new(5, 4)?, &|seed| {
        blobs(&[18_000, 1800, 180, 20], 5, 10.0, |_| 1.0, seed)
    })?;
    report("wine-like × 10, full", Full::new(13, 3)?, &|seed| blobs(&[590, 710, 480], 13, 2.0, wine, seed))?;
    report("wine-like, full", Full::new(13, 3)?, &|seed| blobs(&[59, 71, 48], 13, 2.0, wine, seed))?;
    report("wine-like, diagonal", Diagonal::new(13, 3)?, &|seed| blobs(&[59, 71, 48], 13, 2.0, wine, seed))
}

/// As scikit-learn's `make_blobs`: centres uniform within ±`reach`, and noise of 1. Each column then has its `unit`.
fn blobs(
    sizes: &[usize],
    columns: usize,
    reach: f64,
    unit: impl Fn(usize) -> f64,
    seed: u64,
) -> efh::Result<Dataset> {
    let (mut random, mut values) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
    for &size in sizes {
        let centre = Vec::from_iter((0..columns).map(|_| random.random_range(-reach..reach)));
        for column in (0..columns).cycle().take(size * columns) {
            values.push(unit(column) * (centre[column] + random.sample::<f64, _>(StandardNormal)));
        }
    }
    Dataset::from_vec(values, columns)
}

/// Each seed has data of its own.
fn report<H: Harmonium>(
    name: &str,
    fresh: Model<H>,
    draw: &dyn Fn(u64) -> efh::Result<Dataset>,
) -> efh::Result<()> {
    let (mut misses, mut seconds) = (Vec::new(), 0.0);
    for seed in 0..SEEDS {
        let (data, started) = (draw(seed)?, Instant::now());
        let reached = fresh.clone().fit(&data, &Em::default().seed(seed))?.log_likelihood;
        seconds += started.elapsed().as_secs_f64() / SEEDS as f64;
        misses.push(
            fresh.clone().fit(&data, &Em::default().restarts(50).seed(SEEDS + seed))?.log_likelihood
                - reached,
        );
    }
    let (reached, worst) =
        (misses.iter().filter(|&&miss| miss < NEAR).count(), misses.iter().copied().fold(0.0, f64::max));
    println!("{name:34} {reached:5}/{SEEDS} {worst:10.4} {seconds:9.4}");
    Ok(())
}
