//! Sums of exponentials that cannot overflow.

/// `sum` · exp(`shift`). Unlike a logarithm, it is not rounded at the size of `shift` by each addition.
#[derive(Clone, Copy)]
pub(super) struct ScaledSum {
    pub shift: f64,
    pub sum: f64,
}

impl ScaledSum {
    /// The shift is finite, so that an exponent of −∞ adds 0 rather than NaN.
    pub const ZERO: Self = Self { shift: f64::MIN, sum: 0.0 };

    /// Raises the shift to at least `shift`, and returns the factor by which the sum shrank.
    pub fn raise(&mut self, shift: f64) -> f64 {
        let shift = self.shift.max(shift);
        let factor = (self.shift - shift).exp();
        *self = Self { shift, sum: self.sum * factor };
        factor
    }

    /// Adds `other`, and returns the factors that took both sums to their common shift.
    pub fn add(&mut self, mut other: Self) -> [f64; 2] {
        let factors = [self.raise(other.shift), other.raise(self.shift)];
        self.sum += other.sum;
        factors
    }

    /// Adds the exponentials of `exponents`, and leaves them there as shifted. Returns as [`raise`](Self::raise).
    pub fn add_exponentials(&mut self, exponents: &mut [f64]) -> f64 {
        let factor = self.raise(exponents.iter().copied().fold(f64::MIN, f64::max));
        exponents.iter_mut().for_each(|exponent| *exponent = (*exponent - self.shift).exp());
        self.sum += exponents.iter().sum::<f64>();
        factor
    }

    pub fn ln(self) -> f64 {
        self.shift + self.sum.ln()
    }
}
