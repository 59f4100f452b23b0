//! Whether parameters are valid, and if not, why.

use super::definite::Definite;
use super::signs::SignedBlock;
use super::{End, JointPrecision, worst};
use crate::contract::{Constraint, Interval, Side, Statistic};
use crate::error::shown;
use crate::layer::Unit;
use crate::numeric::Float;
use crate::state::Parameters;
use crate::{Error, ErrorKind, Result};

/// `joint` is workspace, which a caller that must not allocate can bring.
pub(crate) fn check<T: Float>(
    parameters: &Parameters<T>,
    constraints: &[Constraint],
    joint: Option<&mut JointPrecision>,
) -> Result<()> {
    if !parameters.is_finite() {
        let cause = format!("a parameter is NaN, infinite or too large for {}", T::NAME);
        let error = Error::new(ErrorKind::Value, cause, "give finite parameters, or use a model in f64");
        let visible = &parameters.visible;
        let at_fault =
            |unit: &&Unit| unit.positions().any(|position| !visible.bias[position].to_f64().is_finite());
        return Err(visible
            .layout
            .units
            .iter()
            .find(at_fault)
            .into_iter()
            .fold(error, |error, unit| error.at_column(unit.columns.start, None)));
    }
    for block in constraints.iter().filter_map(|constraint| SignedBlock::of(parameters, constraint)) {
        if let Some((i, j)) = block.entries().find(|&entry| block.forbids(parameters, entry)) {
            let (weight, sign) = (
                parameters.weight(Side::Visible, i, j),
                if block.forbidden > 0.0 { "negative" } else { "positive" },
            );
            let cause =
                format!("a weight of {} between two unbounded statistics makes Z infinite", shown(weight));
            let error = Error::new(ErrorKind::Constraint, cause, format!("make it zero or {sign}"));
            let unit = parameters
                .visible
                .layout
                .units
                .iter()
                .find(|unit| unit.positions().any(|position| position == i));
            return Err(unit
                .into_iter()
                .fold(error, |error, unit| error.at_column(unit.columns.start, None)));
        }
    }
    for side in Side::BOTH {
        let layout = &parameters.halves(side).0.layout;
        let is_bounded =
            |position, statistic: &Statistic| statistic.domain != Interval::ALL && !layout.confines(position);
        for unit in &layout.units {
            for (position, statistic) in
                unit.entries().filter(|&(position, statistic)| is_bounded(position, statistic))
            {
                for end in [End::Lower, End::Upper] {
                    let bound = if let End::Lower = end { statistic.domain.0 } else { statistic.domain.1 };
                    let value = worst(parameters, side, position, end);
                    let inside = bound.is_infinite() || end.sign() * value < end.sign() * bound;
                    if !inside {
                        return Err(outside_domain(side, unit, statistic, value, end, bound));
                    }
                }
            }
        }
    }
    if let Some((side, unit)) =
        Definite::units(parameters).find(|&(side, unit)| !Definite::holds(parameters, side, unit))
    {
        let cause = format!("a covariance of this {side} {} unit is not positive definite", unit.family.name);
        let error = Error::new(ErrorKind::Constraint, cause, "add a little to its diagonal");
        return Err(error.at_column(unit.columns.start, None));
    }
    if constraints.contains(&Constraint::JointPrecision) {
        let definite = match joint {
            Some(joint) => joint.factor(parameters, 0.0),
            None => JointPrecision::new(parameters).factor(parameters, 0.0),
        };
        if !definite {
            return Err(Error::new(
                ErrorKind::Constraint,
                "the joint precision of the two layers is not positive definite, so Z is infinite",
                "make the weights smaller",
            ));
        }
    }
    Ok(())
}

fn outside_domain(side: Side, unit: &Unit, statistic: &Statistic, value: f64, end: End, bound: f64) -> Error {
    let relation = if let End::Lower = end { "above" } else { "below" };
    let (when, remedy) = if statistic.coupled {
        (" in the other layer's worst state", "move it further from the bound, or make its weights smaller")
    } else {
        ("", "give a value inside the family's domain")
    };
    let cause = format!(
        "the parameter of {} in this {side} {} unit is {}{when}, and must be {relation} {}",
        statistic.formula,
        unit.family.name,
        shown(value),
        shown(bound)
    );
    Error::new(ErrorKind::Constraint, cause, remedy).at_column(unit.columns.start, None)
}
