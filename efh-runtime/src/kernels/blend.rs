//! Points on the line between two sets of parameters.

use fearless_simd::{Level, dispatch};

use super::ViewMut;
use crate::numeric::Float;

/// Sets the start of each row to β · itself + (1 − β) · `base`.
#[inline]
pub fn blend<T: Float>(rows: ViewMut<T>, base: &[T], beta: f64) {
    (T::kernels().blend)(Level::new(), rows, base, beta);
}

/// Rounding only once keeps the result between the two ends, and so inside a parameter's domain.
pub(super) fn of_rows<T: Float>(level: Level, mut rows: ViewMut<T>, base: &[T], beta: f64) {
    dispatch!(level, _ => for row in rows.iter_mut() {
        for (value, base) in row.iter_mut().zip(base) {
            *value = T::from_f64(beta * value.to_f64() + (1.0 - beta) * base.to_f64());
        }
    });
}
