//! What a block's variables are called, in the mathematics and in code.

use crate::algebra::{Id, Summed, Symbol, subscript};
use crate::derive::Derived;
use crate::model::Form;

/// The accent of a shifted parameter. It takes no room of its own.
pub const HAT: char = '\u{302}';

impl Derived {
    /// The number that a parameter's declared name ends in, or else its place. An only parameter has none.
    fn number(&self, index: usize) -> Option<usize> {
        let own = |index: usize| self.family.statistics[index].parameter.rsplit_once('_')?.1.parse().ok();
        let count = self.family.statistics.len();
        let numbers: Option<Vec<usize>> = (0..count).map(own).collect();
        let numbers = numbers.filter(|numbers| numbers.is_sorted_by(|a, b| a < b));
        (count > 1).then(|| numbers.map_or(index + 1, |numbers| numbers[index]))
    }

    /// θ₂ or λ.
    pub(super) fn parameter(&self, index: usize) -> String {
        format!("{}{}", self.side.pick('θ', 'λ'), self.number(index).map(subscript).unwrap_or_default())
    }

    /// θ̂₂ or λ̂.
    pub(super) fn shifted(&self, index: usize) -> String {
        format!("{}{HAT}{}", self.side.pick('θ', 'λ'), self.number(index).map(subscript).unwrap_or_default())
    }

    /// A or B.
    pub(super) fn partition(&self) -> &'static str {
        self.side.pick("A", "B")
    }

    /// The other layer's variable.
    pub(super) fn given(&self) -> &'static str {
        self.side.pick("h", "x")
    }

    /// x² or h.
    pub(super) fn statistic(&self, index: usize) -> String {
        self.family.notation(&self.family.statistics[index], self.side)
    }

    /// The places of the free statistics in the declaration.
    pub(super) fn free(&self) -> Vec<usize> {
        self.family.free().map(|statistic| statistic.index).collect()
    }

    /// A formula in the shifted parameters.
    pub(super) fn notation(&self, formula: Id) -> String {
        self.graph().notation(formula, |symbol| match symbol {
            Symbol::Value => self.side.variable().into(),
            Symbol::Parameter(index) => self.shifted(index),
            Symbol::Moment(index) => format!("E[{}]", self.statistic(index)),
            Symbol::Term(index) => self.family.terms[index].0.clone(),
            Symbol::Argument(index) => format!("argument{}", subscript(index + 1)),
            Symbol::Draw(draw, _) => format!("{}()", draw.0),
            Symbol::Summed(Summed::LogPartition) => {
                let (x, shifted) = (self.side.variable(), self.side.pick('θ', 'λ'));
                let (base, statistics) = self.side.pick(('r', 'f'), ('s', 'g'));
                format!("ln Σ {base}({x}) exp({shifted}{HAT}·{statistics}({x}))")
            }
            Symbol::Summed(Summed::Mean(index)) => {
                format!("Σ p({} | {}) {}", self.side.variable(), self.given(), self.statistic(index))
            }
            Symbol::Summed(Summed::Covariance(a, b)) => {
                let [a, b] = [a, b].map(|index| self.statistic(index));
                format!("Σ p({} | {}) ({a} − E[{a}]) ({b} − E[{b}])", self.side.variable(), self.given())
            }
            Symbol::Summed(Summed::Sample) => "a value of the support, drawn by its probability".into(),
        })
    }

    pub(super) fn identifier(&self, symbol: Symbol) -> String {
        let numbered =
            |stem: &str, index| self.number(index).map_or(stem.into(), |number| format!("{stem}_{number}"));
        match symbol {
            Symbol::Value => self.side.variable().into(),
            Symbol::Parameter(index) => numbered(self.side.pick("theta", "lambda"), index),
            Symbol::Moment(index) => match self.family.form(&self.family.statistics[index]) {
                Form::Identity => format!("mean_{}", self.side.variable()),
                Form::Square => format!("mean_{}_squared", self.side.variable()),
                Form::Other => numbered("moment", index),
            },
            Symbol::Term(index) => self.family.terms[index].0.clone(),
            Symbol::Argument(index) => format!("argument_{}", index + 1),
            Symbol::Draw(draw, _) => draw.0.into(),
            Symbol::Summed(_) => "sum".into(),
        }
    }
}
