//! One member of a family, worked out from its support, statistics and base measure alone.

use std::f64::consts::PI;

use super::quadrature::{Divergent, NEGLIGIBLE, Node, integrate};
use crate::contract::{Interval, Support};

/// Whole numbers are summed this far to either side. Further out, an integral stands for their sum.
const SUMMED: f64 = 4096.0;

pub struct Definition {
    pub log_partition: f64,
    /// Their weights add up to 1.
    nodes: Vec<Node>,
}

impl Definition {
    pub fn new(support: Support, exponent: &dyn Fn(f64) -> f64) -> Result<Self, Divergent> {
        let term = |x: f64| Node { x, log_weight: exponent(x), edge: Some(x + support.step() / 2.0) };
        let mut nodes = match support {
            Support::Reals(interval) => integrate(interval, exponent)?,
            Support::Hurdle => {
                let atom = Node { edge: Some(f64::MIN_POSITIVE), ..term(0.0) };
                [atom].into_iter().chain(integrate(Interval(0.0, f64::INFINITY), exponent)?).collect()
            }
            Support::Circle => integrate(Interval(-PI, PI), exponent)?,
            Support::List(values) => values.iter().copied().map(term).collect(),
            Support::Integers(Interval(low, high)) => {
                let centre = 0f64.clamp(low, high);
                let (first, last) = (low.max(centre - SUMMED), high.min(centre + SUMMED));
                let tail = |from: f64, to: f64| {
                    if from <= to {
                        integrate(Interval(from - 0.5, to + 0.5), exponent)
                    } else {
                        Ok(Vec::new())
                    }
                };
                let mut nodes = tail(low, first - 1.0)?;
                nodes.extend((0..=(last - first) as u32).map(|offset| term(first + f64::from(offset))));
                nodes.extend(tail(last + 1.0, high)?);
                nodes
            }
            _ => unreachable!("a scalar family's support holds single numbers"),
        };
        let peak = nodes.iter().map(|node| node.log_weight).fold(f64::NEG_INFINITY, f64::max);
        if peak == f64::INFINITY {
            return Err(Divergent);
        }
        let log_partition = peak + nodes.iter().map(|node| (node.log_weight - peak).exp()).sum::<f64>().ln();
        nodes.iter_mut().for_each(|node| node.log_weight -= log_partition);
        Ok(Self { log_partition, nodes })
    }

    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> f64 {
        self.nodes.iter().map(|node| node.log_weight.exp() * function(node.x)).sum()
    }

    /// Points in ascending order, each with the probability of a value below it.
    pub fn distribution(&self) -> Vec<(f64, f64)> {
        let mut below = 0.0;
        let point = |node: &Node| {
            below += node.log_weight.exp();
            node.edge.filter(|_| node.log_weight > -NEGLIGIBLE).map(|edge| (edge, below))
        };
        self.nodes.iter().filter_map(point).collect()
    }
}
