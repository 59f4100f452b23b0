//! What EM tells its caller.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

/// The state of one run of EM. `fit` returns that of the run which it kept.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EmReport {
    /// Which run this is, counted from 0.
    pub restart: usize,
    /// The steps taken.
    pub iterations: usize,
    /// The mean log-likelihood of the training rows after the last step.
    pub log_likelihood: f64,
    /// The last step changed it by less than the tolerance.
    pub converged: bool,
    /// What the last step had to hold back.
    pub floors: Vec<Floor>,
}

/// A place where the moments could not be matched as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Floor {
    /// No row belongs to the component. It keeps its parameters, with next to no weight.
    #[non_exhaustive]
    EmptyComponent {
        /// Its number, counted from 0.
        component: usize,
    },
    /// A continuous unit has collapsed to a point or a plane, and the ridge or a floor sets its variance.
    #[non_exhaustive]
    Variance {
        /// `None` for a parameter that all components share.
        component: Option<usize>,
        /// The unit's first column.
        column: usize,
    },
    /// The moments are on or past the edge of what the family has, such as a probability of zero. The
    /// parameters stop just inside it.
    #[non_exhaustive]
    Domain {
        /// `None` for a parameter that all components share.
        component: Option<usize>,
        /// The unit's first column.
        column: usize,
    },
}

impl EmReport {
    /// The units in which some variance has collapsed. A constant column counts for every run alike.
    pub(super) fn collapsed_columns(&self) -> usize {
        let columns = self
            .floors
            .iter()
            .filter_map(|floor| if let Floor::Variance { column, .. } = floor { Some(column) } else { None });
        columns.collect::<BTreeSet<_>>().len()
    }

    /// Whether this run is to be kept rather than `other`.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let rank = |report: &Self| (Reverse(report.collapsed_columns()), report.log_likelihood);
        rank(self) > rank(other)
    }
}

impl fmt::Display for EmReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = if self.converged { "converged" } else { "not converged" };
        write!(
            formatter,
            "run {}, step {}: {state}, log-likelihood {:.6}",
            self.restart, self.iterations, self.log_likelihood
        )?;
        self.floors.iter().take(3).try_for_each(|floor| write!(formatter, "; {floor}"))?;
        match self.floors.len().saturating_sub(3) {
            0 => Ok(()),
            more => write!(formatter, "; and {more} more floors"),
        }
    }
}

impl fmt::Display for Floor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, component, column) = match *self {
            Self::EmptyComponent { component } => return write!(formatter, "component {component} is empty"),
            Self::Variance { component, column } => ("a variance is at its floor", component, column),
            Self::Domain { component, column } => {
                ("a parameter is at the edge of its domain", component, column)
            }
        };
        write!(formatter, "{what} in column {column}")?;
        component.map_or(Ok(()), |component| write!(formatter, " of component {component}"))
    }
}
