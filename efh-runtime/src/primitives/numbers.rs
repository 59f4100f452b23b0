//! The reductions that only read a number off a vector.

/// The number of entries.
pub mod length {
    /// The number of entries.
    #[inline]
    pub fn value<T>(entries: &[T]) -> f64 {
        entries.len() as f64
    }
}

/// A vector's only entry, which must be above 0.
pub mod positive {
    /// The entry, or NaN.
    #[inline]
    pub fn value(entries: &[f64]) -> f64 {
        if entries[0] > 0.0 { entries[0] } else { f64::NAN }
    }
}

/// A vector's only entry, which must be below 0.
pub mod negative {
    use crate::numeric::Float;
    use crate::primitives::Hessian;

    /// The entry, or NaN.
    #[inline]
    pub fn value<T: Float>(entries: &[T]) -> f64 {
        if entries[0] < T::ZERO { entries[0].to_f64() } else { f64::NAN }
    }

    /// Adds `scale`.
    #[inline]
    pub fn add_gradient<T: Float>(_entries: &[T], scale: f64, gradient: &mut [T]) {
        gradient[0] += T::from_f64(scale);
    }

    /// A linear function adds nothing.
    #[inline]
    pub fn add_hessian(_entries: &[f64], _scale: f64, _hessian: Hessian<'_, 1>) {}
}
