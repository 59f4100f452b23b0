//! The supports of block families, and the statistics that the runtime computes over them.

use crate::algebra::Interval;
use crate::model::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorSupport {
    /// One column, whose vector is one-hot.
    Categories,
    /// A count in each column, given their total.
    Counts,
    /// A real number in each column.
    Vector,
}

/// What the order of some categories means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    None,
    Ranks,
    Bins,
}

impl VectorSupport {
    pub fn kernel(self) -> Kernel {
        match self {
            Self::Categories => Kernel::RowSums,
            Self::Counts => Kernel::Sparse,
            Self::Vector => Kernel::Dense,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorForm {
    Identity,
    Outer,
    SquaredNorm,
}

impl VectorForm {
    pub const ALL: [Self; 3] = [Self::Identity, Self::Outer, Self::SquaredNorm];

    /// The statistic of `x` as a declaration or `couple` spells it.
    pub fn source(self, x: &str) -> String {
        match self {
            Self::Identity => x.into(),
            Self::Outer => format!("outer({x})"),
            Self::SquaredNorm => format!("squared_norm({x})"),
        }
    }

    /// The statistic of `x` in print.
    pub fn notation(self, x: &str) -> String {
        match self {
            Self::Identity => x.into(),
            Self::Outer => format!("{x} {x}ᵀ"),
            Self::SquaredNorm => format!("‖{x}‖²"),
        }
    }

    /// The values of one entry.
    pub fn range(self, support: VectorSupport) -> Interval {
        match (self, support) {
            (_, VectorSupport::Categories) => Interval(0.0, 1.0),
            (Self::SquaredNorm, _) | (_, VectorSupport::Counts) => Interval(0.0, f64::INFINITY),
            _ => Interval::ALL,
        }
    }

    /// Where each entry of the parameter lies. That of x xᵀ is bounded only as a whole.
    pub fn domain(self) -> Interval {
        if self == Self::SquaredNorm { Interval(f64::NEG_INFINITY, 0.0) } else { Interval::ALL }
    }
}

pub struct VectorStatistic {
    pub form: VectorForm,
    pub coupled: bool,
}
