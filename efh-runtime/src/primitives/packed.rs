//! Symmetric matrices that are packed as x xᵀ is: the entries with i ≤ j, row by row.
//!
//! A parameter b of x xᵀ stands for the precision P(b), with b·(x xᵀ) = −xᵀ P x / 2. So Pᵢᵢ = −2 bᵢᵢ and
//! Pᵢⱼ = −bᵢⱼ. Where a matrix is not positive definite, every result is NaN.

use crate::contract::Form;
use crate::matrix::{definite, with_scratch};
use crate::numeric::Float;

/// The number of rows n, from the n (n + 1) / 2 entries.
pub(super) fn rows<T>(packed: &[T]) -> usize {
    (2 * packed.len()).isqrt()
}

/// Visits each entry's index, row and column.
#[inline]
pub(super) fn entries(rows: usize, visit: impl FnMut(usize, usize, usize)) {
    Form::Outer.products(rows, visit);
}

/// Lends the Cholesky factor of the matrix whose packed entries are multiplied by `diagonal` or by `other`.
fn with_factor<T: Float, R>(packed: &[T], [diagonal, other]: [f64; 2], work: impl FnOnce(&[f64]) -> R) -> R {
    let n = rows(packed);
    with_scratch(n * n, |matrix| {
        entries(n, |at, i, j| {
            matrix[j * n + i] = packed[at].to_f64() * if i == j { diagonal } else { other }
        });
        if !definite::cholesky(matrix, n) {
            matrix.fill(f64::NAN);
        }
        work(matrix)
    })
}

/// Lends the Cholesky factor of P(b).
pub(super) fn with_precision<T: Float, R>(b: &[T], work: impl FnOnce(&[f64]) -> R) -> R {
    with_factor(b, [-2.0, -1.0], work)
}

/// Lends the whole inverse of the matrix that has this factor.
pub(super) fn with_inverse<R>(factor: &[f64], n: usize, work: impl FnOnce(&[f64]) -> R) -> R {
    with_scratch(n * n, |inverse| {
        definite::invert(factor, n, inverse);
        work(inverse)
    })
}

/// Lends L⁻¹ a, for the factor L.
pub(super) fn with_whitened<T: Float, R>(factor: &[f64], a: &[T], work: impl FnOnce(&mut [f64]) -> R) -> R {
    with_scratch(a.len(), |solved| {
        solved.iter_mut().zip(a).for_each(|(solved, a)| *solved = a.to_f64());
        definite::solve_lower(factor, a.len(), solved);
        work(solved)
    })
}

/// Writes P(b)⁻¹ a.
pub fn precision_solve(a: &[f64], b: &[f64], out: &mut [f64]) {
    out.copy_from_slice(a);
    with_precision(b, |factor| definite::solve(factor, a.len(), out));
}

/// Writes P(b)⁻¹.
pub fn precision_inverse(b: &[f64], out: &mut [f64]) {
    let n = rows(b);
    with_precision(b, |factor| {
        with_inverse(factor, n, |inverse| entries(n, |at, i, j| out[at] = inverse[i * n + j]));
    });
}

/// Writes S⁻¹ v.
pub fn solve(v: &[f64], s: &[f64], out: &mut [f64]) {
    out.copy_from_slice(v);
    with_factor(s, [1.0; 2], |factor| definite::solve(factor, v.len(), out));
}

/// Writes the b with P(b) = S⁻¹.
pub fn parameter_of_inverse(s: &[f64], b: &mut [f64]) {
    let n = rows(s);
    with_factor(s, [1.0; 2], |factor| {
        with_inverse(factor, n, |inverse| {
            entries(n, |at, i, j| b[at] = inverse[i * n + j] * if i == j { -0.5 } else { -1.0 });
        });
    });
}

/// Writes S − v vᵀ.
pub fn centred(v: &[f64], s: &[f64], out: &mut [f64]) {
    entries(v.len(), |at, i, j| out[at] = s[at] - v[i] * v[j]);
}
