//! Σ aᵢ².

use super::Hessian;
use crate::numeric::Float;

/// Σ aᵢ².
#[inline]
pub fn value<T: Float>(entries: &[T]) -> f64 {
    entries.iter().map(|entry| entry.to_f64().powi(2)).sum()
}

/// Adds `scale` times 2 a.
#[inline]
pub fn add_gradient<T: Float>(entries: &[T], scale: f64, gradient: &mut [T]) {
    for (slope, entry) in gradient.iter_mut().zip(entries) {
        *slope += T::from_f64(2.0 * scale * entry.to_f64());
    }
}

/// Adds `scale` times 2 I.
pub fn add_hessian(entries: &[f64], scale: f64, mut hessian: Hessian<'_, 1>) {
    (0..entries.len()).for_each(|i| hessian.add((0, i), (0, i), 2.0 * scale));
}
