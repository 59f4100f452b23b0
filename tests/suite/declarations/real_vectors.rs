//! Models of real vectors, against sums over a grid.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

use crate::declarations::vector_formulas::{assert_close, covariance, packed};

#[harmonium(visible = MultivariateGaussian, hidden = Bernoulli)]
struct OverBits;

#[harmonium(visible = MultivariateGaussian, hidden = Gaussian(2 stats))]
struct OverReals;

#[harmonium(hidden = [Mixture; 2])]
struct Place {
    #[unit(MultivariateGaussian)]
    position: [f32; 2],
}

const THETA: [f64; 5] = [0.4, -0.3, -0.7, 0.5, -0.6];
const ROWS: [[f64; 2]; 3] = [[0.5, -1.0], [2.0, 1.25], [-0.75, 0.0]];
/// On such a grid the sum of a Gaussian of unit scale is its integral, to the last digits.
const STEP: f64 = 0.25;

fn line() -> impl Iterator<Item = f64> + Clone {
    (-60..=60).map(|index| STEP * f64::from(index))
}

fn statistics([x, y]: [f64; 2]) -> DVector<f64> {
    vec![x, y, x * x, x * y, y * y].into()
}

/// `states` holds each hidden state's coupled statistics and its own weight.
fn matches_the_grid<H: Harmonium>(
    model: Model<H, f64>,
    lambda: &[f64],
    w: DMatrix<f64>,
    states: &[(Vec<f64>, f64)],
) {
    let theta = DVector::from_row_slice(&THETA);
    let model = model.with_parameters(&theta, &DVector::from_row_slice(lambda), &w).unwrap();
    // The unnormalised marginal, and the posterior mean.
    let sum_over_states = |x: [f64; 2]| {
        let f = statistics(x);
        let (own, shift) = (theta.dot(&f), w.tr_mul(&f.rows(0, w.nrows())));
        let (mut total, mut mean) = (0.0, DVector::zeros(w.ncols()));
        for (g, weight) in states {
            let g = DVector::from_row_slice(g);
            let joint = weight * (own + shift.dot(&g)).exp();
            (total, mean) = (total + joint, mean + g * joint);
        }
        (total, mean / total)
    };
    let (mut z, mut moments) = (0.0, DVector::zeros(5));
    for x in line().flat_map(|x| line().map(move |y| [x, y])) {
        let mass = sum_over_states(x).0 * STEP * STEP;
        (z, moments) = (z + mass, moments + statistics(x) * mass);
    }
    assert_close(&[model.log_z().unwrap()], &[z.ln()], 1e-9);

    let data = Dataset::from_rows(ROWS).unwrap();
    let expected = ROWS.map(|x| (sum_over_states(x).0 / z).ln());
    assert_close(model.log_probabilities(Side::Visible, &data).unwrap().as_slice(), &expected, 1e-9);
    let features = DMatrix::from_columns(&ROWS.map(|x| sum_over_states(x).1)).transpose();
    assert_close(model.transform(&data).unwrap().as_slice(), features.as_slice(), 1e-9);

    // Each statistic's average over exact draws may be five standard errors off.
    let samples = model.sample(20_000, &Sampling::default().seed(5)).unwrap();
    assert!(samples.is_exact);
    let drawn: Vec<_> = samples.visible.to_matrix().row_iter().map(|x| statistics([x[0], x[1]])).collect();
    let drawn = DMatrix::from_columns(&drawn);
    for (values, moment) in drawn.row_iter().zip(&(moments / z)) {
        assert!((values.mean() - moment).abs() < 5.0 * (values.variance() / 20_000.0).sqrt(), "{moment}");
    }
}

#[test]
fn a_tied_vector_over_bits_matches_the_grid() {
    let lambda = [0.2, -0.5];
    let states = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]
        .map(|h| (h.to_vec(), f64::exp(lambda[0] * h[0] + lambda[1] * h[1])));
    let w = DMatrix::from_row_slice(2, 2, &[0.6, -0.4, 0.3, 0.8]);
    matches_the_grid(Model::<OverBits, f64>::new(2, 2).unwrap(), &lambda, w, &states);
}

#[test]
fn a_tied_vector_over_a_real_matches_the_grid() {
    let lambda = [0.2, -0.6];
    let states: Vec<_> =
        line().map(|h| (vec![h], STEP * f64::exp(lambda[0] * h + lambda[1] * h * h))).collect();
    let w = DMatrix::from_row_slice(2, 1, &[0.5, -0.3]);
    matches_the_grid(Model::<OverReals, f64>::new(2, 1).unwrap(), &lambda, w, &states);
}

#[test]
fn a_records_mixture_of_full_covariances_matches_the_grid() {
    let lambda = [0.2, -0.5];
    let states = [(vec![1.0, 0.0], f64::exp(lambda[0])), (vec![0.0, 1.0], f64::exp(lambda[1]))];
    let w = DMatrix::from_row_slice(5, 2, &[0.6, -0.4, 0.3, 0.8, -0.2, 0.1, 0.1, -0.7, 0.05, -0.3]);
    matches_the_grid(Model::<Place, f64>::new().unwrap(), &lambda, w, &states);
}

#[test]
fn the_weights_of_a_long_vector_move_its_mean() {
    let (sigma, w) = (covariance(200), DMatrix::from_fn(200, 2, |i, j| ((i + 3 * j) as f64).sin()));
    let terms = Terms::new().visible("covariance", packed(200, |i, j| sigma[(i, j)])).weights(w.clone());
    let model = Model::<OverBits, f64>::new(200, 2).unwrap().with_terms(&terms).unwrap();
    assert_close((sigma * model.w()).as_slice(), w.as_slice(), 1e-9);
    assert_close(model.terms().w().unwrap().as_slice(), w.as_slice(), 1e-9);
}

#[test]
fn a_precision_that_is_not_positive_definite_is_refused() {
    let mut model = Model::<OverBits, f64>::new(2, 1).unwrap();
    assert!(model.set_terms(&Terms::new().visible("covariance", [1.0, 2.0, 1.0])).is_err());
    let theta = vec![0.0, 0.0, -0.5, 2.0, -0.5].into();
    assert!(model.set_parameters(&theta, &model.lambda(), &model.w()).is_err());
}

#[test]
fn exact_training_raises_the_likelihood_of_distant_correlated_rows() {
    let row = |n: u32| {
        let (along, across) = (f64::from(n).sin() + 6.0 * f64::from(n % 2), (1.7 * f64::from(n)).cos());
        [1000.0 + along, -500.0 + 2.0 * along + across]
    };
    let data = Dataset::from_rows((0..200).map(row)).unwrap();
    // The best single Gaussian, which the model contains.
    let rows = data.to_matrix();
    let centred = DMatrix::from_fn(200, 2, |n, i| rows[(n, i)] - rows.column(i).mean());
    let single =
        -(centred.tr_mul(&centred) / 200.0).determinant().ln() / 2.0 - 1.0 - std::f64::consts::TAU.ln();
    let mut model = Model::<OverBits, f64>::new(2, 2).unwrap();
    model.fit(&data, &Exact::default()).unwrap();
    let found = model.log_likelihood(&data).unwrap();
    assert!(found > single, "{found} against {single}");
}
