//! Clamped chains and draws against the exact answer. Each check allows five standard errors, taken from
//! independent repeats: other seeds for means, and copies of a row for draws.

use efh::prelude::*;

use crate::common::assert_mean;
use crate::missing::models::{Case, Grid, factors, full, mixed, table};

fn check_estimates<H: Harmonium>(case: &Case<H>) {
    let chained = Vec::from_iter((0..40).map(|seed| {
        let mut chained = case.model.clone();
        chained.set_inference(Inference::chains(200, seed)).map(|()| chained).unwrap()
    }));
    for row in case.rows.iter().filter(|row| row.iter().any(|cell| cell.is_nan())) {
        let one = table(&[row]);
        let (exact, score) = (case.model.log_likelihood(&one).unwrap(), chained[0].score(&one).unwrap());
        assert!(!score.is_exact && score.to_string().contains("estimate"));
        assert_mean("the score", chained.iter().map(|model| model.score(&one).unwrap().mean), exact);
        assert_eq!(chained[0].log_likelihood(&one).unwrap(), exact);
        let features = Vec::from_iter(chained.iter().map(|model| model.transform(&one).unwrap()));
        for (unit, &exact) in case.model.transform(&one).unwrap().iter().enumerate() {
            assert_mean("a feature", features.iter().map(|features| features[unit]), exact);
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
