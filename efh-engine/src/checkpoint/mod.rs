//! Parameters and a run of training as plain numbers and words.
//!
//! Everything is in the order that users see, so nothing that is saved depends on padding, panels or threads.

mod archive;
mod run;

use std::collections::BTreeMap;

use efh_runtime::error::damaged;
use efh_runtime::numeric::Float;
use efh_runtime::{Error, ErrorKind, Result};

pub(crate) use archive::{Archive, Entries, Places, expect_shape};

pub use run::SavedRun;
pub(crate) use run::{Chosen, Run, State};

/// Tensors by name.
pub type Tensors = BTreeMap<String, Tensor>;

/// Numbers in row-major order.
#[derive(Clone, Debug)]
pub struct Tensor {
    /// Its product is the number of values.
    pub shape: Vec<usize>,
    /// The values.
    pub values: Values,
}

/// Numbers in either precision.
#[derive(Clone, Debug)]
pub enum Values {
    /// `f32`.
    Single(Vec<f32>),
    /// `f64`.
    Double(Vec<f64>),
}

impl Values {
    fn of<T: Float>(values: Vec<T>) -> Self {
        match size_of::<T>() == size_of::<f32>() {
            true => Self::Single(values.into_iter().map(|value| value.to_f64() as f32).collect()),
            false => Self::Double(values.into_iter().map(T::to_f64).collect()),
        }
    }

    /// In `f32`, if that loses nothing.
    pub(crate) fn narrowest(values: &[f64]) -> Self {
        let singles = Vec::from_iter(values.iter().map(|&value| value as f32));
        if singles.iter().zip(values).all(|(&single, &value)| f64::from(single) == value) {
            Self::Single(singles)
        } else {
            Self::Double(values.into())
        }
    }

    pub(crate) fn to_vec<T: Float>(&self) -> Vec<T> {
        match self {
            Self::Single(values) => values.iter().map(|&value| T::from_f64(value.into())).collect(),
            Self::Double(values) => values.iter().copied().map(T::from_f64).collect(),
        }
    }

    fn first_not_finite(&self) -> Option<usize> {
        match self {
            Self::Single(values) => values.iter().position(|value| !value.is_finite()),
            Self::Double(values) => values.iter().position(|value| !value.is_finite()),
        }
    }
}

pub(crate) fn expect_finite(tensors: &Tensors) -> Result<()> {
    tensors.iter().try_for_each(|(name, tensor)| match tensor.values.first_not_finite() {
        Some(index) => Err(damaged(ErrorKind::Value, format!("`{name}` is not finite at index {index}"))),
        None => Ok(()),
    })
}

/// The same for a run whose parameters fail a check.
pub(crate) fn invalid_run(error: Error) -> Error {
    damaged(ErrorKind::Constraint, format!("in the run to resume, {}", error.cause()))
}
