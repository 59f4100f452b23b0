//! Multiple imputation of a regression whose true slope is known.

use efh::prelude::*;
use efh::{Pooled, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub const SLOPE: f64 = 0.6;

/// The slope of y on x from five imputations. A third of y is missing, the more often the larger x is, and a fifth of x,
/// the more often the smaller a third column is.
pub fn pooled_slope(rows: usize, seed: u64, trainer: &Automatic) -> Result<Pooled> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let data = Dataset::from_rows((0..rows).map(|_| {
        let [z, own, noise]: [f64; 3] = [(); 3].map(|()| random.sample(StandardNormal));
        let x = 0.5 * z + 0.75_f64.sqrt() * own;
        let mut is_kept = |log_odds: f64| random.random_bool(1.0 / (1.0 + log_odds.exp()));
        let has_x = is_kept(-1.6 - z);
        [has_x.then_some(x), (!has_x || is_kept(x - 0.6)).then_some(SLOPE * x + 0.8 * noise), Some(z)]
    }))?;
    let table = Table::fit(&data, &trainer.clone().seed(seed))?;
    Pooled::of(table.impute_many(&data, 5, seed)?.iter().map(slope))
}

/// By least squares, with its standard error.
fn slope(data: &Dataset) -> (f64, f64) {
    let cells = data.to_matrix();
    let [x, y] = [0, 1].map(|column| cells.column(column).add_scalar(-cells.column(column).mean()));
    let slope = x.dot(&y) / x.norm_squared();
    (slope, ((y - slope * &x).norm_squared() / (data.rows() - 2) as f64 / x.norm_squared()).sqrt())
}
