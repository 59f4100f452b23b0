//! eˣ for many x ≤ 0 at once, which is most of a softmax.

use std::f64::consts::LOG2_E;

use fearless_simd::{Level, Simd};

use super::elementary::Binary;
use super::format::Format;
use super::lanes::DoubleLanes;
use super::{LANES, Real, Vector, on_lanes};

/// Its power of two has an exponent field of zero, and so is 0.
const LOWEST: f64 = -709.0;
/// The vectors that go through the polynomial together, since one alone would wait for each step.
const ABREAST: usize = 3;

/// Replaces each x ≤ 0, in whole vectors, with eˣ. Results below the smallest normal number may come out as 0.
pub fn decays(level: Level, values: &mut [f64]) {
    let (runs, rest) = values.as_chunks_mut::<LANES>().0.as_chunks_mut::<ABREAST>();
    on_lanes!(level, simd => {
        for run in runs {
            decay(simd, run);
        }
        for vector in rest {
            decay(simd, std::array::from_mut(vector));
        }
    });
}

#[inline(always)]
fn decay<S: Simd, const N: usize>(simd: S, vectors: &mut [[f64; LANES]; N]) {
    let one = DoubleLanes::splat(simd, 1.0);
    // Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    let rounder = one.constant(((3u64 << (f64::MANTISSA - 1)) + f64::BIAS as u64) as f64);
    let [high, low] = <f64 as Format>::LN_2;
    let mut reduced = [one; N];
    for index in 0..N {
        let x = DoubleLanes::load(simd, &vectors[index]);
        let x = DoubleLanes::select(x.below(x.constant(LOWEST)), x.constant(LOWEST), x);
        let rounded = x.mul_add(x.constant(LOG2_E), rounder);
        let n = rounded - rounder;
        reduced[index] = n.mul_add(x.constant(-low), n.mul_add(x.constant(-high), x));
        rounded.into_exponent().store(&mut vectors[index]);
    }
    let last = f64::EXP.len() - 1;
    let mut sums = [one.constant(f64::EXP[last]); N];
    for degree in (0..last).rev() {
        for index in 0..N {
            sums[index] = sums[index].mul_add(reduced[index], one.constant(f64::EXP[degree]));
        }
    }
    for index in 0..N {
        let power = DoubleLanes::load(simd, &vectors[index]);
        (sums[index].mul_add(reduced[index], one).mul_add(reduced[index], one) * power)
            .store(&mut vectors[index]);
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
