//! A row of a panel, held in registers.

use efh_runtime::numeric::{Float, LANES, Line, Registers, line_length};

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

/// `N` adjacent vectors of one row of the result. Lines past them are never stored, and so take no register.
#[derive(Clone, Copy)]
pub struct Sums<R: Registers, T: Float, const N: usize>([T::Line<R>; 4]);

impl<R: Registers, T: Float, const N: usize> Sums<R, T, N> {
    pub const LINES: usize = (N * LANES).div_ceil(line_length::<T>());

    #[inline(always)]
    pub fn zeros(registers: R) -> Self {
        Self([T::Line::splat(registers, T::ZERO); 4])
    }

    /// Reads the start of `values`.
    #[inline(always)]
    pub fn load(registers: R, values: &[T]) -> Self {
        let (mut sums, values) = (Self::zeros(registers), &values[..N * LANES]);
        for line in 0..Self::LINES {
            sums.0[line] = T::Line::load(registers, &values[line * line_length::<T>()..]);
        }
        sums
    }

    /// Writes the start of `values`.
    #[inline(always)]
    pub fn store(&self, values: &mut [T]) {
        let values = &mut values[..N * LANES];
        for line in 0..Self::LINES {
            self.0[line].store(&mut values[line * line_length::<T>()..]);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, terms: &Self) {
        for line in 0..Self::LINES {
            self.0[line] = self.0[line] + terms.0[line];
        }
    }

    #[inline(always)]
    pub fn add_multiple(&mut self, registers: R, factor: T, terms: &Self) {
        let factor = T::Line::splat(registers, factor);
        for line in 0..Self::LINES {
            self.0[line] = factor.mul_add(terms.0[line], self.0[line]);
        }
    }
}
