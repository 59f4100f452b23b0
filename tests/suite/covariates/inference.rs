//! Estimates, errors and checks against closed forms and simulations.

use efh::prelude::*;
use efh::{Part, Result, Standing, with_threads};

use crate::common::{assert_close, noise};
use crate::covariates::simulations::{Classes, survey, three_classes, two_against_three};
use crate::covariates::{Counts, Lines, by_group, claims, found, table};

#[test]
fn a_poisson_regression_has_the_groups_rates() -> Result<()> {
    let mut model = Counts::new(1, 1)?.given(&by_group());
    model.fit(&claims(), &MaximumLikelihood::default())?;
    let summary = model.summary(&claims())?;
    let expected = [3_f64.ln(), 12_f64.sqrt().recip(), 3_f64.ln(), (1.0 / 12.0 + 1.0 / 9.0_f64).sqrt()];
    let estimates = ["intercept", "group = b"].map(|name| found(&summary, None, "claims", name));
    assert_close("the coefficients", estimates.as_flattened(), &expected, 1e-6);
    assert_close(
        "the total",
        &[summary.total_log_likelihood],
        &[5.0 * model.log_likelihood(&claims())?],
        1e-9,
    );
    assert_eq!(summary.to_dataset()?.label(2, "name"), Some("group = b"));
    Ok(())
}

#[test]
fn a_normal_regression_is_least_squares_far_from_zero() -> Result<()> {
    let mut noise = noise(1);
    let data = table(
        ["y", "time"],
        (0..50).map(|row| [1e6 + 0.3 * f64::from(row) + noise(), 1.7e9 + f64::from(row)]),
    );
    let mut model = Lines::new(1, 1)?.given(&Covariates::new().visible(["time"]));
    model.fit(&data, &MaximumLikelihood::default())?;
    let [y, x] = [0, 1]
        .map(|column| data.to_matrix().column(column).add_scalar(-data.to_matrix().column(column).mean()));
    let slope = x.dot(&y) / x.norm_squared();
    let error = ((y - slope * &x).norm_squared() / 50.0 / x.norm_squared()).sqrt();
    assert_close("the slope", &found(&model.summary(&data)?, None, "y", "time"), &[slope, error], 1e-6);
    Ok(())
}

#[test]
fn a_mixture_of_regressions_finds_two_lines_that_cross() -> Result<()> {
    let mut noise = noise(2);
    let row = |row: usize| {
        let x = noise();
        [if row.is_multiple_of(3) { -2.0 * x } else { 3.0 * x } + 0.3 * noise(), x]
    };
    let (data, mut model) = (
        table(["y", "x"], (0..300).map(row)),
        Lines::new(1, 2)?.given(&Covariates::new().by_component(["x"])),
    );
    assert!(model.fit(&data, &MaximumLikelihood::default().starts(6))?.starts_at_best > 1);
    let summary = model.summary(&data)?;
    for (component, column, name, truth) in
        [(0, "y", "x", 3.0), (1, "y", "x", -2.0), (0, "", "share", 2.0 / 3.0)]
    {
        let [estimate, error] = found(&summary, Some(component), column, name);
        assert!((estimate - truth).abs() < 5.0 * error && error < 0.05, "{summary}");
    }
    Ok(())
}

/// One class makes the columns independent, so the checks are those of a 2 × 2 table.
#[test]
fn the_checks_of_one_class_are_the_textbooks() -> Result<()> {
    let data = table(["a", "b"], [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
        .with_weights([30.0, 10.0, 20.0, 40.0])?;
    let mut model = Classes::new(2, 1)?;
    model.fit(&data, &MaximumLikelihood::default())?;
    let (summary, ln) = (model.summary(&data)?, f64::ln);
    let g_squared = 2.0 * (30.0 * ln(1.5) + 10.0 * ln(0.5) + 20.0 * ln(2.0 / 3.0) + 40.0 * ln(4.0 / 3.0));
    let patterns = summary.patterns.unwrap();
    let checks = [
        patterns.g_squared,
        patterns.chi_squared,
        patterns.degrees_of_freedom,
        summary.pairs[0].residual,
        summary.bic,
    ];
    assert_close("the checks", &checks, &[g_squared, 50.0 / 3.0, 1.0, 50.0 / 3.0, model.bic(&data)?], 1e-6);
    assert_close("a's chance", &found(&summary, None, "a", "probability"), &[0.6, 0.0024_f64.sqrt()], 1e-6);
    Ok(())
}

#[test]
fn the_entropy_the_order_and_the_bootstrap_agree_with_the_fit() -> Result<()> {
    let (data, mut model) =
        (survey(600, 2, false, 1)?.with_missing(|row, column| row % 11 == column)?, Classes::new(6, 2)?);
    model.fit(&data, &MaximumLikelihood::default().starts(4))?;
    let (summary, entropy) =
        (model.summary(&data)?, -model.responsibilities(&data)?.map(|share| share * share.ln()).sum());
    assert_close(
        "the entropy",
        &[summary.entropy, summary.icl],
        &[1.0 - entropy / (600.0 * 2_f64.ln()), summary.bic + 2.0 * entropy],
        1e-8,
    );
    assert!(model.components()?.is_sorted_by(|a, b| a.weight() > b.weight()));
    let refitted = with_threads(1, || model.bootstrap(&data, 200, 0))??;
    assert_eq!(refitted, with_threads(3, || model.bootstrap(&data, 200, 0))??);
    for (own, other) in summary.parameters.iter().zip(&refitted.parameters) {
        // A deviation from 200 values has a relative standard error of 0.05.
        assert!(
            (other.standard_error.unwrap() / own.standard_error.unwrap() - 1.0).abs() < 0.25,
            "{own} and {other}"
        );
    }
    assert!(Profiles::new(&summary).to_svg()?.contains("class 2: 0."));
    Ok(())
}

#[test]
fn intervals_cover_the_truth() -> Result<()> {
    let all = (0..40).map(three_classes).collect::<Result<Vec<_>>>()?.concat();
    // Even if a simulation's 22 intervals were worth only 4, 0.88 would be four standard errors below 0.95.
    let share = all.iter().filter(|&&holds| holds).count() as f64 / (40.0 * 22.0);
    assert!((0.88..0.995).contains(&share), "{share}");
    Ok(())
}

#[test]
fn the_ratio_test_rejects_only_a_model_that_is_too_small() -> Result<()> {
    assert_eq!(two_against_three(3, 0)?, 0.05);
    // Four or more of eight would reject once in 2,700.
    let values = (0..8).map(|seed| two_against_three(2, seed)).collect::<Result<Vec<_>>>()?;
    assert!(values.iter().filter(|&&value| value <= 0.05).count() < 4, "{values:?}");
    Ok(())
}

#[test]
fn a_model_that_is_not_identified_gets_no_numbers() -> Result<()> {
    let (data, mut model) = (survey(400, 3, false, 2)?.select_columns(0..2)?, Classes::new(2, 2)?);
    model.fit(&data, &MaximumLikelihood::default().starts(1))?;
    let summary = model.summary(&data)?;
    assert!(!summary.is_identified && summary.to_string().contains("The model is not identified"));
    assert!(
        summary
            .parameters
            .iter()
            .all(|own| own.estimate.is_none() && own.standing == Standing::NotIdentified),
        "{summary}"
    );
    Ok(())
}

#[test]
fn a_probability_of_zero_and_a_separating_covariate_are_on_their_boundary() -> Result<()> {
    let mut noise = noise(3);
    let row = |row: usize| {
        let [a, b, c] = [(); 3].map(|()| f64::from((noise() > -0.8) == (row < 120)));
        [a, b, c, f64::from(row < 120 && noise() > 0.0), row as f64]
    };
    let (data, mut model) = (
        table(["a", "b", "c", "d", "x"], (0..200).map(row)),
        Classes::new(4, 2)?.given(&Covariates::new().hidden(["x"])),
    );
    model.fit(&data, &MaximumLikelihood::default().starts(4))?;
    let summary = model.summary(&data)?;
    let zero = summary.get(Some(1), "d", "probability").unwrap();
    assert_eq!(
        (zero.estimate, zero.standard_error, zero.standing),
        (Some(0.0), None, Standing::Boundary),
        "{summary}"
    );
    let mut slopes = summary.parameters.iter().filter(|own| own.part == Part::HiddenCoefficient);
    assert!(slopes.all(|own| own.estimate.is_none() && own.standing == Standing::Boundary), "{summary}");
    assert!(
        (found(&summary, Some(0), "d", "probability")[1] - (0.25_f64 / 120.0).sqrt()).abs() < 0.002,
        "{summary}"
    );
    Ok(())
}

#[test]
fn an_outlier_of_a_covariate_is_no_boundary() -> Result<()> {
    let mut noise = noise(4);
    let rows = Vec::from_iter(
        (0..200).map(|_| [noise(), noise()]).map(|[x, own]| [f64::from(x + 1.5 * own > 0.0), x]),
    );
    let [plain, spoilt] = [1e2, 1e5].map(|far| {
        let (data, mut model) = (
            table(["y", "x"], rows.iter().copied().chain([[1.0, far]])),
            Classes::new(1, 1)?.given(&Covariates::new().visible(["x"])),
        );
        model.fit(&data, &MaximumLikelihood::default())?;
        model.summary(&data).map(|summary| found(&summary, None, "y", "x"))
    });
    assert_close("the slope", &spoilt?, &plain?, 1e-4);
    Ok(())
}

#[test]
fn large_counts_and_rows_without_weight_change_no_rate() -> Result<()> {
    let data = claims()
        .map(|value| 1e6 * value)?
        .select_rows([0, 1, 2, 3, 4, 4])?
        .with_weights([1.0, 1.0, 1.0, 1.0, 1.0, 0.0])?;
    let (data, mut model) =
        (data.with_missing(|row, column| (row, column) == (5, 1))?, Counts::new(1, 1)?.given(&by_group()));
    assert!(
        model.fit(&data, &MaximumLikelihood::default().iterations(50))?.converged
            && model.log_likelihood(&data)?.is_finite()
    );
    assert_close(
        "the ratio",
        &found(&model.summary(&data)?, None, "claims", "group = b")[..1],
        &[3_f64.ln()],
        1e-6,
    );
    Ok(())
}

#[test]
fn weights_are_against_the_first_category_whatever_the_start() -> Result<()> {
    #[harmonium(visible = [Categorical(2); 6], hidden = [Bernoulli; 1])]
    struct Answers;

    let (data, mut new, mut trained) = (survey(300, 2, false, 5)?, Answers::new()?, Answers::new()?);
    trained.fit(&data, &Pcd::default().epochs(20))?;
    let sizes = [&mut new, &mut trained].map(|model| {
        model.fit(&data, &MaximumLikelihood::default().starts(1))?;
        model.summary(&data).map(|summary| found(&summary, Some(0), "d = 1", "x")[0].abs())
    });
    assert_close("the weight", &[sizes[1].clone()?], &[sizes[0].clone()?], 1e-3);
    Ok(())
}
