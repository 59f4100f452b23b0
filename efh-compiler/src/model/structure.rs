//! What a family's expressions show about it. Nothing here looks at a name.

use super::{Family, Statistic, Support};
use crate::algebra::{Interval, Node, Number, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Identity,
    Square,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    RowSums,
    Signs,
    Sparse,
    Dense,
}

impl Family {
    pub fn form(&self, statistic: &Statistic) -> Form {
        let graph = &self.formulas.graph;
        let (coefficient, factors) = graph.as_product(statistic.formula);
        match factors[..] {
            [(base, power)] if coefficient == Number::ONE && graph[base] == Node::Symbol(Symbol::Value) => {
                match power {
                    1 => Form::Identity,
                    2 => Form::Square,
                    _ => Form::Other,
                }
            }
            _ => Form::Other,
        }
    }

    /// The base measure's coefficient of x², if the support is unbounded and the exponent is quadratic in x.
    pub fn gaussian_tail(&self) -> Option<f64> {
        let graph = &self.formulas.graph;
        let forms: Vec<Form> = self.free().map(|statistic| self.form(statistic)).collect();
        if graph.degree(self.log_base, &[Symbol::Value])? > 2 {
            return None;
        }
        let mut scratch = graph.clone();
        let slope = scratch.derivative(self.log_base, Symbol::Value);
        let curvature = scratch.derivative(slope, Symbol::Value);
        let coefficient = scratch.constant_value(curvature)? / 2.0;
        let falls = coefficient < 0.0 || forms.contains(&Form::Square);
        (falls && !forms.contains(&Form::Other) && !self.support.hull().is_bounded()).then_some(coefficient)
    }

    /// Whether moving x by a constant stays in the family.
    pub fn has_origin(&self) -> bool {
        let forms: Vec<Form> = self.free().map(|statistic| self.form(statistic)).collect();
        self.support == Support::Reals(Interval::ALL)
            && matches!(forms[..], [Form::Identity, Form::Square] | [Form::Square, Form::Identity])
            && self.formulas.graph.constant_value(self.log_base).is_some()
    }

    pub fn kernel(&self) -> Kernel {
        let at = |x: f64| {
            self.coupled().map(move |statistic| self.formulas.graph.evaluate(statistic.formula, |_| x))
        };
        let values = self.support.values();
        let counts_from_zero = match &self.support {
            Support::Integers(Interval(low, high)) => (*low..=*high).contains(&0.0),
            Support::List(list) => {
                list.iter().all(|value| value.1.fract() == 0.0) && list.iter().any(|value| value.1 == 0.0)
            }
            Support::Reals(_) | Support::Hurdle | Support::Circle => false,
        };
        let are_all = |allowed: [f64; 2]| {
            values.as_ref().is_some_and(|values| {
                values.iter().copied().flat_map(at).all(|entry| allowed.contains(&entry))
            })
        };
        if are_all([0.0, 1.0]) {
            Kernel::RowSums
        } else if are_all([-1.0, 1.0]) {
            Kernel::Signs
        } else if counts_from_zero && at(0.0).all(|entry| entry == 0.0) {
            Kernel::Sparse
        } else {
            Kernel::Dense
        }
    }
}
