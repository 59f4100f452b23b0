//! ln det P(b), for a packed parameter b. Below, S is P(b)⁻¹.

use super::Hessian;
use super::packed::{entries, rows, with_inverse, with_precision};
use crate::matrix::definite;
use crate::numeric::Float;

/// ln det P(b).
pub fn value<T: Float>(b: &[T]) -> f64 {
    with_precision(b, |factor| definite::ln_det(factor, rows(b)))
}

/// Adds `scale` times −2 S.
pub fn add_gradient<T: Float>(b: &[T], scale: f64, gradient: &mut [T]) {
    let n = rows(b);
    with_precision(b, |factor| {
        with_inverse(factor, n, |s| {
            entries(n, |at, i, j| gradient[at] += T::from_f64(-2.0 * scale * s[i * n + j]));
        });
    });
}

/// Adds `scale` times −2 (Sᵢₖ Sⱼₗ + Sᵢₗ Sⱼₖ), in the row of bᵢⱼ and the column of bₖₗ.
pub fn add_hessian(b: &[f64], scale: f64, mut hessian: Hessian<'_, 1>) {
    let n = rows(b);
    with_precision(b, |factor| {
        with_inverse(factor, n, |s| {
            entries(n, |row, i, j| {
                entries(n, |column, k, l| {
                    let slope = s[i * n + k] * s[j * n + l] + s[i * n + l] * s[j * n + k];
                    hessian.add((0, row), (0, column), -2.0 * scale * slope);
                });
            });
        });
    });
}
