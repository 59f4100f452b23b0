//! What trainers achieve, and what they tell their caller.

use std::f64::consts::{E, TAU};
use std::ops::ControlFlow;

use efh::prelude::*;
use efh::{ErrorKind, Float};

use crate::common::{Classic, Kind, RealsBits, correlated_rows, parameters, refusal, test_classics};

/// The greatest log-likelihood of independent units.
fn independent_score(kind: Kind, data: &Dataset) -> f64 {
    let score = |mean: f64, variance: f64| match kind {
        Kind::Bits => mean * mean.ln() + (1.0 - mean) * (1.0 - mean).ln(),
        Kind::Reals => -0.5 * (TAU * E * variance).ln(),
    };
    data.to_matrix().column_iter().map(|column| score(column.mean(), column.variance())).sum()
}

test_classics!(every_trainer_and_optimiser_learns_the_dependence in f32);
fn every_trainer_and_optimiser_learns_the_dependence<H: Classic, T: Float>() {
    let data = correlated_rows(H::KINDS[0], 240, 6);
    // The hidden sign is worth about 1.5 nats a row in the bits, and more in the reals: find half of that.
    let needed = independent_score(H::KINDS[0], &data) + 0.75;
    let mut misses = Vec::new();
    for optimiser in [Optimiser::sgd(), Optimiser::momentum(0.9), Optimiser::adam()] {
        let [mut cd, mut pcd, mut exact] = [(); 3].map(|()| H::sized::<T>(6, 2));
        cd.fit(&data, &Cd::default().optimiser(optimiser).epochs(150)).unwrap();
        pcd.fit(&data, &Pcd::default().optimiser(optimiser).epochs(150)).unwrap();
        exact.fit(&data, &Exact::default().optimiser(optimiser).epochs(600)).unwrap();
        for (trainer, model) in [("Cd", cd), ("Pcd", pcd), ("Exact", exact)] {
            let score = model.log_likelihood(&data).unwrap();
            if score < needed {
                misses.push(format!("{trainer} with {optimiser:?} reaches {score}"));
            }
        }
    }
    assert!(misses.is_empty(), "{needed} is needed: {misses:#?}");
}

#[test]
fn bad_settings_are_refused_and_leave_the_model_as_it_was() {
    let (mut model, data) = (RealsBits::sized::<f32>(6, 2), correlated_rows(Kind::Reals, 20, 6));
    let before = parameters(&model);
    macro_rules! refuse {
        ($($setter:ident($value:expr)),*) => {$(
            refusal(model.fit(&data, &Cd::default().$setter($value)), ErrorKind::Setting);
            refusal(model.fit(&data, &Pcd::default().$setter($value)), ErrorKind::Setting);
            refusal(model.fit(&data, &Exact::default().$setter($value)), ErrorKind::Setting);
        )*};
    }
    refuse!(epochs(0), batch_size(0), learning_rate(0.0));
    for bad in [-0.1, f64::NAN, f64::INFINITY] {
        refuse!(learning_rate(bad), weight_decay(bad), optimiser(Optimiser::momentum(bad)));
    }
    refuse!(optimiser(Optimiser::momentum(1.0)), optimiser(Optimiser::adam_with(0.9, 1.0)));
    refusal(model.fit(&data, &Cd::new(0)), ErrorKind::Setting);
    refusal(model.fit(&data, &Pcd::new(0)), ErrorKind::Setting);
    refusal(model.fit(&data, &Pcd::default().chains(0)), ErrorKind::Setting);
    refusal(model.fit(&data, &Pcd::default().chains(usize::MAX)), ErrorKind::Limit);
    refusal(model.fit(&correlated_rows(Kind::Reals, 20, 5), &Pcd::default()), ErrorKind::Shape);
    assert_eq!(parameters(&model), before);
}

#[test]
fn the_callback_gets_each_epoch() {
    let (mut model, data) = (RealsBits::sized::<f32>(6, 2), correlated_rows(Kind::Reals, 20, 6));
    let mut seen = Vec::new();
    let trainer = Pcd::default().epochs(4).batch_size(8);
    let last = model.fit_with(&data, &trainer, |report, _| seen.push(report.clone())).unwrap();
    let counts: Vec<_> = seen.iter().map(|report| (report.epoch, report.updates, report.rows)).collect();
    assert_eq!(counts, [(1, 3, 20), (2, 6, 40), (3, 9, 60), (4, 12, 80)]);
    assert_eq!(seen.last(), Some(&last));
}

#[test]
fn the_callback_can_stop_training_at_the_model_that_it_saw() {
    let (mut model, data) = (RealsBits::sized::<f32>(6, 2), correlated_rows(Kind::Reals, 20, 6));
    let mut seen = Vec::new();
    let report = model.fit_with(&data, &Exact::default().epochs(9), |report, model| {
        seen.push((parameters(model), model.log_likelihood(&data).unwrap()));
        if report.epoch == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let report = report.unwrap();
    assert_eq!((report.epoch, report.epochs, seen.len()), (2, 9, 2));
    assert_ne!(seen[0].0, seen[1].0);
    assert_eq!(parameters(&model), seen[1].0);
    // The one batch of the second epoch met the model that the first epoch left.
    assert!((report.log_likelihood.unwrap() - seen[0].1).abs() < 1e-4);
}
