//! The forms in which a program gives rows to a model.

use efh_runtime::matrix::cast;
use efh_runtime::numeric::Float;

use crate::data::Dataset;

/// Rows for a model: a [`Dataset`], or a row-major slice, array or vector of `f32` or `f64`.
///
/// The calls that are made for an inner loop take any of these. Programs cannot implement it.
pub trait Input {
    #[doc(hidden)]
    fn raw(&self) -> Raw<'_>;
}

/// The forms of [`Input`]. Programs cannot name it, which seals the trait.
#[derive(Clone, Copy)]
pub enum Raw<'a> {
    Table(&'a Dataset),
    Single(&'a [f32]),
    Double(&'a [f64]),
}

impl Raw<'_> {
    /// The number of values in a slice.
    #[inline]
    pub(crate) fn len(self) -> Option<usize> {
        match self {
            Self::Table(_) => None,
            Self::Single(values) => Some(values.len()),
            Self::Double(values) => Some(values.len()),
        }
    }

    /// Copies a slice to the front of `out`.
    #[inline]
    pub(crate) fn copy_to<T: Float>(self, out: &mut [T]) {
        match self {
            Self::Table(_) => {}
            Self::Single(values) => cast(values, out),
            Self::Double(values) => cast(values, out),
        }
    }
}

impl Input for Dataset {
    fn raw(&self) -> Raw<'_> {
        Raw::Table(self)
    }
}

impl<I: Input + ?Sized> Input for &I {
    fn raw(&self) -> Raw<'_> {
        I::raw(self)
    }
}

impl Input for [f32] {
    fn raw(&self) -> Raw<'_> {
        Raw::Single(self)
    }
}

impl Input for [f64] {
    fn raw(&self) -> Raw<'_> {
        Raw::Double(self)
    }
}

impl<V, const N: usize> Input for [V; N]
where
    [V]: Input,
{
    fn raw(&self) -> Raw<'_> {
        self.as_slice().raw()
    }
}

impl<V> Input for Vec<V>
where
    [V]: Input,
{
    fn raw(&self) -> Raw<'_> {
        self.as_slice().raw()
    }
}
