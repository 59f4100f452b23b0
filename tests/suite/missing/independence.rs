//! A row's method, score and means depend on no other row, and chains find every mode.

use efh::Result;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::common::{BitsBits, RealsBits, assert_close, assert_mean, noise};

/// All ones with a probability of 0.9, and else all zeros.
fn two_modes(visible: usize, hidden: usize) -> Model<BitsBits> {
    let (n, m, w) = (visible as f64, hidden as f64, 2.0);
    let (theta, lambda) =
        (DVector::repeat(visible, -w * m / 2.0 + 9_f64.ln() / n), DVector::repeat(hidden, -w * n / 2.0));
    BitsBits::new(visible, hidden)
        .unwrap()
        .with_parameters(&theta, &lambda, &DMatrix::repeat(visible, hidden, w))
        .unwrap()
}

/// Blank rows at both ends, and rows with other gaps between them.
fn among_others(columns: usize, rows: usize) -> Dataset {
    let cell = |row: usize, column: usize| {
        (!row.is_multiple_of(rows - 1) && column % 5 != row % 5).then_some(row % 2)
    };
    Dataset::from_rows((0..rows).map(|row| Vec::from_iter((0..columns).map(|column| cell(row, column)))))
        .unwrap()
}

#[test]
fn h23_a_blank_row_gets_the_same_means_alone_and_among_others() -> Result<()> {
    // The first is summed, and the others need chains.
    for (visible, hidden, rows) in [(16, 16, 40), (16, 40, 300), (50, 100, 40)] {
        let (model, data) = (two_modes(visible, hidden), among_others(visible, rows));
        let [alone, among] =
            [data.select_rows([0])?, data].map(|data| model.impute(&data, Imputation::Mean).unwrap());
        assert_close("the mean", &[alone.get(0, 3).unwrap()], &[0.9], 1e-3);
        assert_eq!([among.get(0, 3), among.get(rows - 1, 3)], [alone.get(0, 3); 2]);
    }
    Ok(())
}

#[test]
fn h23_equal_rows_get_independent_draws_from_every_mode() -> Result<()> {
    let blanks = Dataset::from_rows([[None::<u8>; 16]; 300])?;
    let drawn = two_modes(16, 40).impute(&blanks, Imputation::Draw { seed: 1 })?;
    assert_mean("the share of ones", (0..300).map(|row| drawn.get(row, 0).unwrap()), 0.9);
    Ok(())
}

/// Four clusters of ten reals, each with a hidden unit of its own, beside 30 weak hidden units that rule out a sum.
#[test]
fn chains_weigh_distant_clusters_as_the_exact_sum_does() -> Result<()> {
    let (mut noise, shares) = (noise(2), [0.7, 0.2, 0.07, 0.03]);
    let apart = DMatrix::from_fn(10, 4, |i, j| {
        if i == j + 6 {
            12.0
        } else if i < 6 {
            noise()
        } else {
            0.0
        }
    });
    let lambda = |j: usize| {
        shares
            .get(j)
            .map_or(0.0, |share: &f64| (share / (1.0 - share)).ln() - apart.column(j).norm_squared() / 2.0)
    };
    let [summed, chained] = [4, 34].map(|hidden| {
        let terms = Terms::new().hidden("bias", (0..hidden).map(lambda));
        RealsBits::new(10, hidden)
            .unwrap()
            .with_terms(&terms.weights(apart.clone().resize_horizontally(hidden, 0.0)))
            .unwrap()
    });
    let data = Dataset::from_rows([[0.0; 10], [0.5; 10], [-0.4; 10]])?
        .with_missing(|row, column| column >= 3 * row)?;
    let [exact, estimate] = [summed, chained]
        .map(|model| model.transform(&data).unwrap().columns(0, 4).into_owned().cast::<f64>());
    // The means of 50 draws of a chain leave its mode's mass unsure by a few percent.
    assert_close("the hidden means", estimate.as_slice(), exact.as_slice(), 0.04);
    Ok(())
}

#[test]
fn a_row_that_can_be_integrated_is_whatever_the_others_lack() -> Result<()> {
    #[harmonium(visible = ([Gaussian; 2], [Bernoulli; 1]), hidden = [Gaussian; 1])]
    struct Mixed;

    let model = Mixed::new()?.with_terms(&Terms::new().weights(DMatrix::repeat(3, 1, 0.4)))?;
    let data = Dataset::from_rows([[None, Some(2.0), Some(1.0)], [Some(0.5), Some(1.0), None]])?;
    assert_eq!(model.transform(&data)?[0], model.transform(&data.select_rows([0])?)?[0]);
    assert_eq!(
        model.impute(&data, Imputation::Mean)?.get(0, 0),
        model.impute(&data.select_rows([0])?, Imputation::Mean)?.get(0, 0)
    );
    Ok(())
}

/// With time in the square of the classes, each row would take 10¹⁰ steps.
#[test]
fn h30_very_many_classes_get_their_probabilities() -> Result<()> {
    #[harmonium(visible = ([Gaussian; 2], Categorical), hidden = [Gaussian; 1])]
    struct Many;

    const CLASSES: usize = 100_000;
    let weight = |row: usize| if row < 2 { 0.5 } else { (row - 2) as f64 / CLASSES as f64 };
    let model = Model::<Many, f64>::new([CLASSES])?.with_terms(&Terms::new().weights(DMatrix::from_fn(
        CLASSES + 2,
        1,
        |row, _| weight(row),
    )))?;
    let table = model.class_probabilities(
        &Dataset::from_rows([[Some(1.0), Some(2.0), None], [Some(1.0), None, None]])?,
        2,
    )?;
    // Given a class of weight w, h is normal: its precision is 1 less ¼ for a missing cell, and its slope ½ Σx + w.
    for (row, (slope, precision)) in [(1.5_f64, 1.0), (0.5, 0.75)].into_iter().enumerate() {
        let expected = ((slope + 0.5).powi(2) - slope.powi(2)) / (2.0 * precision);
        assert_close(
            "the log-odds",
            &[(table[(row, CLASSES / 2)] / table[(row, 0)]).ln(), table.row(row).sum()],
            &[expected, 1.0],
            1e-9,
        );
    }
    Ok(())
}
