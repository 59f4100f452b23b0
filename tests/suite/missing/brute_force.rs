//! Exact inference against sums over every way to complete a row.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::common::{assert_close, gradient, parameters, with_parameters};
use crate::missing::models::{Case, GAP, Grid, factors, full, mixed, stirred, table};

/// All completions of a row, their posterior, and the log-probability of what was observed.
fn completions<H: Harmonium>(case: &Case<H>, row: &[f64]) -> (Dataset, DVector<f64>, f64) {
    let (mut rows, mut volume) = (vec![row.to_vec()], 1.0);
    for column in (0..row.len()).filter(|&column| row[column].is_nan()) {
        let (points, weight) = case.grids[column].points();
        volume *= weight;
        let with = |row: &[f64], x: f64| [&row[..column], &[x], &row[column + 1..]].concat();
        rows = rows.iter().flat_map(|row| points.iter().map(|&x| with(row, x))).collect();
    }
    let all = Dataset::from_rows(rows).unwrap();
    let densities = case.model.log_probabilities(Side::Visible, &all).unwrap().map(f64::exp);
    (all, &densities / densities.sum(), (densities.sum() * volume).ln())
}

fn shares(cells: &DMatrix<f64>, posterior: &DVector<f64>, column: usize, count: usize) -> DVector<f64> {
    DVector::from_fn(count, |value, _| {
        cells.column(column).map(|x| f64::from(x == value as f64)).dot(posterior)
    })
}

fn check<H: Harmonium>(case: &Case<H>) {
    let (model, data) = (&case.model, case.data());
    let (score, means) = (model.score(&data).unwrap(), model.conditional_means(Side::Hidden, &data).unwrap());
    let [mean, likely] =
        [Imputation::Mean, Imputation::MostLikely].map(|how| model.impute(&data, how).unwrap());
    assert!(score.is_exact && score.mean == model.log_likelihood(&data).unwrap());
    for (index, row) in case.rows.iter().enumerate() {
        let (all, posterior, log_p) = completions(case, row);
        assert_close("the score", &[score.rows[index]], &[log_p], 1e-8);
        let expected = model.conditional_means(Side::Hidden, &all).unwrap().transpose() * &posterior;
        assert_close("hidden means", means.row(index).transpose().as_slice(), expected.as_slice(), 1e-8);
        let cells = all.to_matrix();
        for (column, &cell) in row.iter().enumerate() {
            let average = |of: fn(f64) -> f64| cells.column(column).map(of).dot(&posterior);
            let mode = |count| shares(&cells, &posterior, column, count).imax() as f64;
            let expected = match case.grids.get(column).filter(|_| cell.is_nan()) {
                None => [cell; 2],
                Some(Grid::Circle) => [average(f64::sin).atan2(average(f64::cos)); 2],
                Some(&Grid::Categories(count)) => [mode(count); 2],
                Some(Grid::Below(2)) => [average(|x| x), mode(2)],
                Some(_) => [average(|x| x); 2],
            };
            let got = [&mean, &likely].map(|filled| filled.get(index, column).unwrap());
            assert_close(&format!("row {index}, column {column}"), &got, &expected, 1e-8);
        }
    }
}

#[test]
fn scores_features_and_imputations_match() {
    check(&mixed());
    check(&full());
    check(&factors());
}

#[test]
fn class_probabilities_match() {
    let case = mixed();
    for (column, count) in [(1, 3), (4, 2)] {
        let got = case.model.class_probabilities(&case.data(), column).unwrap();
        for (index, mut row) in case.rows.iter().cloned().enumerate() {
            row[column] = GAP;
            let (all, posterior, _) = completions(&case, &row);
            let expected = shares(&all.to_matrix(), &posterior, column, count);
            assert_close("probabilities", got.row(index).transpose().as_slice(), expected.as_slice(), 1e-9);
        }
    }
}

#[harmonium(visible = ([Categorical(3); 1], [Gaussian; 2]), hidden = [Gaussian; 2])]
struct Labelled;

/// This model has no exact Z, so free energies stand in for log-probabilities.
#[test]
fn class_probabilities_match_under_a_gaussian_hidden_layer() {
    let model = stirred(Model::<Labelled, f64>::new(), 0.3);
    let mass = |class: usize| {
        let rows: Vec<_> = Grid::Line.points().0.into_iter().map(|x| [class as f64, x, 1.5]).collect();
        model.free_energies(&table(&rows)).unwrap().map(|energy| (-energy).exp()).sum()
    };
    let masses = DVector::from_fn(3, |class, _| mass(class));
    let got = model.class_probabilities(&table(&[[GAP, GAP, 1.5]]), 0).unwrap();
    assert_close("probabilities", got.as_slice(), (&masses / masses.sum()).as_slice(), 1e-9);
}

fn check_gradient<H: Harmonium>(case: &Case<H>) {
    const STEP: f64 = 1e-5;
    // More rows than a chunk holds, of unequal weights.
    let rows: Vec<_> = case.rows.iter().cycle().take(101).collect();
    let data = table(&rows).with_weights((0..101).map(|row| f64::from(row % 3))).unwrap();
    let at = parameters(&case.model);
    let slopes = (0..at.len()).map(|index| {
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut moved = at.clone();
            moved[index] += step;
            with_parameters(&case.model, &moved).unwrap().log_likelihood(&data).unwrap()
        });
        (above - below) / (2.0 * STEP)
    });
    assert_close("the gradient", &gradient(&case.model, &data), &slopes.collect::<Vec<_>>(), 1e-6);
    let own = case.model.gradient(&data).unwrap().log_likelihood();
    assert_close("its likelihood", &[own], &[case.model.log_likelihood(&data).unwrap()], 1e-10);
}

#[test]
fn the_gradient_matches_finite_differences() {
    check_gradient(&mixed());
    check_gradient(&full());
    check_gradient(&factors());
}
