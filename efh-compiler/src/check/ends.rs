//! What the verdict on Z needs to know about a statistic. Nothing here looks at a family's name.

use efh_theory::finite::{End, Tail};

use crate::algebra::{Interval, Symbol};
use crate::model::vector::{VectorBlock, VectorForm, VectorStatistic, VectorSupport};
use crate::model::{AnyBlock, Family, Form, Model, Side, Statistic};

pub fn ends(model: &Model, side: Side) -> Vec<End> {
    let (blocks, is_component) = side.pick((&model.visible, false), (&model.hidden, model.is_mixture));
    let mut ends = Vec::new();
    for (position, block) in blocks.iter().enumerate() {
        match block {
            AnyBlock::Scalar(block) => {
                ends.extend(block.family.free().enumerate().map(|(index, statistic)| End {
                    side,
                    place: (position, index),
                    family: block.family.name.clone(),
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
                    family: block.family.name.clone(),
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

pub fn vector_tail(VectorBlock { family, .. }: &VectorBlock, form: VectorForm) -> Tail {
    match (form, family.support) {
        (_, VectorSupport::Categories) => Tail::Bounded,
        (_, VectorSupport::Counts) => Tail::Total,
        (VectorForm::Outer, _) => Tail::Matrix,
        (VectorForm::SquaredNorm, _) => Tail::Heavier,
        _ if family.is_normal() => Tail::Gaussian { square_is_coupled: family.statistics[1].coupled },
        _ => Tail::Unknown,
    }
}

pub fn tail(family: &Family, statistic: &Statistic) -> Tail {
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
