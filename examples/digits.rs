//! Trains a Gaussian–Bernoulli harmonium on 8×8 images of digits, and scores held-out images exactly.
//! It draws the filters, some samples and the learning curves.

use efh::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli)]
struct Digits;

#[path = "shared/pictures.rs"]
mod pictures;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/digits.csv");
    let pixels = Csv::new().without(["digit"]).read(path)?;

    // Pixels are whole numbers, on which a density could grow without bound; noise fills the gaps.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let (train, held_out) = pixels.map(|pixel| pixel + random.random::<f64>())?.hold_out_every(5)?;

    let mut model = Digits::new(train.columns(), 16)?;
    let mut curves = Curves::new().title("Digits").x_label("epoch").y_label("log-likelihood in nats a row");
    model.fit_with(&train, &Pcd::default(), |report, model| {
        if report.epoch % 25 == 0 {
            println!("{report}");
            curves.push("training", report.epoch, model.log_likelihood(&train)?);
            curves.push("held out", report.epoch, model.log_likelihood(&held_out)?);
        }
        Ok(())
    })?;

    println!("training log-likelihood in nats a row: {:.2}", model.log_likelihood(&train)?);
    println!("held-out log-likelihood in nats a row: {:.2}", model.log_likelihood(&held_out)?);

    let samples = model.sample(64, &Sampling::default())?.visible;
    ImageGrid::filters(&model, 8, 8).per_row(8).save(pictures::path("digits-filters.png")?)?;
    ImageGrid::rows(&samples, 8, 8).range(0.0, 17.0).save(pictures::path("digits-samples.png")?)?;
    curves.save(pictures::path("digits-learning.svg")?)?;
    Ok(())
}
