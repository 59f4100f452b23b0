//! The derived formulas of the families of real vectors, against nalgebra, finite differences and draws.

use std::f64::consts::TAU;

use efh::codegen::{Stream, VectorFamily, Vectors};
use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

#[harmonium(visible = MultivariateGaussian, hidden = IsotropicGaussian)]
struct Both;

/// Reaches the family inside a layer of one block.
trait Block {
    type Family: VectorFamily<2>;
}

impl<F: VectorFamily<2>> Block for Vectors<F, 2> {
    type Family = F;
}

type Full = <<Both as Harmonium>::Visible as Block>::Family;
type Spherical = <<Both as Harmonium>::Hidden as Block>::Family;

pub fn packed(d: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..d).flat_map(|i| (i..d).map(move |j| (i, j))).map(|(i, j)| entry(i, j)).collect()
}

pub fn covariance(d: usize) -> DMatrix<f64> {
    let root = DMatrix::from_fn(d, d, |i, j| ((3 * i + 7 * j + i * j) as f64).sin());
    &root * root.transpose() / d as f64 + DMatrix::identity(d, d) / 2.0
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{index}: {found}, {expected}"
        );
    }
}

/// A normal distribution, with the two vectors of each kind end to end.
struct Normal {
    d: usize,
    eta: Vec<f64>,
    moments: Vec<f64>,
    terms: Vec<f64>,
    log_partition: f64,
}

impl Normal {
    fn new(d: usize, is_full: bool) -> Self {
        let mean = DVector::from_fn(d, |i, _| (i as f64 + 0.5).cos());
        let sigma = if is_full { covariance(d) } else { DMatrix::identity(d, d) * 0.49 };
        let factor = sigma.clone().cholesky().unwrap();
        let (precision, second) = (factor.inverse(), &sigma + &mean * mean.transpose());
        let a = &precision * &mean;
        let [b, second, spread] = match is_full {
            true => [
                packed(d, |i, j| -precision[(i, j)] / if i == j { 2.0 } else { 1.0 }),
                packed(d, |i, j| second[(i, j)]),
                packed(d, |i, j| sigma[(i, j)]),
            ],
            false => [vec![-precision[0] / 2.0], vec![second.trace()], vec![0.7]],
        };
        Self {
            d,
            eta: [a.as_slice(), &b].concat(),
            moments: [mean.as_slice(), &second].concat(),
            terms: [mean.as_slice(), &spread].concat(),
            log_partition: (a.dot(&mean) + factor.ln_determinant() + d as f64 * TAU.ln()) / 2.0,
        }
    }

    fn split<'a>(&self, both: &'a [f64]) -> [&'a [f64]; 2] {
        both.split_at(self.d).into()
    }

    fn map(&self, from: &[f64], function: impl Fn([&[f64]; 2], [&mut [f64]; 2])) -> Vec<f64> {
        let mut to = vec![7.0; from.len()];
        function(self.split(from), to.split_at_mut(self.d).into());
        to
    }

    fn mean<F: VectorFamily<2>>(&self, eta: &[f64]) -> Vec<f64> {
        self.map(eta, |eta, mean| F::mean(eta, 1.0, mean))
    }

    fn covariance<F: VectorFamily<2>>(&self, eta: &[f64]) -> Vec<f64> {
        let mut covariance = vec![7.0; eta.len().pow(2)];
        F::covariance(self.split(eta), 1.0, &mut covariance);
        covariance
    }

    fn matches<F: VectorFamily<2>>(&self) {
        assert_close(&[F::log_partition(self.split(&self.eta), 1.0)], &[self.log_partition], 1e-10);
        assert_close(&self.mean::<F>(&self.eta), &self.moments, 1e-10);
        assert_close(&self.map(&self.eta, F::terms), &self.terms, 1e-10);
        assert_close(&self.map(&self.terms, F::from_terms), &self.eta, 1e-10);
        assert_close(&self.map(&self.moments, F::from_moments), &self.eta, 1e-10);
    }

    fn has_its_derivatives<F: VectorFamily<2>>(&self) {
        const STEP: f64 = 1e-5;
        for (index, row) in self.covariance::<F>(&self.eta).chunks(self.eta.len()).enumerate() {
            let [up, down] = [STEP, -STEP].map(|step| {
                let mut eta = self.eta.clone();
                eta[index] += step;
                [vec![F::log_partition(self.split(&eta), 1.0)], self.mean::<F>(&eta)].concat()
            });
            let slopes: Vec<f64> = up.iter().zip(down).map(|(up, down)| (up - down) / (2.0 * STEP)).collect();
            assert_close(&[&[self.moments[index]], row].concat(), &slopes, 1e-7);
        }
    }

    /// Each statistic's average may be five standard errors off.
    fn draws_its_moments<F: VectorFamily<2>>(&self, second: impl Fn(&[f64]) -> Vec<f64>) {
        const DRAWS: f64 = 40_000.0;
        let (mut stream, mut x, size) = (Stream::new(3, [0; 3]), vec![0.0; self.d], self.eta.len());
        let mut averages = DVector::zeros(size);
        for _ in 0..DRAWS as usize {
            F::draw(self.split(&self.eta), 1.0, &mut stream, &mut x);
            averages += DVector::from([x.clone(), second(&x)].concat()) / DRAWS;
        }
        for (index, variance) in self.covariance::<F>(&self.eta).into_iter().step_by(size + 1).enumerate() {
            assert!(
                (averages[index] - self.moments[index]).abs() < 5.0 * (variance / DRAWS).sqrt(),
                "{index}"
            );
        }
    }

    /// With the given second vector in the place of each kind's own.
    fn gives_nan<F: VectorFamily<2>>(&self, [eta, terms, moments]: [&[f64]; 3]) {
        let [eta, terms, moments] =
            [eta, terms, moments].map(|second| [&self.terms[..self.d], second].concat());
        let mut x = vec![0.0; self.d];
        F::draw(self.split(&eta), 1.0, &mut Stream::new(3, [0; 3]), &mut x);
        let results = [
            x,
            vec![F::log_partition(self.split(&eta), 1.0)],
            self.mean::<F>(&eta),
            self.covariance::<F>(&eta),
            self.map(&eta, F::terms),
            self.map(&terms, F::from_terms),
            self.map(&moments, F::from_moments),
        ];
        assert!(results.concat().iter().all(|result| result.is_nan()), "{results:?}");
    }
}

#[test]
fn values_and_conversions_match_nalgebra() {
    for d in [1, 2, 5, 200] {
        Normal::new(d, true).matches::<Full>();
        Normal::new(d, false).matches::<Spherical>();
    }
}

#[test]
fn derivatives_match_finite_differences() {
    for d in [1, 2, 4] {
        Normal::new(d, true).has_its_derivatives::<Full>();
        Normal::new(d, false).has_its_derivatives::<Spherical>();
    }
}

#[test]
fn draws_have_the_moments() {
    Normal::new(3, true).draws_its_moments::<Full>(|x| packed(3, |i, j| x[i] * x[j]));
    Normal::new(3, false).draws_its_moments::<Spherical>(|x| vec![x.iter().map(|x| x * x).sum()]);
}

#[test]
fn a_matrix_that_is_not_positive_definite_gives_nan() {
    Normal::new(2, true).gives_nan::<Full>([&[-0.5, 2.0, -0.5], &[1.0, 2.0, 1.0], &[2.0, 5.0, 2.0]]);
    Normal::new(2, false).gives_nan::<Spherical>([&[0.5], &[-1.0], &[0.1]]);
    Normal::new(2, false).gives_nan::<Spherical>([&[0.0], &[0.0], &[0.0]]);
}
