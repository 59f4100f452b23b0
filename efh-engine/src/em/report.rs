//! What EM tells its caller.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use efh_runtime::Result;

use crate::checkpoint::Archive;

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
        collapsed_columns(&self.floors)
    }

    /// `clone_from` without an allocation.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.floors.clone_from(&other.floors);
        *self = Self { floors: std::mem::take(&mut self.floors), ..*other };
    }

    pub(super) fn exchange(&mut self, prefix: &str, archive: &mut Archive<'_>) -> Result<()> {
        let name = |field: &str| format!("{prefix}{field}");
        archive.count(&name("restart"), &mut self.restart)?;
        archive.count(&name("iterations"), &mut self.iterations)?;
        archive.number(&name("log_likelihood"), &mut self.log_likelihood)?;
        archive.flag(&name("converged"), &mut self.converged)?;
        let mut floors = Vec::from_iter(self.floors.iter().flat_map(|floor| floor.numbers()));
        archive.list(&name("floors"), &mut floors)?;
        self.floors.clear();
        self.floors.extend(floors.as_chunks().0.iter().copied().map(Floor::of_numbers));
        Ok(())
    }

    /// Whether this run is to be kept rather than `other`.
    pub(super) fn beats(&self, other: &Self) -> bool {
        let rank = |report: &Self| (Reverse(report.collapsed_columns()), report.log_likelihood);
        rank(self) > rank(other)
    }
}

impl Floor {
    /// The kind, the component or −1, and the column, as a checkpoint holds them.
    fn numbers(self) -> [f64; 3] {
        let (kind, component, column) = match self {
            Self::EmptyComponent { component } => (0.0, Some(component), 0),
            Self::Variance { component, column } => (1.0, component, column),
            Self::Domain { component, column } => (2.0, component, column),
        };
        [kind, component.map_or(-1.0, |component| component as f64), column as f64]
    }

    fn of_numbers([kind, component, column]: [f64; 3]) -> Self {
        let (component, column) = ((component >= 0.0).then_some(component as usize), column as usize);
        match kind as usize {
            0 => Self::EmptyComponent { component: component.unwrap_or(0) },
            1 => Self::Variance { component, column },
            _ => Self::Domain { component, column },
        }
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

pub(super) fn collapsed_columns(floors: &[Floor]) -> usize {
    let columns = floors
        .iter()
        .filter_map(|floor| if let Floor::Variance { column, .. } = floor { Some(column) } else { None });
    columns.collect::<HashSet<_>>().len()
}
