//! Clusters with independent columns, and the mixture that draws them. The tests use them too.

use efh::Result;
use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const SHARES: [f64; 4] = [0.7, 0.2, 0.07, 0.03];

#[harmonium(visible = Gaussian, hidden = Mixture)]
pub struct Reals;

#[harmonium(visible = Poisson, hidden = Mixture)]
pub struct Counts;

#[harmonium(visible = Bernoulli, hidden = Mixture)]
pub struct Bits;

#[harmonium(visible = Multinomial, hidden = Mixture)]
pub struct Words;

/// Each column's `term` comes from a number that is uniform from 0 to 1.
pub fn components(
    shares: &[f64],
    columns: usize,
    seed: u64,
    term: &str,
    value: impl Fn(f64) -> f64,
) -> Vec<Component> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let component = |&share| Component::new(share).term(term, (0..columns).map(|_| value(random.random())));
    shares.iter().map(component).collect()
}

/// Ten columns with centres within ±10, and σ = 1.
pub fn reals(shares: &[f64], seed: u64) -> Result<Model<Reals>> {
    let centres = components(shares, 10, seed, "mean", |uniform| 20.0 * uniform - 10.0);
    Reals::new(10, shares.len())?
        .with_components(&Vec::from_iter(centres.into_iter().map(|own| own.term("std_dev", [1.0; 10]))))
}

/// Eight clusters, which divide four shares between them.
pub fn many_reals(shares: &[f64], seed: u64) -> Result<Model<Reals>> {
    reals(&Vec::from_iter(shares.iter().flat_map(|share| [share / 2.0; 2])), seed)
}

/// Ten columns with rates from 1 to e⁴.
pub fn counts(shares: &[f64], seed: u64) -> Result<Model<Counts>> {
    Counts::new(10, shares.len())?
        .with_components(&components(shares, 10, seed, "rate", |uniform| (4.0 * uniform).exp()))
}

pub fn bits(shares: &[f64], columns: usize, seed: u64) -> Result<Model<Bits>> {
    let chance = |uniform| if uniform < 0.5 { 0.05 } else { 0.95 };
    Bits::new(columns, shares.len())?.with_components(&components(
        shares,
        columns,
        seed,
        "probability",
        chance,
    ))
}

/// Documents of 100 words from a list of 30, whose chances are up to e⁴ times one another.
pub fn words(shares: &[f64], seed: u64) -> Result<Model<Words>> {
    let topics = components(shares, 30, seed, "probability", |uniform| (4.0 * uniform).exp());
    let scaled = topics.iter().map(|topic| {
        let sizes = topic.get("probability").expect("it was just set");
        Component::new(topic.weight()).term("probability", sizes.iter().map(|size| size / sizes.sum()))
    });
    Words::new(30, shares.len())?.given_total(100)?.with_components(&Vec::from_iter(scaled))
}

pub fn draw<H: Harmonium>(truth: &Model<H>, rows: usize, seed: u64) -> Result<Dataset> {
    Ok(truth.sample(rows, &Sampling::default().seed(seed))?.visible)
}

pub fn sorted<H: Harmonium>(truth: &Model<H>, data: &Dataset) -> Result<Dataset> {
    let (labels, mut rows) = (truth.predict(data)?, Vec::from_iter(0..data.rows()));
    rows.sort_by_key(|&row| labels[row]);
    data.select_rows(rows)
}

pub fn in_chunks(data: &Dataset, rows: usize) -> Chunks<'_> {
    Chunks::new(move || {
        (0..data.rows())
            .step_by(rows)
            .map(move |first| data.select_rows(first..data.rows().min(first + rows)))
    })
}

/// The nats a row by which the model falls short of the truth on new rows.
pub fn shortfall<H: Harmonium, M: Harmonium>(truth: &Model<H>, model: &Model<M>) -> Result<f64> {
    let test = draw(truth, 3000, u64::MAX)?;
    Ok(truth.log_likelihood(&test)?
        - model.log_likelihood_given(&test, &model.estimate_log_z(&test, &Ais::default())?)?.mean)
}

/// The most by which a cluster's share of some rows is off.
pub fn share_error<H: Harmonium>(truth: &Model<H>, rows: &Dataset) -> Result<f64> {
    let (labels, mut errors) =
        (truth.predict(rows)?, Vec::from_iter(truth.components()?.iter().map(Component::weight)));
    labels.iter().for_each(|&label| errors[label] -= 1.0 / rows.rows() as f64);
    Ok(errors.into_iter().map(f64::abs).fold(0.0, f64::max))
}
