//! Density estimation on binary data, with every setting chosen on a validation split.
//!
//! `cargo run --release --example density -- TRAIN VALID TEST` reads 0/1 CSV files. It reports the exact test
//! log-likelihood of a mixture of Bernoullis, and then of an RBM with 23 hidden units.

use efh::prelude::*;

#[harmonium(visible = Bernoulli, hidden = [Bernoulli; 23])]
struct Rbm;

#[harmonium(visible = Bernoulli, hidden = Mixture)]
struct Clusters;

/// Pairs of an L1 and an L2 penalty.
const PENALTIES: [(f64, f64); 10] = [
    (0.0, 0.0),
    (0.0, 1e-3),
    (0.0, 3e-2),
    (1e-4, 0.0),
    (3e-4, 0.0),
    (1e-3, 0.0),
    (2e-3, 0.0),
    (4e-3, 0.0),
    (6e-3, 0.0),
    (1e-2, 0.0),
];
const UPDATES: usize = 30_000;
const BATCH: usize = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [train, valid, test] = paths.as_slice() else {
        return Err("give three files: TRAIN VALID TEST".into());
    };
    let (train, valid, test) =
        (Dataset::from_csv(train)?, Dataset::from_csv(valid)?, Dataset::from_csv(test)?);

    let settings = [4, 8, 16, 32, 64, 128, 256]
        .into_iter()
        .flat_map(|size| [0.3, 3.0, 30.0].map(|smoothing| (size, smoothing)));
    let mixture = best(settings, &valid, |(size, smoothing)| {
        let mut model = Clusters::new(train.columns(), size)?;
        model.fit(&train, &Em::default().smoothing(smoothing).tolerance(3e-3).iterations(50))?;
        Ok(model)
    })?;
    println!(
        "mixture of {} Bernoullis, test: {:.3}",
        mixture.feature_count(),
        mixture.log_likelihood(&test)?
    );

    let epochs = UPDATES.div_ceil(train.rows().div_ceil(BATCH));
    let rbm = best(PENALTIES, &valid, |(l1, l2)| {
        let mut model = Rbm::new(train.columns())?;
        model.fit(
            &train,
            &Pcd::new(2).batch_size(BATCH).epochs(epochs).l1(l1).weight_decay(l2).averaging(0.1),
        )?;
        Ok(model)
    })?;
    println!("RBM with 23 hidden units, test: {:.3}", rbm.log_likelihood(&test)?);
    Ok(())
}

/// The model whose setting gives the highest exact log-likelihood on the validation rows.
fn best<H: Harmonium, S: Copy + std::fmt::Debug>(
    settings: impl IntoIterator<Item = S>,
    valid: &Dataset,
    train: impl Fn(S) -> efh::Result<Model<H>>,
) -> efh::Result<Model<H>> {
    let mut scored = Vec::new();
    for setting in settings {
        let model = train(setting)?;
        let score = model.log_likelihood(valid)?;
        println!("{setting:?}, validation: {score:.3}");
        scored.push((score, model));
    }
    Ok(scored.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are settings").1)
}
