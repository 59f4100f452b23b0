//! Clamped chains and draws against the exact answer. Each check allows five standard errors, taken from
//! independent repeats: every copy of a row has chains of its own.

use efh::prelude::*;

use crate::common::assert_mean;
use crate::missing::models::{Case, Grid, factors, full, mixed, table};

fn check_estimates<H: Harmonium>(case: &Case<H>) {
    let mut chained = case.model.clone();
    chained.set_inference(Inference::chains(200, 3)).unwrap();
    for row in case.rows.iter().filter(|row| row.iter().any(|cell| cell.is_nan())) {
        let (one, copies) = (table(&[row]), table(&[row; 40]));
        let (exact, score) = (case.model.log_likelihood(&one).unwrap(), chained.score(&copies).unwrap());
        assert!(!score.is_exact && score.to_string().contains("estimate"));
        assert_mean("the score", score.rows.iter().copied(), exact);
        assert_eq!(chained.log_likelihood(&one).unwrap(), exact);
        let (exact, features) = (case.model.transform(&one).unwrap(), chained.transform(&copies).unwrap());
        for (estimates, &exact) in features.column_iter().zip(&exact) {
            assert_mean("a feature", estimates.iter().copied(), exact);
        }
    }
}

#[test]
fn chains_estimate_scores_and_features() {
    check_estimates(&mixed());
    check_estimates(&full());
    check_estimates(&factors());
}

/// Right draws make the complete rows' features average to the incomplete row's.
fn check_draws<H: Harmonium>(mut case: Case<H>) {
    let data = case.data();
    let means = case.model.impute(&data, Imputation::Mean).unwrap();
    let hidden = case.model.conditional_means(Side::Hidden, &data).unwrap();
    for inference in [Inference::Exact, Inference::chains(30, 0)] {
        case.model.set_inference(inference).unwrap();
        for (index, row) in case.rows.iter().enumerate().filter(|(_, row)| row.iter().any(|x| x.is_nan())) {
            let drawn = case.model.impute(&table(&[row; 3000]), Imputation::Draw { seed: 1 }).unwrap();
            for (column, cells) in drawn.to_matrix().column_iter().enumerate() {
                if !row[column].is_nan() {
                    assert!(cells.iter().all(|&cell| cell == row[column]));
                } else if matches!(case.grids[column], Grid::Line | Grid::Below(_)) {
                    assert_mean("a drawn cell", cells.iter().copied(), means.get(index, column).unwrap());
                }
            }
            let given_draws = case.model.conditional_means(Side::Hidden, &drawn).unwrap();
            for (column, values) in given_draws.column_iter().enumerate() {
                assert_mean("a hidden mean", values.iter().copied(), hidden[(index, column)]);
            }
        }
    }
}

#[test]
fn draws_follow_the_posterior() {
    check_draws(mixed());
    check_draws(full());
    check_draws(factors());
}
