//! Training, drawing, imputing, streaming and saving with covariates.

use efh::prelude::*;
use efh::{ErrorKind, Result};

use crate::common::{assert_close, assert_mean, noise, refusal};
use crate::covariates::simulations::{Classes, survey};
use crate::covariates::{Counts, by_group, claims, table};
use crate::files::file;

#[test]
fn draws_and_imputations_follow_each_rows_covariates() -> Result<()> {
    let mut model = Counts::new(1, 1)?.given(&by_group());
    model.fit(&claims(), &MaximumLikelihood::default())?;
    let gaps = Dataset::from_csv(file("years,claims,group\n10,NA,b\n2,NA,a\n2,1,b\n"))?;
    let filled = model.impute(&gaps, Imputation::Mean)?;
    assert_close("the means", filled.to_matrix().column(1).as_slice(), &[90.0, 6.0, 1.0], 1e-6);
    assert_eq!(filled.label(1, "group"), Some("a"));
    let drawn = model.sample(
        &gaps.select_columns(["group", "years"])?.select_rows((0..3000).map(|row| row % 3))?,
        &Sampling::default(),
    )?;
    for (first, mean) in [90.0, 6.0, 18.0].into_iter().enumerate() {
        assert_mean("the draws", (first..3000).step_by(3).filter_map(|row| drawn.get(row, 0)), mean);
    }
    assert_close(
        "the rate",
        model.at(&gaps, 1)?.components()?[0].get("rate").unwrap().as_slice(),
        &[6.0],
        1e-6,
    );
    assert!(model.explain().contains("θ + U c") && model.explain().contains("group = b"));
    Ok(())
}

#[test]
fn em_finds_classes_that_a_covariates_effect_hides() -> Result<()> {
    #[harmonium(visible = Gaussian, hidden = Mixture)]
    struct Lines;

    let (centres, mut noise) = ([[12.0, -15.0, -5.0], [-6.0, -22.0, -3.0], [-12.0, -16.0, 2.0]], noise(3));
    let class = |row: usize| usize::from(row % 10 > 5) + usize::from(row % 10 > 8);
    let rows = (0..600).map(|row| {
        let (dose, centre) = (2.0 * noise(), centres[class(row)]);
        let [a, b, c] = [0, 1, 2].map(|column| centre[column] + [20.0, -20.0, 20.0][column] * dose + noise());
        [a, b, c, dose]
    });
    let data = table(["a", "b", "c", "dose"], rows);
    let mut model = Lines::new(3, 3)?.given(&Covariates::new().visible(["dose"]));
    model.fit(&data, &Em::default())?;
    let classes = model.transform(&data)?;
    assert!((0..600).all(|row| classes[(row, class(row))] > 0.99));
    Ok(())
}

#[test]
fn a_stream_and_a_saved_file_give_the_same_model() -> Result<()> {
    let (data, saved) = (survey(300, 2, true, 1)?, file(""));
    let new = Classes::new(6, 2)?.given(&Covariates::new().hidden(["age"]).visible(["age"]));
    let chunks = Chunks::new(|| (0..3).map(|part| data.select_rows(100 * part..100 * (part + 1))));
    let (mut whole, mut streamed, trainer) = (new.clone(), new, Em::default().restarts(2));
    let totals =
        [whole.fit(&data, &trainer)?, streamed.fit(&chunks, &trainer)?].map(|fit| fit.total_log_likelihood);
    assert_close(
        "the totals",
        &[totals[1], 300.0 * streamed.log_likelihood(&chunks)?],
        &[totals[0]; 2],
        1e-5,
    );
    whole.save(&saved)?;
    assert_eq!(Conditional::<Classes>::load(&saved)?.transform(&data)?, whole.transform(&data)?);
    assert!(refusal(Classes::load(&saved), ErrorKind::Shape).to_string().contains("`Conditional::load`"));
    Ok(())
}

#[test]
fn rows_that_share_their_covariates_keep_their_own_features() -> Result<()> {
    let data = survey(300, 3, true, 1)?.map(f64::round)?;
    let mut model = Classes::new(6, 3)?.given(&Covariates::new().hidden(["age"]));
    model.fit(&data, &Em::default())?;
    let all = model.transform(&data)?.transpose();
    for row in 0..30 {
        let own = model.at(&data, row)?.responsibilities(&data.select_rows([row])?)?;
        assert_close("the classes' probabilities", all.column(row).as_slice(), own.as_slice(), 1e-9);
    }
    Ok(())
}

#[test]
fn chains_train_a_conditional_rbm_nearly_to_the_maximum() -> Result<()> {
    #[harmonium(visible = ([Bernoulli; 6], [Poisson; 1]), hidden = [Bernoulli; 2])]
    struct Machine;

    let (answers, mut noise) = (survey(500, 3, true, 3)?.to_matrix(), noise(1));
    let row = |row: usize| {
        let dose = (row % 5) as f64;
        let own = |column: usize| answers[(row, column)];
        [
            own(0),
            own(1),
            own(2),
            own(3),
            own(4),
            own(5),
            ((0.6 * dose).exp() * (1.0 + 0.5 * noise())).round(),
            own(6),
            dose,
        ]
    };
    let data = table(["a", "b", "c", "d", "e", "f", "count", "age", "dose"], (0..500).map(row));
    let data = data.with_missing(|row, column| column < 7 && row % 23 == column)?;
    let new = Machine::new()?.given(&Covariates::new().hidden(["age"]).visible(["dose"]));
    let best = new.clone().fit(&data, &MaximumLikelihood::default().starts(4))?.total_log_likelihood / 500.0;
    let chunks = Chunks::new(|| (0..2).map(|part| data.select_rows(250 * part..250 * (part + 1))));
    let (mut persistent, mut streamed) = (new.clone(), new);
    persistent.fit(&data, &Pcd::default().epochs(150)).and(streamed.fit(&chunks, &Cd::new(5).epochs(150)))?;
    // Without V it would fall 0.1 short, and without U far more.
    for score in [persistent.log_likelihood(&data)?, streamed.log_likelihood(&data)?] {
        assert!((best - 0.04..=best + 1e-3).contains(&score), "{score} against {best}");
    }
    Ok(())
}

#[test]
fn a_table_takes_any_columns_as_given() -> Result<()> {
    // Given x, y is one of two values.
    let data =
        table(["x", "y"], (0..600).map(|row| [f64::from(row % 3), f64::from(2 * (row % 3) + row / 3 % 2)]));
    let table = Table::fit(&data, &Automatic::default())?;
    let score = table.log_likelihood_given(&data, ["x"])?;
    assert!((-0.1..=1e-3).contains(&(score + 2_f64.ln())), "{score}");
    let drawn = table.sample_given(&data, ["x"], 0)?.to_matrix();
    assert_eq!(drawn.column(0), data.to_matrix().column(0));
    assert!(
        drawn.row_iter().filter(|row| (row[1] / 2.0).floor() == row[0]).count() > 540
            && drawn != data.to_matrix()
    );
    Ok(())
}
