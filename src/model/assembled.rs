//! Models that are put together at run time.

use efh_engine::Assembly;
use efh_runtime::{Float, Result};

use super::Model;

/// Stands for the declaration in a [`Model`] that was made from an [`Assembly`].
#[derive(Clone, Copy, Debug)]
pub struct Assembled;

impl<T: Float> Model<Assembled, T> {
    /// A model with independent units, which the first `fit` starts from the data's moments.
    ///
    /// # Errors
    /// A layer has no block, a size does not suit its family or is past the limits, or the compiler would refuse
    /// the same blocks because Z is not shown to be finite.
    pub fn assemble(assembly: &Assembly) -> Result<Self> {
        assembly.build::<T>().map(Self::of)
    }

    /// The model's blocks, and what keeps its Z finite.
    pub fn explain(&self) -> &str {
        self.engine.explain()
    }
}
