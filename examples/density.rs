//! Density estimation on binary data, with every setting chosen on a validation split.
//!
//! `cargo run --release --example density -- TRAIN VALID TEST` reads 0/1 CSV files. Its last line is the test
//! log-likelihood of an RBM: exact, or the lower of two estimates that err in opposite directions.

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Rbm;

/// Each is tried for as long as the last has helped.
const SIZES: [usize; 3] = [20, 100, 400];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [train, valid, test] = paths.as_slice() else {
        return Err("give three files: TRAIN VALID TEST".into());
    };
    let (train, valid, test) =
        (Dataset::from_csv(train)?, Dataset::from_csv(valid)?, Dataset::from_csv(test)?);

    let (mut best, mut model) = (f64::NEG_INFINITY, Rbm::new(train.columns(), 1)?);
    for size in SIZES {
        let mut larger = Rbm::new(train.columns(), size)?;
        let report = larger.fit(&train, &Automatic::default().validation(&valid))?;
        println!("{size} hidden units, {report}");
        if report.chosen.validation <= best {
            break;
        }
        (best, model) = (report.chosen.validation, larger);
    }

    // A small model can afford more chains, and its score needs them, as it is compared to a hundredth of a nat.
    let ais = Ais::default().chains((30_000_000 / model.w().len()).clamp(100, 1000));
    let forwards = model.log_likelihood_given(&test, &model.estimate_log_z(&train, &ais)?)?;
    let mut backwards = forwards.clone();
    // Too few steps leave the reverse estimate low.
    for steps in [10_000, 40_000].into_iter().filter(|_| !forwards.is_exact) {
        backwards = model.reverse_anneal(&train, &test, &ais.clone().steps(steps))?;
        if forwards.mean - backwards.mean < forwards.standard_error + backwards.standard_error {
            break;
        }
    }
    println!("forwards: {forwards}\nbackwards: {backwards}");
    println!("test log-likelihood: {:.3}", forwards.mean.min(backwards.mean));
    Ok(())
}
