//! Constants: exact fractions, which become floating-point numbers when they outgrow 64 bits.

use std::ops::{Add, Mul, Neg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// A numerator and a positive denominator, in lowest terms.
    Exact(i64, i64),
    /// The bits of an `f64`.
    Rounded(u64),
}

impl Number {
    pub const ZERO: Self = Self::Exact(0, 1);
    pub const ONE: Self = Self::Exact(1, 1);
    pub const MINUS_ONE: Self = Self::Exact(-1, 1);
    pub const HALF: Self = Self::Exact(1, 2);

    pub fn whole(value: i64) -> Self {
        Self::Exact(value, 1)
    }

    fn ratio(numerator: i128, denominator: i128) -> Self {
        let (mut common, mut rest) = (numerator.abs(), denominator.abs());
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        let reduce = |part: i128| i64::try_from(part.checked_div(common * denominator.signum())?).ok();
        match (reduce(numerator), reduce(denominator)) {
            (Some(numerator), Some(denominator)) => Self::Exact(numerator, denominator),
            _ => Self::rounded(numerator as f64 / denominator as f64),
        }
    }

    pub fn rounded(value: f64) -> Self {
        Self::Rounded(value.to_bits())
    }

    /// Reads the digits of a literal, such as `12`, `0.5` or `1e-3`.
    pub fn from_decimal(digits: &str) -> Option<Self> {
        let exact = || {
            let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            let mantissa = i128::from(format!("{whole}{fraction}").parse::<i64>().ok()?);
            let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
            let scale = i128::from(10_i64.checked_pow(exponent.unsigned_abs())?);
            Some(if exponent < 0 { Self::ratio(mantissa, scale) } else { Self::ratio(mantissa * scale, 1) })
        };
        exact().or_else(|| digits.parse().ok().map(Self::rounded))
    }

    pub fn value(self) -> f64 {
        match self {
            Self::Exact(numerator, denominator) => numerator as f64 / denominator as f64,
            Self::Rounded(bits) => f64::from_bits(bits),
        }
    }

    pub fn as_whole(self) -> Option<i64> {
        if let Self::Exact(value, 1) = self { Some(value) } else { None }
    }

    pub fn abs(self) -> Self {
        if self.value() < 0.0 { -self } else { self }
    }

    pub fn power(self, exponent: i32) -> Self {
        let base = match self {
            _ if exponent >= 0 => self,
            Self::Exact(numerator, denominator) => Self::ratio(denominator.into(), numerator.into()),
            Self::Rounded(_) => Self::rounded(self.value().recip()),
        };
        (0..exponent.unsigned_abs()).fold(Self::ONE, |product, _| product * base)
    }

    fn fraction(self) -> Option<(i128, i128)> {
        if let Self::Exact(numerator, denominator) = self {
            Some((numerator.into(), denominator.into()))
        } else {
            None
        }
    }
}

impl Add for Number {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match self.fraction().zip(other.fraction()) {
            Some(((a, b), (c, d))) => Self::ratio(a * d + c * b, b * d),
            None => Self::rounded(self.value() + other.value()),
        }
    }
}

impl Mul for Number {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        match self.fraction().zip(other.fraction()) {
            Some(((a, b), (c, d))) => Self::ratio(a * c, b * d),
            None => Self::rounded(self.value() * other.value()),
        }
    }
}

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::MINUS_ONE
    }
}
