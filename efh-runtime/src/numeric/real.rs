//! The arithmetic that generated formulas are written in.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::{Stream, variates};

/// One `f64`, or a vector of `f32` or `f64` lanes. A constant may stand on the right of an operator.
///
/// Every function keeps its relative accuracy over its whole range, and passes NaN on.
pub trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
{
    /// A truth value for each lane.
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;

    /// `value` in every lane. A vector needs proof of its instruction set, which `self` lends.
    fn constant(self, value: f64) -> Self;
    /// `self < other`.
    fn below(self, other: Self) -> Self::Mask;
    /// `self <= other`.
    fn at_most(self, other: Self) -> Self::Mask;
    /// `self == other`.
    fn equals(self, other: Self) -> Self::Mask;
    /// `yes` where `mask` holds, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;

    /// |x|.
    fn abs(self) -> Self;
    /// The smaller of two.
    fn min(self, other: Self) -> Self;
    /// The larger of two.
    fn max(self, other: Self) -> Self;
    /// ⌊x⌋.
    fn floor(self) -> Self;
    /// √x.
    fn sqrt(self) -> Self;
    /// eˣ.
    fn exp(self) -> Self;
    /// eˣ − 1.
    fn exp_m1(self) -> Self;
    /// ln x.
    fn ln(self) -> Self;
    /// ln(1 + x).
    fn ln_1p(self) -> Self;
    /// ln(1 − eˣ), for x < 0.
    fn ln_1m_exp(self) -> Self;
    /// ln(1 + eˣ).
    fn softplus(self) -> Self;
    /// 1 / (1 + e⁻ˣ).
    fn sigmoid(self) -> Self;
    /// tanh x.
    fn tanh(self) -> Self;

    /// Applies `formula` to each lane in turn, in `f64`: the way to every other function.
    fn each_lane<const N: usize, const M: usize>(
        inputs: [Self; N],
        formula: impl FnMut([f64; N]) -> [f64; M],
    ) -> [Self; M];
}

/// Independent random draws, one for each lane of `R`.
pub trait Draws<R: Real> {
    /// Uniform on the open interval (0, 1).
    fn uniform(&mut self) -> R;
    /// Normal with mean 0 and variance 1.
    fn normal(&mut self) -> R;

    /// Runs `sampler` on each lane in turn, in `f64`. A lane with a NaN among its inputs gives NaN.
    fn each_lane<const N: usize, const M: usize>(
        &mut self,
        inputs: [R; N],
        mut sampler: impl FnMut([f64; N], &mut Stream) -> [f64; M],
    ) -> [R; M] {
        let stream = self.stream();
        R::each_lane(inputs, |lane| {
            if lane.iter().any(|input| input.is_nan()) { [f64::NAN; M] } else { sampler(lane, stream) }
        })
    }

    /// The source of draws that are made one at a time.
    fn stream(&mut self) -> &mut Stream;

    /// The logarithm of a gamma draw with rate 1. It is finite where the draw itself would round to 0.
    fn log_gamma(&mut self, shape: R) -> R {
        self.each_lane([shape], |[shape], stream| [variates::log_gamma(shape, stream)])[0]
    }

    /// A count with mean and variance `rate`.
    fn poisson(&mut self, rate: R) -> R {
        self.each_lane([rate], |[rate], stream| [variates::poisson(rate, stream)])[0]
    }

    /// The number of successes.
    fn binomial(&mut self, trials: R, probability: R) -> R {
        self.each_lane([trials, probability], |[n, p], stream| [variates::binomial(n, p, stream)])[0]
    }
}
