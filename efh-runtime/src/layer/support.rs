//! Which values a unit takes.

use std::f64::consts::TAU;
use std::fmt;

use super::{Layer, Layout, MAX_STATISTICS, Unit};
use crate::contract::{Family, Form, Interval, Kernel, Support};
use crate::error::shown;
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

/// The largest total of a row's counts. `f32` holds it exactly, and a draw takes time in proportion to it.
pub(crate) const LARGEST_TOTAL: f64 = 16_777_216.0;

impl Interval {
    pub(crate) fn holds(self, value: f64) -> bool {
        self.0 <= value && value <= self.1
    }

    pub(crate) fn holds_strictly(self, value: f64) -> bool {
        self.0 < value && value < self.1
    }
}

impl Support {
    /// The statistics are vectors.
    pub(crate) fn has_vectors(self) -> bool {
        matches!(self, Self::Categories | Self::Counts | Self::Vector)
    }

    /// One unit fills all of its block's columns.
    pub(crate) fn spans_columns(self) -> bool {
        matches!(self, Self::Counts | Self::Vector)
    }

    pub(crate) fn holds(self, value: f64) -> bool {
        match self {
            Self::Vector => value.is_finite(),
            Self::Reals(interval) => value.is_finite() && interval.holds(value),
            // Both conventions fit, while degrees are caught.
            Self::Circle => value.abs() <= TAU + 1e-6,
            Self::Integers(interval) => value.fract() == 0.0 && interval.holds(value),
            Self::List(values) => values.contains(&value),
            Self::Categories | Self::Counts => value.fract() == 0.0 && value >= 0.0,
        }
    }

    /// The smallest step between two values, which is 0 on a continuous support.
    pub(crate) fn step(self) -> f64 {
        match self {
            Self::Reals(_) | Self::Circle | Self::Vector => 0.0,
            Self::Integers(_) | Self::Categories | Self::Counts => 1.0,
            Self::List(values) => values.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::MAX, f64::min),
        }
    }
}

impl Family {
    /// A unit is normally distributed: Gaussian-tailed, on the whole line or the whole space.
    pub(crate) fn is_normal(&self) -> bool {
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
    pub(crate) fn cell_support(&self) -> Support {
        match self.family.support {
            Support::Categories => Support::Integers(Interval(0.0, self.len() as f64 - 1.0)),
            Support::Counts => Support::Integers(Interval(0.0, LARGEST_TOTAL)),
            scalar => scalar,
        }
    }

    /// The number of values, if it is finite.
    pub(crate) fn states(&self) -> Option<usize> {
        match self.family.support {
            Support::List(values) => Some(values.len()),
            Support::Categories => Some(self.len()),
            Support::Integers(Interval(low, high)) if (high - low).is_finite() => {
                Some((high - low) as usize + 1)
            }
            _ => None,
        }
    }

    /// The value of a discrete unit's state.
    pub(crate) fn state(&self, index: usize) -> f64 {
        match self.family.support {
            Support::List(values) => values[index],
            Support::Integers(Interval(low, _)) => low + index as f64,
            _ => index as f64,
        }
    }

    /// Refuses a cell that the unit cannot take, or whose statistics `T` cannot hold.
    pub(crate) fn check_cell<L: Layer, T: Float>(&self, cell: f64, origin: f64) -> Result<()> {
        if !self.cell_support().holds(cell) {
            return Err(self.outside_support(cell));
        }
        if self.family.support.has_vectors() {
            let fits = (cell - origin).powi(2) * self.columns.len() as f64 <= T::LARGEST;
            return if fits { Ok(()) } else { Err(self.beyond_numbers(cell, T::NAME)) };
        }
        let mut statistics = [0.0; MAX_STATISTICS];
        L::unit_statistics(self.block, self, &[cell - origin], &mut statistics);
        let largest = statistics.iter().map(|value| value.abs()).sum::<f64>();
        if largest <= T::LARGEST && L::log_base(self.block, &[cell]).is_finite() {
            Ok(())
        } else {
            Err(self.beyond_numbers(cell, T::NAME))
        }
    }

    /// Whether cells from `low` to `high` are certainly valid, so that no pass over them is needed.
    pub(crate) fn takes_all<L: Layer, T: Float>(
        &self,
        Interval(low, high): Interval,
        whole: bool,
        origin: f64,
    ) -> bool {
        let polynomial = self.family.support.has_vectors()
            || self.family.statistics.iter().all(|statistic| statistic.form != Form::Other);
        let between = match self.cell_support() {
            Support::Reals(_) | Support::Circle | Support::Vector => true,
            Support::Integers(_) | Support::Categories | Support::Counts => whole,
            Support::List(values) => {
                let listed =
                    values.iter().filter(|value| value.fract() == 0.0 && Interval(low, high).holds(**value));
                whole && listed.count() as f64 == high - low + 1.0
            }
        };
        polynomial && between && [low, high].iter().all(|&end| self.check_cell::<L, T>(end, origin).is_ok())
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
                    "make its numbers labels with `with_categories` or `Csv::categories`, or give codes"
                }
                _ => "convert the column, or declare a family that suits it",
            },
        )
    }

    fn beyond_numbers(&self, cell: f64, precision: &str) -> Error {
        let name = self.family.name;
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
                "rescale the column, or use a model in f64",
            ),
        }
    }
}

impl Layout {
    /// Whether the kernels and the draws can take a state, given in the users' order and followed by any total.
    pub(crate) fn admits<T: Float>(&self, state: &[T]) -> bool {
        let mut values = state.iter().map(|value| value.to_f64());
        let entries =
            self.units.iter().flat_map(|unit| unit.entries().map(|entry| (unit.family.kernel, entry.1)));
        let are_statistics = entries.zip(values.by_ref()).all(|((kernel, statistic), value)| match kernel {
            Kernel::RowSums if statistic.coupled => value == 0.0 || value == 1.0,
            Kernel::Signs if statistic.coupled => value.abs() == 1.0,
            _ => true,
        });
        are_statistics && values.all(|total| total.fract() == 0.0 && (0.0..=LARGEST_TOTAL).contains(&total))
    }
}
