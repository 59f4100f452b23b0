//! What a formula comes to: its value, and its degree as a polynomial.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use super::{Graph, Id, Node, Symbol};

impl Graph {
    /// Computes something for each part of `root` from what was computed for its operands.
    pub fn fold<T: Copy>(&self, root: Id, mut step: impl FnMut(&Node, &dyn Fn(Id) -> T) -> T) -> T {
        let mut known = BTreeMap::new();
        for id in self.parts(root) {
            let result = step(&self[id], &|operand| known[&operand]);
            known.insert(id, result);
        }
        known[&root]
    }

    pub fn evaluate(&self, root: Id, symbols: impl Fn(Symbol) -> f64) -> f64 {
        self.fold(root, |node, value| match node {
            Node::Number(number) => number.value(),
            Node::Pi => PI,
            Node::Symbol(symbol) => symbols(*symbol),
            Node::Draw(draw, serial, _) => symbols(Symbol::Draw(*draw, *serial)),
            Node::Loop(_, body) => value(*body),
            Node::Retry => f64::NAN,
            Node::Sum(constant, terms) => {
                terms.iter().fold(constant.value(), |sum, &(id, by)| sum + value(id) * by.value())
            }
            Node::Product(factors) => {
                factors.iter().map(|&(id, power)| f64::powi(value(id), power)).product()
            }
            Node::Call(primitive, arguments) => {
                (primitive.entry().value)(&arguments.iter().map(|&id| value(id)).collect::<Vec<_>>())
            }
            Node::Select(comparison, [left, right, yes, no]) => {
                value(if comparison.holds(value(*left), value(*right)) { *yes } else { *no })
            }
        })
    }

    /// The value of a formula that has no variables.
    pub fn constant_value(&self, root: Id) -> Option<f64> {
        (!self.contains(root, |node| matches!(node, Node::Symbol(_) | Node::Draw(..) | Node::Retry)))
            .then(|| self.evaluate(root, |_| f64::NAN))
    }

    /// The degree of `root` in `variables` together, if it is a polynomial in them.
    pub fn degree(&self, root: Id, variables: &[Symbol]) -> Option<u32> {
        self.fold::<Option<u32>>(root, |node, degree| match node {
            Node::Symbol(symbol) => Some(variables.contains(symbol).into()),
            Node::Sum(_, terms) => terms.iter().try_fold(0, |most, term| Some(degree(term.0)?.max(most))),
            Node::Product(factors) => {
                factors.iter().try_fold(0_u32, |total, &(id, power)| match degree(id)? {
                    0 => Some(total),
                    base => total.checked_add(base.checked_mul(power.try_into().ok()?)?),
                })
            }
            _ => node.operands().into_iter().all(|id| degree(id) == Some(0)).then_some(0),
        })
    }
}
