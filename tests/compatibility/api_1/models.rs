//! Parameters, scores, samples, missing cells and mixtures.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{
    Chains, Estimate, Evaluator, FactorAnalysis, Gradient, Input, LogZ, Moments, Neighbour, Neighbours,
};
use efh::{Result, Samples, Score, StatisticLabel, Warning};

use super::{BITS, MEASURED, assert_near};
use crate::format_1::declarations::{Bits, Clusters, Factors, Patient};
use crate::format_1::{path, rows};

fn bits() -> Result<(Model<Bits, f32>, Dataset)> {
    Ok((Bits::load(path("bits-cd.safetensors"))?, rows(&BITS)))
}

#[test]
fn parameters_are_read_and_set() -> Result<()> {
    let (model, _) = bits()?;
    let (theta, lambda, w): (DVector<f64>, DVector<f64>, DMatrix<f64>) =
        (model.theta(), model.lambda(), model.w());
    let mut copy = Bits::new(3, 2)?.with_parameters(&theta, &lambda, &w)?;
    copy.set_parameters(&theta, &lambda, &w)?;
    assert_eq!((copy.w(), model.weights_of("walker")?), (w.clone(), w.rows(1, 1).into()));
    assert_eq!(
        (copy.feature_count(), copy.free_parameters(), copy.constant_parameters(Side::Hidden).len()),
        (2, 11, 0)
    );
    let StatisticLabel { column, second_column, category, label, formula, index_in_w, .. } =
        model.statistics(Side::Visible).remove(1);
    assert_eq!(
        (column, second_column, category, label, formula, index_in_w),
        (1, None, None, None::<String>, "x", Some(1))
    );

    let terms: Terms = Terms::new().visible("probability", [0.2; 3]).hidden("bias", [0.0; 2]).weights(w);
    copy = copy.with_terms(&terms)?;
    copy.set_terms(&copy.terms())?;
    let read = copy.terms();
    assert_near(read.get(Side::Visible, "probability").unwrap()[0], 0.2);
    assert!(read.names(Side::Visible).any(|name: &str| name == "probability") && read.w().is_some());
    Ok(())
}

#[test]
fn rows_are_scored() -> Result<()> {
    let (model, data) = bits()?;
    let (log_z, mean): (f64, f64) = (model.log_z()?, model.log_likelihood(&data)?);
    let (each, free): (DVector<f64>, DVector<f64>) =
        (model.log_probabilities(Side::Visible, &data)?, model.free_energies(&data)?);
    assert_near(each.mean(), mean);
    assert_near(model.log_likelihood(&std::sync::Arc::new(data.clone()))?, mean);
    assert_near(-free.mean() - log_z, mean);
    assert_near(model.aic(&data)?, 22.0 - 120.0 * mean);
    assert_near(model.bic(&data)?, 11.0 * 60_f64.ln() - 120.0 * mean);
    let score: Score = model.score(&data)?;
    assert!(
        score.is_exact && score.rows == each && score.to_string().contains(&format!("{:.4}", score.mean))
    );

    let (first, hidden) = (data.select_rows([0])?, Dataset::from_rows([[1, 0]])?);
    let cells: Vec<f64> = first.to_matrix().iter().copied().collect();
    let (mut evaluator, mut features, mut out): (Evaluator<'_, Bits, f32>, _, _) =
        (model.evaluator(), [0_f32; 2], [0.0; 3]);
    evaluator.transform(&cells, &mut features)?;
    let all: DMatrix<f32> = model.transform(&first)?;
    assert_near(features[1].into(), all[1].into());
    evaluator.conditional_means(Side::Visible, &[1_f32, 0.0], &mut out)?;
    assert_near(out[2], model.conditional_means(Side::Visible, &hidden)?[2]);
    let covariances: Vec<DMatrix<f64>> = model.conditional_covariances(Side::Visible, &hidden)?;
    assert_near(covariances[2][0], out[2] * (1.0 - out[2]));
    evaluator.reconstruct(&cells[..], &mut out)?;
    assert_near(out[0], model.reconstruct(&first)?[0]);
    evaluator.free_energies(&first, &mut out[..1])?;
    evaluator.log_probabilities(Side::Visible, &first, &mut out[1..2])?;
    evaluator.energies(&first, &hidden, &mut out[2..])?;
    out.into_iter()
        .zip([free[0], each[0], model.energies(&first, &hidden)?[0]])
        .for_each(|(got, own)| assert_near(got, own));
    evaluator.pseudo_likelihoods(&first, &mut out[..1])?;
    assert_near(out[0], model.pseudo_likelihood(&first)?);
    Ok(())
}

#[test]
fn the_gradient_is_a_difference_of_moments() -> Result<()> {
    fn gradient(model: &Model<Bits>, rows: &impl Input) -> Result<Gradient> {
        let mut gradient = model.gradient(rows)?;
        model.gradient_into(rows, &mut gradient).map(|()| gradient)
    }
    let (model, data) = bits()?;
    let (gradient, hybrid, own): (_, Moments, Moments) =
        (gradient(&model, &data)?, model.hybrid_moments(&data)?, model.moments()?);
    assert_near(gradient.theta()[0], hybrid.visible()[0] - own.visible()[0]);
    assert_near(gradient.lambda()[0], hybrid.hidden()[0] - own.hidden()[0]);
    assert_near(gradient.w()[(1, 1)], hybrid.cross()[(1, 1)] - own.cross()[(1, 1)]);
    assert_near(gradient.log_likelihood(), -model.marginal_cross_entropy(&data)?);
    assert!(
        gradient.values().count() == 11 && model.joint_cross_entropy(&hybrid)? > -gradient.log_likelihood()
    );
    Ok(())
}

#[test]
fn log_z_is_estimated() -> Result<()> {
    let ((model, data), ais) = (bits()?, Ais::default().chains(16).chains_per_row(2).steps(20).seed(1));
    let (exact, annealed): (LogZ, LogZ) = (model.estimate_log_z(&data, &ais)?, model.anneal(&data, &ais)?);
    assert_eq!((exact.value, exact.standard_error, exact.is_exact), (model.log_z()?, 0.0, true));
    assert!(
        !annealed.is_exact && annealed.effective_sample_size <= 16.0 && annealed.to_string().contains('±')
    );
    let (given, reverse): (Estimate, Estimate) =
        (model.log_likelihood_given(&data, &exact)?, model.reverse_anneal(&data, &data, &ais)?);
    assert_near(given.mean, model.log_likelihood(&data)?);
    assert!(
        !reverse.is_exact && reverse.standard_error >= 0.0 && reverse.effective_sample_size > 0.0,
        "{reverse}"
    );
    let is_known = |warning: &Warning| match *warning {
        Warning::BelowLowerBound { bound, .. } => bound.is_finite(),
        other => {
            matches!(other, Warning::FewEffectiveSamples | Warning::LargeError)
                && !other.to_string().is_empty()
        }
    };
    assert!(annealed.warnings.iter().chain(&reverse.warnings).all(is_known));
    Ok(())
}

#[test]
fn samples_are_drawn() -> Result<()> {
    let (model, data) = bits()?;
    let sampling = Sampling::default().seed(1).chains(4).burn_in(10).thinning(2).temperatures(2).gibbs(true);
    let samples: Samples = model.sample(40, &sampling.clamp(Side::Visible, "walker", 1.0))?;
    let (visible, hidden, r_hat): (&Dataset, &DMatrix<f64>, Option<f64>) =
        (&samples.visible, &samples.hidden, samples.r_hat);
    assert_eq!(
        (visible.to_matrix().column(1).sum(), hidden.shape(), samples.swap_rates.len()),
        (40.0, (40, 2), 1)
    );
    assert!(!samples.is_exact && r_hat.is_some() && model.sample(1, &Sampling::default())?.has_converged());

    for mut chains in [model.chains(60, 1)?, model.chains_from(Side::Visible, &data, 1)?] {
        let chains: &mut Chains<'_, Bits, f32> = &mut chains;
        let before: u64 = chains.sweep_count();
        chains.sweep()?;
        chains.sweeps(2)?;
        let means: Vec<f64> = chains.mean_visible(3)?;
        let (visible, hidden): (&[f64], &[f64]) = (chains.visible(), chains.hidden());
        assert_eq!((chains.sweep_count() - before, visible.len(), hidden.len()), (6, 180, 120));
        assert!(means.iter().all(|mean| (0.0..=1.0).contains(mean)));
    }
    Ok(())
}

#[test]
fn gaps_are_filled() -> Result<()> {
    let (mut model, data) =
        (Patient::load(path("record-pcd.safetensors"))?, Dataset::from_csv(path("rows.csv"))?);
    let choices = [
        (Inference::Automatic, OddValues::Refuse, Imputation::Mean),
        (Inference::Exact, OddValues::Missing, Imputation::MostLikely),
        (Inference::chains(5, 1), OddValues::Impossible, Imputation::Draw { seed: 1 }),
    ];
    let data = data.select_columns(model.column_names().unwrap())?;
    for (inference, odd_values, imputation) in choices {
        model.set_inference(inference)?;
        model.set_odd_values(odd_values);
        assert_eq!(model.impute(&data, imputation)?.missing_cells(), 0);
        assert_eq!(
            model.score(&data)?.is_exact,
            !matches!(inference, Inference::Chains { seed: 1, sweeps: 5, .. })
        );
    }
    let classes: DMatrix<f64> = model.class_probabilities(&data, "region")?;
    assert_near(classes.row(0).sum(), 1.0);
    Ok(())
}

#[test]
fn mixtures_and_factors_have_their_views() -> Result<()> {
    let normal = Component::normal(1.0, DVector::from_vec(vec![160.0, 58.0]), DMatrix::identity(2, 2) * 20.0);
    let termed = Component::new(3.0).term("mean", [178.0, 78.0]).term("covariance", [20.0, 0.0, 20.0]);
    let (mut model, data) = (Clusters::new(2, 2)?.with_components(&[normal, termed])?, rows(&MEASURED));
    let components: Vec<Component> = model.components()?;
    model.set_components(&components)?;
    assert_near(components[1].weight(), 0.75);
    assert_near(components[1].get("mean").unwrap()[0], components[1].mean().unwrap()[0]);
    assert_near(components[0].covariance().unwrap()[(1, 1)], 20.0);
    let (shares, classes): (DMatrix<f64>, Vec<usize>) =
        (model.responsibilities(&data)?, model.predict(&data)?);
    assert!(classes[..2] == [0, 1] && shares[(1, 1)] > 0.5);

    let (model, data) =
        (Model::<Factors, f64>::load(path("factors-em.safetensors"))?, rows(&["height", "mass", "pulse"]));
    let FactorAnalysis { mean, loadings, noise_variances, .. } = model.factor_analysis()?;
    let scores: DMatrix<f64> = model.factor_scores(&data)?;
    assert_eq!(
        (mean.len(), loadings.shape(), noise_variances.len(), scores.shape()),
        (3, (3, 1), 3, (60, 1))
    );

    let points: DMatrix<f32> = DMatrix::from_row_slice(3, 2, &[1.0, 0.0, 0.0, 1.0, -1.0, 0.5]);
    for index in [Neighbours::new(&points)?, Neighbours::uncentred(&points)?] {
        let nearest: Vec<Vec<Neighbour>> = index.nearest(&points, 1)?;
        assert_eq!(nearest[2][0].row, 2);
        assert_near(nearest[2][0].cosine, 1.0);
    }
    Ok(())
}
