//! Which values a unit takes.

use std::f64::consts::TAU;
use std::fmt;

use super::{Layout, Unit};
use crate::contract::{Family, Interval, MAX_STATISTICS, Support};
use crate::error::shown;
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

/// The largest total of a row's counts. `f32` holds it exactly, and a draw takes time in proportion to it.
pub const LARGEST_TOTAL: f64 = 16_777_216.0;

impl Support {
    /// The statistics are vectors.
    pub fn has_vectors(self) -> bool {
        matches!(self, Self::Categories | Self::Counts | Self::Vector)
    }

    /// One unit fills all of its block's columns.
    pub fn spans_columns(self) -> bool {
        matches!(self, Self::Counts | Self::Vector)
    }

    pub fn holds(self, value: f64) -> bool {
        match self {
            Self::Vector => value.is_finite(),
            Self::Reals(interval) => value.is_finite() && interval.holds(value),
            Self::Hurdle => value.is_finite() && value >= 0.0,
            // Both conventions fit, while degrees are caught.
            Self::Circle => value.abs() <= TAU + 1e-6,
            Self::Integers(interval) => value.fract() == 0.0 && interval.holds(value),
            Self::List(values) => values.contains(&value),
            Self::Categories | Self::Counts => value.fract() == 0.0 && value >= 0.0,
        }
    }

    /// The lower value and the higher, if there are just two.
    pub fn two_values(self) -> Option<[f64; 2]> {
        match self {
            Self::List(&[low, high]) => Some([low, high]),
            Self::Integers(Interval(low, high)) if high - low == 1.0 => Some([low, high]),
            _ => None,
        }
    }

    /// The smallest step between two values, which is 0 on a continuous support.
    pub fn step(self) -> f64 {
        match self {
            Self::Reals(_) | Self::Hurdle | Self::Circle | Self::Vector => 0.0,
            Self::Integers(_) | Self::Categories | Self::Counts => 1.0,
            Self::List(values) => values.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min),
        }
    }
}

impl Family {
    /// A unit is normally distributed: Gaussian-tailed, on the whole line or the whole space.
    pub fn is_normal(&self) -> bool {
        self.gaussian_tail.is_some()
            && matches!(self.support, Support::Vector | Support::Reals(Interval::ALL))
    }
}

impl fmt::Display for Support {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, Interval(low, high)) = match *self {
            Self::Circle => return formatter.write_str("angles in radians, from −2π to 2π"),
            Self::List(values) => return write!(formatter, "the values {values:?}"),
            Self::Categories | Self::Counts => ("whole numbers", Interval(0.0, f64::INFINITY)),
            Self::Hurdle => ("finite numbers", Interval(0.0, f64::INFINITY)),
            Self::Vector => ("finite numbers", Interval::ALL),
            Self::Reals(interval) => ("finite numbers", interval),
            Self::Integers(interval) => ("whole numbers", interval),
        };
        match (low.is_finite(), high.is_finite()) {
            (false, false) => formatter.write_str(kind),
            (true, false) => write!(formatter, "{kind} from {} up", shown(low)),
            (false, true) => write!(formatter, "{kind} up to {}", shown(high)),
            (true, true) => write!(formatter, "{kind} from {} to {}", shown(low), shown(high)),
        }
    }
}

impl Unit {
    /// What one of its columns may hold.
    pub fn cell_support(&self) -> Support {
        match self.family.support {
            _ if self.family.takes_means() => Support::Reals(Interval::ALL),
            Support::Categories => Support::Integers(Interval(0.0, self.len() as f64 - 1.0)),
            Support::Counts => Support::Integers(Interval(0.0, LARGEST_TOTAL)),
            scalar => scalar,
        }
    }

    /// The number of values, if it is finite.
    pub fn states(&self) -> Option<usize> {
        match self.family.support {
            Support::List(values) => Some(values.len()),
            Support::Categories => Some(self.len()),
            Support::Integers(Interval(low, high)) if (high - low).is_finite() => {
                Some((high - low + 1.0) as usize)
            }
            _ => None,
        }
    }

    /// The value of a discrete unit's state.
    pub fn state(&self, index: usize) -> f64 {
        match self.family.support {
            Support::List(values) => values[index],
            Support::Integers(Interval(low, _)) => low + index as f64,
            _ => index as f64,
        }
    }

    /// Refuses a cell that the unit cannot take, or whose statistics `T` cannot hold.
    pub fn check_cell<T: Float>(&self, cell: f64, origin: f64) -> Result<()> {
        if !self.cell_support().holds(cell) {
            return Err(self.outside_support(cell));
        }
        if self.family.support.has_vectors() {
            let fits = (cell - origin).powi(2) * self.columns.len() as f64 <= T::LARGEST;
            return if fits { Ok(()) } else { Err(self.beyond_numbers(cell, T::NAME)) };
        }
        let mut statistics = [0.0; MAX_STATISTICS];
        self.statistics(&[cell - origin], &mut statistics);
        let largest = statistics.iter().map(|value| value.abs()).sum::<f64>();
        if largest <= T::LARGEST && self.family.log_base(&[cell]).is_finite() {
            Ok(())
        } else {
            Err(self.beyond_numbers(cell, T::NAME))
        }
    }

    fn outside_support(&self, cell: f64) -> Error {
        Error::new(
            ErrorKind::Value,
            format!(
                "{} is not a value of {}, which takes {}",
                shown(cell),
                self.family.name,
                self.cell_support()
            ),
            match self.family.support {
                Support::Categories => {
                    "give codes, or in a data set make its numbers labels with `with_categories` or `Csv::categories`"
                }
                _ => "convert the column, or declare a family that suits it",
            },
        )
    }

    fn beyond_numbers(&self, cell: f64, precision: &str) -> Error {
        let name = &self.family.name;
        match self.family.support {
            Support::Reals(Interval(low, high)) if cell == low || cell == high => Error::new(
                ErrorKind::Value,
                format!(
                    "{} is an end of the support of {name}, where its density is not finite",
                    shown(cell)
                ),
                "move such values just inside the support, or declare a family that suits the column",
            ),
            _ => Error::new(
                ErrorKind::Value,
                format!("the statistics of {name} at {cell:e} are too large for {precision}"),
                "rescale the column, or, if the model is in f32, use f64",
            ),
        }
    }
}

impl Layout {
    /// Refuses a total for whatever does not start from a visible row, unless the model can be conditional on it.
    pub fn check_total(&self, total: usize) -> Result<f64> {
        if self.total.is_none() {
            let cause = "no block of this model is conditional on a total";
            return Err(Error::new(ErrorKind::Unavailable, cause, "use the model as it is"));
        }
        if total as f64 > LARGEST_TOTAL {
            let cause = format!("the total is {total}, and the limit is {LARGEST_TOTAL}");
            return Err(Error::new(ErrorKind::Limit, cause, "use a smaller one"));
        }
        Ok(total as f64)
    }

    /// The total that was `chosen`, or 0 for a model that needs none.
    pub fn chosen_total(&self, chosen: Option<f64>) -> Result<f64> {
        match (self.total, chosen) {
            (Some(_), None) => Err(Error::new(
                ErrorKind::Setting,
                "the model is conditional on the total of a row's counts, and none was chosen",
                "call this on `model.given_total(total)?`",
            )),
            (_, total) => Ok(total.unwrap_or(0.0)),
        }
    }
}

/// Refuses a row of counts whose total is past the limit.
pub fn check_row_total(total: f64) -> Result<()> {
    if total <= LARGEST_TOTAL {
        return Ok(());
    }
    let cause = format!("the counts add up to {}, and the limit is {LARGEST_TOTAL}", shown(total));
    Err(Error::new(ErrorKind::Limit, cause, "split the row, or scale its counts down"))
}
