//! EM for two Gaussian layers.

use efh::nalgebra::DMatrix;
use efh::prelude::*;

use crate::mixtures::{assert_near, bundled, plain_em};

#[harmonium(visible = Gaussian, hidden = Gaussian)]
pub struct Factors;

#[test]
fn em_reaches_the_optimum_of_factor_analysis_on_the_digits() {
    let pixels = bundled("digits.csv", 64);
    let varies =
        |&column: &usize| (0..pixels.rows()).any(|row| pixels.get(row, column) != pixels.get(0, column));
    let data = pixels.select_columns((0..64).filter(varies)).unwrap();
    let mut model = Factors::new(61, 3).unwrap();
    let report = model.fit(&data, &Em::default()).unwrap();
    println!("{report}");
    // scikit-learn 1.9.1's FactorAnalysis.
    assert_near(&[model.log_likelihood(&data).unwrap()], &[-130.7197], 0.01);
}

#[test]
fn em_climbs_and_the_loadings_give_the_same_density() {
    let (data, mut model, mut last) = (
        bundled("digits.csv", 31).select_columns(25..31).unwrap(),
        Model::<Factors, f64>::new(6, 2).unwrap(),
        f64::MIN,
    );
    let climbs = |report: &efh::EmReport, _: &Model<Factors, f64>| {
        assert!(report.log_likelihood >= std::mem::replace(&mut last, report.log_likelihood) - 1e-11)
    };
    model.fit_with(&data, &plain_em().iterations(100), climbs).unwrap();
    let factors = model.factor_analysis().unwrap();
    let covariance =
        &factors.loadings * factors.loadings.transpose() + DMatrix::from_diagonal(&factors.noise_variances);
    let deviation = data.to_matrix().row(0).transpose() - &factors.mean;
    let distance = deviation.dot(&covariance.clone().cholesky().unwrap().solve(&deviation));
    let expected = factors.loadings.tr_mul(&covariance.clone().cholesky().unwrap().solve(&deviation));
    assert_near(model.factor_scores(&data).unwrap().row(0).transpose().as_slice(), expected.as_slice(), 1e-9);
    let density = -0.5 * (distance + (covariance * std::f64::consts::TAU).determinant().ln());
    assert_near(&[model.log_probabilities(Side::Visible, &data).unwrap()[0]], &[density], 1e-9);
    assert_near(factors.mean.as_slice(), data.to_matrix().row_mean().as_slice(), 1e-9);
}

#[test]
fn em_with_missing_cells_stops_at_a_zero_of_the_gradient() {
    // Drawn from a factor model, so that the optimum is inside the domain.
    let terms = Terms::new().weights(DMatrix::from_row_slice(6, 1, &[0.4, -0.3, 0.4, 0.3, -0.4, 0.3]));
    let data = Factors::new(6, 1)
        .unwrap()
        .with_terms(&terms)
        .unwrap()
        .sample(200, &Sampling::default())
        .unwrap()
        .visible;
    let data = data.with_missing(|row, column| (row + 2 * column) % 7 == 0).unwrap();
    let mut model = Model::<Factors, f64>::new(6, 1).unwrap();
    assert!(model.fit(&data, &plain_em().tolerance(1e-12)).unwrap().converged);
    assert!(model.gradient(&data).unwrap().values().all(|slope| slope.abs() < 1e-4));
}
