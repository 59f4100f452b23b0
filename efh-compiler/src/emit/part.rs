//! One block in print, whatever its form.

use super::Equation;
use crate::algebra::{Interval, Node, Number};
use crate::derive::Derived;
use crate::model::vector::{Kind, Vector, VectorBlock, VectorForm, VectorStatistic, VectorSupport};
use crate::model::{AnyBlock, Side, Statistic};

/// A block within its layer. Where a layer has several, their symbols carry the block's place: `x[0]`.
pub struct Part {
    pub family: String,
    pub side: Side,
    /// The block's variable.
    pub unit: String,
    /// The sum of its units' log-partitions, without arguments.
    pub partition: String,
    pub log_base: Option<String>,
    pub terms: Vec<Term>,
    /// The conditional of one unit, without the block's place.
    pub conditional: Vec<Equation>,
    /// What a reader must know about the variable.
    pub note: Option<String>,
}

/// One statistic of one block.
pub struct Term {
    pub statistic: String,
    pub parameter: String,
    pub shifted: String,
    pub partition: String,
    pub is_constant: bool,
    pub coupled: bool,
    pub domain: Interval,
    /// The parameter stands for a precision matrix.
    pub is_matrix: bool,
}

impl Part {
    pub fn layer(blocks: &[AnyBlock<Derived>]) -> Vec<Self> {
        let part = |(place, block): (usize, &AnyBlock<Derived>)| {
            let label = if blocks.len() > 1 { format!("[{place}]") } else { String::new() };
            match block {
                AnyBlock::Scalar(block) => Self::scalar(block, &label),
                AnyBlock::Vector(block) => Self::vector(block, &label),
            }
        };
        blocks.iter().enumerate().map(part).collect()
    }

    fn scalar(block: &Derived, label: &str) -> Self {
        let (graph, log_base, unit) =
            (block.graph(), block.family.log_base, format!("{}{label}", block.side.variable()));
        let term = |statistic: &Statistic| {
            let formula = graph.notation(statistic.formula, |_| unit.clone());
            let needs_brackets = matches!(graph[statistic.formula], Node::Sum(..)) || formula.contains('/');
            Term {
                statistic: if needs_brackets { format!("({formula})") } else { formula },
                parameter: block.parameter(statistic.index) + label,
                shifted: block.shifted(statistic.index) + label,
                partition: format!("{}{label}", block.partition()),
                is_constant: block.constant == Some(statistic.index),
                coupled: statistic.coupled,
                domain: statistic.domain,
                is_matrix: false,
            }
        };
        Self {
            family: block.family.name.clone(),
            side: block.side,
            partition: format!("Σ {}{label}", block.partition()),
            log_base: (graph.as_number(log_base) != Some(Number::ZERO))
                .then(|| format!("Σ ({})", graph.notation(log_base, |_| unit.clone()))),
            terms: block.family.statistics.iter().map(term).collect(),
            conditional: [
                vec![block.log_partition_equation()],
                block.mean_equations(),
                vec![block.sample_equation()],
            ]
            .concat(),
            note: None,
            unit,
        }
    }

    fn vector(block: &VectorBlock, label: &str) -> Self {
        let (family, side) = (&block.family, block.side);
        let (unit, letter) = (format!("{}{label}", side.variable()), side.pick('θ', 'λ'));
        let partition = format!("{}{label}", side.pick("A", "B"));
        let (sum, mut note) = match family.support {
            VectorSupport::Categories => ("Σ ", format!("Each unit of {unit} is a one-hot vector.")),
            VectorSupport::Counts => {
                ("", format!("{unit} is one unit, and everything is conditional on its total D = Σ {unit}."))
            }
            VectorSupport::Vector => ("", format!("{unit} is one unit of d columns.")),
        };
        if family.statistics.iter().any(|statistic| statistic.form == VectorForm::Outer) {
            note += &format!(
                " Its products are those with i ≤ j, and P(b) is the symmetric matrix with\n{unit}ᵀ P(b) {unit} = −2 b·({unit} {unit}ᵀ)."
            );
        }
        let term = |(index, &VectorStatistic { form, coupled })| {
            let (statistic, is_matrix) = (form.notation(&unit), form == VectorForm::Outer);
            Term {
                statistic: if is_matrix { format!("({statistic})") } else { statistic },
                parameter: format!("{letter}{}{label}", block.subscript(index)),
                shifted: block.symbol(Vector(Kind::Parameter, index)) + label,
                partition: partition.clone(),
                is_constant: false,
                coupled,
                domain: form.domain(),
                is_matrix,
            }
        };
        Self {
            family: family.name.clone(),
            side,
            partition: format!("{sum}{partition}"),
            log_base: family
                .log_base
                .map(|base| format!("{sum}{}", block.notation_with(base, |_| unit.clone()))),
            terms: family.statistics.iter().enumerate().map(term).collect(),
            conditional: [
                vec![block.log_partition_equation()],
                block.mean_equations(),
                vec![block.sample_equation()],
            ]
            .concat(),
            note: Some(note),
            unit,
        }
    }

    /// The conditional means, which lie between the log-partition and the draw.
    pub fn means(&self) -> impl Iterator<Item = Equation> {
        self.conditional[1..self.conditional.len() - 1].iter().cloned()
    }

    pub fn free(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| !term.is_constant)
    }
}

impl Term {
    /// The parameter's domain, as a condition on `symbol`.
    pub fn bound(&self, symbol: &str) -> Option<String> {
        if self.is_matrix {
            return Some(format!("P({symbol}) is positive definite"));
        }
        let text = match (self.domain.0.is_finite(), self.domain.1.is_finite()) {
            (false, false) => return None,
            (true, false) => format!("{symbol} > {}", self.domain.0),
            (false, true) => format!("{symbol} < {}", self.domain.1),
            (true, true) => format!("{} < {symbol} < {}", self.domain.0, self.domain.1),
        };
        Some(text.replace('-', "−"))
    }
}

impl Derived {
    pub(super) fn log_partition_equation(&self) -> Equation {
        let parameters: Vec<String> = self.free().into_iter().map(|index| self.shifted(index)).collect();
        (format!("{}({})", self.partition(), parameters.join(", ")), self.notation(self.log_partition))
    }

    pub(super) fn mean_equations(&self) -> Vec<Equation> {
        let equation = |(index, &mean)| {
            let derivative = format!("∂{}/∂{}", self.partition(), self.shifted(index));
            (
                format!("E[{} | {}]", self.statistic(index), self.given()),
                format!("{derivative} = {}", self.notation(mean)),
            )
        };
        self.free().into_iter().zip(&self.mean).map(equation).collect()
    }

    pub(super) fn sample_equation(&self) -> Equation {
        (format!("a draw of {}", self.side.variable()), self.notation(self.sample))
    }
}
