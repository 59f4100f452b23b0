//! Every formula of one block: stabilised, differentiated and stabilised again.

use super::finite_support;
use crate::algebra::{Code, Draw, Graph, Id, Node, Number, Summed, Symbol};
use crate::errors::Errors;
use crate::model::{Block, Family, Form, Side};

/// Lists hold an entry for each free statistic.
pub struct Derived {
    pub family: Family,
    pub side: Side,
    /// The statistic whose gradient is zero whatever the data. Its parameter is not learned.
    pub constant: Option<usize>,
    pub statistics: Vec<Id>,
    pub log_partition: Id,
    pub mean: Vec<Id>,
    pub covariance: Vec<Vec<Id>>,
    pub sample: Id,
    pub sample_statistics: Vec<Id>,
    /// Names for the nodes that mean something, best first.
    pub names: Vec<(String, Id)>,
}

impl Derived {
    pub fn new(Block { tokens, mut family }: Block, side: Side, errors: &mut Errors) -> Option<Self> {
        let (log_partition, sample) = match family.log_partition.zip(family.sample) {
            Some(declared) => declared,
            None => {
                let all = finite_support::enumerate(&mut family)?;
                (family.log_partition.unwrap_or(all.log_weight), family.sample.unwrap_or(all.sample))
            }
        };
        let free: Vec<(usize, Id)> =
            family.free().map(|statistic| (statistic.index, statistic.formula)).collect();
        let identity = family.free().position(|statistic| family.form(statistic) == Form::Identity);
        let graph = &mut family.formulas.graph;

        let mut constant = None;
        for statistic in &family.statistics {
            // A table holds the free statistics only.
            let mut declared = log_partition;
            if statistic.is_constant {
                let zero = graph.whole(0);
                declared = graph.substitute(declared, Symbol::Summed(Summed::LogPartition), zero);
            }
            let mean = graph.derivative(declared, Symbol::Parameter(statistic.index));
            let gradient = graph.subtract(statistic.formula, mean);
            if graph.as_number(gradient) == Some(Number::ZERO) {
                constant = Some(statistic.index);
            } else if statistic.is_constant {
                let remedy = format!("write `log_partition: {} + …`", statistic.parameter);
                errors.add(tokens, format!("the mean of a constant statistic must be 1: {remedy}"));
                return None;
            }
        }
        // With the constant's parameter at 0 the log-partition is A, that of the free statistics.
        let settle = |graph: &mut Graph, id: Id| {
            let zero = graph.whole(0);
            let id = constant.map_or(id, |index| graph.substitute(id, Symbol::Parameter(index), zero));
            graph.stabilise(id)
        };
        let gradient = |graph: &mut Graph, id: Id| -> Vec<Id> {
            let slope = |&(index, _): &(usize, Id)| {
                let slope = graph.derivative(id, Symbol::Parameter(index));
                graph.stabilise(slope)
            };
            free.iter().map(slope).collect()
        };

        let log_partition = settle(graph, log_partition);
        let mean = gradient(graph, log_partition);
        let mut covariance: Vec<Vec<Id>> = mean.iter().map(|&mean| gradient(graph, mean)).collect();
        for (row, column) in (0..free.len()).flat_map(|row| (0..row).map(move |column| (row, column))) {
            covariance[row][column] = covariance[column][row];
        }
        let sample = settle(graph, sample);
        let statistics: Vec<Id> = free.iter().map(|&(_, formula)| graph.stabilise(formula)).collect();
        let of_sample = |&statistic: &Id| {
            let substituted = graph.substitute(statistic, Symbol::Value, sample);
            graph.stabilise(substituted)
        };
        let sample_statistics = statistics.iter().map(of_sample).collect();

        let named = family.terms.iter_mut().chain(&mut family.formulas.names).map(|named| &mut named.1);
        let inverses = family.from_terms.iter_mut().chain(&mut family.from_moments).flatten();
        for formula in named.chain(inverses).chain(&mut family.expected_value).chain([&mut family.log_base]) {
            *formula = settle(graph, *formula);
        }

        let mut names = vec![(side.variable().to_owned(), sample)];
        if let Some(x) = identity {
            names.extend([
                (format!("mean_{}", side.variable()), mean[x]),
                ("variance".into(), covariance[x][x]),
            ]);
        }
        names.extend(family.terms.iter().chain(&family.formulas.names).cloned());
        Some(Self {
            family,
            side,
            constant,
            statistics,
            log_partition,
            mean,
            covariance,
            sample,
            sample_statistics,
            names,
        })
    }

    /// Whether the runtime computes `formula` from a table of the support's values.
    pub fn is_summed(&self, formula: Id) -> bool {
        self.graph().contains(formula, |node| matches!(node, Node::Symbol(Symbol::Summed(_))))
    }

    pub fn graph(&self) -> &Graph {
        &self.family.formulas.graph
    }

    /// Whether A is quadratic in the coupled parameters.
    pub fn is_quadratic(&self) -> bool {
        let coupled: Vec<Symbol> =
            self.family.coupled().map(|statistic| Symbol::Parameter(statistic.index)).collect();
        self.graph().degree(self.log_partition, &coupled) == Some(2)
    }

    /// Whether a family that is otherwise lane by lane makes a costly draw that vectors of `f64` can share.
    pub fn draws_in_wide_lanes(&self) -> bool {
        let is_costly = |node: &Node| matches!(node, Node::Draw(..) | Node::Loop(..));
        self.is_lane_by_lane() && self.graph().contains(self.sample, is_costly)
    }

    /// Whether A, a mean or a draw needs what vectors lack, or the range and digits of `f64`.
    pub fn is_lane_by_lane(&self) -> bool {
        let is_scalar = |node: &Node| match node {
            Node::Call(primitive, _) => matches!(primitive.entry().code, Code::EachLane(_)),
            Node::Loop(..) | Node::Draw(Draw::LOG_GAMMA, ..) | Node::Symbol(Symbol::Summed(_)) => true,
            _ => false,
        };
        let mut formulas =
            self.mean.iter().chain(&self.sample_statistics).chain([&self.log_partition, &self.sample]);
        formulas.any(|&formula| self.graph().contains(formula, is_scalar))
    }
}
