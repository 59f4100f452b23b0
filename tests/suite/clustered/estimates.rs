//! log Z and samples count every mode.

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{Result, Validation};

use super::truth::{SHARES, bits, draw, share_error};
use crate::common::{BitsBits, RealsBits, assert_close};

/// Ten normal columns at 0 or, with a probability of 0.3, at `distance`. Any further hidden units do nothing.
fn two_clusters(distance: f64, hidden: usize) -> Result<Model<RealsBits>> {
    let biases = (0..hidden)
        .map(|unit| if unit == 0 { (3.0_f64 / 7.0).ln() - 5.0 * distance * distance } else { 0.0 });
    let terms = Terms::new()
        .hidden("bias", biases)
        .weights(DMatrix::repeat(10, 1, distance).resize_horizontally(hidden, 0.0));
    RealsBits::new(10, hidden)?.with_terms(&terms)
}

#[test]
fn t6_t9_annealing_counts_a_far_mode_in_both_directions() -> Result<()> {
    for distance in [8.0, 300.0] {
        let (model, ais) = (two_clusters(distance, 1)?, Ais::default().steps(300));
        let both = draw(&model, 200, 0)?;
        // The second data has no row of the far cluster.
        for data in [both.clone(), both.select_rows((0..200).filter(|&row| both.get(row, 0) < Some(4.0)))?] {
            let (forwards, backwards) =
                (model.anneal(&data, &ais)?, model.reverse_anneal(&data, &data, &ais)?);
            assert_close("log Z", &[forwards.value], &[(10.0_f64 / 7.0).ln()], 1e-3);
            // Reverse annealing may err low by its nature, but never high.
            let excess = backwards.mean - model.log_likelihood(&data)?;
            assert!(excess < 1e-3 && (distance > 8.0 || excess > -1e-3), "{backwards} at {distance}");
            assert!(forwards.warnings.is_empty(), "{forwards}");
        }
    }
    Ok(())
}

/// 100 chains share out the mass to within one chain.
#[test]
fn t9_samples_of_a_model_built_from_parameters_have_each_modes_share() -> Result<()> {
    let samples = two_clusters(8.0, 40)?.sample(1000, &Sampling::default())?;
    assert_close("the share", &[samples.hidden.column(0).mean()], &[0.3], 0.011);
    assert!(!samples.is_exact && samples.has_converged(), "{:?}", samples.r_hat);
    Ok(())
}

#[test]
fn t7_samples_of_a_trained_and_reloaded_model_have_each_clusters_share() -> Result<()> {
    let (truth, mut model, file) =
        (bits(&SHARES, 80, 0)?, BitsBits::new(80, 32)?, tempfile::NamedTempFile::new()?);
    model.fit(&draw(&truth, 3000, 0)?, &Pcd::default().epochs(25))?;
    model.save(&file)?;
    let error = share_error(&truth, &draw(&BitsBits::load(&file)?, 500, 0)?)?;
    assert!(error < 0.05, "{error}");
    Ok(())
}

#[test]
fn incomplete_rows_are_scored_with_an_estimated_log_z() -> Result<()> {
    let (summed, wide) = (two_clusters(8.0, 1)?, two_clusters(8.0, 40)?);
    let data = draw(&summed, 20, 0)?.with_missing(|row, column| column < row % 10)?;
    let estimate =
        wide.log_likelihood_given(&data, &wide.estimate_log_z(&data, &Ais::default().steps(100))?)?;
    assert_close("the score", &[estimate.mean], &[summed.log_likelihood(&data)?], 1e-3);
    assert!(!estimate.is_exact);
    Ok(())
}

#[test]
fn annealing_follows_a_unit_that_is_far_narrower_than_the_data() -> Result<()> {
    let mut noise = crate::common::noise(0);
    let terms =
        Terms::new()
            .visible("std_dev", [1e-4, 1e-4, 1.0, 1.0])
            .weights(DMatrix::from_fn(4, 3, |i, _| if i < 2 { 0.0 } else { noise() }));
    let (model, data) = (RealsBits::new(4, 3)?.with_terms(&terms)?, Dataset::from_rows([[-1; 4], [1; 4]])?);
    let annealed = model.anneal(&data, &Ais::default().steps(2000))?;
    assert!(
        annealed.standard_error < 0.1
            && (annealed.value - model.log_z()?).abs() < 4.0 * annealed.standard_error + 1e-3,
        "{annealed}"
    );
    Ok(())
}

fn digits() -> Result<Dataset> {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/data/digits.csv");
    Csv::new().without(["digit"]).read(file)?.map(|pixel| f64::from(pixel > 7.0))
}

/// The digits' pieces overlap, so chains change piece on the way. A fault in that would be worth ln 16.
#[test]
fn annealing_from_overlapping_pieces_finds_the_exact_sum() -> Result<()> {
    let (data, mut model, ais) = (digits()?, BitsBits::new(64, 12)?, Ais::default().steps(1000));
    model.fit(&data, &Pcd::default().epochs(20))?;
    let forwards = model.log_likelihood_given(&data, &model.anneal(&data, &ais)?)?;
    for estimate in [forwards, model.reverse_anneal(&data, &data, &ais)?] {
        let error = (estimate.mean - model.log_likelihood(&data)?).abs();
        assert!(
            estimate.standard_error < 0.1 && error < 4.0 * estimate.standard_error,
            "{estimate} is off by {error}"
        );
    }
    Ok(())
}

/// Its 100 chains have a standard error near 0.1.
#[test]
fn early_stopping_follows_the_likelihood_of_a_model_too_large_to_sum_each_epoch() -> Result<()> {
    let ((train, valid), mut model) = (digits()?.hold_out_every(5)?, BitsBits::new(64, 22)?);
    let report = model.fit(&train, &Pcd::default().epochs(6).early_stopping(&valid, 2))?;
    let Some(Validation::EstimatedLogLikelihood(score)) = report.validation else { panic!("{report:?}") };
    assert!((score - model.log_likelihood(&valid)?).abs() < 0.3, "{score}");
    Ok(())
}

/// At 4.1, one column adds 8 × 4.1 − 32 to the far cluster's log-odds. 100 of 500 states have a deviation of 0.05.
#[test]
fn clamped_samples_have_each_modes_posterior_share() -> Result<()> {
    let samples = two_clusters(8.0, 40)?.sample(100, &Sampling::default().clamp(Side::Visible, 0, 4.1))?;
    let odds = 3.0 / 7.0 * 0.8_f64.exp();
    assert!((samples.hidden.column(0).mean() - odds / (1.0 + odds)).abs() < 0.1);
    let samples = two_clusters(8.0, 40)?.sample(100, &Sampling::default().clamp(Side::Visible, 0, 7.0))?;
    assert_eq!(samples.hidden.column(0).mean(), 1.0);
    Ok(())
}
