//! Training on incomplete rows.

use efh::prelude::*;

use crate::common::{assert_mean, gradient, parameters, plain};
use crate::missing::models::{Bits, GAP, stirred, table};

/// With enough sweeps the chains are at equilibrium, so an update's expectation is the exact gradient.
#[test]
fn an_update_follows_the_exact_gradient_on_average() {
    let model = stirred(Model::<Bits, f64>::new(3, 2), 1.5);
    let data = table(&[[1.0, GAP, 0.0], [GAP, GAP, 1.0], [1.0, 1.0, 0.0], [GAP, 0.0, GAP]].repeat(25));
    for inference in [Inference::Exact, Inference::chains(20, 0)] {
        let after = |seed| {
            let mut model = model.clone();
            model.set_inference(inference).unwrap();
            let trainer = plain!(Cd::new(20)).epochs(1).batch_size(100).learning_rate(1.0).seed(seed);
            model.fit(&data, &trainer).unwrap();
            parameters(&model)
        };
        let runs: Vec<_> = (0..100).map(after).collect();
        for (index, (start, slope)) in parameters(&model).into_iter().zip(gradient(&model, &data)).enumerate()
        {
            assert_mean("a step", runs.iter().map(|run| run[index] - start), slope);
        }
    }
}

#[test]
fn persistent_chains_learn_from_rows_that_are_all_incomplete() {
    let rows: Vec<_> = (0..120).map(|row| [f64::from(row % 2); 5]).collect();
    let data = table(&rows).with_missing(|row, column| row % 5 == column).unwrap();
    let mut model = Bits::new(5, 3).unwrap();
    model.fit(&data, &Pcd::default().epochs(500)).unwrap();
    // Independent units score −4 ln 2 and the truth −ln 2: training must close most of the distance.
    let score = model.log_likelihood(&data).unwrap();
    assert!(score > -2.5 * 2_f64.ln(), "{score}");
    assert_eq!(model.impute(&data, Imputation::MostLikely).unwrap().to_matrix(), table(&rows).to_matrix());
}
