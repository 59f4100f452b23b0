//! A family's formulas behind pointers, so that the checks are compiled only once.

use std::array;

use crate::contract::{Family, MAX_STATISTICS, ScalarFamily};

use crate::numeric::{Float, FormulaLanes, LANES, Real, Stream, on_formula_lanes};

/// A number for each statistic, and then zeros.
pub type Point = [f64; MAX_STATISTICS];

/// A value and its statistics.
pub type Draw = (f64, Point);

pub struct Formulas {
    pub family: Family,
    pub statistics: Box<dyn Fn(f64) -> Point>,
    pub log_base: Box<dyn Fn(f64) -> f64>,
    pub log_partition: Box<dyn Fn(Point) -> f64>,
    pub mean: Box<dyn Fn(Point) -> Point>,
    pub expected_value: Box<dyn Fn(Point) -> Option<f64>>,
    pub from_moments: Box<dyn Fn(Point) -> Option<Point>>,
    pub terms: Box<dyn Fn(Point) -> Point>,
    pub from_terms: Box<dyn Fn(Point) -> Option<Point>>,
    pub samplers: [Sampler; 3],
}

type DrawLanes = Box<dyn Fn(Point, &mut Stream) -> [Draw; LANES]>;

/// The sampler, compiled for one kind of lane.
pub struct Sampler {
    pub lanes: &'static str,
    pub epsilon: f64,
    pub draw: DrawLanes,
}

impl Formulas {
    pub fn of<F: ScalarFamily<K>, const K: usize>(family: F) -> Self {
        Self {
            family: family.family(),
            statistics: Box::new(move |x| pad(family.statistics(x))),
            log_base: Box::new(move |x| family.log_base(x)),
            log_partition: Box::new(move |eta| family.log_partition(cut(eta))),
            mean: Box::new(move |eta| pad(family.mean(cut(eta)))),
            expected_value: Box::new(move |eta| family.expected_value(cut(eta))),
            from_moments: Box::new(move |mean| family.from_moments(cut(mean)).map(pad)),
            terms: Box::new(move |eta| pad(family.terms(cut(eta)))),
            from_terms: Box::new(move |terms| family.from_terms(cut(terms)).map(pad)),
            samplers: [
                Sampler {
                    lanes: "f64 scalars",
                    epsilon: f64::EPSILON,
                    draw: Box::new(move |eta, stream| draw_scalars(family, eta, stream)),
                },
                Sampler {
                    lanes: "f64 vectors",
                    epsilon: f64::EPSILON,
                    draw: Box::new(move |eta, stream| draw_vector::<F, K, f64>(family, eta, stream)),
                },
                Sampler {
                    lanes: "f32 vectors",
                    epsilon: f32::EPSILON.into(),
                    draw: Box::new(move |eta, stream| draw_vector::<F, K, f32>(family, eta, stream)),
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

fn draw_scalars<F: ScalarFamily<K>, const K: usize>(
    family: F,
    eta: Point,
    stream: &mut Stream,
) -> [Draw; LANES] {
    array::from_fn(|_| {
        let (x, statistics) = family.draw(cut(eta), stream);
        (x, pad(statistics))
    })
}

fn draw_vector<F: ScalarFamily<K>, const K: usize, T: Float>(
    family: F,
    eta: Point,
    stream: &mut Stream,
) -> [Draw; LANES] {
    let (x, statistics) = on_formula_lanes!(T, zero => {
        let (x, statistics) = family.draw(cut::<K>(eta).map(|eta| zero.constant(eta)), &mut zero.draws_from(stream));
        (x.values(), statistics.map(FormulaLanes::values))
    });
    array::from_fn(|lane| (x[lane].to_f64(), pad(statistics.map(|lanes| lanes[lane].to_f64()))))
}

fn cut<const K: usize>(point: Point) -> [f64; K] {
    array::from_fn(|index| point[index])
}

fn pad<const K: usize>(values: [f64; K]) -> Point {
    array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}
