//! Scores and samples on 1, 2 and 5 threads. Every job has enough work for all five.

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{ErrorKind, Imputation, Neighbours};

use crate::common::{
    BitsBits, Kind, RealsBits, correlated_rows, noise, parameters, refusal, with_parameters,
};

use crate::threads::on_any_threads;

const ROWS: usize = 3001;

/// The model with every λ and weight moved a little.
fn coupled<H: Harmonium>(model: Model<H>, scale: f64) -> Model<H> {
    let (mut all, mut noise) = (parameters(&model), noise(2));
    all[model.theta().len()..].iter_mut().for_each(|value| *value += scale * noise());
    with_parameters(&model, &all).unwrap()
}

fn check_scores<H: Harmonium>(model: &Model<H>, data: &Dataset) {
    let (features, ..) = on_any_threads(|| {
        let hidden = Dataset::from_slice(model.chains(ROWS, 0).unwrap().hidden(), 9).unwrap();
        (
            model.transform(data).unwrap(),
            model.reconstruct(data).unwrap(),
            model.free_energies(data).unwrap(),
            model.log_probabilities(Side::Visible, data).unwrap(),
            model.energies(data, &hidden).unwrap(),
            model.conditional_means(Side::Visible, &hidden).unwrap(),
        )
    });
    let mut by_rows = vec![0.0; features.len()];
    model.evaluator().transform(data, &mut by_rows).unwrap();
    assert!(features == DMatrix::from_row_slice(ROWS, 9, &by_rows));
    on_any_threads(|| Neighbours::new(&features).unwrap().nearest(&features.rows(0, 300).into(), 3).unwrap());
}

#[test]
fn scores_do_not_depend_on_the_threads() {
    let (bits, data) = (coupled(BitsBits::new(150, 9).unwrap(), 0.3), correlated_rows(Kind::Bits, ROWS, 150));
    check_scores(&bits, &data);
    on_any_threads(|| bits.pseudo_likelihood(&data.select_rows(0..500).unwrap()).unwrap());
    check_scores(&coupled(RealsBits::new(70, 9).unwrap(), 0.01), &correlated_rows(Kind::Reals, ROWS, 70));
}

#[test]
fn incomplete_rows_do_not_depend_on_the_threads() {
    let mut model = coupled(BitsBits::new(40, 4).unwrap(), 0.3);
    let data = correlated_rows(Kind::Bits, 1300, 40).with_missing(|row, column| row % 50 == column).unwrap();
    for inference in [Inference::Exact, Inference::chains(2, 1)] {
        model.set_inference(inference).unwrap();
        let imputed = |imputation| model.impute(&data, imputation).unwrap().to_matrix();
        on_any_threads(|| {
            (
                model.score(&data).unwrap(),
                model.transform(&data).unwrap(),
                model.class_probabilities(&data, 3).unwrap(),
                [Imputation::Mean, Imputation::Draw { seed: 0 }].map(imputed),
            )
        });
    }
}

#[test]
fn the_first_row_that_overflows_is_named_on_any_threads() {
    let model = coupled(RealsBits::new(70, 9).unwrap(), 1e160);
    let cell = |row, _| if [1400, 1700, ROWS - 1].contains(&row) { 1e150 } else { 1.0 };
    let data = Dataset::from_matrix(&DMatrix::from_fn(ROWS, 70, cell)).unwrap();
    assert_eq!(on_any_threads(|| refusal(model.free_energies(&data), ErrorKind::Value).row()), Some(1400));
}

#[test]
fn samples_do_not_depend_on_the_threads() {
    fn check<H: Harmonium>(model: &Model<H>) {
        on_any_threads(|| {
            let mut chains = model.chains(170, 0).unwrap();
            (chains.mean_visible(20).unwrap(), chains.visible().to_vec(), chains.hidden().to_vec())
        });
        let plain = Sampling::default().gibbs(true).chains(170).burn_in(40).thinning(20);
        for sampling in [plain.clone(), plain.temperatures(3).clamp(Side::Hidden, 0, 1.0)] {
            on_any_threads(|| {
                let samples = model.sample(300, &sampling).unwrap();
                (samples.visible.to_matrix(), samples.hidden, samples.r_hat, samples.swap_rates)
            });
        }
    }
    check(&coupled(BitsBits::new(150, 60).unwrap(), 0.3));
    check(&coupled(RealsBits::new(70, 9).unwrap(), 0.01));
}
