//! What several examples share.

use efh::prelude::*;

/// Trains a fresh model on four fifths of the rows, and compares it with independent units on the rest.
pub fn train_and_compare<H: Harmonium>(mut model: Model<H>, data: &Dataset) -> efh::Result<Model<H>> {
    let (train, held_out) = data.hold_out_every(5)?;
    let mut independent = model.clone();
    independent.fit(&train, &Independent::default())?;
    model.fit(&train, &Pcd::default())?;

    let baseline = independent.log_probabilities(Side::Visible, &held_out)?;
    let scores = model.log_probabilities(Side::Visible, &held_out)?;
    let gains = &scores - &baseline;
    let standard_error = (gains.variance() / (gains.len() - 1) as f64).sqrt();
    println!("{model:?}");
    println!("held out, independent units: {:.3} nats a row", baseline.mean());
    println!("held out, the harmonium:     {:.3} nats a row", scores.mean());
    println!(
        "gain: {:.3} ± {standard_error:.3}, or {:.1} standard errors",
        gains.mean(),
        gains.mean() / standard_error
    );
    Ok(model)
}
