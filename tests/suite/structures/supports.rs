//! Values outside a support are refused, and degenerate columns train, for every family at once.

use efh::ErrorKind;
use efh::prelude::*;

#[harmonium(
    visible = (
        [Bernoulli; 1], [Spin; 1], [Binomial(6); 1], [Categorical(3); 1], [Poisson; 1], [NegativeBinomial(3); 1],
        [Gaussian; 1], [TruncatedGaussian; 1], [Exponential; 1], [Gamma; 1], [Beta; 1], [ContinuousBernoulli; 1],
        [VonMises; 1], [Multinomial; 2],
    ),
    hidden = [Bernoulli; 2]
)]
struct Everything;

const EDGE: [f64; 15] = [0.0, -1.0, 6.0, 0.0, 0.0, 0.0, 5.0, 0.0, 0.0, 2.0, 0.5, 1.0, 3.0, 4.0, 0.0];
const OTHER: [f64; 15] = [1.0, 1.0, 0.0, 2.0, 3.0, 2.0, 5.5, 0.5, 1.0, 2.5, 0.4, 0.2, 2.5, 0.0, 4.0];

#[test]
fn a_value_outside_its_support_is_named() {
    let outside: [&[f64]; 15] = [
        &[255.0, -1.0, 0.5],
        &[0.0, 2.0],
        &[7.0, -1.0, 1.5],
        &[3.0, -1.0, 0.5],
        &[2.5, -1.0],
        &[2.5, -1.0],
        &[1e200],
        &[-0.1],
        &[-0.1],
        &[0.0, -1.0],
        &[0.0, 1.0, 1.5],
        &[-0.1, 1.1],
        &[90.0],
        &[2.5, -1.0],
        &[1e9],
    ];
    let model = Everything::new().unwrap();
    for (column, values) in outside.iter().enumerate() {
        for &value in *values {
            let mut rows = [EDGE, OTHER, OTHER];
            rows[1][column] = value;
            let error = model.free_energies(&Dataset::from_rows(rows).unwrap()).unwrap_err();
            assert_eq!(
                (error.kind(), error.row(), error.column()),
                (ErrorKind::Value, Some(1), Some(column)),
                "{error}"
            );
            assert!(
                error.cause().contains(&value.to_string()) || error.cause().contains(&format!("{value:e}")),
                "{error}"
            );
        }
    }
}

#[test]
fn constant_columns_give_finite_parameters_and_finite_scores_for_unseen_values() {
    let mut model = Everything::new().unwrap();
    model.fit(&Dataset::from_rows([EDGE; 20]).unwrap(), &Pcd::default().epochs(500)).unwrap();
    assert!(model.theta().iter().chain(&model.w()).all(|parameter| parameter.is_finite()));
    let scores = model.log_probabilities(Side::Visible, &Dataset::from_rows([EDGE, OTHER]).unwrap()).unwrap();
    assert!(scores[1].is_finite() && scores[1] < scores[0], "{scores}");
}
