//! The four classic models, and what several test programs need around them.

// Each test program uses its own part.
#![allow(dead_code)]

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Float};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
pub struct BitsBits;

#[harmonium(visible = Gaussian, hidden = Bernoulli)]
pub struct RealsBits;

#[harmonium(visible = Bernoulli, hidden = Gaussian)]
pub struct BitsReals;

#[harmonium(visible = Gaussian, hidden = Gaussian)]
pub struct RealsReals;

/// What a layer's units hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bits,
    Reals,
}

/// One of the four classic models.
pub trait Classic: Harmonium {
    const KINDS: [Kind; 2];

    fn sized<T: Float>(visible: usize, hidden: usize) -> Model<Self, T>;
}

macro_rules! classic {
    ($($model:ident: $visible:ident, $hidden:ident;)*) => {$(
        impl Classic for $model {
            const KINDS: [Kind; 2] = [Kind::$visible, Kind::$hidden];

            fn sized<T: Float>(visible: usize, hidden: usize) -> Model<Self, T> {
                Model::<Self, T>::new(visible, hidden).unwrap()
            }
        }
    )*};
}

classic! {
    BitsBits: Bits, Bits;
    RealsBits: Reals, Bits;
    BitsReals: Bits, Reals;
    RealsReals: Reals, Reals;
}

/// Makes a test of `check::<Model, precision>()` for each classic model and each listed precision.
macro_rules! test_classics {
    ($check:ident in $($float:ident),+) => {
        mod $check {
            #[test]
            fn bernoulli_bernoulli() {
                $(super::$check::<crate::common::BitsBits, $float>();)+
            }

            #[test]
            fn gaussian_bernoulli() {
                $(super::$check::<crate::common::RealsBits, $float>();)+
            }

            #[test]
            fn bernoulli_gaussian() {
                $(super::$check::<crate::common::BitsReals, $float>();)+
            }

            #[test]
            fn gaussian_gaussian() {
                $(super::$check::<crate::common::RealsReals, $float>();)+
            }
        }
    };
}
pub(crate) use test_classics;

/// Seeded numbers, uniform from −1 to 1.
pub fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || generator.random_range(-1.0..1.0)
}

/// Rows whose columns are noisy copies of one hidden sign. The reals are neither centred nor scaled.
pub fn correlated_rows(kind: Kind, rows: usize, columns: usize) -> Dataset {
    let mut noise = noise(1);
    let row = |row: usize| {
        let sign = if row.is_multiple_of(2) { 1.0 } else { -1.0 };
        let cell = |column| match kind {
            Kind::Bits => f64::from(sign * (noise() + 0.8) > 0.0),
            Kind::Reals => 50.0 + 3.0 * column as f64 * (sign + noise()),
        };
        (1..=columns).map(cell).collect::<Vec<_>>()
    };
    Dataset::from_rows((0..rows).map(row)).unwrap()
}

pub fn column(values: &[f64]) -> Dataset {
    Dataset::from_slice(values, 1).unwrap()
}

/// θ, λ and W as one list, with W column by column.
pub fn parameters<H, T: Float>(model: &Model<H, T>) -> Vec<f64> {
    [model.theta().as_slice(), model.lambda().as_slice(), model.w().as_slice()].concat()
}

/// The model with parameters listed as [`parameters`] lists them.
pub fn with_parameters<H: Harmonium, T: Float>(model: &Model<H, T>, all: &[f64]) -> efh::Result<Model<H, T>> {
    let (theta, rest) = all.split_at(model.theta().len());
    let (lambda, w) = rest.split_at(model.lambda().len());
    let w = DMatrix::from_column_slice(model.w().nrows(), model.w().ncols(), w);
    model.clone().with_parameters(&DVector::from_column_slice(theta), &DVector::from_column_slice(lambda), &w)
}

/// The exact gradient, listed as [`parameters`] lists them.
pub fn gradient<H: Harmonium, T: Float>(model: &Model<H, T>, data: &Dataset) -> Vec<f64> {
    let gradient = model.gradient(data).unwrap();
    [gradient.theta().as_slice(), gradient.lambda().as_slice(), gradient.w().as_slice()].concat()
}

/// The error that rounding may cause in a precision.
pub fn tolerance<T: Float>() -> f64 {
    if size_of::<T>() == size_of::<f64>() { 1e-9 } else { 1e-4 }
}

/// Allows an error of `tolerance` × max(1, |value|).
#[track_caller]
pub fn assert_close(what: &str, got: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(got.len(), expected.len(), "{what}: the number of values");
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        let allowed = tolerance * expected.abs().max(1.0);
        assert!((got - expected).abs() <= allowed, "{what}[{index}] is {got}, not {expected} ± {allowed:e}");
    }
}

/// Allows the mean of independent values five standard errors, which chance exceeds once in 1.7 million.
#[track_caller]
pub fn assert_mean(what: &str, values: impl IntoIterator<Item = f64>, expected: f64) {
    let values = DVector::from_vec(values.into_iter().collect());
    let (mean, allowed) = (values.mean(), 5.0 * (values.variance() / values.len() as f64).sqrt());
    assert!((mean - expected).abs() <= allowed, "{what} is {mean}, not {expected} ± {allowed}");
}

/// The error of a call that must fail in this way.
#[track_caller]
pub fn refusal<V>(outcome: efh::Result<V>, kind: ErrorKind) -> efh::Error {
    let Err(error) = outcome else { panic!("expected an error of kind {kind:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(!error.remedy().is_empty(), "{error}");
    error
}

/// Makes a trainer's step a constant rate times its optimiser's direction for the gradient as it is.
#[allow(unused_macros)]
macro_rules! plain {
    ($trainer:expr) => {
        $trainer.optimiser(Optimiser::sgd()).centred(false).scaled(false).schedule(Schedule::Constant)
    };
}
#[allow(unused_imports)]
pub(crate) use plain;
