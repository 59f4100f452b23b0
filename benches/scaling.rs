//! How training time follows the size and the families of a model: `cargo bench --bench scaling`.
//!
//! Each figure is the best of several epochs of CD-1 with the default optimiser, on seeded random rows.

use std::time::Instant;

use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const ROUNDS: usize = 7;

efh::family! {
    Bit {
        support: x in [0, 1],
        statistics: { a: x },
    }
}

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

#[harmonium(visible = self::Bit, hidden = self::Bit)]
struct OwnBits;

const EACH: usize = 128;
const CATEGORIES: usize = 5;
const HIDDEN: usize = 128;

#[harmonium(visible = [Gaussian; EACH], hidden = [Bernoulli; HIDDEN])]
struct Reals;

#[harmonium(visible = [Categorical(CATEGORIES); EACH], hidden = [Bernoulli; HIDDEN])]
struct Labels;

#[harmonium(visible = ([Gaussian; EACH], [Categorical(CATEGORIES); EACH], [Bernoulli; EACH]), hidden = [Bernoulli; HIDDEN])]
struct Mixed;

/// Trains a fresh model once, and gives the seconds that it took.
type Job = Box<dyn Fn() -> efh::Result<f64>>;
type Draw = fn(&mut Xoshiro256PlusPlus) -> f64;

const BIT: Draw = |random| f64::from(random.random_bool(0.15));
const REAL: Draw = |random| random.random();
const LABEL: Draw = |random| random.random_range(0..CATEGORIES) as f64;

fn main() -> efh::Result<()> {
    let bits = |rows, visible, hidden| job(Bits::new(visible, hidden)?, rows, &[(visible, BIT)]);
    let [built_in, own] = best([bits(4000, 784, 256)?, job(OwnBits::new(784, 256)?, 4000, &[(784, BIT)])?])?;
    println!("a Bernoulli from family!: {own:.3} s, {:.2} times the built-in one's", own / built_in);

    let [mixed, blocks @ ..] = best([
        job(Mixed::new()?, 4000, &[(EACH, REAL), (EACH, LABEL), (EACH, BIT)])?,
        job(Reals::new()?, 4000, &[(EACH, REAL)])?,
        job(Labels::new()?, 4000, &[(EACH, LABEL)])?,
        bits(4000, EACH, HIDDEN)?,
    ])?;
    println!(
        "mixed rows: {mixed:.3} s, {:.2} times the sum of the blocks",
        mixed / blocks.iter().sum::<f64>()
    );

    let [base, larger @ ..] = best([
        bits(2000, 500, 200)?,
        bits(20_000, 500, 200)?,
        bits(2000, 5000, 200)?,
        bits(2000, 500, 2000)?,
    ])?;
    println!("2,000 rows of 500 × 200: {base:.3} s");
    for (what, seconds) in ["rows", "visible units", "hidden units"].into_iter().zip(larger) {
        println!("  ten times the {what}: {:.1} times as long", seconds / base);
    }
    Ok(())
}

fn job<H: Harmonium>(model: Model<H>, rows: usize, blocks: &[(usize, Draw)]) -> efh::Result<Job> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let draws: Vec<_> = blocks.iter().flat_map(|&(columns, draw)| vec![draw; columns]).collect();
    let data = Dataset::from_rows(
        (0..rows).map(|_| draws.iter().map(|draw| draw(&mut random)).collect::<Vec<_>>()),
    )?;
    Ok(Box::new(move || {
        let (mut model, started) = (model.clone(), Instant::now());
        model.fit(&data, &Cd::default().epochs(1).batch_size(100))?;
        Ok(started.elapsed().as_secs_f64())
    }))
}

/// The jobs take turns, so that a slow spell of the machine falls on all of them.
fn best<const N: usize>(jobs: [Job; N]) -> efh::Result<[f64; N]> {
    let mut best = [f64::INFINITY; N];
    for _ in 0..ROUNDS {
        for (best, job) in best.iter_mut().zip(&jobs) {
            *best = best.min(job()?);
        }
    }
    Ok(best)
}
