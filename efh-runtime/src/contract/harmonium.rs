//! What the compiler states about a whole model.

use std::marker::PhantomData;

use super::ScalarFamily;
use crate::numeric::Float;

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
    /// What keeps Z finite, beyond each parameter's own domain.
    #[doc(hidden)]
    const CONSTRAINTS: &'static [Constraint] = &[];
    /// The model's energy, conditionals, marginals, learning rules, blocks of W and constraints.
    #[doc(hidden)]
    const EXPLANATION: &'static str;
}

/// One or more blocks of units. A pair of layers is the first one's blocks, then the second's.
pub trait Layer: 'static {}

/// A block of independent units of the family `F`.
pub struct Scalars<F, const K: usize>(PhantomData<F>);

impl<F: ScalarFamily<K>, const K: usize> Layer for Scalars<F, K> {}
impl<A: Layer, B: Layer> Layer for (A, B) {}
impl Layer for () {}

/// Marks an argument of `new` that is one number.
pub struct Count;

/// The size of a block, as far as the declaration gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub(crate) columns: Option<usize>,
}

impl Size {
    /// A size that `new` takes.
    pub const AT_RUN_TIME: Self = Self { columns: None };

    /// A size that the declaration fixes.
    pub const fn fixed(columns: usize) -> Self {
        Self { columns: Some(columns) }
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

/// A condition on the parameters under which Z is finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constraint {
    /// A coupled parameter stays inside its domain in the other layer's worst state.
    WorstState {
        /// The layer of the parameter.
        side: Side,
        /// Its block in that layer.
        block: usize,
        /// Its index among the family's free statistics.
        statistic: usize,
    },
    /// The joint precision of the coupled x of all Gaussian-tailed units is positive definite.
    JointPrecision,
}
