//! Special functions of one `f64`, each with its first two derivatives.
//!
//! The compiler folds constants with them, so a constant has the value that generated code would compute.

use std::f64::consts::{FRAC_2_SQRT_PI, TAU};

/// The Bernoulli numbers B₂, B₄, …, B₁₄.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// Σ B₂ₖ yᵏ⁻¹ weight(2k), from k = 1.
fn bernoulli_series(y: f64, weight: impl Fn(f64) -> f64) -> f64 {
    let terms = BERNOULLI.iter().enumerate().rev();
    terms.fold(0.0, |sum, (k, number)| sum * y + number * weight(2.0 * k as f64 + 2.0))
}

/// ln Γ(x), for x ≥ 0.
pub fn ln_gamma(x: f64) -> f64 {
    if x < 0.0 { f64::NAN } else { libm::lgamma(x) }
}

/// Steps x up to where Stirling's series is exact to rounding, and sums `term` over the points passed.
fn raised(mut x: f64, term: impl Fn(f64) -> f64) -> (f64, f64) {
    let mut sum = if x < 0.0 { return (f64::NAN, f64::NAN) } else { 0.0 };
    while x < 10.0 {
        sum += term(x);
        x += 1.0;
    }
    (x, sum)
}

/// The derivative of [`ln_gamma`].
pub fn digamma(x: f64) -> f64 {
    let (x, passed) = raised(x, f64::recip);
    let y = (x * x).recip();
    x.ln() - 0.5 / x - y * bernoulli_series(y, f64::recip) - passed
}

/// The derivative of [`digamma`].
pub fn trigamma(x: f64) -> f64 {
    let (x, passed) = raised(x, |x| (x * x).recip());
    let y = (x * x).recip();
    (1.0 + 0.5 / x + y * bernoulli_series(y, |_| 1.0)) / x + passed
}

/// From here on, erfc comes from its continued fraction.
const ERFC_TAIL: f64 = 3.0;

/// K₁ and K₂ of Laplace's continued fraction Kₙ = (n / 2) / (z + Kₙ₊₁), in which
/// √π exp(z²) erfc(z) = 1 / (z + K₁).
fn erfc_fractions(z: f64) -> (f64, f64) {
    let depth = 12 + (400.0 / (z * z)) as u32;
    let second = (2..=depth).rev().fold(0.0, |rest, n| 0.5 * f64::from(n) / (z + rest));
    (0.5 / (z + second), second)
}

/// exp(−z²) / (√π erfc(z)), short of the tail.
fn erfc_hazard(z: f64) -> f64 {
    0.5 * FRAC_2_SQRT_PI * (-z * z).exp() / libm::erfc(z)
}

/// ln erfc(z).
pub fn ln_erfc(z: f64) -> f64 {
    if z.abs() < 0.5 {
        (-libm::erf(z)).ln_1p()
    } else if z < ERFC_TAIL {
        libm::erfc(z).ln()
    } else {
        ln_erfcx(z) - z * z
    }
}

/// z² + ln erfc(z).
pub fn ln_erfcx(z: f64) -> f64 {
    if z < ERFC_TAIL { z * z + ln_erfc(z) } else { (0.5 * FRAC_2_SQRT_PI / (z + erfc_fractions(z).0)).ln() }
}

/// The derivative of [`ln_erfcx`].
pub fn ln_erfcx_slope(z: f64) -> f64 {
    -2.0 * if z < ERFC_TAIL { erfc_hazard(z) - z } else { erfc_fractions(z).0 }
}

/// The second derivative of [`ln_erfcx`].
pub fn ln_erfcx_curvature(z: f64) -> f64 {
    if z < ERFC_TAIL {
        let hazard = erfc_hazard(z);
        return 2.0 - 4.0 * hazard * (hazard - z);
    }
    let (first, second) = erfc_fractions(z);
    4.0 * first * (second - first)
}

/// Within this of zero, [`ln_exprel`] and its derivatives come from their series.
const EXPREL_SERIES: f64 = 0.4;

fn factorial(n: f64) -> f64 {
    (2..=n as u32).map(f64::from).product()
}

/// ln((eˣ − 1) / x), which is 0 at 0.
pub fn ln_exprel(x: f64) -> f64 {
    if x.abs() < EXPREL_SERIES {
        x * (0.5 + x * bernoulli_series(x * x, |n| (n * factorial(n)).recip()))
    } else {
        x.max(0.0) + (-(-x.abs()).exp_m1() / x.abs()).ln()
    }
}

/// The derivative of [`ln_exprel`].
pub fn ln_exprel_slope(x: f64) -> f64 {
    if x.abs() < EXPREL_SERIES {
        0.5 + x * bernoulli_series(x * x, |n| factorial(n).recip())
    } else {
        -(-x).exp_m1().recip() - x.recip()
    }
}

/// The second derivative of [`ln_exprel`].
pub fn ln_exprel_curvature(x: f64) -> f64 {
    if x.abs() < EXPREL_SERIES {
        bernoulli_series(x * x, |n| (n - 1.0) / factorial(n))
    } else {
        x.powi(-2) - (2.0 * (0.5 * x).sinh()).powi(-2)
    }
}

/// ln I₀(√s) and its two derivatives in s. Unlike √s, it is smooth at 0.
fn bessel(s: f64) -> [f64; 3] {
    if s < 0.0 || s.is_nan() {
        [f64::NAN; 3]
    } else if s < 400.0 {
        // I₀(√s) = Σ (s / 4)ᵏ / k!². Each term of a derivative is a multiple of the term before.
        let (mut term, mut k, mut excess, mut slope, mut curvature) = (1.0, 1.0, 0.0, 0.0, 0.0);
        while term > 1e-17 * excess {
            let share = term / (4.0 * k);
            slope += share;
            curvature += share / (4.0 * (k + 1.0));
            term = share * s / k;
            excess += term;
            k += 1.0;
        }
        let (slope, curvature) = (slope / (1.0 + excess), curvature / (1.0 + excess));
        [f64::ln_1p(excess), slope, curvature - slope * slope]
    } else if s.is_finite() {
        // I₀(x) ~ eˣ P(x) / √(2πx), where P = Σ (2k − 1)!!² / (k! (8x)ᵏ). The sums are P, −x P′ and x² P″.
        let (x, mut term, mut sums) = (s.sqrt(), 1.0, [1.0, 0.0, 0.0]);
        for k in (1..=30).map(f64::from) {
            term *= (2.0 * k - 1.0).powi(2) / (8.0 * k * x);
            sums = [sums[0] + term, sums[1] + k * term, sums[2] + k * (k + 1.0) * term];
            if term < 1e-18 {
                break;
            }
        }
        let (first, second) = (sums[1] / sums[0], sums[2] / sums[0]);
        let (ratio, ratio_slope) = (1.0 - (0.5 + first) / x, (0.5 + second - first * first) / s);
        [x + (sums[0] / (TAU * x).sqrt()).ln(), 0.5 * ratio / x, (ratio_slope - ratio / x) / (4.0 * s)]
    } else {
        [s, 0.0, 0.0]
    }
}

/// ln I₀(x), the modified Bessel function of the first kind.
pub fn ln_bessel_i0(x: f64) -> f64 {
    bessel(x * x)[0]
}

/// ln I₀(√s).
pub fn ln_bessel_i0_sqrt(s: f64) -> f64 {
    bessel(s)[0]
}

/// The derivative of [`ln_bessel_i0_sqrt`].
pub fn ln_bessel_i0_sqrt_slope(s: f64) -> f64 {
    bessel(s)[1]
}

/// The second derivative of [`ln_bessel_i0_sqrt`].
pub fn ln_bessel_i0_sqrt_curvature(s: f64) -> f64 {
    bessel(s)[2]
}
