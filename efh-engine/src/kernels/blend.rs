//! Points on the line between two sets of parameters.

use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::{Float, Level, on_lines};

/// Sets the start of each row to β · itself + (1 − β) · `base`.
#[inline]
pub fn blend<T: Float>(rows: ViewMut<T>, base: &[T], beta: f64) {
    of_rows(Level::best(), rows, base, beta);
}

/// Rounding only once keeps the result between the two ends, and so inside a parameter's domain.
pub(super) fn of_rows<T: Float>(level: Level, mut rows: ViewMut<T>, base: &[T], beta: f64) {
    on_lines!(level, _ => for row in 0..rows.rows() {
        let (row, beta) = (&mut rows.row_mut(row)[..base.len()], beta);
        for position in 0..base.len() {
            row[position] = T::from_f64(beta * row[position].to_f64() + (1.0 - beta) * base[position].to_f64());
        }
    });
}
