//! Imputing, predicting, drawing given some columns, and finding odd cells.

use efh::prelude::*;
use efh::{ErrorKind, Pooled, Result, with_threads};

use crate::common::{assert_close, refusal};
use crate::tables::{HEADER, STAFF, coverage, drawn, numbers, read};

fn gaps() -> Dataset {
    read(&format!("{HEADER}\nAda,owner,,,0,,0,,0,,hi\n,,1010.5,22,,2020-03-04,,1,,Earth,\n"))
}

#[test]
fn gaps_are_filled_and_nothing_else_changes() -> Result<()> {
    let data = gaps();
    for imputation in [Imputation::Mean, Imputation::Draw { seed: 1 }] {
        let filled = STAFF.1.impute(&data, imputation)?;
        for (row, column) in (0..2).flat_map(|row| (0..11).map(move |column| (row, column))) {
            if [0, 10].contains(&column) || !data.is_missing(row, column) {
                assert_eq!(filled.get(row, column), data.get(row, column));
                assert_eq!(filled.label(row, column), data.label(row, column));
            }
        }
        assert_eq!(filled.missing_cells(), 2);
        assert!((2700.0..3300.0).contains(&filled.get(0, 2).unwrap()), "{:?}", filled.get(0, 2));
        assert_eq!([filled.label(1, "job"), filled.label(0, "planet")], [Some("clerk"), Some("Earth")]);
        assert!(filled.label(0, "joined").unwrap() < "2012");
        assert_eq!([6, 7, 8].map(|column| numbers(&filled, column)), [[0.0; 2], [1.0; 2], [0.0; 2]]);
    }
    Ok(())
}

#[test]
fn columns_may_come_in_any_order() -> Result<()> {
    let (data, table) = (gaps(), &STAFF.1);
    let backwards = table.impute(&data.select_columns((0..11).rev())?, Imputation::Mean)?;
    assert_eq!(backwards.get(0, 8), table.impute(&data, Imputation::Mean)?.get(0, 2));
    refusal(table.impute(&data.select_columns(0..4)?, Imputation::Mean), ErrorKind::Shape);
    let error = refusal(
        table.impute(&read(&format!("{HEADER}\nA,owner,1,1,0,soon,0,1,0,Earth,\n")), Imputation::Mean),
        ErrorKind::Value,
    );
    assert!(error.to_string().contains("joined"), "{error}");
    Ok(())
}

#[test]
fn a_prediction_has_the_true_conditional() -> Result<()> {
    let (data, table) = &*STAFF;
    let jobs = table.predict(data, "job")?;
    assert!((0..data.rows()).all(|row| jobs[row].probability(data.label(row, "job").unwrap()) > Some(0.5)));
    // An owner's pay is even from 2,700 to 3,300, which is eight bins.
    let pay = &table.predict(data, "pay")?[2];
    let found = [pay.mean(), pay.quantile(0.25), pay.quantile(0.75)].map(Option::unwrap);
    assert_close("the pay", &found, &[3000.0, 2850.0, 3150.0], 0.04);
    assert!(pay.quantile(1.5).is_none() && jobs[0].mean().is_none());
    Ok(())
}

#[test]
fn rows_are_drawn_given_labels_numbers_and_dummies() -> Result<()> {
    let draw = |sampling: Sampling| STAFF.1.sample(200, &sampling).map(|samples| samples.visible);
    let owners = draw(Sampling::default().clamp_label("job", "owner").clamp(Side::Visible, "west", 1.0))?;
    assert!(numbers(&owners, 2).iter().filter(|&&pay| pay > 2600.0).count() > 180);
    assert_eq!([6, 8].map(|column| numbers(&owners, column)), [[0.0; 200], [1.0; 200]]);
    // The second is in the bin next to the chiefs', with which it shares some of its weights.
    for (pay, clerks) in [(1012.5, 180), (1234.5, 100)] {
        let paid = draw(Sampling::default().clamp(Side::Visible, "pay", pay))?;
        assert_eq!(numbers(&paid, 2), [pay; 200]);
        let found = (0..200).filter(|&row| paid.label(row, "job") == Some("clerk")).count();

        assert!(found > clerks, "{found} clerks at {pay}");
    }
    refusal(draw(Sampling::default().clamp_label("job", "pirate")), ErrorKind::Value);
    Ok(())
}

#[test]
fn a_cell_that_is_odd_only_in_its_row_is_the_most_surprising() -> Result<()> {
    let rows = ["3100", "1100", "31000"].map(|pay| format!("A,owner,{pay},42,0,2010-05-05,0,1,0,Earth,"));
    let surprise = STAFF.1.surprise(&read(&format!("{HEADER}\n{}\n", rows.join("\n"))))?;
    let pay = numbers(&surprise, 2);
    assert!(pay[0] < 2.0 && pay[1] > 3.0 && pay[2] > 7.0, "{pay:?}");
    assert!((1..10).all(|column| surprise.get(1, column) <= Some(pay[1])) && surprise.is_missing(0, 0));
    // A true cell passes 3 with a chance of e⁻³ at most, and five standard errors of that share are 0.044.
    let clean = numbers(&STAFF.1.surprise(&STAFF.0)?, 2);
    assert!(clean.iter().filter(|&&surprise| surprise > 3.0).count() < 56);
    Ok(())
}

#[test]
fn rubins_rules_match_a_case_worked_by_hand() -> Result<()> {
    // W = 4/3 and B = 1, so T = 8/3, half of it is due to the gaps, and there are 8 degrees of freedom.
    let pooled = Pooled::of([1.0, 2.0, 3.0].map(|estimate| (estimate, (4.0_f64 / 3.0).sqrt())))?;
    let (error, interval) = ((8.0_f64 / 3.0).sqrt(), pooled.interval(0.95)?);
    let found = [pooled.estimate, pooled.standard_error, pooled.degrees_of_freedom, *interval.end()];
    assert_close("the pool", &found, &[2.0, error, 8.0, 2.0 + 2.306_004 * error], 1e-5);
    assert_close(
        "the normal limit",
        &[*Pooled::of([(0.0, 1.0); 2])?.interval(0.95)?.end()],
        &[1.959_964],
        1e-5,
    );
    assert!(Pooled::of([(1.0, 1.0)]).is_err() && Pooled::of([(1.0, 1.0), (f64::NAN, 1.0)]).is_err());
    Ok(())
}

/// The benchmark's simulation, whose interval is widened here to miss once in a thousand.
#[test]
fn multiple_imputation_finds_a_slope() -> Result<()> {
    for seed in 0..3 {
        let pooled = coverage::pooled_slope(300, seed, &Automatic::default())?;
        assert!(
            pooled.interval(0.999)?.contains(&coverage::SLOPE) && pooled.standard_error < 0.15,
            "{pooled}"
        );
        assert!(pooled.share_from_gaps > 0.0);
    }
    Ok(())
}

#[test]
fn a_table_is_the_same_on_any_threads_and_can_be_stopped() -> Result<()> {
    let (data, trainer) = (&STAFF.0, Automatic::default().budget(240));
    let rows = |threads| with_threads(threads, || drawn(&Table::fit(data, &trainer)?))?;
    assert_eq!(rows(1)?, rows(3)?);
    assert!(Table::fit(data, &trainer)?.report().updates <= 240);
    refusal(
        efh::watch(|_| std::ops::ControlFlow::Break(()), || Table::fit(data, &trainer)),
        ErrorKind::Stopped,
    );
    Ok(())
}
