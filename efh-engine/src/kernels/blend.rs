//! Points on the line between two sets of parameters.

use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::{Float, on_lanes};
use fearless_simd::Level;

/// Sets the start of each row to β · itself + (1 − β) · `base`.
#[inline]
pub fn blend<T: Float>(rows: ViewMut<T>, base: &[T], beta: f64) {
    of_rows(Level::new(), rows, base, beta);
}

/// Rounding only once keeps the result between the two ends, and so inside a parameter's domain.
pub(super) fn of_rows<T: Float>(level: Level, mut rows: ViewMut<T>, base: &[T], beta: f64) {
    on_lanes!(level, _ => for row in rows.iter_mut() {
        for (value, base) in row.iter_mut().zip(base) {
            *value = T::from_f64(beta * value.to_f64() + (1.0 - beta) * base.to_f64());
        }
    });
}
