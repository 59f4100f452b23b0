//! Hides a fifth of the penguins' cells, fits a mixture to the rest, and fills them in again.

use efh::prelude::*;
use efh::{Criterion, Imputation, select_size};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[harmonium(visible = ([MultivariateGaussian(couple = [x]); 4], Categorical), hidden = Mixture)]
struct Penguins;

const MEASUREMENTS: [&str; 4] = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"];
const CATEGORIES: [&str; 3] = ["species", "island", "sex"];
const MASKS: u64 = 20;

fn main() -> efh::Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/data/penguins.csv");
    let complete =
        Csv::new().columns([&MEASUREMENTS[..], &CATEGORIES].concat()).read(path)?.complete_rows()?;
    let truth = complete.to_matrix();
    let (mut rmse, mut accuracy) = (0.0, 0.0);

    for seed in 0..MASKS {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let masked = complete.with_missing(|_, _| random.random_bool(0.2))?;

        // The size, like the model, comes from the cells that are left.
        let new = |size| Penguins::new(masked.category_counts(), size);
        let chosen =
            select_size(3..=8, new, &masked, &Em::default().restarts(3).tolerance(1e-4), Criterion::Bic)?;
        let imputed = chosen.model.impute(&masked, Imputation::Mean)?.to_matrix();

        let (mut squares, mut hits) = (Vec::new(), Vec::new());
        for (column, values) in truth.column_iter().enumerate() {
            for row in (0..values.len()).filter(|&row| masked.is_missing(row, column)) {
                let error = imputed[(row, column)] - values[row];
                match column < MEASUREMENTS.len() {
                    true => squares.push(error * error / values.variance()),
                    false => hits.push(f64::from(error == 0.0)),
                }
            }
        }
        let (own_rmse, own_accuracy) = (mean(&squares).sqrt(), 100.0 * mean(&hits));
        println!("mask {seed}: {} components, RMSE {own_rmse:.3}, {own_accuracy:.1}% right", chosen.size);
        (rmse, accuracy) = (rmse + own_rmse / MASKS as f64, accuracy + own_accuracy / MASKS as f64);
    }
    println!(
        "{} penguins: RMSE {rmse:.3} standard deviations, {accuracy:.1}% of the categories right",
        complete.rows()
    );
    Ok(())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
