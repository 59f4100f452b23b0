//! `cargo bench --bench log_z [FIRST_SEED]`: annealing beside the exact log Z, on 30 trained models that are small enough to sum.

#[allow(dead_code, reason = "another benchmark uses the rest")]
#[path = "clustered/truth.rs"]
mod truth;

use efh::Result;
use efh::prelude::*;
use truth::{SHARES, bits, counts, draw, reals};

/// Trains a model of these layers on the data, and gives the estimate's error and its standard error.
macro_rules! errors {
    ($visible:tt, $hidden:tt, $units:literal, $data:expr, $trainer:expr, $seed:expr) => {{
        #[harmonium(visible = $visible, hidden = $hidden)]
        struct Tried;

        let data: &Dataset = $data;
        let mut model = Tried::new(data.columns(), $units)?;
        model.fit(data, &$trainer.seed($seed))?;
        let estimate = model.anneal(data, &Ais::default().seed($seed))?;
        let error = estimate.value - model.log_z()?;
        println!(
            "{:48} {error:8.4} ± {:.4}",
            stringify!($visible, $hidden, $trainer),
            estimate.standard_error
        );
        (error.abs(), estimate.standard_error)
    }};
}

fn main() -> Result<()> {
    let digits = Csv::new().without(["digit"]).read("data/digits.csv")?;
    let (ink, mut all) = (digits.map(|pixel| f64::from(pixel > 7.0))?, Vec::new());
    let shades = digits.map(|pixel| pixel / 16.0)?;
    let first = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(0);
    for seed in first..first + 3 {
        let (reals, counts) =
            (draw(&reals(&SHARES, seed)?, 2000, seed)?, draw(&counts(&SHARES, seed)?, 2000, seed)?);
        let bits = draw(&bits(&SHARES, 60, seed)?, 2000, seed)?;
        let (pcd, cd) = (|| Pcd::default().epochs(60), || Cd::default().epochs(60));
        all.extend([
            errors!(Gaussian, Bernoulli, 12, &reals, pcd(), seed),
            errors!(Gaussian, Bernoulli, 12, &reals, cd(), seed),
            errors!(Poisson, Bernoulli, 12, &counts, pcd(), seed),
            errors!(Poisson, Spin, 12, &counts, cd(), seed),
            errors!(Bernoulli, Bernoulli, 16, &bits, pcd(), seed),
            errors!(Bernoulli, Bernoulli, 16, &bits, cd(), seed),
            errors!(Bernoulli, Bernoulli, 20, &ink, pcd(), seed),
            errors!(Gaussian, Bernoulli, 16, &digits, pcd(), seed),
            errors!(ContinuousBernoulli, Bernoulli, 10, &shades, pcd(), seed),
            errors!(Bernoulli, DRelu, 8, &ink.select_columns(18..34)?, pcd(), seed),
        ]);
    }
    let covered =
        all.iter().filter(|(error, standard_error)| *error <= (3.0 * standard_error).max(0.02)).count();
    let worst = all.iter().map(|own| own.0).fold(0.0, f64::max);
    println!(
        "within three standard errors or 0.02: {covered} of {}; the worst is off by {worst:.3}",
        all.len()
    );
    Ok(())
}
