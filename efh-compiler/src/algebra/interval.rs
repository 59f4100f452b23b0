//! The range of a formula over a support, by interval arithmetic.

use std::f64::consts::PI;

use super::primitives::Shape;
use super::{Graph, Id, Interval, Node};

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
