//! Draws of x with a density in proportion to exp(a·x − xᵀ P x / 2). They are NaN unless P is positive definite.

use super::packed::{with_precision, with_whitened};
use crate::matrix::definite;
use crate::numeric::{Draws, Float, Stream};

/// P is P(b), for a packed parameter b.
pub fn correlated<T: Float>(a: &[T], b: &[T], stream: &mut Stream, x: &mut [T]) {
    with_precision(b, |factor| {
        with_whitened(factor, a, |drawn| {
            drawn.iter_mut().for_each(|entry| *entry += stream.normal());
            definite::solve_upper(factor, a.len(), drawn);
            x.iter_mut().zip(drawn).for_each(|(x, drawn)| *x = T::from_f64(*drawn));
        });
    });
}

/// P is I / `variance`.
pub fn spherical<T: Float>(a: &[T], variance: f64, stream: &mut Stream, x: &mut [T]) {
    let spread = variance.sqrt();
    for (x, a) in x.iter_mut().zip(a) {
        *x = T::from_f64(variance * a.to_f64() + spread * stream.normal());
    }
}
