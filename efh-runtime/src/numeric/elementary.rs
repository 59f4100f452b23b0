//! Elementary functions on vectors: range reduction and a polynomial, with no branch.

use std::f64::consts::{LN_2, LOG2_E, PI};

use fearless_simd::Simd;

use super::Vector;
use super::format::Format;

/// A vector whose binary representation is known.
pub trait Binary<S: Simd>: Vector<S> {
    /// The format of a lane.
    type Format: Format;

    /// Moves the lowest bits of the mantissa into the exponent.
    fn into_exponent(self) -> Self;
    /// See [`rayleigh`].
    fn rayleigh(self) -> Self;
    /// See [`sine_pi`].
    fn sine_pi(self) -> Self;
    /// See [`cosine_pi`].
    fn cosine_pi(self) -> Self;
}

/// An exponent that lifts every subnormal number into the normal range.
const LIFT: f64 = 64.0;
const TWO_TO_LIFT: f64 = (1u128 << LIFT as u32) as f64;

/// `scale` times a polynomial. The scale is folded into the constants, and so costs nothing.
#[inline(always)]
fn polynomial<S: Simd, V: Binary<S>>(x: V, coefficients: &[f64], scale: f64) -> V {
    let mut degree = coefficients.len() - 1;
    let mut sum = x.constant(coefficients[degree] * scale);
    while degree > 0 {
        degree -= 1;
        sum = sum.mul_add(x, x.constant(coefficients[degree] * scale));
    }
    sum
}

#[inline(always)]
fn at_least<S: Simd, V: Binary<S>>(x: V, low: f64) -> V {
    V::select(x.below(x.constant(low)), x.constant(low), x)
}

#[inline(always)]
fn clamp<S: Simd, V: Binary<S>>(x: V, low: f64, high: f64) -> V {
    at_least(V::select(x.constant(high).below(x), x.constant(high), x), low)
}

/// 2ⁿ⁺ˢʰⁱᶠᵗ and r such that ±x = n ln 2 + r, where `sign` is ±1 and `shift` a whole number.
#[inline(always)]
fn reduce<S: Simd, V: Binary<S>>(x: V, sign: f64, shift: V) -> (V, V) {
    // Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    let rounder = shift + ((3u64 << (V::Format::MANTISSA - 1)) + V::Format::BIAS as u64) as f64;
    let rounded = x.mul_add(x.constant(sign * LOG2_E), rounder);
    let n = rounded - rounder;
    let [high, low] = V::Format::LN_2;
    let r = n.mul_add(x.constant(-low), n.mul_add(x.constant(-high), x * sign));
    (rounded.into_exponent(), r)
}

/// `scale` · eʳ for a reduced r.
#[inline(always)]
fn exp_reduced<S: Simd, V: Binary<S>>(r: V, scale: f64) -> V {
    polynomial(r, V::Format::EXP, scale).mul_add(r, r.constant(scale)).mul_add(r, r.constant(scale))
}

/// e^−|x|, which is cheaper than [`exp`] because it cannot overflow.
#[inline(always)]
fn decay<S: Simd, V: Binary<S>>(x: V) -> V {
    let (power, r) = reduce(at_least(-x.abs(), V::Format::UNDERFLOW), 1.0, x.constant(LIFT));
    exp_reduced(r, 1.0 / TWO_TO_LIFT) * power
}

#[inline(always)]
pub fn exp<S: Simd, V: Binary<S>>(x: V) -> V {
    // The power of two is applied in two steps, since it may lie outside the normal range.
    let negative = x.below(x.constant(0.0));
    let shift = V::select(negative, x.constant(LIFT), x.constant(-LIFT));
    let unshift = V::select(negative, x.constant(1.0 / TWO_TO_LIFT), x.constant(TWO_TO_LIFT));
    let (power, r) = reduce(clamp(x, V::Format::UNDERFLOW, V::Format::OVERFLOW), 1.0, shift);
    exp_reduced(r, 1.0) * power * unshift
}

#[inline(always)]
pub fn exp_m1<S: Simd, V: Binary<S>>(x: V) -> V {
    let (half_power, r) = reduce(clamp(x, -40.0, V::Format::OVERFLOW), 1.0, x.constant(-1.0));
    let reduced = (polynomial(r, V::Format::EXP, 1.0) * r).mul_add(r, r);
    half_power.mul_add(reduced, half_power - 0.5) * 2.0
}

/// Results below the smallest normal number may come out as 0.
#[inline(always)]
pub fn sigmoid<S: Simd, V: Binary<S>>(x: V) -> V {
    let one = x.constant(1.0);
    let (power, r) = reduce(clamp(x, -V::Format::OVERFLOW, 40.0), -1.0, x.constant(0.0));
    one / exp_reduced(r, 1.0).mul_add(power, one)
}

#[inline(always)]
pub fn softplus<S: Simd, V: Binary<S>>(x: V) -> V {
    plus_ln_1p(at_least(x, 0.0), decay(x))
}

#[inline(always)]
pub fn tanh<S: Simd, V: Binary<S>>(x: V) -> V {
    let m = exp_m1(x.abs() * -2.0);
    V::select(x.below(x.constant(0.0)), m, m.abs()) / (m + 2.0)
}

/// `offset` + ln(1 + f) for f in [−1/2, 1], by ln(1 + f) = 2 artanh(w / 2).
#[inline(always)]
fn plus_ln_1p<S: Simd, V: Binary<S>>(offset: V, f: V) -> V {
    let one = f.constant(1.0);
    let w = f / f.mul_add(f.constant(0.5), one);
    // The negligible addend keeps the square from being subnormal, which some processors are slow at.
    let square = w.mul_add(w, f.constant(1e-30));
    polynomial(square, V::Format::LN, 1.0).mul_add(square, one).mul_add(w, offset)
}

/// k and f such that x = 2ᵏ (1 + f), for any positive finite x.
#[inline(always)]
fn factor<S: Simd, V: Binary<S>>(x: V) -> (V, V) {
    let subnormal = x.below(x.constant(V::Format::SMALLEST));
    let (k, m) = V::select(subnormal, x * TWO_TO_LIFT, x).split();
    (k - V::select(subnormal, x.constant(LIFT), x.constant(0.0)), m - 1.0)
}

/// ln x, given its [`factor`]s.
#[inline(always)]
fn ln_factored<S: Simd, V: Binary<S>>(x: V, (k, f): (V, V)) -> V {
    let zero = x.constant(0.0);
    let regular = V::select(x.below(x.constant(f64::INFINITY)), plus_ln_1p(k * LN_2, f), x);
    let outside = V::select(x.equals(zero), x.constant(f64::NEG_INFINITY), x.constant(f64::NAN));
    V::select(x.at_most(zero), outside, regular)
}

/// ln x, taking x − 1 from `excess` where `near_one` holds.
#[inline(always)]
fn ln_with_excess<S: Simd, V: Binary<S>>(x: V, near_one: V::Mask, excess: V) -> V {
    let (k, f) = factor(x);
    ln_factored(x, (V::select(near_one, x.constant(0.0), k), V::select(near_one, excess, f)))
}

#[inline(always)]
pub fn ln<S: Simd, V: Binary<S>>(x: V) -> V {
    ln_factored(x, factor(x))
}

#[inline(always)]
pub fn ln_1p<S: Simd, V: Binary<S>>(x: V) -> V {
    ln_with_excess(x + 1.0, x.constant(-0.5).below(x) & x.below(x.constant(1.0)), x)
}

#[inline(always)]
pub fn ln_1m_exp<S: Simd, V: Binary<S>>(x: V) -> V {
    // Next to zero 1 − eˣ is −x, to the last bit of a subnormal number too.
    let gap = -V::select(x.abs().below(x.constant(1e-30)), x, exp_m1(x));
    ln_with_excess(gap, x.below(x.constant(-LN_2)), -decay(x))
}

/// √(−2 ln u), for a normal number u in (0, 1).
#[inline(always)]
pub fn rayleigh<S: Simd, V: Binary<S>>(u: V) -> V {
    let (k, m) = u.split();
    (plus_ln_1p(k * LN_2, m - 1.0) * -2.0).sqrt()
}

/// sin πt, for |t| ≤ 1/2.
#[inline(always)]
pub fn sine_pi<S: Simd, V: Binary<S>>(t: V) -> V {
    polynomial(t * t, V::Format::SINE, PI) * t
}

/// cos πt, for |t| ≤ 1/2, with a small absolute error.
#[inline(always)]
pub fn cosine_pi<S: Simd, V: Binary<S>>(t: V) -> V {
    polynomial(t * t, V::Format::COSINE, 1.0).mul_add(t * t, t.constant(1.0))
}
