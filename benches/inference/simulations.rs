//! Latent classes whose truth is known.

use efh::prelude::*;
use efh::{Part, Result, Summary};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

#[harmonium(visible = Bernoulli, hidden = Mixture)]
pub struct Classes;

/// Each class's chance of a yes to each question.
const ANSWERS: [[f64; 6]; 3] = [
    [0.85, 0.8, 0.85, 0.8, 0.75, 0.85],
    [0.8, 0.85, 0.75, 0.2, 0.15, 0.2],
    [0.15, 0.2, 0.2, 0.15, 0.25, 0.2],
];
/// The intercept and the slope of each class's log-odds.
const ODDS: [[f64; 2]; 3] = [[0.0, 0.0], [-0.5, 0.8], [-1.0, -0.6]];
const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "age"];

/// From the first so many classes. `age` is standard normal, and matters if `has_covariate`.
pub fn survey(rows: usize, classes: usize, has_covariate: bool, seed: u64) -> Result<Dataset> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let row = |_| {
        let age = f64::from(has_covariate) * random.sample::<f64, _>(StandardNormal);
        let odds = Vec::from_iter(ODDS[..classes].iter().map(|own| (own[0] + own[1] * age).exp()));
        let mut left = random.random::<f64>() * odds.iter().sum::<f64>();
        let class = odds
            .iter()
            .take_while(|&own| {
                left -= own;
                left >= 0.0
            })
            .count()
            .min(classes - 1);
        Vec::from_iter(
            ANSWERS[class].iter().map(|&chance| f64::from(random.random_bool(chance))).chain([age]),
        )
    };
    Dataset::from_rows((0..rows).map(row))?
        .with_names(NAMES)?
        .select_columns(0..6 + usize::from(has_covariate))
}

/// For the 18 probabilities and then the 4 coefficients, whether the interval holds the truth.
pub fn covered(summary: &Summary) -> Vec<bool> {
    let term = |class: usize, question: usize| summary.get(Some(class), NAMES[question], "probability");
    let distance = |class: usize, truth: usize| -> f64 {
        (0..6)
            .map(|question| {
                (term(class, question).and_then(|own| own.estimate).unwrap_or(0.5) - ANSWERS[truth][question])
                    .abs()
            })
            .sum()
    };
    let truths = [0, 1, 2]
        .map(|class| (0..3).min_by(|&a, &b| distance(class, a).total_cmp(&distance(class, b))).unwrap_or(0));
    let holds = summary.parameters.iter().filter_map(|own| {
        let truth = truths[own.component?];
        let value = match own.part {
            Part::Term => ANSWERS[truth][NAMES.iter().position(|name| *name == own.column)?],
            Part::HiddenCoefficient => {
                ODDS[truth][usize::from(own.name == "age")] - ODDS[truths[0]][usize::from(own.name == "age")]
            }
            _ => return None,
        };
        Some(own.interval.as_ref().is_some_and(|interval| interval.contains(&value)))
    });
    holds.collect()
}

pub fn three_classes(seed: u64) -> Result<Vec<bool>> {
    let (data, mut model) =
        (survey(1000, 3, true, seed)?, Classes::new(6, 3)?.given(&Covariates::new().hidden(["age"])));
    model.fit(&data, &MaximumLikelihood::default().starts(3).seed(seed))?;
    model.summary(&data).map(|summary| covered(&summary))
}

/// The p-value of two classes against three, on rows from so many.
pub fn two_against_three(classes: usize, seed: u64) -> Result<f64> {
    let (data, trainer) =
        (survey(400, classes, false, seed)?, MaximumLikelihood::default().starts(4).seed(seed));
    let [mut smaller, mut larger] = [Classes::new(6, 2)?, Classes::new(6, 3)?];
    smaller.fit(&data, &trainer).and(larger.fit(&data, &trainer))?;
    Ok(smaller.ratio_test(&larger, &data, 19, &trainer)?.p_value)
}
