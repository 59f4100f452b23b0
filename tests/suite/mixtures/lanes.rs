//! A mixture's pass over the rows against densities and moments that are computed one row at a time.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::mixtures::{Diagonal, Full, Tied, assert_near, blobs, plain_em};

/// ln π + ln N(x; μ, Σ), with a row for each row of data and a column for each component.
fn log_joints(components: &[Component], x: &DMatrix<f64>) -> DMatrix<f64> {
    let column = |component: &Component| {
        let factor = component.covariance().unwrap().clone().cholesky().unwrap();
        let constant = factor.ln_determinant() + x.ncols() as f64 * std::f64::consts::TAU.ln();
        DVector::from_fn(x.nrows(), |row, _| {
            let deviation = x.row(row).transpose() - component.mean().unwrap();
            component.weight().ln() - 0.5 * (constant + deviation.dot(&factor.solve(&deviation)))
        })
    };
    DMatrix::from_columns(&components.iter().map(column).collect::<Vec<_>>())
}

/// `restrict` turns each component's covariance and the pooled one into that which the model can hold.
fn check_a_step<H: Harmonium>(
    mut model: Model<H>,
    (rows, separation): (usize, f64),
    restrict: fn(DMatrix<f64>, &DMatrix<f64>) -> DMatrix<f64>,
) {
    let weights: Vec<f64> = (0..rows).map(|row| (row % 7) as f64).collect();
    let data = blobs(rows, model.columns(Side::Visible), separation).with_weights(&weights).unwrap();
    model.fit(&data, &Em::default().iterations(1)).unwrap();
    let x = data.to_matrix();
    let joints = log_joints(&model.components().unwrap(), &x).map(f64::exp);
    let densities = joints.column_sum();
    let scores = model.log_probabilities(Side::Visible, &data).unwrap();
    assert_near(scores.as_slice(), densities.map(f64::ln).as_slice(), 1e-9);

    let (total, mut expected) = (weights.iter().sum::<f64>(), Vec::new());
    for joint in joints.column_iter() {
        let shares = joint.component_div(&densities).component_mul(&DVector::from_column_slice(&weights));
        let mean = x.tr_mul(&shares) / shares.sum();
        let scaled = DMatrix::from_fn(rows, x.ncols(), |row, i| (x[(row, i)] - mean[i]) * shares[row].sqrt());
        expected.push((shares.sum() / total, mean, scaled.tr_mul(&scaled) / shares.sum()));
    }
    let pooled: DMatrix<f64> = expected.iter().map(|(weight, _, covariance)| covariance * *weight).sum();
    let report = model.fit(&data, &plain_em().iterations(1)).unwrap();
    for (found, (weight, mean, covariance)) in model.components().unwrap().iter().zip(expected) {
        assert_near(&[found.weight()], &[weight], 1e-10);
        assert_near(found.mean().unwrap().as_slice(), mean.as_slice(), 1e-9);
        assert_near(found.covariance().unwrap().as_slice(), restrict(covariance, &pooled).as_slice(), 1e-9);
    }
    assert_near(&[report.log_likelihood], &[model.log_likelihood(&data).unwrap()], 1e-10);
}

#[test]
fn a_step_is_the_textbook_one_for_short_and_long_rows() {
    // At a separation of 4, most responsibilities of the long rows are too small to count.
    for (columns, components, data) in [(3, 7, (1003, 1.0)), (11, 2, (299, 0.3)), (21, 5, (4099, 4.0))] {
        check_a_step(Full::new(columns, components).unwrap(), data, |own, _| own);
        check_a_step(Tied::new(columns, components).unwrap(), data, |_, pooled| pooled.clone());
        let diagonal = |own: DMatrix<f64>, _: &_| DMatrix::from_diagonal(&own.diagonal());
        check_a_step(Diagonal::new(columns, components).unwrap(), data, diagonal);
    }
}

#[test]
fn a_component_of_next_to_no_weight_keeps_its_second_moments() {
    let (data, identity) = (blobs(601, 13, 0.0), DMatrix::identity(13, 13));
    let parts = [1.0, 1e-40].map(|weight| Component::normal(weight, DVector::zeros(13), identity.clone()));
    let model = Full::new(13, 2).unwrap().with_components(&parts).unwrap();
    // The components differ only in weight, so the faint one's moments are the other's times 10⁻⁴⁰.
    let cross = model.hybrid_moments(&data).unwrap().cross();
    assert_near((cross.column(1) * 1e40).as_slice(), cross.column(0).as_slice(), 1e-10);
}
