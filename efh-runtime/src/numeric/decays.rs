//! eˣ in lines, for the sigmoids and the softmaxes of the kernels.

use std::f64::consts::LOG2_E;

use super::{Float, Line, Registers, line_length};

#[inline(always)]
fn constant<R: Registers, T: Float>(registers: R, value: f64) -> T::Line<R> {
    T::Line::splat(registers, T::from_f64(value))
}

/// eˣ for an x that is too small to overflow. Results below the smallest normal number may come out as 0.
///
/// The lines go through the polynomial together, since one alone would wait for each step.
#[inline(always)]
pub fn exp_within_range<R: Registers, T: Float, const N: usize>(
    registers: R,
    mut lines: [T::Line<R>; N],
) -> [T::Line<R>; N] {
    let constant = constant::<R, T>;
    // Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    let rounder = constant(registers, ((3u64 << (T::MANTISSA - 1)) + T::BIAS as u64) as f64);
    let ([high, low], last, one) = (T::LN_2, T::EXP.len() - 1, constant(registers, 1.0));
    let (mut reduced, mut sums) = (lines, [constant(registers, T::EXP[last]); N]);
    for index in 0..N {
        // Here the power of two has an exponent field of zero, and so is 0.
        let x = constant(registers, 1.0 - T::OVERFLOW).max(lines[index]);
        let rounded = x.mul_add(constant(registers, LOG2_E), rounder);
        let n = rounded - rounder;
        reduced[index] = n.mul_add(constant(registers, -low), n.mul_add(constant(registers, -high), x));
        lines[index] = rounded.into_exponent();
    }
    for degree in (0..last).rev() {
        for index in 0..N {
            sums[index] = sums[index].mul_add(reduced[index], constant(registers, T::EXP[degree]));
        }
    }
    for index in 0..N {
        lines[index] = sums[index].mul_add(reduced[index], one).mul_add(reduced[index], one) * lines[index];
    }
    lines
}

/// Replaces each x ≤ 0, in whole vectors, with eˣ.
#[inline(always)]
pub fn decays<R: Registers, T: Float>(registers: R, values: &mut [T]) {
    const ABREAST: usize = 3;
    let length = line_length::<T>();
    let mut runs = values.chunks_exact_mut(ABREAST * length);
    for run in &mut runs {
        let mut lines = [T::Line::load(registers, run); ABREAST];
        for index in 1..ABREAST {
            lines[index] = T::Line::load(registers, &run[index * length..]);
        }
        let lines = exp_within_range::<R, T, ABREAST>(registers, lines);
        for index in 0..ABREAST {
            lines[index].store(&mut run[index * length..]);
        }
    }
    for rest in runs.into_remainder().chunks_mut(length) {
        exp_within_range::<R, T, 1>(registers, [T::Line::load(registers, rest)])[0].store(rest);
    }
}

/// ln Σ exp, without overflow. NaN is passed on.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if largest.is_finite() { largest } else { 0.0 };
    // Below this, a term is lost in the rounding of the largest.
    let term = |value: f64| if value < -40.0 { 0.0 } else { value.exp() };
    shift + values.iter().map(|value| term(value - shift)).sum::<f64>().ln()
}
