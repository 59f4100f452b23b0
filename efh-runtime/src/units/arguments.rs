//! A family's arguments whose values come at run time.

use super::{CompiledFamily, Extent, Layout, RunFormulas, UnitFormulas};
use crate::contract::{Interval, MAX_STATISTICS, Support};
use crate::error::shown;
use crate::{Error, ErrorKind, Result};

/// A number that can be a family's argument.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number, which a family's argument must be")]
pub trait Argument {
    fn value(self) -> f64;
}

macro_rules! arguments {
    ($($number:ty)*) => {$(
        impl Argument for $number {
            fn value(self) -> f64 {
                self as f64
            }
        }
    )*};
}

arguments!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

/// Past this, terms such as ln n! cancel, and `f64` has too few digits left for a log-probability.
const LARGEST_ARGUMENT: f64 = 1e9;

#[doc(hidden)]
impl CompiledFamily {
    /// The value of `compiled_family!`, which serves both precisions. `arguments` are those that `formulas` hold.
    pub fn with_arguments(
        formulas: impl UnitFormulas + RunFormulas<f32> + RunFormulas<f64> + Copy,
        arguments: &[f64],
    ) -> Result<Self> {
        Self::new::<f32>(formulas).checked(arguments)
    }

    fn checked(mut self, arguments: &[f64]) -> Result<Self> {
        if arguments.is_empty() {
            return Ok(self);
        }
        let stem = self.name.split('(').next().unwrap_or_default();
        self.rename(format!("{stem}({})", Vec::from_iter(arguments.iter().copied().map(shown)).join(", ")));
        if arguments.iter().any(|argument| argument.is_finite() && argument.abs() > LARGEST_ARGUMENT) {
            let cause = format!("an argument of {} is past the limit of {LARGEST_ARGUMENT:e}", self.name);
            return Err(Error::new(
                ErrorKind::Limit,
                cause,
                "use a smaller one, or a family of real numbers",
            ));
        }
        let has_values = match self.support {
            Support::Integers(Interval(low, high)) => {
                low < high && low == low.round() && high == high.round()
            }
            _ => true,
        };
        if has_values && arguments.iter().all(|argument| argument.is_finite()) && self.has_spread() {
            return Ok(self);
        }
        let cause = format!("{} is not a family of distributions", self.name);
        Err(Error::new(
            ErrorKind::Setting,
            cause,
            "give a positive argument, and a whole one for a number of trials",
        ))
    }

    /// Whether every statistic has a finite, positive variance in a member of the family.
    fn has_spread(&self) -> bool {
        let layout = Layout::new(&[(self.clone(), Extent::Columns(1))], false);
        let (unit, [mut eta, mut variances]) = (&layout.units[0], [[0.0; MAX_STATISTICS]; 2]);
        unit.variances(unit.gather(&layout.neutral_bias::<f64>(), &mut eta), &mut variances);
        variances[..unit.len()].iter().all(|&variance| variance > 0.0 && variance.is_finite())
    }
}
