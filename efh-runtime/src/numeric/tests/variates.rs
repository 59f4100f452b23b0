//! Poisson, binomial and gamma draws against their distribution functions.

use fearless_simd::dispatch;

use super::draws::assert_uniform;
use crate::numeric::{Draws, Float, LANES, Level, Real, Stream, Vector, lane_variates, levels};
use efh_theory::special::ln_gamma;

const VECTORS: usize = 20_001;

#[derive(Clone, Copy)]
enum Law {
    Poisson,
    LogGamma,
    /// With so many trials.
    Binomial(f64),
}

/// The draws of each lane.
fn draw<T: Float>(level: Level, law: Law, parameters: [f64; LANES], vectors: usize) -> [Vec<f64>; LANES] {
    let mut stream = Stream::new(11, [0; 3]);
    let mut drawn: Vec<[T; LANES]> = Vec::with_capacity(vectors);
    dispatch!(level.lanes, simd => {
            let (mut draws, parameters) = (T::Lanes::draws(simd, &mut stream), parameters.map(T::from_f64));
            let parameters = T::Lanes::load(simd, &parameters);
            for index in 0..vectors {
                // A method may call a copy that is compiled for another level, so the two ways take turns.
                let vector = match (law, index % 2) {
                    (Law::Poisson, 0) => draws.poisson(parameters),
                    (Law::Poisson, _) => lane_variates::poisson(&mut draws, parameters),
                    (Law::Binomial(trials), _) => draws.binomial(parameters.constant(trials), parameters),
    (Law::LogGamma, 0) => draws.log_gamma(parameters),
                    (Law::LogGamma, _) => lane_variates::log_gamma(&mut draws, parameters),
                };
                drawn.push(vector.to_array());
            }
        });
    std::array::from_fn(|lane| drawn.iter().map(|vector| vector[lane].to_f64()).collect())
}

fn poisson_mass(rate: f64, count: f64) -> f64 {
    (count * rate.ln() - rate - ln_gamma(count + 1.0)).exp()
}

/// P(X ≤ x) for a gamma X, from its power series, at the logarithm of x.
fn gamma_distribution(shape: f64, logarithm: f64) -> f64 {
    let (x, mut term, mut sum, mut next) = (logarithm.exp(), 1.0, 1.0, shape + 1.0);
    while term > 1e-12 * sum {
        term *= x / next;
        sum += term;
        next += 1.0;
    }
    (sum * (shape * logarithm - x - ln_gamma(shape + 1.0)).exp()).min(1f64.next_down())
}

/// A count, spread evenly over its step of the distribution function, is uniform.
fn check_poisson<T: Float>(level: Level) {
    let (rates, mut stream) = ([0.02, 0.6, 1.0, 3.7, 17.0, 64.0, 64.5, 900.0], Stream::new(2, [0; 3]));
    for (rate, counts) in rates.into_iter().zip(draw::<T>(level, Law::Poisson, rates, VECTORS)) {
        let mut below = vec![0.0];
        (0..1200).for_each(|count| below.push(below[count] + poisson_mass(rate, count as f64)));
        assert!(counts.iter().all(|count| count.fract() == 0.0));
        assert_uniform(counts.iter().map(|&k| below[k as usize] + stream.uniform() * poisson_mass(rate, k)));
    }
}

/// The same, on both sides of the switch to the scalar sampler.
fn check_binomial<T: Float>(level: Level) {
    let (chances, mut stream) = ([0.0001, 0.004, 0.024, 0.025, 0.3, 0.5, 0.8, 0.99], Stream::new(3, [0; 3]));
    for n in [1.0, 7.0, 1000.0] {
        for (p, counts) in chances.into_iter().zip(draw::<T>(level, Law::Binomial(n), chances, VECTORS / 4)) {
            let mass = |k: f64| {
                (ln_gamma(n + 1.0) - ln_gamma(k + 1.0) - ln_gamma(n - k + 1.0)
                    + k * p.ln()
                    + (n - k) * (1.0 - p).ln())
                .exp()
            };
            let mut below = vec![0.0];
            (0..n as usize).for_each(|count| below.push(below[count] + mass(count as f64)));
            assert_uniform(counts.iter().map(|&k| below[k as usize] + stream.uniform() * mass(k)));
        }
    }
    let [none, all, below, above, ..] =
        draw::<T>(level, Law::Binomial(5.0), [0.0, 1.0, -0.1, 1.1, 0.5, 0.5, 0.5, 0.5], 1);
    assert!((none[0], all[0]) == (0.0, 5.0) && below[0].is_nan() && above[0].is_nan());
}

#[test]
fn binomial_draws_follow_their_law_at_every_level() {
    for level in levels() {
        check_binomial::<f32>(level);
        check_binomial::<f64>(level);
    }
}

fn check_gamma<T: Float>(level: Level) {
    let shapes = [0.002, 0.3, 0.999, 1.0, 1.7, 9.0, 40.0, 3000.0];
    for (shape, logarithms) in shapes.into_iter().zip(draw::<T>(level, Law::LogGamma, shapes, VECTORS)) {
        assert_uniform(logarithms.iter().map(|&logarithm| gamma_distribution(shape, logarithm)));
    }
}

#[test]
fn poisson_and_gamma_draws_follow_their_laws_at_every_level() {
    for level in levels() {
        for check in [check_poisson::<f32>, check_poisson::<f64>, check_gamma::<f32>, check_gamma::<f64>] {
            check(level);
        }
    }
}

/// A rare event's tally is Poisson, and may be five of its deviations off.
#[test]
fn rare_counts_have_their_frequencies() {
    const VECTORS: usize = 1 << 18;
    for (rate, count) in [(5e-5, 1.0), (0.01, 2.0), (0.9, 7.0), (10.0, 0.0), (10.0, 25.0)] {
        let drawn = draw::<f32>(Level::best(), Law::Poisson, [rate; LANES], VECTORS).concat();
        let found = drawn.iter().filter(|&&drawn| drawn == count).count() as f64;
        let expected = drawn.len() as f64 * poisson_mass(rate, count);
        assert!(
            (found - expected).abs() < 5.0 * expected.sqrt(),
            "{count} at {rate}: {found}, not {expected}"
        );
    }
}

#[test]
fn events_rarer_than_the_rounding_of_one_still_happen() {
    for level in levels() {
        // From this state the first uniform is 641 / 2³², which is 1.4924e-7.
        let mut stream = Stream::new(0, [0; 3]);
        stream.lanes = [1, 2, 3, 4].map(|word| [word; LANES]);
        let rates = [1e-30, 1.492e-7, 1.493e-7, 1e-6, 15.717, 15.718, 0.0, 0.0];
        let counts = dispatch!(level.lanes, simd => {
            let rates = <f32 as Float>::Lanes::load(simd, &rates);
            lane_variates::poisson(&mut <f32 as Float>::Lanes::draws(simd, &mut stream), rates).to_array()
        });
        assert_eq!(counts, [0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 0.0, 0.0]);
    }
}

fn check_extremes<T: Float>(level: Level) {
    let parameters = [0.0, 1e-30, 1e30, f64::INFINITY, -1e-9, f64::NEG_INFINITY, f64::NAN, 2.0];
    let [counts, logarithms] = [Law::Poisson, Law::LogGamma].map(|law| draw::<T>(level, law, parameters, 99));
    assert!(counts[..2].concat().iter().all(|&count| count == 0.0));
    assert!(counts[2].iter().all(|count| (count / 1e30 - 1.0).abs() < 1e-6));
    assert!(counts[3].iter().all(|count| !count.is_finite()));
    assert!(logarithms[1].iter().all(|&logarithm| logarithm < -1e20 && logarithm.is_finite()));
    assert!(logarithms[2].iter().all(|logarithm| (logarithm - 1e30f64.ln()).abs() < 1e-4));
    assert!(logarithms[3].iter().all(|&logarithm| logarithm == f64::INFINITY));
    assert!(
        [&counts[4..7], &logarithms[4..7], &logarithms[..1]].concat().concat().iter().all(|x| x.is_nan())
    );
    assert!(counts[7].iter().chain(&logarithms[7]).all(|x| x.abs() < 20.0));
}

#[test]
fn extreme_and_invalid_parameters_affect_only_their_lanes() {
    for level in levels() {
        check_extremes::<f32>(level);
        check_extremes::<f64>(level);
    }
}

/// The skew of the logarithm is −1/√shape, far below what this many draws can show.
#[test]
fn a_huge_shape_keeps_its_spread() {
    for level in levels() {
        let logarithms = draw::<f64>(level, Law::LogGamma, [1e18; LANES], 2001).concat();
        let scores = logarithms.iter().map(|logarithm| (logarithm - 1e18f64.ln()) * 1e9);
        assert_uniform(scores.map(|score| libm::erfc(-score / std::f64::consts::SQRT_2) / 2.0));
    }
}

#[test]
fn the_gamma_ratio_matches_its_series() {
    for level in levels() {
        for t in [-0.5, -0.07, -0.06, -1e-9, 1e-4, 0.06, 0.07, 0.5_f64] {
            let exact: f64 = (4..70).rev().map(|power| -(-t).powi(power - 2) / f64::from(power)).sum();
            let found = dispatch!(level.lanes, simd => {
                let t = <f64 as Float>::Lanes::splat(simd, t);
                lane_variates::remainder(t, t.ln_1p()).to_array()[0]
            });
            assert!((found / exact - 1.0).abs() < 1e-11, "at {t}: {found}, not {exact}");
        }
    }
}

fn check_levels<T: Float>() {
    let parameters = [0.02, 0.6, 1.0, 3.7, 17.0, 64.0, 64.5, 900.0];
    let at = |level, law| draw::<T>(level, law, parameters, 101).concat();
    for level in levels() {
        assert_eq!(at(level, Law::Poisson), at(Level::best(), Law::Poisson));
        // Fused multiplication changes the last bits, which ln(1 + t) magnifies near t = −1.
        for (a, b) in at(level, Law::LogGamma).into_iter().zip(at(Level::best(), Law::LogGamma)) {
            assert!((a - b).abs() < 200.0 * T::EPSILON * a.abs().max(1.0), "{a} and {b}");
        }
    }
}

#[test]
fn every_level_draws_the_same_counts_and_logarithms() {
    check_levels::<f32>();
    check_levels::<f64>();
}
