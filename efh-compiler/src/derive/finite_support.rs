//! The log-partition and the sampler of a family whose values can be listed.

use crate::algebra::{Comparison, Draw, Graph, Id, Primitive, Summed, Symbol};
use crate::model::Family;

/// The most values whose sums are written out as formulas. More would make the generated code slow to build.
const MOST_WRITTEN_OUT: usize = 8;

/// Some of the values: the logarithm of their total weight, and a draw from among them.
#[derive(Clone, Copy)]
pub struct Choice {
    pub log_weight: Id,
    pub sample: Id,
}

/// Joins the values two by two in a balanced tree. Each join is a stable sum and a biased coin.
pub fn enumerate(family: &mut Family) -> Option<Choice> {
    let graph = &mut family.formulas.graph;
    let (mut exponent, mut constant) = (family.log_base, graph.whole(0));
    for statistic in &family.statistics {
        let parameter = graph.symbol(Symbol::Parameter(statistic.index));
        let term = graph.multiply(parameter, statistic.formula);
        let total = if statistic.is_constant { &mut constant } else { &mut exponent };
        *total = graph.add(*total, term);
    }
    let values = family.support.nodes(graph)?;
    if values.len() > MOST_WRITTEN_OUT {
        let [sum, sample] =
            [Summed::LogPartition, Summed::Sample].map(|part| graph.symbol(Symbol::Summed(part)));
        return Some(Choice { log_weight: graph.add(sum, constant), sample });
    }
    let mut level: Vec<Choice> = values
        .into_iter()
        .map(|sample| Choice { log_weight: graph.substitute(exponent, Symbol::Value, sample), sample })
        .collect();
    while level.len() > 1 {
        // A draw passes through one join on each level, so the level's joins can share a coin.
        let coin = graph.draw(Draw::UNIFORM);
        level = level
            .chunks(2)
            .map(|pair| if let [low, high] = *pair { join(graph, low, high, coin) } else { pair[0] })
            .collect();
    }
    Some(Choice { log_weight: graph.add(level[0].log_weight, constant), ..level[0] })
}

fn join(graph: &mut Graph, low: Choice, high: Choice, coin: Id) -> Choice {
    let log_odds = graph.subtract(high.log_weight, low.log_weight);
    let probability = graph.call(Primitive::Sigmoid, &[log_odds]);
    Choice {
        log_weight: graph.call(Primitive::LnAddExp, &[high.log_weight, low.log_weight]),
        sample: graph.select(Comparison::Below, [coin, probability, high.sample, low.sample]),
    }
}
