//! `cargo bench --bench single`: the latency of one row, and of one sweep of one chain, in 64 × 16 models.

use std::hint::black_box;
use std::time::Instant;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const CALLS: usize = 200_000;
const ROUNDS: usize = 9;

#[harmonium(visible = [Bernoulli; 64], hidden = [Bernoulli; 16])]
struct Bits;

#[harmonium(visible = [Gaussian; 64], hidden = [Bernoulli; 16])]
struct Reals;

/// Prints the best round of `work`, which makes [`CALLS`] calls.
fn time(name: &str, mut work: impl FnMut() -> efh::Result<()>) -> efh::Result<()> {
    let mut best = f64::INFINITY;
    for _ in 0..ROUNDS {
        let started = Instant::now();
        work()?;
        best = best.min(started.elapsed().as_secs_f64());
    }
    println!("  {name:<12} {:5.0} ns", best * 1e9 / CALLS as f64);
    Ok(())
}

fn measure<H: Harmonium>(model: Model<H>, cell: fn(f32) -> f32) -> efh::Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let (theta, lambda, w) =
        (model.theta(), model.lambda(), DMatrix::from_fn(64, 16, |_, _| random.random_range(-0.1..0.1)));
    let model = model.with_parameters(&theta, &lambda, &w)?;
    // Too many rows for the processor to learn their branches.
    let rows: Vec<[f32; 64]> = (0..4096).map(|_| std::array::from_fn(|_| cell(random.random()))).collect();
    let rows = || rows.iter().cycle().take(CALLS);
    let (mut evaluator, mut chain, mut features, mut energy) =
        (model.evaluator(), model.chains(1, 0)?, [0.0; 16], [0.0]);
    println!("{model:?}");
    time("features", || rows().try_for_each(|row| evaluator.transform(row, black_box(&mut features))))?;
    time("free energy", || rows().try_for_each(|row| evaluator.free_energies(row, black_box(&mut energy))))?;
    time("sweep", || chain.sweeps(CALLS))
}

fn main() -> efh::Result<()> {
    measure(Bits::new()?, |uniform| f32::from(uniform < 0.3))?;
    measure(Reals::new()?, |uniform| 4.0 * uniform - 2.0)
}
