//! Results that must not depend on how rows are grouped.

use std::f64::consts::LN_2;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{Float, Report, Trainer};

use crate::common::{
    BitsBits, Classic, assert_close, column, correlated_rows, gradient, plain, test_classics,
};

/// The weight that one epoch at a rate of 1 gives each row, in ascending order.
fn row_weights(rows: usize, trainer: &impl Trainer<Report = Report>) -> Vec<f64> {
    // Row i alone has unit i on, and the model never has, so θᵢ moves by the row's weight.
    let terms = Terms::new().visible("bias", vec![-40.0; rows]).weights(DMatrix::zeros(rows, 1));
    let mut model = BitsBits::new(rows, 1).unwrap().with_terms(&terms).unwrap();
    let data = Dataset::from_matrix(&DMatrix::<f64>::identity(rows, rows)).unwrap();
    assert_eq!(model.fit(&data, trainer).unwrap().rows, rows);
    let mut weights: Vec<_> = model.theta().iter().map(|theta| theta + 40.0).collect();
    weights.sort_by(f64::total_cmp);
    weights
}

#[test]
fn every_row_is_used_once_an_epoch() {
    for (batch, expected) in [(5, &[0.2, 0.2, 0.2, 0.2, 0.2, 0.5, 0.5][..]), (8, &[1.0 / 3.0; 3])] {
        macro_rules! check {
            ($($trainer:ident),*) => {$(
                let trainer = plain!($trainer::default()).learning_rate(1.0).epochs(1).batch_size(batch);
                assert_close(stringify!($trainer), &row_weights(expected.len(), &trainer), expected, 1e-4);
            )*};
        }
        check!(Cd, Pcd, Exact);
    }
}

#[test]
fn rows_and_chains_are_each_averaged_by_their_own_count() {
    let terms = Terms::new().visible("bias", [0.0]).weights(DMatrix::zeros(1, 1));
    let mut model = BitsBits::new(1, 1).unwrap().with_terms(&terms).unwrap();
    let trainer = plain!(Pcd::new(1)).chains(1000).learning_rate(1.0).epochs(1);
    model.fit(&column(&[1.0, 1.0]), &trainer).unwrap();
    // The mean of 1,000 fair bits has a standard error of 0.016.
    assert_close("the visible bias's gradient", model.theta().as_slice(), &[0.5], 0.06);
}

fn briefly_trained<H: Classic, T: Float>(data: &Dataset) -> Model<H, T> {
    let mut model = H::sized(data.columns(), 3);
    model.fit(data, &Pcd::default().epochs(20)).unwrap();
    model
}

test_classics!(repeating_every_row_keeps_the_gradient in f32);
fn repeating_every_row_keeps_the_gradient<H: Classic, T: Float>() {
    let data = correlated_rows(H::KINDS[0], 3, 4);
    let (model, twice) = (briefly_trained::<H, T>(&data), data.select_rows([0, 0, 1, 1, 2, 2]).unwrap());
    assert_close("the gradient", &gradient(&model, &twice), &gradient(&model, &data), 1e-9);
}

test_classics!(a_rows_score_is_the_same_in_any_batch in f32);
fn a_rows_score_is_the_same_in_any_batch<H: Classic, T: Float>() {
    let data = correlated_rows(H::KINDS[0], 6, 19);
    let model = briefly_trained::<H, T>(&data);
    let [single, by_four, whole] = [1, 4, 6].map(|size| {
        let batches = (0..6).step_by(size).map(|first| data.select_rows(first..6.min(first + size)).unwrap());
        let scores = |batch| Vec::from(model.log_probabilities(Side::Visible, &batch).unwrap().data);
        batches.flat_map(scores).collect::<Vec<_>>()
    });
    assert_eq!(single, whole);
    assert_eq!(by_four, whole);
}

#[test]
fn the_pseudo_likelihood_counts_every_unit_of_every_row() {
    let model = BitsBits::new(3, 2).unwrap();
    let data = Dataset::from_rows([[0.0, 0.0, 1.0], [1.0, 1.0, 1.0], [0.0, 1.0, 0.0]]).unwrap();
    for order in [[0, 1, 2], [2, 0, 1], [1, 1, 1]] {
        let score = model.pseudo_likelihood(&data.select_rows(order).unwrap()).unwrap();
        assert_close("the pseudo-likelihood", &[score], &[-3.0 * LN_2], 1e-6);
    }
}
