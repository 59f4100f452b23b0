//! The values that a unit takes.

use std::f64::consts::PI;

use syn::{Expr, ExprLit, ExprRange, Lit, RangeLimits};

use super::formula::{Formulas, Scope};
use crate::algebra::{Graph, Id, Interval};
use crate::errors::{refuse, unknown};
use crate::parse::without_parentheses;

#[derive(Clone, Debug, PartialEq)]
pub enum Support {
    Reals(Interval),
    /// The positive numbers, and an atom at 0.
    Hurdle,
    Circle,
    Integers(Interval),
    /// Constants with their values, in ascending order.
    List(Vec<(Id, f64)>),
}

const NAMED: [(&str, Support); 6] = [
    ("real", Support::Reals(Interval::ALL)),
    ("positive", Support::Reals(Interval(0.0, f64::INFINITY))),
    ("zero_or_positive", Support::Hurdle),
    ("unit_interval", Support::Reals(Interval(0.0, 1.0))),
    ("circle", Support::Circle),
    ("count", Support::Integers(Interval(0.0, f64::INFINITY))),
];

impl Support {
    /// The most values that the compiler goes through one by one.
    pub const MOST_VALUES: usize = 4096;

    pub(super) fn read(written: &Expr, formulas: &mut Formulas, constants: &Scope) -> syn::Result<Self> {
        let support = match without_parentheses(written) {
            Expr::Path(path) if let Some(name) = path.path.get_ident() => {
                match NAMED.into_iter().find(|named| name == named.0) {
                    Some(named) => named.1,
                    None => {
                        return refuse(
                            name,
                            unknown("support", &name.to_string(), &NAMED.map(|named| named.0)),
                        );
                    }
                }
            }
            Expr::Array(list) => {
                let mut values = Vec::new();
                for element in &list.elems {
                    let value = formulas.constant(element, constants)?;
                    if values.iter().any(|&(_, earlier)| earlier == value) {
                        return refuse(element, "this value is listed twice: remove one");
                    }
                    values.push((formulas.read(element, constants)?, value));
                }
                values.sort_by(|a, b| a.1.total_cmp(&b.1));
                Self::List(values)
            }
            Expr::Range(range) => Self::range(range, formulas, constants)?,
            _ => return refuse(written, "expected a support, such as `real`, `count`, `0..=n` or `[-1, 1]`"),
        };
        let Interval(low, high) = support.hull();
        if low < high {
            Ok(support)
        } else {
            refuse(written, "a support needs at least two values: widen it")
        }
    }

    /// A range holds whole numbers, unless an end has a decimal point or is not whole.
    fn range(range: &ExprRange, formulas: &mut Formulas, constants: &Scope) -> syn::Result<Self> {
        let mut ends = [f64::NEG_INFINITY, f64::INFINITY];
        let mut real = false;
        for (end, written) in ends.iter_mut().zip([&range.start, &range.end]) {
            let Some(written) = written else { continue };
            *end = formulas.constant(written, constants)?;
            let unsigned = if let Expr::Unary(negated) = &**written { &negated.expr } else { written };
            real |= end.fract() != 0.0 || matches!(**unsigned, Expr::Lit(ExprLit { lit: Lit::Float(_), .. }));
        }
        Ok(match (real, range.limits) {
            (true, _) => Self::Reals(Interval(ends[0], ends[1])),
            (false, RangeLimits::Closed(_)) => Self::Integers(Interval(ends[0], ends[1])),
            (false, RangeLimits::HalfOpen(_)) => Self::Integers(Interval(ends[0], ends[1] - 1.0)),
        })
    }

    pub fn hull(&self) -> Interval {
        match self {
            Self::Reals(interval) | Self::Integers(interval) => *interval,
            Self::Hurdle => Interval(0.0, f64::INFINITY),
            Self::Circle => Interval(-PI, PI),
            Self::List(values) => Interval::around(values.iter().map(|value| value.1)),
        }
    }

    /// An interval that holds every value of a formula in x.
    pub(super) fn range_of(&self, graph: &Graph, formula: Id) -> Interval {
        // ln_gamma(x + 1) dips below 0 between the first whole numbers, but not at them.
        const FIRST: u8 = 16;
        let at = |x: f64| graph.evaluate(formula, |_| x);
        match (self.values(), self) {
            (Some(values), _) => Interval::around(values.into_iter().map(at)),
            (None, &Self::Integers(Interval(low, high))) if low.is_finite() => {
                let rest = graph.range(formula, Interval(low + f64::from(FIRST), high));
                Interval::around((0..FIRST).map(|step| at(low + f64::from(step))).chain([rest.0, rest.1]))
            }
            _ => graph.range(formula, self.hull()),
        }
    }

    /// Every value, if there are at most [`Self::MOST_VALUES`].
    pub fn values(&self) -> Option<Vec<f64>> {
        match self {
            Self::List(values) => Some(values.iter().map(|value| value.1).collect()),
            Self::Integers(Interval(low, high)) if high - low < Self::MOST_VALUES as f64 => {
                Some((*low as i64..=*high as i64).map(|value| value as f64).collect())
            }
            _ => None,
        }
    }

    /// [`Self::values`] as exact constants.
    pub fn nodes(&self, graph: &mut Graph) -> Option<Vec<Id>> {
        match self {
            Self::List(values) => Some(values.iter().map(|value| value.0).collect()),
            _ => Some(self.values()?.into_iter().map(|value| graph.whole(value as i64)).collect()),
        }
    }
}
