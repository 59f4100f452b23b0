//! What the compiler states about a whole model.

use std::fmt;

use crate::layer::Layer;
use crate::numeric::Float;
use crate::progress::{BARS, Bars};
use crate::record::FieldInfo;

/// A declared model. `#[harmonium]` and `#[derive(Harmonium)]` implement it; programs do not.
pub trait Harmonium: Sized + 'static {
    /// The visible blocks.
    #[doc(hidden)]
    type Visible: Layer;
    /// The hidden blocks.
    #[doc(hidden)]
    type Hidden: Layer;
    /// A tuple with a marker for each argument of `new`.
    #[doc(hidden)]
    type Sizes;
    /// The precision in which a model of precision `T` keeps its parameters and computes.
    #[doc(hidden)]
    type Storage<T: Float>: Float;

    /// The struct's name.
    #[doc(hidden)]
    const NAME: &'static str;
    /// The size of each visible block.
    #[doc(hidden)]
    const VISIBLE: &'static [Size];
    /// The size of each hidden block.
    #[doc(hidden)]
    const HIDDEN: &'static [Size];
    /// The fields of a record.
    #[doc(hidden)]
    const FIELDS: &'static [FieldInfo] = &[];
    /// What keeps Z finite, beyond each parameter's staying in its domain in every state of the other layer.
    #[doc(hidden)]
    const CONSTRAINTS: &'static [Constraint] = &[];
    /// Z is finite under the constraints. Without this the model has conditionals only.
    #[doc(hidden)]
    const IS_PROPER: bool = true;
    /// The model's energy, conditionals, marginals, learning rules, blocks of W and constraints.
    #[doc(hidden)]
    const EXPLANATION: &'static str;
    /// The progress bars of the crate through which the model was declared.
    #[doc(hidden)]
    const BARS: Bars = BARS;

    /// The model's mathematics, as the compiler derived it. The struct's rustdoc page has the same text.
    fn explain() -> &'static str {
        Self::EXPLANATION
    }
}

/// Marks an argument of `new` that is one number.
pub struct Count;

/// Marks an argument of `new` that lists each column's number of categories.
pub struct CountList;

/// The size of a block, as far as the declaration gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub(crate) columns: Option<usize>,
    /// Without this, a block of categories takes a list from `new`, which also gives its columns.
    pub(crate) categories: Option<usize>,
}

impl Size {
    /// A size that `new` takes.
    pub const AT_RUN_TIME: Self = Self { columns: None, categories: None };

    /// A size that the declaration fixes.
    pub const fn fixed(columns: usize) -> Self {
        Self { columns: Some(columns), categories: None }
    }

    /// The same with the number of categories that every column has.
    pub const fn categories(self, categories: usize) -> Self {
        Self { categories: Some(categories), ..self }
    }
}

/// One of the two layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The layer that the data fills.
    Visible,
    /// The latent layer.
    Hidden,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Visible, Self::Hidden];

    pub(crate) fn other(self) -> Self {
        self.order(Self::Visible, Self::Hidden).1
    }

    /// This side's one of two things, then the other's.
    pub(crate) fn order<T>(self, visible: T, hidden: T) -> (T, T) {
        match self {
            Self::Visible => (visible, hidden),
            Self::Hidden => (hidden, visible),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.order("visible", "hidden").0)
    }
}

/// A condition on the parameters under which Z is finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constraint {
    /// No weight between two unbounded statistics makes their product term positive.
    Sign {
        /// The visible block, and the index among its free statistics.
        visible: (usize, usize),
        /// The same for the hidden layer.
        hidden: (usize, usize),
    },
    /// The joint precision of the coupled x of all Gaussian-tailed units is positive definite.
    JointPrecision,
}
