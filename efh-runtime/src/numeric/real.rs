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

    /// Whether `mask` holds in any lane.
    fn any(mask: Self::Mask) -> bool;
    /// True in the lanes where none of the `values` is NaN.
    #[inline(always)]
    fn are_numbers<const N: usize>(values: [Self; N]) -> Self::Mask {
        let mut mask = values[0].equals(values[0]);
        for value in values {
            mask = mask & value.equals(value);
        }
        mask
    }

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

/// What a try of a rejection loop gives in a lane that it has rejected.
pub const RETRY: f64 = f64::MIN;
/// The tries of such a loop. One that accepts 1 try in 200 runs out with a chance of e⁻⁵⁰.
const MOST_TRIES: u32 = 10_000;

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

    /// In each lane that is `wanted`, the first value of `attempt` that is not [`RETRY`]. It is NaN in the others, and
    /// where the tries run out. Each try is told which lanes still wait. `lender` lends its instruction set.
    #[inline(always)]
    fn until(
        &mut self,
        mut wanted: R::Mask,
        lender: R,
        mut attempt: impl FnMut(&mut Self, R::Mask) -> R,
    ) -> R {
        let (mut found, mut tries) = (lender.constant(f64::NAN), 0);
        while tries < MOST_TRIES && R::any(wanted) {
            let value = attempt(self, wanted);
            let waits = value.equals(lender.constant(RETRY));
            (found, wanted, tries) = (R::select(wanted & !waits, value, found), wanted & waits, tries + 1);
        }
        found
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
