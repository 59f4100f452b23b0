//! Whether parameters are valid, and if not, why.

use super::definite::Definite;
use super::signs::SignedBlock;
use super::{End, JointPrecision, worst};
use crate::contract::{Constraint, Side, Statistic};
use crate::error::shown;
use crate::numeric::Float;
use crate::parameters::Parameters;
use crate::units::Unit;
use crate::{Error, ErrorKind, Result};

/// The first condition that some parameters break.
pub enum Violation<'p> {
    NotFinite,
    /// The visible position of a weight, and its value.
    Sign(usize, f64),
    /// In the other layer's worst state, the parameter of a statistic has this value, past that end of its domain.
    Domain(Side, &'p Unit, &'p Statistic, f64, End),
    Indefinite(Side, &'p Unit),
    JointPrecision,
}

pub fn check<T: Float>(parameters: &Parameters<T>, joint: Option<&mut JointPrecision>) -> Result<()> {
    Violation::find(parameters, joint).map_or(Ok(()), |violation| Err(violation.error(parameters)))
}

impl<'p> Violation<'p> {
    /// It does not allocate if it is given `joint` as workspace.
    pub fn find<T: Float>(parameters: &'p Parameters<T>, joint: Option<&mut JointPrecision>) -> Option<Self> {
        let constraints = &parameters.finite_z.constraints;
        if !parameters.is_finite() {
            return Some(Self::NotFinite);
        }
        for block in constraints.iter().filter_map(|constraint| SignedBlock::of(parameters, constraint)) {
            if let Some((i, j)) = block.entries().find(|&entry| block.forbids(parameters, entry)) {
                return Some(Self::Sign(i, parameters.weight(Side::Visible, i, j)));
            }
        }
        if let Some(violation) =
            Side::BOTH.into_iter().find_map(|side| Self::outside_domain(parameters, side))
        {
            return Some(violation);
        }
        if let Some((side, unit)) =
            Definite::units(parameters).find(|&(side, unit)| !Definite::holds(parameters, side, unit))
        {
            return Some(Self::Indefinite(side, unit));
        }
        let is_definite = !constraints.contains(&Constraint::JointPrecision)
            || match joint {
                Some(joint) => joint.factor(parameters, 0.0),
                None => JointPrecision::new(parameters).factor(parameters, 0.0),
            };
        (!is_definite).then_some(Self::JointPrecision)
    }

    fn outside_domain<T: Float>(parameters: &'p Parameters<T>, side: Side) -> Option<Self> {
        let layout = &parameters.layers(side).0.layout;
        for unit in &layout.units {
            for (position, statistic) in unit.entries().filter(|&(position, _)| !layout.confines(position)) {
                for end in
                    [End::Lower, End::Upper].into_iter().filter(|end| end.of(statistic.domain).is_finite())
                {
                    let value = worst(parameters, side, position, end);
                    let is_inside = end.sign() * value < end.sign() * end.of(statistic.domain);
                    if !is_inside {
                        return Some(Self::Domain(side, unit, statistic, value, end));
                    }
                }
            }
        }
        None
    }

    pub fn error<T: Float>(self, parameters: &Parameters<T>) -> Error {
        let visible = &parameters.visible;
        let unit_with = |is_at_fault: &dyn Fn(usize) -> bool| {
            visible.layout.units.iter().find(|unit| unit.positions().any(is_at_fault))
        };
        let broken = |cause: String, remedy: &str| Error::new(ErrorKind::Constraint, cause, remedy);
        let (error, unit) = match self {
            Self::NotFinite => {
                let cause = format!("a parameter is NaN, infinite or too large for {}", T::NAME);
                let error = Error::new(
                    ErrorKind::Value,
                    cause,
                    "give finite parameters, or, if the model is in f32, use f64",
                );
                (error, unit_with(&|position| !visible.bias[position].to_f64().is_finite()))
            }
            Self::Sign(i, weight) => {
                let cause = format!(
                    "a weight of {} between two unbounded statistics makes Z infinite",
                    shown(weight)
                );
                let remedy =
                    if weight > 0.0 { "make it zero or negative" } else { "make it zero or positive" };
                (broken(cause, remedy), unit_with(&|position| position == i))
            }
            Self::Domain(side, unit, statistic, value, end) => {
                let relation = if let End::Lower = end { "above" } else { "below" };
                let (when, remedy) = match statistic.coupled {
                    true => (
                        " in the other layer's worst state",
                        "move it further from the bound, or make its weights smaller",
                    ),
                    false => ("", "give a value inside the family's domain"),
                };
                let (formula, family, bound) =
                    (statistic.formula, &unit.family.name, shown(end.of(statistic.domain)));
                let cause = format!(
                    "the parameter of {formula} in this {side} {family} unit is {}{when}, and must be {relation} {bound}",
                    shown(value)
                );
                (broken(cause, remedy), Some(unit))
            }
            Self::Indefinite(side, unit) => {
                let cause =
                    format!("a covariance of this {side} {} unit is not positive definite", unit.family.name);
                (broken(cause, "add a little to its diagonal"), Some(unit))
            }
            Self::JointPrecision => {
                let cause =
                    "the joint precision of the two layers is not positive definite, so Z is infinite";
                (broken(cause.into(), "make the weights smaller"), None)
            }
        };
        unit.into_iter().fold(error, |error, unit| error.at_column(unit.columns.start, None))
    }
}

/// Checks parameters about zero that a program gave, and puts each origin at its unit's mean.
pub fn settle(parameters: &mut Parameters<f64>) -> Result<()> {
    check(parameters, None)?;
    parameters.normalise_counts();
    parameters.move_origin(&parameters.visible.natural_origin());
    Ok(())
}
