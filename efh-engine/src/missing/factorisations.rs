//! Factorisations of small precisions, kept by their entries.
//!
//! Rows that lack the same cells need the same one for each component. Being found by the matrix itself, none is ever
//! out of date, and no result depends on which rows came before.

use std::cell::RefCell;

use efh_runtime::matrix::definite;

/// The numbers that are kept, about a megabyte of them, and the places to look for a matrix in.
const ROOM: usize = 1 << 17;
const SLOTS: usize = 1 << 13;

thread_local! {
    static KEPT: RefCell<Factorisations> = RefCell::new(Factorisations { values: Vec::with_capacity(ROOM), starts: vec![usize::MAX; SLOTS] });
}

struct Factorisations {
    /// For each matrix: its size, ln of its determinant, itself, its factor and its inverse.
    values: Vec<f64>,
    starts: Vec<usize>,
}

/// All is NaN if the precision is not positive definite.
pub(crate) struct Factorisation<'a> {
    /// L, where L Lᵀ is the precision.
    pub factor: &'a [f64],
    /// Only if it was asked for.
    pub covariance: &'a [f64],
    pub ln_det: f64,
}

pub(super) fn with_factorisation<R>(
    precision: &[f64],
    (size, inverts): (usize, bool),
    work: impl FnOnce(Factorisation<'_>) -> R,
) -> R {
    KEPT.with_borrow_mut(|kept| work(kept.of(precision, size, inverts)))
}

impl Factorisations {
    fn of(&mut self, precision: &[f64], size: usize, inverts: bool) -> Factorisation<'_> {
        let (entries, diagonal) = (size * size, precision.iter().step_by(size + 1));
        let hash = diagonal.fold(0_u64, |hash, entry| {
            (hash ^ entry.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        });
        let slot = hash as usize % SLOTS;
        let kept = self.values.get(self.starts[slot]..).unwrap_or_default();
        if !(kept.first() == Some(&(size as f64)) && kept[2..][..entries] == *precision) {
            if self.values.len() + 2 + 3 * entries > self.values.capacity() {
                self.values.clear();
                self.starts.fill(usize::MAX);
            }
            self.starts[slot] = self.values.len();
            self.values.extend([size as f64, 0.0]);
            (0..3).for_each(|_| self.values.extend_from_slice(precision));
            let (head, rest) = self.values[self.starts[slot]..].split_at_mut(2 + entries);
            let (factor, covariance) = rest.split_at_mut(entries);
            if !definite::cholesky(factor, size) {
                factor.fill(f64::NAN);
            }
            covariance[0] = f64::NAN;
            head[1] = definite::ln_det(factor, size);
        }
        let (head, rest) = self.values[self.starts[slot]..].split_at_mut(2 + entries);
        let (factor, covariance) = rest[..2 * entries].split_at_mut(entries);
        if inverts && covariance[0].is_nan() {
            definite::invert(factor, size, covariance);
        }
        Factorisation { factor, covariance, ln_det: head[1] }
    }
}
