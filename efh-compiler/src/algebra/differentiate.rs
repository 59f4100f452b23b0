//! Symbolic differentiation.

use std::collections::BTreeMap;

use super::{Graph, Id, Node, Number, Summed, Symbol};

impl Graph {
    /// ∂`root`/∂`variable`.
    pub fn derivative(&mut self, root: Id, variable: Symbol) -> Id {
        let mut slopes = BTreeMap::new();
        for id in self.parts(root) {
            let slope = match self[id].clone() {
                Node::Number(_) | Node::Pi => self.whole(0),
                Node::Draw(..) | Node::Loop(..) | Node::Retry => unreachable!("no sampler is differentiated"),
                Node::Symbol(Symbol::Summed(summed)) => match (summed, variable) {
                    (Summed::LogPartition, Symbol::Parameter(a)) => {
                        self.symbol(Symbol::Summed(Summed::Mean(a)))
                    }
                    (Summed::Mean(a), Symbol::Parameter(b)) => {
                        self.symbol(Symbol::Summed(Summed::Covariance(a, b)))
                    }
                    _ => unreachable!("a log-partition is differentiated twice, in its parameters"),
                },
                Node::Symbol(symbol) => self.whole((symbol == variable).into()),
                Node::Sum(_, terms) => {
                    self.sum(Number::ZERO, terms.iter().map(|(term, by)| (slopes[term], *by)))
                }
                Node::Product(factors) => {
                    let term = |&(base, power): &(Id, i32)| {
                        (self.product([(id, 1), (base, -1), (slopes[&base], 1)]), Number::whole(power.into()))
                    };
                    let terms: Vec<_> = factors.iter().map(term).collect();
                    self.sum(Number::ZERO, terms)
                }
                Node::Call(primitive, arguments) => {
                    let partials = (primitive.entry().partials)(self, &arguments);
                    let term = |(partial, argument)| (self.multiply(partial, slopes[argument]), Number::ONE);
                    let terms: Vec<_> = partials.into_iter().zip(&arguments).map(term).collect();
                    self.sum(Number::ZERO, terms)
                }
                Node::Select(comparison, [left, right, yes, no]) => {
                    self.select(comparison, [left, right, slopes[&yes], slopes[&no]])
                }
            };
            slopes.insert(id, slope);
        }
        slopes[&root]
    }
}
