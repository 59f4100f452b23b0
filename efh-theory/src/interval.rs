//! Intervals of real numbers, and their arithmetic.

/// The numbers from `.0` to `.1`, either of which may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval(pub f64, pub f64);

impl Interval {
    /// The whole line.
    pub const ALL: Self = Self(f64::NEG_INFINITY, f64::INFINITY);

    /// The smallest interval around `values`, or the whole line if one of them is NaN.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self(f64::INFINITY, f64::NEG_INFINITY), |Self(low, high), value| {
            if value.is_nan() { Self::ALL } else { Self(low.min(value), high.max(value)) }
        })
    }

    /// Both ends are finite.
    pub fn is_bounded(self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    /// No two of its numbers have opposite signs.
    pub fn has_one_sign(self) -> bool {
        self.0 >= 0.0 || self.1 <= 0.0
    }

    /// An interval around every sum of a number from each.
    pub fn plus(self, other: Self) -> Self {
        Self::around([self.0 + other.0, self.1 + other.1])
    }

    /// An interval around every product of a number from each.
    pub fn times(self, other: Self) -> Self {
        // An infinite end is never reached, so zero times it is zero.
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        Self::around(
            [self.0, self.1].into_iter().flat_map(|end| [product(end, other.0), product(end, other.1)]),
        )
    }

    /// The absolute values of its numbers.
    pub fn magnitude(self) -> Self {
        let Self(low, high) = Self::around([self.0.abs(), self.1.abs()]);
        Self(if self.has_one_sign() { low } else { 0.0 }, high)
    }

    /// An interval around the powers of its numbers.
    pub fn power(self, exponent: i32) -> Self {
        let base = if exponent % 2 == 0 { self.magnitude() } else { self };
        if exponent < 0 && !base.has_one_sign() {
            return Self::ALL;
        }
        // The sign of a zero end decides which infinity its reciprocal is.
        let ends = [base.0, base.1].map(|end| if end == 0.0 { end.copysign(base.0 + base.1) } else { end });
        Self::around(ends.map(|end| end.powi(exponent)))
    }

    /// Whether `value` lies inside or at an end.
    #[inline]
    pub fn holds(self, value: f64) -> bool {
        self.0 <= value && value <= self.1
    }

    /// Whether `value` lies inside.
    #[inline]
    pub fn holds_strictly(self, value: f64) -> bool {
        self.0 < value && value < self.1
    }
}
