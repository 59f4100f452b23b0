//! ln Σ exp(aᵢ).

use super::exponentials::exponentials;
use crate::numeric::Float;

/// ln Σ exp(aᵢ).
#[inline]
pub fn value<T: Float>(entries: &[T]) -> f64 {
    let shifted = exponentials(entries, &mut []);
    shifted.largest + shifted.sum.ln()
}

/// Writes `scale` times p, where p is the softmax of the entries.
#[inline]
pub fn gradient<T: Float>(entries: &[T], scale: f64, gradient: &mut [T]) {
    let factor = T::from_f64(scale / exponentials(entries, gradient).sum);
    gradient.iter_mut().for_each(|weight| *weight *= factor);
}

/// Writes `scale` times diag(p) − p pᵀ, row by row.
pub fn hessian(entries: &[f64], scale: f64, hessian: &mut [f64]) {
    let size = entries.len();
    // The first row holds p until its own turn comes.
    let (shares, rows) = hessian.split_at_mut(size);
    gradient(entries, 1.0, shares);
    for (index, row) in (1..).zip(rows.chunks_exact_mut(size)) {
        row.copy_from_slice(shares);
        shares_to_row(row, index, scale);
    }
    shares_to_row(shares, 0, scale);
}

/// The diagonal is pᵢ times the sum of the other shares, since 1 − pᵢ would cancel.
fn shares_to_row(row: &mut [f64], index: usize, scale: f64) {
    let own = scale * std::mem::take(&mut row[index]);
    let others: f64 = row.iter().sum();
    row.iter_mut().for_each(|share| *share *= -own);
    row[index] = own * others;
}
