//! Identities that remove a special function's singularity, and those that keep a draw in the log domain.

use super::Primitive::{
    Exp, ExpM1, Ln, LnBesselI0, LnBesselI0Sqrt, LnErfc, LnErfcx, LnExprel, Sigmoid, Sqrt,
};
use super::{Comparison, Graph, Id, Node, Number, Primitive};

/// ln(c exp_m1(u) / u) = ln_exprel(u) + ln c
pub fn ln_of_exprel(graph: &mut Graph, id: Id) -> Option<Id> {
    let argument = graph.argument_of(Ln, id)?;
    let (factor, u) =
        factor_of(graph, ExpM1, argument).find(|found| found.2 == 1).map(|found| (found.0, found.1))?;
    let rest = graph.product([(argument, 1), (factor, -1), (u, 1)]);
    graph.constant_value(rest).filter(|&value| value > 0.0)?;
    let (stable, offset) = (graph.call(LnExprel, &[u]), graph.call(Ln, &[rest]));
    Some(graph.add(stable, offset))
}

/// c u² + c ln_erfc(u) = c ln_erfcx(u)
pub fn square_plus_ln_erfc(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Sum(_, terms) = graph[id].clone() else { return None };
    terms.iter().find_map(|&(term, c)| {
        let u = graph.argument_of(LnErfc, term)?;
        let square = graph.power(u, 2);
        let square = graph.stabilise(square);
        let [(part, multiple)] = graph.as_sum(square).1[..] else { return None };
        terms.contains(&(part, multiple * c)).then(|| {
            let stable = graph.call(LnErfcx, &[u]);
            graph.sum(Number::ZERO, [(id, Number::ONE), (term, -c), (square, -c), (stable, c)])
        })
    })
}

/// ln_bessel_i0(c √u) = ln_bessel_i0_sqrt(c² u)
pub fn bessel_of_sqrt(graph: &mut Graph, id: Id) -> Option<Id> {
    let argument = graph.argument_of(LnBesselI0, id)?;
    factor_of(graph, Sqrt, argument).next()?;
    let square = graph.power(argument, 2);
    Some(graph.call(LnBesselI0Sqrt, &[square]))
}

/// (f(c) if u = c, else f(u)) = f(u), which has the right derivatives at c too.
pub fn needless_guard(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Select(Comparison::Equals, [left, right, yes, no]) = graph[id] else { return None };
    let (&Node::Symbol(guarded), Some(at)) = (&graph[left], graph.as_number(right)) else { return None };
    // In numbers, because substitution would fold 0 ln(0) to 0.
    let value =
        |branch| graph.evaluate(branch, |symbol| if symbol == guarded { at.value() } else { f64::NAN });
    (value(no).is_finite() && value(no) == value(yes)).then_some(no)
}

/// ln(eᵘ v) = u + ln v
pub fn ln_of_exp_factor(graph: &mut Graph, id: Id) -> Option<Id> {
    let (u, rest) = split_exp(graph, graph.argument_of(Ln, id)?)?;
    let logarithm = graph.call(Ln, &[rest]);
    Some(graph.add(u, logarithm))
}

/// √(eᵘ v) = exp(u / 2) √v
pub fn sqrt_of_exp_factor(graph: &mut Graph, id: Id) -> Option<Id> {
    let (u, rest) = split_exp(graph, graph.argument_of(Sqrt, id)?)?;
    let half = graph.scale(u, Number::HALF);
    let (first, second) = (graph.call(Exp, &[half]), graph.call(Sqrt, &[rest]));
    Some(graph.multiply(first, second))
}

/// eᵘ / (eᵘ + eᵛ) = sigmoid(u − v)
pub fn share_of_two_exps(graph: &mut Graph, id: Id) -> Option<Id> {
    let Node::Product(factors) = graph[id].clone() else { return None };
    factors.iter().filter(|factor| factor.1 < 0).find_map(|&(total, power)| {
        let (Number::ZERO, terms) = graph.as_sum(total) else { return None };
        let [(first, Number::ONE), (second, Number::ONE)] = terms[..] else { return None };
        let is_above = |part| factors.iter().any(|&(base, times)| base == part && times >= -power);
        let (own, other) = [(first, second), (second, first)].into_iter().find(|pair| is_above(pair.0))?;
        let lead = graph.subtract(graph.argument_of(Exp, own)?, graph.argument_of(Exp, other)?);
        let share = graph.call(Sigmoid, &[lead]);
        Some(graph.product([(id, 1), (own, power), (total, -power), (share, -power)]))
    })
}

/// eᵘ / exp_m1(u) = −1 / exp_m1(−u)
pub fn exp_over_exp_m1(graph: &mut Graph, id: Id) -> Option<Id> {
    factor_of(graph, ExpM1, id).filter(|found| found.2 < 0).find_map(|(below, u, _)| {
        let (above, ..) = factor_of(graph, Exp, id).find(|found| found.1 == u && found.2 > 0)?;
        let opposite = graph.negate(u);
        let mirrored = graph.call(ExpM1, &[opposite]);
        let product = graph.product([(id, 1), (above, -1), (below, 1), (mirrored, -1)]);
        Some(graph.negate(product))
    })
}

/// A choice or a loop whose every value is exp(…), or sigmoid(…), is that function of a choice or a loop.
pub fn function_of_every_branch(graph: &mut Graph, id: Id) -> Option<Id> {
    [Exp, Sigmoid].into_iter().find_map(|primitive| {
        let inner = match graph[id] {
            Node::Select(comparison, [left, right, yes, no]) => {
                let (yes, no) = (graph.argument_of(primitive, yes)?, graph.argument_of(primitive, no)?);
                graph.select(comparison, [left, right, yes, no])
            }
            Node::Loop(serial, body) => {
                let body = outcomes_without(graph, primitive, body)?;
                graph.repeat(serial, body)
            }
            _ => return None,
        };
        Some(graph.call(primitive, &[inner]))
    })
}

fn outcomes_without(graph: &mut Graph, primitive: Primitive, id: Id) -> Option<Id> {
    match graph[id] {
        Node::Retry => Some(id),
        Node::Select(comparison, [left, right, yes, no]) => {
            let (yes, no) =
                (outcomes_without(graph, primitive, yes)?, outcomes_without(graph, primitive, no)?);
            Some(graph.select(comparison, [left, right, yes, no]))
        }
        _ => graph.argument_of(primitive, id),
    }
}

/// u and v, if the node is eᵘ v.
fn split_exp(graph: &mut Graph, id: Id) -> Option<(Id, Id)> {
    let (factor, u, power) = factor_of(graph, Exp, id).next()?;
    Some((graph.scale(u, Number::whole(power.into())), graph.product([(id, 1), (factor, -power)])))
}

/// The factors of a product that call `primitive`, each with its argument and its power.
fn factor_of(graph: &Graph, primitive: Primitive, id: Id) -> std::vec::IntoIter<(Id, Id, i32)> {
    let call = |(base, power)| Some((base, graph.argument_of(primitive, base)?, power));
    graph.as_product(id).1.into_iter().filter_map(call).collect::<Vec<_>>().into_iter()
}
