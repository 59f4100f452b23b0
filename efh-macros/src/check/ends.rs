//! What the verdict on Z needs to know about a statistic. Nothing here looks at a family's name.

use proc_macro2::TokenStream;

use crate::algebra::{Interval, Symbol};
use crate::model::{AnyBlock, Family, Form, Model, Side, Statistic};
use crate::vector::{VectorBlock, VectorForm, VectorStatistic, VectorSupport};

/// A free statistic, as one end of a block of W.
pub struct End<'a> {
    pub side: Side,
    /// Its block in the layer, and its index among the block's free statistics.
    pub place: (usize, usize),
    /// The block as the user wrote it.
    pub tokens: &'a TokenStream,
    pub notation: String,
    /// The statistic as `couple` lists it.
    pub source: String,
    pub coupled: bool,
    pub range: Interval,
    pub domain: Interval,
    pub tail: Tail,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tail {
    Bounded,
    /// Bounded by the row's total, which also multiplies the other layer's coupled biases.
    Total,
    /// The layer is one categorical unit, under which each state has parameters of its own.
    Component,
    /// x xᵀ, whose parameter is bounded as a matrix.
    Matrix,
    /// The x of a Gaussian-tailed family.
    Gaussian {
        square_is_coupled: bool,
    },
    /// E[exp(c f²)] is infinite for every c > 0.
    Heavier,
    Unknown,
}

impl End<'_> {
    pub fn is_bounded(&self) -> bool {
        matches!(self.tail, Tail::Bounded | Tail::Total | Tail::Component)
    }
}

pub fn ends(model: &Model, side: Side) -> Vec<End<'_>> {
    let (blocks, is_component) = side.pick((&model.visible, false), (&model.hidden, model.is_mixture));
    let mut ends = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        match block {
            AnyBlock::Scalar(block) => {
                ends.extend(block.family.free().enumerate().map(|(index, statistic)| End {
                    side,
                    place: (position, index),
                    tokens: &block.tokens,
                    notation: block.family.notation(statistic, side),
                    source: statistic.source.clone(),
                    coupled: statistic.coupled,
                    range: statistic.range,
                    domain: statistic.domain,
                    tail: tail(&block.family, statistic),
                }))
            }
            AnyBlock::Vector(block) => ends.extend(block.family.statistics.iter().enumerate().map(
                |(index, &VectorStatistic { form, coupled })| End {
                    side,
                    place: (position, index),
                    tokens: &block.tokens,
                    notation: form.notation(side.variable()),
                    source: form.source("x"),
                    coupled,
                    range: form.range(block.family.support),
                    domain: form.domain(),
                    tail: if is_component { Tail::Component } else { vector_tail(block, form) },
                },
            )),
        }
    }
    ends
}

fn vector_tail(VectorBlock { family, .. }: &VectorBlock, form: VectorForm) -> Tail {
    match (form, family.support) {
        (_, VectorSupport::Categories) => Tail::Bounded,
        (_, VectorSupport::Counts) => Tail::Total,
        (VectorForm::Outer, _) => Tail::Matrix,
        (VectorForm::SquaredNorm, _) => Tail::Heavier,
        _ if family.is_normal() => Tail::Gaussian { square_is_coupled: family.statistics[1].coupled },
        _ => Tail::Unknown,
    }
}

fn tail(family: &Family, statistic: &Statistic) -> Tail {
    let Statistic { range, domain, .. } = *statistic;
    // E[exp(t f)] is already infinite where the parameter's bound faces an open end of the range.
    let has_exponential_tail =
        (range.1.is_infinite() && domain.1.is_finite()) || (range.0.is_infinite() && domain.0.is_finite());
    if range.is_bounded() {
        Tail::Bounded
    } else if family.form(statistic) == Form::Identity && family.gaussian_tail().is_some() {
        Tail::Gaussian { square_is_coupled: family.coupled().any(|other| family.form(other) == Form::Square) }
    } else if has_exponential_tail || outgrows_a_square(family, statistic) {
        Tail::Heavier
    } else {
        Tail::Unknown
    }
}

/// Whether A grows faster than a square in the statistic's parameter, judged far out on either side.
/// This only chooses between two refusals, so a probe is enough.
fn outgrows_a_square(family: &Family, statistic: &Statistic) -> bool {
    const FAR: f64 = 64.0;
    let Some(log_partition) = family.log_partition else { return false };
    let at = |shift: f64| {
        family.formulas.graph.evaluate(log_partition, |symbol| match symbol {
            Symbol::Parameter(index) if index == statistic.index => inside(statistic.domain) + shift,
            Symbol::Parameter(index) => inside(family.statistics[index].domain),
            _ => f64::NAN,
        })
    };
    // Doubling the step multiplies a square's second difference by 4.
    let bend = |step: f64| at(2.0 * step) - 2.0 * at(step) + at(0.0);
    [FAR, -FAR].into_iter().any(|step| bend(step) > 0.0 && bend(2.0 * step) > 4.5 * bend(step))
}

fn inside(Interval(low, high): Interval) -> f64 {
    match (low.is_finite(), high.is_finite()) {
        (false, false) => 0.0,
        (true, false) => low + 1.0,
        (false, true) => high - 1.0,
        (true, true) => low.midpoint(high),
    }
}
