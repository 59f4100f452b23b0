//! Formulas as a mathematician writes them.

use std::collections::BTreeMap;

use super::{Comparison, Graph, Id, Node, Number, Symbol};

/// Sharing can make a small graph an enormous text, so a part longer than this is left out.
const LONGEST_PART: usize = 200;

impl Graph {
    pub fn notation(&self, root: Id, name: impl Fn(Symbol) -> String) -> String {
        let mut printer = Printer { graph: self, texts: BTreeMap::new() };
        for id in self.parts(root) {
            let text = printer.node(id, &name);
            printer.texts.insert(id, if text.chars().count() > LONGEST_PART { "…".into() } else { text });
        }
        printer.texts[&root].clone()
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    texts: BTreeMap<Id, String>,
}

impl Printer<'_> {
    fn node(&self, id: Id, name: &impl Fn(Symbol) -> String) -> String {
        match &self.graph[id] {
            Node::Pi => "π".into(),
            Node::Symbol(symbol) => name(*symbol),
            Node::Number(_) | Node::Sum(..) | Node::Product(_) => self.sum(id),
            Node::Call(primitive, arguments) => {
                let arguments: Vec<&str> = arguments.iter().map(|id| &*self.texts[id]).collect();
                format!("{}({})", primitive.entry().name, arguments.join(", "))
            }
            Node::Draw(draw, _, parameters) => {
                let parameters: Vec<&str> = parameters.iter().map(|id| &*self.texts[id]).collect();
                format!("{}({})", draw.0, parameters.join(", "))
            }
            Node::Loop(_, body) => format!("loop {{ {} }}", self.texts[body]),
            Node::Retry => "try again".into(),
            Node::Select(comparison, operands) => {
                let [left, right, yes, no] = operands.map(|id| &self.texts[&id]);
                let sign = match comparison {
                    Comparison::Below => '<',
                    Comparison::AtMost => '≤',
                    Comparison::Equals => '=',
                };
                format!("({yes} if {left} {sign} {right}, else {no})")
            }
        }
    }

    fn sum(&self, id: Id) -> String {
        let (constant, terms) = self.graph.as_sum(id);
        let mut terms: Vec<_> = terms.into_iter().map(|(id, by)| (by, self.graph.as_product(id).1)).collect();
        if constant != Number::ZERO || terms.is_empty() {
            terms.push((constant, Vec::new()));
        }
        terms.sort_by_key(|term| term.0.value() < 0.0);
        let mut text = String::new();
        for (coefficient, factors) in terms {
            text += match (text.is_empty(), coefficient.value() < 0.0) {
                (true, false) => "",
                (true, true) => "−",
                (false, false) => " + ",
                (false, true) => " − ",
            };
            text += &self.fraction(coefficient.abs(), &factors);
        }
        text
    }

    fn fraction(&self, coefficient: Number, factors: &[(Id, i32)]) -> String {
        let (above, below) = match coefficient {
            Number::Exact(numerator, denominator) => (numerator.to_string(), denominator.to_string()),
            Number::Rounded(_) => (format!("{:e}", coefficient.value()), "1".into()),
        };
        let side = |number: String, sign: i32| -> Vec<String> {
            let powers = factors.iter().filter(|factor| factor.1.signum() == sign);
            (number != "1")
                .then_some(number)
                .into_iter()
                .chain(powers.map(|&(id, power)| self.power(id, power)))
                .collect()
        };
        let (above, below) = (side(above, 1), side(below, -1));
        let above = if above.is_empty() { "1".into() } else { above.join(" ") };
        match &below[..] {
            [] => above,
            [only] => format!("{above} / {only}"),
            _ => format!("{above} / ({})", below.join(" ")),
        }
    }

    fn power(&self, base: Id, exponent: i32) -> String {
        let text = &self.texts[&base];
        let exponent = if exponent.abs() == 1 {
            String::new()
        } else {
            in_digits(exponent.unsigned_abs() as usize, "⁰¹²³⁴⁵⁶⁷⁸⁹")
        };
        if matches!(self.graph[base], Node::Sum(..)) {
            format!("({text}){exponent}")
        } else {
            format!("{text}{exponent}")
        }
    }
}

pub fn subscript(number: usize) -> String {
    in_digits(number, "₀₁₂₃₄₅₆₇₈₉")
}

fn in_digits(number: usize, digits: &str) -> String {
    number.to_string().bytes().filter_map(|digit| digits.chars().nth((digit - b'0').into())).collect()
}
