//! `cargo bench --bench clustered [SEEDS] [WORDS]`: the default `Pcd` and `sample` on far clusters, by the worst seed.

mod truth;

use std::time::Instant;

use efh::Result;
use efh::prelude::*;
use rayon::prelude::*;
use truth::{
    SHARES, bits, counts, draw, in_chunks, many_reals, reals, share_error, shortfall, sorted, words,
};

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
struct RealsRbm;

#[harmonium(visible = Poisson, hidden = Bernoulli)]
struct CountsRbm;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct BitsRbm;

#[harmonium(visible = Multinomial, hidden = Bernoulli)]
struct WordsRbm;

/// Gives a figure for some shares, a number of hidden units and a seed.
type Case = fn(&[f64], usize, u64) -> Result<f64>;

fn main() -> Result<()> {
    let seeds = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(20);
    let cases: [(&str, usize, Case); 8] = [
        ("300,000 reals, nats", 8, |shares, hidden, seed| {
            fit(&reals(shares, seed)?, RealsRbm::new(10, hidden)?, 300_000, false, seed)
        }),
        ("3,000 reals, nats", 16, |shares, hidden, seed| {
            fit(&reals(shares, seed)?, RealsRbm::new(10, hidden)?, 3000, false, seed)
        }),
        ("3,000 sorted reals, nats", 8, |shares, hidden, seed| {
            fit(&reals(shares, seed)?, RealsRbm::new(10, hidden)?, 3000, true, seed)
        }),
        ("10,000 reals in eight, nats", 32, |shares, hidden, seed| {
            fit(&many_reals(shares, seed)?, RealsRbm::new(10, hidden)?, 10_000, false, seed)
        }),
        ("5,000 counts, nats", 8, |shares, hidden, seed| {
            fit(&counts(shares, seed)?, CountsRbm::new(10, hidden)?, 5000, false, seed)
        }),
        ("3,000 documents, nats", 8, |shares, hidden, seed| {
            fit(&words(shares, seed)?, WordsRbm::new(30, hidden)?.given_total(100)?, 3000, false, seed)
        }),
        ("a sorted stream of bits, nats", 12, stream),
        ("samples of bits, share", 64, samples),
    ];
    println!(
        "{:32} {:>10} {:>12} {:>10} {:>8}",
        "worst shortfall", "as given", "other shares", "64 hidden", "seconds"
    );
    let wanted =
        std::env::args().skip(1).find(|word| word.starts_with(char::is_alphabetic)).unwrap_or_default();
    for (name, hidden, case) in cases.into_iter().filter(|case| case.0.contains(&wanted)) {
        let worst = |shares: &[f64], hidden| {
            let figures: Result<Vec<_>> =
                (0..seeds).into_par_iter().map(|seed| case(shares, hidden, seed)).collect();
            figures.map(|figures| figures.into_iter().fold(0.0, f64::max))
        };
        let started = Instant::now();
        let [given, other, large] =
            [worst(&SHARES, hidden)?, worst(&[0.45, 0.4, 0.14, 0.01], hidden)?, worst(&SHARES, 64)?];
        println!("{name:32} {given:10.3} {other:12.3} {large:10.3} {:8.0}", started.elapsed().as_secs_f64());
    }
    Ok(())
}

fn fit<H: Harmonium, M: Harmonium>(
    truth: &Model<H>,
    mut model: Model<M>,
    rows: usize,
    is_sorted: bool,
    seed: u64,
) -> Result<f64> {
    let data = draw(truth, rows, seed)?;
    model.fit(&if is_sorted { sorted(truth, &data)? } else { data }, &Pcd::default().seed(seed))?;
    shortfall(truth, &model)
}

fn stream(shares: &[f64], hidden: usize, seed: u64) -> Result<f64> {
    let (truth, mut model) = (bits(shares, 100, seed)?, BitsRbm::new(100, hidden)?);
    model
        .fit(&in_chunks(&sorted(&truth, &draw(&truth, 50_000, seed)?)?, 5000), &Pcd::default().seed(seed))?;
    shortfall(&truth, &model)
}

fn samples(shares: &[f64], hidden: usize, seed: u64) -> Result<f64> {
    let (truth, mut model) = (bits(shares, 200, seed)?, BitsRbm::new(200, hidden)?);
    model.fit(&draw(&truth, 5000, seed)?, &Pcd::default().seed(seed))?;
    share_error(&truth, &draw(&model, 2000, seed)?)
}
