//! Data that is wrong, degenerate or unscaled.

use std::f64::consts::{E, TAU};

use efh::prelude::*;
use efh::{ErrorKind, Float, Trainer};

use crate::common::{BitsBits, Classic, RealsBits, column, parameters, refusal, test_classics};

#[test]
fn a_value_outside_the_support_is_named_with_its_place() {
    let mut model = BitsBits::new(3, 2).unwrap();
    let before = parameters(&model);
    for (value, written) in [(255.0, "255"), (-1.0, "-1"), (0.5, "0.5")] {
        let cells = [0.0, 1.0, 0.0, 1.0, 1.0, value];
        let data = Dataset::from_slice(&cells, 3).unwrap();
        for outcome in [
            model.fit(&data, &Pcd::default()).map(drop),
            model.fit(&data, &Exact::default()).map(drop),
            model.log_likelihood(&data).map(drop),
            model.pseudo_likelihood(&data).map(drop),
            model.transform(&data).map(drop),
            model.gradient(&cells).map(drop),
            model.chains_from(Side::Visible, &cells, 0).map(drop),
        ] {
            let error = refusal(outcome, ErrorKind::Value);
            assert_eq!((error.row(), error.column()), (Some(1), Some(2)), "{error}");
            assert!(error.cause().contains(written), "{error}");
        }
        assert_eq!(parameters(&model), before);
    }
}

#[test]
fn a_slice_with_a_value_that_is_not_finite_is_refused() {
    let model = RealsBits::new(2, 2).unwrap();
    for value in [f64::NAN, f64::INFINITY, 1e300] {
        let error = refusal(model.evaluator().free_energies(&[0.0, value], &mut [0.0]), ErrorKind::Value);
        assert_eq!((error.row(), error.column()), (Some(0), Some(1)), "{error}");
    }
}

test_classics!(constant_columns_leave_unseen_values_a_finite_score in f32);
fn constant_columns_leave_unseen_values_a_finite_score<H: Classic, T: Float>() {
    let data =
        Dataset::from_rows([[0.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.0, 1.0, 1.0], [0.0, 1.0, 0.0]]).unwrap();
    let unseen = Dataset::from_rows([[1.0, 0.0, 1.0]]).unwrap();
    let [mut pcd, mut exact] = [(); 2].map(|()| H::sized::<T>(3, 2));
    pcd.fit(&data, &Pcd::default()).unwrap();
    exact.fit(&data, &Exact::default()).unwrap();
    for model in [pcd, exact] {
        assert!(parameters(&model).iter().all(|value| value.is_finite()));
        let [seen, unseen] = [&data, &unseen].map(|rows| model.log_likelihood(rows).unwrap());
        assert!(unseen.is_finite() && unseen < seen, "{unseen} against {seen}");
    }
}

/// What default settings gain over the best single Gaussian on an unscaled column with two clusters.
fn gain_on_two_clusters(trainer: &impl Trainer) -> f64 {
    let (mut model, data) = (RealsBits::new(1, 2).unwrap(), column(&[-80.0, -75.0, 90.0, 95.0]));
    model.fit(&data, trainer).unwrap();
    model.log_likelihood(&data).unwrap() + 0.5 * (TAU * E * data.to_matrix().variance()).ln()
}

#[test]
fn exact_training_finds_the_clusters_of_an_unscaled_column() {
    let gain = gain_on_two_clusters(&Exact::default());
    assert!(gain > 0.5, "the gain is {gain}");
}

#[test]
fn chains_train_an_unscaled_column_as_far_as_one_gaussian() {
    // The likelihood is very flat around one Gaussian, and four chains are too noisy to leave it reliably.
    for gain in [gain_on_two_clusters(&Pcd::default()), gain_on_two_clusters(&Cd::default())] {
        assert!(gain > -0.01, "the gain is {gain}");
    }
}
