//! Counts, reals and categories in one layer, whose layout is known only at run time.
//!
//! `cargo run --release --example counts -- nmes1988.csv` models the US National Medical Expenditure Survey
//! (Deb and Trivedi, 1997; `NMES1988` in R's AER package). Without a path it draws a table of its own.

mod shared;

use efh::nalgebra::DMatrix;
use efh::prelude::*;

#[harmonium(visible = (Poisson, Gaussian, Categorical), hidden = Bernoulli)]
struct Survey;

const COUNTS: [&str; 7] = ["visits", "nvisits", "ovisits", "novisits", "emergency", "hospital", "chronic"];
const REALS: [&str; 3] = ["age", "school", "income"];
const CATEGORIES: [&str; 9] =
    ["health", "adl", "region", "afam", "gender", "married", "employed", "insurance", "medicaid"];

fn main() -> efh::Result<()> {
    let (model, data) = match std::env::args().nth(1) {
        Some(path) => {
            let data = Csv::new().columns([&COUNTS[..], &REALS, &CATEGORIES].concat()).read(path)?;
            (Survey::new(COUNTS.len(), REALS.len(), data.category_counts(), 12)?, data)
        }
        None => (Survey::new(2, 1, [3], 4)?, draw_patients()?),
    };
    shared::train_and_compare(model, &data)?;
    Ok(())
}

/// Two counts, an age and three levels of health, all of which depend on one hidden illness.
fn draw_patients() -> efh::Result<Dataset> {
    let terms = Terms::new()
        .visible("rate", [2.0, 0.3])
        .visible("mean", [70.0])
        .visible("std_dev", [5.0])
        .hidden("bias", [-31.0])
        .weights(DMatrix::from_column_slice(6, 1, &[1.2, 1.5, 8.0, -1.0, 0.0, 1.0]));
    Ok(Survey::new(2, 1, [3], 1)?.with_terms(&terms)?.sample(2000, &Sampling::default())?.visible)
}
