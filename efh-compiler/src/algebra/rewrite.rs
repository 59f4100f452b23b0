//! Identities that trade a formula for one which neither overflows nor cancels.

use super::Primitive::{Exp, ExpM1, Ln, Ln1mExp, Ln1p, LnAddExp, Sigmoid, Softplus, Sqrt, Tanh};
use super::{Graph, Id, Node, Number, rewrite_special as special};

type Rule = fn(&mut Graph, Id) -> Option<Id>;

/// The first rule that fits a node is applied, so special cases come before general ones.
const RULES: &[Rule] = &[
    ln_of_exp,
    exp_of_ln,
    ln_of_sigmoid,
    ln_of_two_exps,
    ln_near_one,
    ln_1p_of_exp,
    ln_1p_of_sigmoid,
    ln_add_exp_of_zero,
    exp_minus_one,
    sigmoid_complement,
    sigmoid_difference,
    sigmoid_from_fraction,
    exp_times_sigmoid,
    square_of_sqrt,
    special::ln_of_exprel,
    special::square_plus_ln_erfc,
    special::bessel_of_sqrt,
    special::needless_guard,
    special::ln_of_exp_factor,
    special::sqrt_of_exp_factor,
    special::share_of_two_exps,
    special::exp_over_exp_m1,
    special::function_of_every_branch,
];

impl Graph {
    /// Applies the rules until none fits.
    pub fn stabilise(&mut self, mut root: Id) -> Id {
        loop {
            let next = self.rebuild(root, |graph, mut id| {
                while let Some(rewritten) = RULES.iter().find_map(|rule| rule(graph, id)) {
                    id = rewritten;
                }
                id
            });
            if next == root {
                return root;
            }
            root = next;
        }
    }
}

/// ln eᵘ = u
fn ln_of_exp(graph: &mut Graph, id: Id) -> Option<Id> {
    graph.argument_of(Exp, graph.argument_of(Ln, id)?)
}

/// exp(ln u) = u
fn exp_of_ln(graph: &mut Graph, id: Id) -> Option<Id> {
    graph.argument_of(Ln, graph.argument_of(Exp, id)?)
}

/// ln sigmoid(u) = −softplus(−u)
fn ln_of_sigmoid(graph: &mut Graph, id: Id) -> Option<Id> {
    let u = graph.argument_of(Sigmoid, graph.argument_of(Ln, id)?)?;
    let opposite = graph.negate(u);
    let softplus = graph.call(Softplus, &[opposite]);
    Some(graph.negate(softplus))
}

/// ln(eᵘ + eᵛ) = ln_add_exp(u, v)
fn ln_of_two_exps(graph: &mut Graph, id: Id) -> Option<Id> {
    let (Number::ZERO, terms) = graph.as_sum(graph.argument_of(Ln, id)?) else { return None };
    let [(first, Number::ONE), (second, Number::ONE)] = terms[..] else { return None };
    Some(graph.call(LnAddExp, &[graph.argument_of(Exp, first)?, graph.argument_of(Exp, second)?]))
}

/// ln(1 + u) = ln_1p(u)
fn ln_near_one(graph: &mut Graph, id: Id) -> Option<Id> {
    let (Number::ONE, terms) = graph.as_sum(graph.argument_of(Ln, id)?) else { return None };
    let u = graph.sum(Number::ZERO, terms);
    Some(graph.call(Ln1p, &[u]))
}

/// ln_1p(eᵘ) = softplus(u), and ln_1p(−eᵘ) = ln(−exp_m1(u)) = ln_1m_exp(u)
fn ln_1p_of_exp(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Call(logarithm, arguments) = &graph[id] else { return None };
    let (sign, factors) = graph.as_product(arguments[0]);
    let [(factor, 1)] = factors[..] else { return None };
    let (inner, stable) = match (logarithm, sign) {
        (Ln1p, Number::ONE) => (Exp, Softplus),
        (Ln1p, Number::MINUS_ONE) => (Exp, Ln1mExp),
        (Ln, Number::MINUS_ONE) => (ExpM1, Ln1mExp),
        _ => return None,
    };
    Some(graph.call(stable, &[graph.argument_of(inner, factor)?]))
}

/// ln_1p(−sigmoid(u)) = −softplus(u)
fn ln_1p_of_sigmoid(graph: &mut Graph, id: Id) -> Option<Id> {
    let opposite = graph.negate(graph.argument_of(Ln1p, id)?);
    let softplus = graph.call(Softplus, &[graph.argument_of(Sigmoid, opposite)?]);
    Some(graph.negate(softplus))
}

/// ln_add_exp(0, u) = softplus(u)
fn ln_add_exp_of_zero(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Call(LnAddExp, arguments) = &graph[id] else { return None };
    let zero = arguments.iter().position(|&argument| graph.as_number(argument) == Some(Number::ZERO))?;
    Some(graph.call(Softplus, &[arguments[1 - zero]]))
}

/// c eᵘ − c = c exp_m1(u)
fn exp_minus_one(graph: &mut Graph, id: Id) -> Option<Id> {
    let (constant, mut terms) = graph.as_sum(id);
    let (term, u) = terms
        .iter_mut()
        .filter(|term| term.1 == -constant)
        .find_map(|term| graph.argument_of(Exp, term.0).map(|u| (term, u)))?;
    term.0 = graph.call(ExpM1, &[u]);
    Some(graph.sum(Number::ZERO, terms))
}

/// c − c sigmoid(u) = c sigmoid(−u)
fn sigmoid_complement(graph: &mut Graph, id: Id) -> Option<Id> {
    let (constant, mut terms) = graph.as_sum(id);
    let (term, u) = terms
        .iter_mut()
        .filter(|term| term.1 == -constant)
        .find_map(|term| graph.argument_of(Sigmoid, term.0).map(|u| (term, u)))?;
    let opposite = graph.negate(u);
    *term = (graph.call(Sigmoid, &[opposite]), constant);
    Some(graph.sum(Number::ZERO, terms))
}

/// c sigmoid(u) − c sigmoid(−u) = c tanh(u / 2)
fn sigmoid_difference(graph: &mut Graph, id: Id) -> Option<Id> {
    let (Number::ZERO, terms) = graph.as_sum(id) else { return None };
    let [(first, c), (second, minus_c)] = terms[..] else { return None };
    let (u, minus_u) = (graph.argument_of(Sigmoid, first)?, graph.argument_of(Sigmoid, second)?);
    (minus_c == -c && minus_u == graph.negate(u)).then(|| {
        let half = graph.scale(u, Number::HALF);
        let tanh = graph.call(Tanh, &[half]);
        graph.scale(tanh, c)
    })
}

/// 1 / (1 + eᵘ) = sigmoid(−u)
fn sigmoid_from_fraction(graph: &mut Graph, id: Id) -> Option<Id> {
    replace_factor(graph, id, |graph, base, power| {
        let (Number::ONE, terms) = graph.as_sum(base) else { return None };
        let ([(term, Number::ONE)], ..0) = (&terms[..], power) else { return None };
        let opposite = graph.negate(graph.argument_of(Exp, *term)?);
        let sigmoid = graph.call(Sigmoid, &[opposite]);
        Some(graph.power(sigmoid, -power))
    })
}

/// eᵘ sigmoid(−u) = sigmoid(u)
fn exp_times_sigmoid(graph: &mut Graph, id: Id) -> Option<Id> {
    let (_, factors) = graph.as_product(id);
    replace_factor(graph, id, |graph, base, power| {
        let u = graph.argument_of(Exp, base)?;
        let [rising, falling] = [u, graph.negate(u)].map(|argument| graph.call(Sigmoid, &[argument]));
        let fits = power > 0 && factors.iter().any(|&(other, times)| other == falling && times >= power);
        fits.then(|| graph.product([(rising, power), (falling, -power)]))
    })
}

/// (√u)² = u
fn square_of_sqrt(graph: &mut Graph, id: Id) -> Option<Id> {
    replace_factor(graph, id, |graph, base, power| {
        let u = graph.argument_of(Sqrt, base)?;
        (power % 2 == 0).then(|| graph.power(u, power / 2))
    })
}

/// A product with the first power that `replace` accepts replaced.
fn replace_factor(
    graph: &mut Graph,
    id: Id,
    replace: impl Fn(&mut Graph, Id, i32) -> Option<Id>,
) -> Option<Id> {
    let Node::Product(mut factors) = graph[id].clone() else { return None };
    factors.iter_mut().find_map(|factor| replace(graph, factor.0, factor.1).map(|new| *factor = (new, 1)))?;
    Some(graph.product(factors))
}
