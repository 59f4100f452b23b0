//! Trains a Gaussian–Bernoulli harmonium on 8×8 images of digits, and scores held-out images exactly.

use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli)]
struct Digits;

fn main() -> efh::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/digits.csv");
    let pixels = Csv::new().without(["digit"]).read(path)?;

    // Pixels are whole numbers, on which a density could grow without bound; noise fills the gaps.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let (train, held_out) = pixels.map(|pixel| pixel + random.random::<f64>())?.hold_out_every(5)?;

    let mut model = Digits::new(train.columns(), 16)?;
    model.fit_with(&train, &Pcd::default(), |report, _| {
        if report.epoch % 25 == 0 {
            println!("{report}");
        }
    })?;

    println!("training log-likelihood in nats a row: {:.2}", model.log_likelihood(&train)?);
    println!("held-out log-likelihood in nats a row: {:.2}", model.log_likelihood(&held_out)?);
    Ok(())
}
