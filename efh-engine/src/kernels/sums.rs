//! A row of a panel, held in registers.

use efh_runtime::numeric::{Float, LANES, Vector};
use fearless_simd::Simd;

/// Evaluates `$body` with the constant `$vectors` set to the vectors in a row of `$panel`.
macro_rules! with_width {
    ($float:ty, $panel:expr, $vectors:ident => $body:expr) => {
        with_width!($float, $panel, $vectors => $body; 1 2 3 4 5 6 7 8)
    };
    ($float:ty, $panel:expr, $vectors:ident => $body:expr; $($count:literal)*) => {
        match $panel.width / LANES {
            $($count if const { $count * LANES <= efh_runtime::matrix::full_width::<$float>() } => {
                const $vectors: usize = $count;
                $body
            })*
            _ => unreachable!("a panel has from one vector to its full width"),
        }
    };
}
pub(super) use with_width;

/// `N` adjacent vectors of one row of the result.
#[derive(Clone, Copy)]
pub struct Sums<S: Simd, T: Float, const N: usize>([T::Lanes<S>; N]);

impl<S: Simd, T: Float, const N: usize> Sums<S, T, N> {
    #[inline(always)]
    pub fn zeros(simd: S) -> Self {
        Self([T::Lanes::splat(simd, T::ZERO); N])
    }

    /// Reads the start of `values`.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        let mut sums = Self::zeros(simd);
        for (sum, values) in sums.0.iter_mut().zip(values[..N * LANES].as_chunks().0) {
            *sum = T::Lanes::load(simd, values);
        }
        sums
    }

    /// Writes the start of `values`.
    #[inline(always)]
    pub fn store(&self, values: &mut [T]) {
        for (sum, values) in self.0.iter().zip(values[..N * LANES].as_chunks_mut().0) {
            sum.store(values);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, terms: &Self) {
        for (sum, &term) in self.0.iter_mut().zip(&terms.0) {
            *sum = *sum + term;
        }
    }

    #[inline(always)]
    pub fn add_multiple(&mut self, simd: S, factor: T, terms: &Self) {
        let factor = T::Lanes::splat(simd, factor);
        for (sum, &term) in self.0.iter_mut().zip(&terms.0) {
            *sum = factor.mul_add(term, *sum);
        }
    }
}
