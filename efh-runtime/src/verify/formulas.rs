//! A family's formulas behind function pointers, so that the checks are compiled only once.

use std::array;

use crate::contract::{Family, ScalarFamily};
use crate::layer::MAX_STATISTICS;
use crate::numeric::{Float, LANES, Stream, Vector, on_lanes};

/// A number for each statistic, and then zeros.
pub type Point = [f64; MAX_STATISTICS];

/// A value and its statistics.
pub type Draw = (f64, Point);

pub struct Formulas {
    pub family: &'static Family,
    pub statistics: fn(f64) -> Point,
    pub log_base: fn(f64) -> f64,
    pub log_partition: fn(Point) -> f64,
    pub mean: fn(Point) -> Point,
    pub expected_value: fn(Point) -> Option<f64>,
    pub from_moments: fn(Point) -> Option<Point>,
    pub terms: fn(Point) -> Point,
    pub from_terms: fn(Point) -> Option<Point>,
    pub samplers: [Sampler; 3],
}

/// The sampler, compiled for one kind of lane.
pub struct Sampler {
    pub lanes: &'static str,
    pub epsilon: f64,
    pub draw: fn(Point, &mut Stream) -> [Draw; LANES],
}

impl Formulas {
    pub fn of<F: ScalarFamily<K>, const K: usize>() -> Self {
        Self {
            family: const { &F::FAMILY },
            statistics: |x| pad(F::statistics(x)),
            log_base: F::log_base,
            log_partition: |eta| F::log_partition(cut(eta)),
            mean: |eta| pad(F::mean(cut(eta))),
            expected_value: |eta| F::expected_value(cut(eta)),
            from_moments: |mean| F::from_moments(cut(mean)).map(pad),
            terms: |eta| pad(F::terms(cut(eta))),
            from_terms: |terms| F::from_terms(cut(terms)).map(pad),
            samplers: [
                Sampler { lanes: "f64 scalars", epsilon: f64::EPSILON, draw: draw_scalars::<F, K> },
                Sampler { lanes: "f64 vectors", epsilon: f64::EPSILON, draw: draw_vector::<F, K, f64> },
                Sampler {
                    lanes: "f32 vectors",
                    epsilon: f32::EPSILON.into(),
                    draw: draw_vector::<F, K, f32>,
                },
            ],
        }
    }

    /// ln r(x) + η·f(x). Far out, where terms overflow against each other, there is no weight.
    pub fn exponent(&self, eta: Point, x: f64) -> f64 {
        let product: f64 = (self.statistics)(x).iter().zip(eta).map(|(statistic, eta)| statistic * eta).sum();
        let exponent = (self.log_base)(x) + product;
        if exponent.is_nan() { f64::NEG_INFINITY } else { exponent }
    }

    /// The entries of a point that belong to a statistic.
    pub fn used<'a>(&self, point: &'a Point) -> &'a [f64] {
        &point[..self.family.statistics.len()]
    }
}

fn draw_scalars<F: ScalarFamily<K>, const K: usize>(eta: Point, stream: &mut Stream) -> [Draw; LANES] {
    array::from_fn(|_| {
        let (x, statistics) = F::draw(cut(eta), stream);
        (x, pad(statistics))
    })
}

fn draw_vector<F: ScalarFamily<K>, const K: usize, T: Float>(
    eta: Point,
    stream: &mut Stream,
) -> [Draw; LANES] {
    let (x, statistics) = on_lanes!(simd => {
        let eta = cut::<K>(eta).map(|eta| T::Lanes::splat(simd, T::from_f64(eta)));
        let (x, statistics) = F::draw(eta, &mut T::Lanes::draws(simd, stream));
        (x.to_array(), statistics.map(Vector::to_array))
    });
    array::from_fn(|lane| (x[lane].to_f64(), pad(statistics.map(|lanes| lanes[lane].to_f64()))))
}

fn cut<const K: usize>(point: Point) -> [f64; K] {
    array::from_fn(|index| point[index])
}

fn pad<const K: usize>(values: [f64; K]) -> Point {
    array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}
