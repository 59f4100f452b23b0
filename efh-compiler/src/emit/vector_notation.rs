//! A block family's formulas in print.

use super::Equation;
use super::names::HAT;
use crate::algebra::{Id, Number, subscript};
use crate::model::vector::{Call, Derivatives, Input, Kind, Link, Vector, VectorBlock, VectorFormula};

/// Puts each vector's symbol in its place in a notation.
fn filled(notation: &str, vectors: &[Vector], symbol: impl Fn(Vector) -> String) -> String {
    let places = (1..).zip(vectors);
    places.fold(notation.into(), |text, (place, &vector)| text.replace(&format!("#{place}"), &symbol(vector)))
}

impl VectorBlock {
    /// The subscript of a statistic's parameter. An only parameter has none.
    pub(super) fn subscript(&self, index: usize) -> String {
        if self.family.statistics.len() > 1 { subscript(index + 1) } else { String::new() }
    }

    pub(super) fn symbol(&self, Vector(kind, index): Vector) -> String {
        match kind {
            Kind::Value => self.side.variable().into(),
            Kind::Parameter => format!("{}{HAT}{}", self.side.pick('θ', 'λ'), self.subscript(index)),
            Kind::Moment => format!("E[{}]", self.statistic(index)),
            Kind::Term => self.family.term_names[index].clone(),
        }
    }

    pub(super) fn statistic(&self, index: usize) -> String {
        self.family.statistics[index].form.notation(self.side.variable())
    }

    pub(super) fn notation(&self, formula: Id) -> String {
        self.notation_with(formula, |vector| self.symbol(vector))
    }

    pub(super) fn notation_with(&self, formula: Id, symbol: impl Fn(Vector) -> String) -> String {
        let formulas = &self.family.formulas;
        formulas.graph().notation(formula, |input| match formulas.input(input) {
            Input::Total => "D".into(),
            &Input::Entry(vector) => symbol(vector),
            Input::Reduced(reduced) => filled(reduced.reduction.notation, &reduced.vectors, &symbol),
        })
    }

    pub(super) fn equation(&self, vector: Vector, formula: &VectorFormula) -> Equation {
        let text = match formula {
            &VectorFormula::Entrywise(entry) => self.notation(entry),
            VectorFormula::Whole(call) => self.call(call),
        };
        (self.symbol(vector), text)
    }

    pub(super) fn log_partition_equation(&self) -> Equation {
        (self.partition(""), self.notation(self.family.log_partition))
    }

    pub(super) fn mean_equations(&self) -> Vec<Equation> {
        let (side, count) = (self.side, self.family.statistics.len());
        let equation = |index: usize| {
            let terms = self.family.links.iter().flat_map(|link| {
                let own = link.gradient.iter().zip(&link.reduced.vectors).filter(|part| part.1.1 == index);
                own.map(|(&(scale, notation), _)| self.times(scale, &self.of_link(notation, link)))
            });
            let derivative = match count {
                1 => self.partition("′"),
                _ => format!("∂{}/∂{}", side.pick("A", "B"), self.symbol(Vector(Kind::Parameter, index))),
            };
            (
                format!("E[{} | {}]", self.statistic(index), side.pick("h", "x")),
                format!("{derivative} = {}", sum(terms)),
            )
        };
        (0..count).map(equation).collect()
    }

    pub(super) fn covariance_equation(&self) -> Equation {
        let links = &self.family.links;
        let name = |link: &Link| self.of_link(link.reduced.reduction.notation, link);
        let terms = links.iter().flat_map(|link| {
            let hessian = match link.reduced.reduction.derivatives {
                Derivatives::Written([_, hessian]) => self.of_link(hessian, link),
                _ => format!("∇²({})", name(link)),
            };
            let products = link.curvatures.iter().map(|&(other, curvature)| {
                self.times(curvature, &format!("∇({}) ∇({})ᵀ", name(link), name(&links[other])))
            });
            std::iter::once(self.times(link.slope, &hessian)).chain(products)
        });
        let statistics: Vec<_> =
            (0..self.family.statistics.len()).map(|index| self.statistic(index)).collect();
        (
            format!("Cov[{} | {}]", statistics.join(", "), self.side.pick("h", "x")),
            format!("{} = {}", self.partition("″"), sum(terms)),
        )
    }

    pub(super) fn sample_equation(&self) -> Equation {
        (format!("a draw of {}", self.side.variable()), self.call(&self.family.sample))
    }

    /// A, A′ or A″ at the shifted parameters.
    fn partition(&self, primes: &str) -> String {
        let parameters =
            (0..self.family.statistics.len()).map(|index| self.symbol(Vector(Kind::Parameter, index)));
        format!("{}{primes}({})", self.side.pick("A", "B"), parameters.collect::<Vec<_>>().join(", "))
    }

    fn call(&self, call: &Call) -> String {
        let numbers: Vec<String> = call.numbers.iter().map(|&number| self.notation(number)).collect();
        filled(call.function.notation, &call.vectors, |vector| self.symbol(vector))
            .replace('$', &numbers.join(", "))
    }

    fn of_link(&self, notation: &str, link: &Link) -> String {
        filled(notation, &link.reduced.vectors, |vector| self.symbol(vector))
    }

    /// A number times a formula, which may be empty for 1.
    fn times(&self, scale: Id, formula: &str) -> String {
        match self.notation(scale) {
            scale if formula.is_empty() => scale,
            _ if self.family.formulas.graph().as_number(scale) == Some(Number::ONE) => formula.into(),
            scale if scale.contains(' ') => format!("({scale}) {formula}"),
            scale => format!("{scale} {formula}"),
        }
    }
}

fn sum(terms: impl Iterator<Item = String>) -> String {
    terms.collect::<Vec<_>>().join(" + ").replace("+ −", "− ")
}
