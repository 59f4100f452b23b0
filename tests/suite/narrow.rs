//! Chains on a W of 16 bits, against exact sums and against `f64`, which is never rounded.

use efh::Float;
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::common::{BitsBits, Kind, correlated_rows, noise, plain};

const PARTS: usize = 16;
const UNITS: usize = 4;

/// Copies of one small model side by side, with biases that leave every unit in doubt.
fn copies<T: Float>(count: usize, size: f64) -> Model<BitsBits, T> {
    let (mut noise, units) = (noise(1), count * UNITS);
    let part = DMatrix::from_fn(UNITS, UNITS, |_, _| size * noise());
    let w = DMatrix::from_fn(units, units, |i, j| {
        if i / UNITS == j / UNITS { part[(i % UNITS, j % UNITS)] } else { 0.0 }
    });
    let (theta, lambda) = (-0.5 * w.column_sum(), -0.5 * w.row_sum_tr());
    Model::<BitsBits, T>::new(units, units).unwrap().with_parameters(&theta, &lambda, &w).unwrap()
}

#[test]
fn annealing_on_the_rounded_weights_finds_the_true_log_z() {
    for size in [1e-4, 0.5, 5.0] {
        let (model, exact) =
            (copies::<f32>(PARTS, size), PARTS as f64 * copies::<f64>(1, size).log_z().unwrap());
        let data = model.sample(200, &Sampling::default()).unwrap().visible;
        let log_z = model.anneal(&data, &Ais::default().chains(200).steps(300)).unwrap();
        // Four standard errors, and the rounding of sums in `f32`.
        assert!(
            (log_z.value - exact).abs() < 4.0 * log_z.standard_error + 1e-4,
            "{log_z}, not {exact}, for {size}"
        );
    }
}

/// The change that one update of CD-1 makes to θ, which is the data's mean less that of one sweep from each row.
fn sweep_means<T: Float>(w: &DMatrix<f64>, lambda: f64, data: &Dataset) -> DVector<f64> {
    let (theta, lambda) = (-0.5 * w.column_sum(), DVector::from_element(w.ncols(), lambda));
    let mut model =
        Model::<BitsBits, T>::new(w.nrows(), w.ncols()).unwrap().with_parameters(&theta, &lambda, w).unwrap();
    let before = model.theta();
    model.fit(data, &plain!(Cd::new(1)).epochs(1).batch_size(data.rows()).learning_rate(1.0)).unwrap();
    model.theta() - before
}

/// A mean of n bits has a standard deviation of at most 1/(2√n), and so a difference of two has 1/√(2n).
#[test]
fn tiny_and_huge_weights_give_the_draws_of_f64() {
    let (rows, mut noise) = (4000, noise(2));
    let data = correlated_rows(Kind::Bits, rows, 200);
    for size in [1e-4, 0.3, 2.0, 100.0] {
        let w = DMatrix::from_fn(200, 56, |_, _| size * noise());
        let gaps = sweep_means::<f32>(&w, 0.0, &data) - sweep_means::<f64>(&w, 0.0, &data);
        assert!(gaps.amax() < 5.0 / (2.0 * rows as f64).sqrt(), "{} for {size}", gaps.amax());
    }
}

/// The field is 10 less 9 for tiny weights, and 100 less 99 for ones whose plain sum would overflow 16 bits.
#[test]
fn a_hundred_thousand_units_that_are_on_give_the_right_hidden_means() {
    let (units, hidden, rows) = (100_000, 48, 80);
    let data = Dataset::from_slice(&vec![true; rows * units], units).unwrap();
    for weight in [1e-4, 1e-3] {
        let (w, lambda) = (
            DMatrix::from_element(units, hidden, weight),
            DVector::from_element(hidden, 1.0 - weight * units as f64),
        );
        // The chains' units are all off, so their hidden means are nearly zero.
        let theta = DVector::from_element(units, -40.0);
        let mut model = BitsBits::new(units, hidden).unwrap().with_parameters(&theta, &lambda, &w).unwrap();
        model.fit(&data, &plain!(Cd::new(1)).epochs(1).batch_size(rows).learning_rate(1.0)).unwrap();
        let sigmoid = |eta: f64| 1.0 / (1.0 + (-eta).exp());
        let gaps = (model.lambda() - &lambda).add_scalar(sigmoid(lambda[0]) - sigmoid(1.0));
        assert!(gaps.amax() < 1e-3, "{} for {weight}", gaps.amax());
    }
}

/// Chains from such rows stay far below the model's modes, of which each part has several.
#[test]
fn rows_far_from_a_stiff_model_are_not_scored_too_high_in_reverse() {
    let (model, data) = (copies::<f32>(PARTS, 30.0), correlated_rows(Kind::Bits, 100, PARTS * UNITS));
    let exact =
        -model.free_energies(&data).unwrap().mean() - PARTS as f64 * copies::<f64>(1, 30.0).log_z().unwrap();
    let found = model.reverse_anneal(&data, &data, &Ais::default().steps(5000)).unwrap();
    assert!(found.mean < exact + 4.0 * found.standard_error + 0.01, "{found}, not {exact}");
}
