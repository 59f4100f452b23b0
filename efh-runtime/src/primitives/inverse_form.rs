//! aᵀ P(b)⁻¹ a, for a packed parameter b. Below, m is P(b)⁻¹ a.

use super::packed::{entries, with_inverse, with_precision, with_whitened};
use super::{Hessian, squared_norm};
use crate::matrix::definite;
use crate::numeric::Float;

/// aᵀ P(b)⁻¹ a.
pub fn value<T: Float>(a: &[T], b: &[T]) -> f64 {
    with_precision(b, |factor| with_whitened(factor, a, |whitened| squared_norm::value(whitened)))
}

/// Lends the factor of P(b), and m.
fn with_solution<T: Float>(a: &[T], b: &[T], work: impl FnOnce(&[f64], &[f64])) {
    with_precision(b, |factor| {
        with_whitened(factor, a, |m| {
            definite::solve_upper(factor, a.len(), m);
            work(factor, m);
        });
    });
}

/// Adds `scale` times 2 m in a, and 2 m mᵀ in b.
pub fn add_gradient<T: Float>(a: &[T], b: &[T], scale: f64, in_a: &mut [T], in_b: &mut [T]) {
    with_solution(a, b, |_, m| {
        in_a.iter_mut().zip(m).for_each(|(slope, m)| *slope += T::from_f64(2.0 * scale * m));
        entries(a.len(), |at, i, j| in_b[at] += T::from_f64(2.0 * scale * m[i] * m[j]));
    });
}

/// Adds `scale` times the derivative of that gradient.
pub fn add_hessian(a: &[f64], b: &[f64], scale: f64, mut hessian: Hessian<'_, 2>) {
    let (n, scale) = (a.len(), 2.0 * scale);
    with_solution(a, b, |factor, m| {
        with_inverse(factor, n, |inverse| {
            (0..n * n).for_each(|at| hessian.add((0, at / n), (0, at % n), scale * inverse[at]));
            entries(n, |row, k, l| {
                // ∂mᵢ/∂bₖₗ.
                let slope = |i: usize| scale * (inverse[k * n + i] * m[l] + inverse[l * n + i] * m[k]);
                for i in 0..n {
                    hessian.add((1, row), (0, i), slope(i));
                    hessian.add((0, i), (1, row), slope(i));
                }
                entries(n, |at, i, j| hessian.add((1, row), (1, at), slope(i) * m[j] + m[i] * slope(j)));
            });
        });
    });
}
