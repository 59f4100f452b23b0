//! The forms in which a program gives rows to a model.

use efh_runtime::matrix::cast;
use efh_runtime::numeric::{Float, Precise};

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

impl<'a> Raw<'a> {
    /// The number of values in a slice.
    #[inline]
    pub(crate) fn len(self) -> Option<usize> {
        match self {
            Self::Table(_) => None,
            Self::Single(values) => Some(values.len()),
            Self::Double(values) => Some(values.len()),
        }
    }

    /// One cell as it was given, or NaN if it is missing. A slice's rows are `columns` long.
    pub(crate) fn get(self, row: usize, column: usize, columns: usize) -> f64 {
        match self {
            Self::Table(data) => data.get(row, column).unwrap_or(f64::NAN),
            Self::Single(values) => values[row * columns + column].into(),
            Self::Double(values) => values[row * columns + column],
        }
    }

    /// A slice, if it has this precision.
    #[inline]
    pub(crate) fn as_slice<T: Float>(self) -> Option<&'a [T]> {
        match self {
            Self::Table(_) => None,
            Self::Single(values) => T::from_precise(Precise::Single(values)),
            Self::Double(values) => T::from_precise(Precise::Double(values)),
        }
    }

    /// Copies a slice to the front of `out`, less `origin` unless that is empty.
    #[inline]
    pub(crate) fn copy_to<T: Float>(self, origin: &[f64], out: &mut [T]) {
        #[inline]
        fn copy<V: Float, T: Float>(values: &[V], origin: &[f64], out: &mut [T]) {
            if origin.is_empty() {
                return cast(values, out);
            }
            for ((out, value), origin) in out.iter_mut().zip(values).zip(origin) {
                *out = T::from_f64(value.to_f64() - origin);
            }
        }
        match self {
            Self::Table(_) => {}
            Self::Single(values) => copy(values, origin, out),
            Self::Double(values) => copy(values, origin, out),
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
