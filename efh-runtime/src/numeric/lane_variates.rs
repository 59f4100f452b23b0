//! Basic draws that have parameters, for every lane of a vector at once. An invalid parameter gives NaN.

use fearless_simd::Simd;

use super::{Draws, Float, LANES, Stream, Vector, variates};

/// Above this rate, counting arrivals is slower than the scalar sampler. Its exponential fits in `f32`.
const MOST_ARRIVALS: f64 = 64.0;

/// The same for the mean of a binomial draw, and the trials that `f32` counts exactly.
const MOST_SUCCESSES: f64 = 24.0;
const MOST_TRIALS: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// Within this of zero, twelve terms of the series of ln(1 + t) from t⁴ on are exact to rounding.
const SERIES_REACH: f64 = 1.0 / 16.0;

/// The arrivals of a Poisson process, by the method in Knuth's *Seminumerical Algorithms*: there is one for
/// each factor that leaves exp(rate) u₁ u₂ ⋯ above 1.
///
/// The product is carried less 1, which keeps the digits of a tiny rate.
#[inline(always)]
pub fn poisson<S: Simd, V: Vector<S>>(draws: &mut impl Draws<V>, rate: V) -> V {
    let (zero, one) = (rate.constant(0.0), rate.constant(1.0));
    // The first arrival needs a uniform below 1 − exp(−rate), and so below the rate. Most small rates end here.
    let mut uniform = draws.uniform();
    if V::bitmask(!(zero.at_most(rate) & rate.at_most(uniform))) == 0 {
        return zero;
    }
    let is_counted = zero.at_most(rate) & rate.at_most(rate.constant(MOST_ARRIVALS));
    let (mut excess, mut count) = (V::select(is_counted, rate, zero).exp_m1(), zero);
    // A uniform is finest near 0. So a small rate, whose rare event is an arrival, takes 1 − u as its factor.
    let flip = V::select(rate.below(one), one, zero);
    let sign = one - flip - flip;
    loop {
        // Two steps at a time, so that the branch is seldom mispredicted.
        for uniform in [uniform, draws.uniform()] {
            excess = excess.mul_add(uniform.mul_add(sign, flip), uniform.mul_add(sign, flip - one));
            count = count + V::select(zero.below(excess), one, zero);
        }
        if V::bitmask(zero.below(excess)) == 0 {
            break;
        }
        uniform = draws.uniform();
    }
    if V::bitmask(!is_counted) == 0 {
        return count;
    }
    let others = poisson_one_by_one(V::select(is_counted, zero, rate).to_array(), draws.stream());
    V::select(is_counted, count, rate.with_lanes(&others))
}

#[cold]
#[inline(never)]
fn poisson_one_by_one<T: Float>(rates: [T; LANES], stream: &mut Stream) -> [T; LANES] {
    rates.map(|rate| T::from_f64(variates::poisson(rate.to_f64(), stream)))
}

/// The successes of a binomial draw, by adding up the geometric gaps between them until the trials run out.
#[inline(always)]
pub fn binomial<S: Simd, V: Vector<S>>(draws: &mut impl Draws<V>, trials: V, probability: V) -> V {
    let (zero, one) = (trials.constant(0.0), trials.constant(1.0));
    let is_whole =
        zero.at_most(trials) & trials.equals(trials.floor()) & trials.below(trials.constant(MOST_TRIALS));
    let is_counted = is_whole
        & zero.at_most(probability)
        & probability.at_most(one)
        & (trials * probability).at_most(trials.constant(MOST_SUCCESSES));
    // A uniform is finest near 0, and there it stands for a short gap, which is the rare event of a small probability.
    let (spacing, mut left, mut count) =
        (-one / (-probability).ln_1p().abs(), V::select(is_counted, trials, zero), zero);
    while V::bitmask(zero.below(left)) != 0 {
        left = left - ((-draws.uniform()).ln_1p() * spacing).floor() - one;
        count = count + V::select(zero.at_most(left), one, zero);
    }
    if V::bitmask(!is_counted) == 0 {
        return count;
    }
    let others = binomial_one_by_one(
        [V::select(is_counted, zero, trials).to_array(), probability.to_array()],
        draws.stream(),
    );
    V::select(is_counted, count, trials.with_lanes(&others))
}

#[cold]
#[inline(never)]
fn binomial_one_by_one<T: Float>(
    [trials, probabilities]: [[T; LANES]; 2],
    stream: &mut Stream,
) -> [T; LANES] {
    std::array::from_fn(|lane| {
        T::from_f64(variates::binomial(trials[lane].to_f64(), probabilities[lane].to_f64(), stream))
    })
}

/// The logarithm of a gamma draw, by Marsaglia and Tsang's method: it proposes d (1 + t)³ for a normal t.
#[inline(always)]
pub fn log_gamma<S: Simd, V: Vector<S>>(draws: &mut impl Draws<V>, shape: V) -> V {
    let (zero, one) = (shape.constant(0.0), shape.constant(1.0));
    let (is_valid, is_small) = (zero.below(shape), shape.below(one));
    let d = V::select(is_small, shape + 1.0, shape) - 1.0 / 3.0;
    let spread = shape.constant(1.0 / 3.0) / d.sqrt();
    let (mut pending, mut logarithm) = (is_valid & shape.below(shape.constant(f64::INFINITY)), zero);
    while V::bitmask(pending) != 0 {
        let normal = draws.normal();
        let t = normal * spread;
        let ln_1p = t.ln_1p();
        // Where t < −1 the ratio is NaN, which rejects.
        let log_ratio = normal * normal * remainder(t, ln_1p) * (1.0 / 3.0);
        let is_accepted = pending & draws.uniform().ln().below(log_ratio);
        logarithm = V::select(is_accepted, ln_1p * 3.0, logarithm);
        pending = pending & !is_accepted;
    }
    logarithm = logarithm + d.ln();
    if V::bitmask(is_small) != 0 {
        // Gamma(shape) is Gamma(shape + 1) U^(1 / shape), and only the second factor can underflow.
        logarithm = logarithm + V::select(is_small, draws.uniform().ln() / shape, zero);
    }
    V::select(is_valid, logarithm, shape.constant(f64::NAN))
}

/// (ln(1 + t) − t + t²/2 − t³/3) / t², which would cancel at the small t of a large shape.
#[inline(always)]
pub(super) fn remainder<S: Simd, V: Vector<S>>(t: V, ln_1p: V) -> V {
    let mut series = t.constant(0.0);
    for power in [15.0, 14.0, 13.0, 12.0, 11.0, 10.0, 9.0, 8.0, 7.0, 6.0, 5.0, 4.0] {
        series = series.mul_add(-t, t.constant(-1.0 / power));
    }
    let direct = (ln_1p - t) / (t * t) + 0.5 - t * (1.0 / 3.0);
    V::select(t.abs().below(t.constant(SERIES_REACH)), series * t * t, direct)
}
