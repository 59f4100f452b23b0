//! Trains the digits model in a loop of its own, with `efh-macros` and `efh-runtime` alone:
//! `cargo run --release -p own-loop`.

use efh_macros::harmonium;
use efh_runtime::rows::{Random, RowModel, Take};
use efh_runtime::{Result, Side};

#[harmonium(visible = Gaussian(3 stats), hidden = Bernoulli, crate = efh_runtime)]
struct Digits;

type Row = [f64; 64];

/// Persistent contrastive divergence, with a learning rate that falls to zero.
fn train(rows: &[Row], epochs: usize, random: &mut Random) -> Result<RowModel<Digits>> {
    const BATCH: usize = 20;
    let mut model = RowModel::<Digits>::new((64, 16))?;
    model.randomise_weights(0.05, random)?;

    let (mut data, mut gradient) = (model.state(), model.gradient());
    let mut chains = vec![model.state(); BATCH];
    for (chain, row) in chains.iter_mut().zip(rows) {
        model.set(chain, Side::Visible, row)?;
    }
    for epoch in 0..epochs {
        for batch in rows.chunks(BATCH) {
            let share = 1.0 / batch.len() as f64;
            for (row, chain) in batch.iter().zip(&mut chains) {
                // The gradient is the statistics of the data less those of the model.
                model.set(&mut data, Side::Visible, row)?;
                model.hidden_given_visible(&mut data, Take::Mean)?;
                model.add_gradient(&mut data, share, &mut gradient)?;

                model.sweep(chain, random)?;
                model.hidden_given_visible(chain, Take::Mean)?;
                model.add_gradient(chain, -share, &mut gradient)?;
            }
            model.ascend(&mut gradient, 0.02 * (1.0 - epoch as f64 / epochs as f64))?;
        }
    }
    Ok(model)
}

fn log_likelihood(model: &RowModel<Digits>, rows: &[Row]) -> Result<f64> {
    let (mut state, mut energy) = (model.state(), 0.0);
    for row in rows {
        model.set(&mut state, Side::Visible, row)?;
        energy += model.free_energy(&mut state)?;
    }
    Ok(-energy / rows.len() as f64 - model.log_z()?)
}

/// Four fifths of the images and the rest, standardised by the first. Also what that adds to a log-likelihood.
fn digits(random: &mut Random) -> ([Vec<Row>; 2], f64) {
    let mut parts = [Vec::new(), Vec::new()];
    for (index, line) in include_str!("../../../data/digits.csv").lines().skip(1).enumerate() {
        let pixels =
            Vec::from_iter(line.split(',').map(|cell| cell.parse::<f64>().expect("the file holds numbers")));
        // Pixels are whole numbers, on which a density could grow without bound; noise fills the gaps.
        parts[usize::from(index % 5 == 4)]
            .push(std::array::from_fn(|column| pixels[column] + random.uniform()));
    }
    let mut log_scale = 0.0;
    for column in 0..64 {
        let mean_of = |of: &dyn Fn(f64) -> f64| {
            parts[0].iter().map(|row: &Row| of(row[column])).sum::<f64>() / parts[0].len() as f64
        };
        let mean = mean_of(&|pixel| pixel);
        let deviation = mean_of(&|pixel| (pixel - mean).powi(2)).sqrt();
        parts.iter_mut().flatten().for_each(|row| row[column] = (row[column] - mean) / deviation);
        log_scale += deviation.ln();
    }
    (parts, log_scale)
}

/// The held-out log-likelihoods of independent Gaussians and of the harmonium, in nats a row of pixels.
fn compare(epochs: usize) -> Result<[f64; 2]> {
    let random = &mut Random::new(0);
    let ([training, held_out], log_scale) = digits(random);
    // A new model's columns are standard normal, which is the best that independent ones can be here.
    let independent = log_likelihood(&RowModel::new((64, 1))?, &held_out)?;
    let harmonium = log_likelihood(&train(&training, epochs, random)?, &held_out)?;
    Ok([independent - log_scale, harmonium - log_scale])
}

fn main() -> Result<()> {
    let [independent, harmonium] = compare(200)?;
    println!("held out, independent Gaussians: {independent:.2} nats a row");
    println!("held out, the harmonium:         {harmonium:.2} nats a row");
    Ok(())
}

#[test]
fn a_few_epochs_beat_independent_gaussians() -> Result<()> {
    let [independent, harmonium] = compare(15)?;
    assert!(harmonium > independent + 3.0, "{harmonium} against {independent}");
    Ok(())
}
