//! Interval arithmetic, which bounds a statistic over a support.

use std::f64::consts::PI;

use super::primitives::Shape;
use super::{Graph, Id, Node};

/// The numbers from `.0` to `.1`, either of which may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval(pub f64, pub f64);

impl Interval {
    pub const ALL: Self = Self(f64::NEG_INFINITY, f64::INFINITY);

    /// The smallest interval around `values`, or the whole line if one of them is NaN.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self(f64::INFINITY, f64::NEG_INFINITY), |Self(low, high), value| {
            if value.is_nan() { Self::ALL } else { Self(low.min(value), high.max(value)) }
        })
    }

    pub fn is_bounded(self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    pub fn has_one_sign(self) -> bool {
        self.0 >= 0.0 || self.1 <= 0.0
    }

    fn plus(self, other: Self) -> Self {
        Self::around([self.0 + other.0, self.1 + other.1])
    }

    fn times(self, other: Self) -> Self {
        // An infinite end is never reached, so zero times it is zero.
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        Self::around(
            [self.0, self.1].into_iter().flat_map(|end| [product(end, other.0), product(end, other.1)]),
        )
    }

    fn magnitude(self) -> Self {
        let Self(low, high) = Self::around([self.0.abs(), self.1.abs()]);
        Self(if self.has_one_sign() { low } else { 0.0 }, high)
    }

    fn power(self, exponent: i32) -> Self {
        let base = if exponent % 2 == 0 { self.magnitude() } else { self };
        if exponent < 0 && !base.has_one_sign() {
            return Self::ALL;
        }
        // The sign of a zero end decides which infinity its reciprocal is.
        let ends = [base.0, base.1].map(|end| if end == 0.0 { end.copysign(base.0 + base.1) } else { end });
        Self::around(ends.map(|end| end.powi(exponent)))
    }
}

impl Graph {
    /// An interval that holds every value of `root` while its variables lie in `support`.
    pub fn range(&self, root: Id, support: Interval) -> Interval {
        let point = |value| Interval(value, value);
        self.fold::<Interval>(root, |node, range| match node {
            Node::Number(number) => point(number.value()),
            Node::Pi => point(PI),
            Node::Symbol(_) => support,
            Node::Draw(..) | Node::Loop(..) | Node::Retry => Interval::ALL,
            Node::Sum(constant, terms) => terms
                .iter()
                .fold(point(constant.value()), |sum, &(id, by)| sum.plus(range(id).times(point(by.value())))),
            Node::Product(factors) => {
                factors.iter().fold(point(1.0), |product, &(id, power)| product.times(range(id).power(power)))
            }
            Node::Call(primitive, arguments) => {
                let entry = primitive.entry();
                let at = |end: fn(Interval) -> f64| {
                    (entry.value)(&arguments.iter().map(|&id| end(range(id))).collect::<Vec<_>>())
                };
                match entry.shape {
                    Shape::Monotone => Interval::around([at(|range| range.0), at(|range| range.1)]),
                    Shape::Magnitude => range(arguments[0]).magnitude(),
                    Shape::Valley(bottom) => {
                        let Interval(low, high) = range(arguments[0]);
                        Interval::around([low, bottom.max(low).min(high), high].map(|u| (entry.value)(&[u])))
                    }
                    Shape::Within(bounds) => bounds,
                }
            }
            Node::Select(_, [_, _, yes, no]) => {
                Interval::around([range(*yes).0, range(*yes).1, range(*no).0, range(*no).1])
            }
        })
    }
}
