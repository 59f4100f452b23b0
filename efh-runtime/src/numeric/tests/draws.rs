use fearless_simd::{Simd, dispatch};
use rand::Rng;

use crate::numeric::{Draws, Float, LANES, Level, Stream, Vector, levels};

const VECTORS: usize = 1 << 14;

#[derive(Clone, Copy)]
enum Law {
    Uniform,
    Normal,
}

impl Law {
    fn cdf(self, x: f64) -> f64 {
        match self {
            Law::Uniform => x,
            Law::Normal => libm::erfc(-x / std::f64::consts::SQRT_2) / 2.0,
        }
    }
}

fn draw<T: Float>(level: Level, stream: &mut Stream, law: Law, vectors: usize) -> Vec<f64> {
    fn at<S: Simd, T: Float>(simd: S, stream: &mut Stream, law: Law, vectors: usize) -> Vec<f64> {
        let mut draws = T::Lanes::draws(simd, stream);
        let next = |_| match law {
            Law::Uniform => draws.uniform().to_array(),
            Law::Normal => draws.normal().to_array(),
        };
        (0..vectors).flat_map(next).map(T::to_f64).collect()
    }
    dispatch!(level.lanes, simd => at::<_, T>(simd, stream, law, vectors))
}

/// Kolmogorov's limit gives P(√n D > t) ≈ 2 exp(−2t²), which is 10⁻⁴ at t = 2.23.
pub fn assert_uniform(values: impl IntoIterator<Item = f64>) {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    let gaps = values.iter().enumerate().map(|(rank, p)| (p - (rank as f64 + 0.5) / n).abs() + 0.5 / n);
    let statistic = n.sqrt() * gaps.fold(0.0, f64::max);
    assert!(statistic < 2.23 && values.iter().all(|&p| 0.0 < p && p < 1.0), "√n D = {statistic}");
}

fn check_laws<T: Float>() {
    for law in [Law::Uniform, Law::Normal] {
        let values = draw::<T>(Level::best(), &mut Stream::new(7, [1, 2, 3]), law, VECTORS);
        let p: Vec<f64> = values.iter().map(|&x| law.cdf(x)).collect();
        assert_uniform(p.iter().copied());
        // The outermost hundredth, on its own.
        assert_uniform(p.iter().map(|p| 200.0 * p.min(1.0 - p)).filter(|&tail| tail < 1.0));
        // The square of the larger of two independent uniforms is uniform: across lanes, and in time.
        for lag in [1, LANES] {
            assert_uniform(p.chunks(2 * lag).map(|pair| pair[0].max(pair[lag]).powi(2)));
        }
    }
}

#[test]
fn vector_draws_follow_their_laws_independently() {
    check_laws::<f32>();
    check_laws::<f64>();
}

#[test]
fn scalar_draws_follow_their_laws() {
    let mut stream = Stream::new(7, [0; 3]);
    assert_uniform((0..VECTORS).map(|_| stream.uniform()));
    assert_uniform((0..VECTORS).map(|_| Law::Normal.cdf(stream.normal())));
}

fn check_levels<T: Float>() {
    let at = |level, law| draw::<T>(level, &mut Stream::new(3, [0; 3]), law, 1000);
    for level in levels() {
        assert_eq!(at(level, Law::Uniform), at(Level::best(), Law::Uniform));
        // Fused multiplication changes the last bits. The radius is below 5 in this many draws.
        for (a, b) in at(level, Law::Normal).into_iter().zip(at(Level::best(), Law::Normal)) {
            assert!((a - b).abs() < 5.0 * 6.0 * T::EPSILON, "{a} and {b}");
        }
    }
}

#[test]
fn every_level_draws_the_same_numbers() {
    check_levels::<f32>();
    check_levels::<f64>();
}

#[test]
fn a_stream_resumes_where_its_draws_stopped() {
    let mut stream = Stream::new(5, [0; 3]);
    let whole = draw::<f32>(Level::best(), &mut stream.clone(), Law::Uniform, 5);
    assert_eq!(
        whole,
        [2, 3].map(|count| draw::<f32>(Level::best(), &mut stream, Law::Uniform, count)).concat()
    );
}

#[test]
fn neighbouring_paths_give_unrelated_streams() {
    let streams = (0..4096).map(|n| Stream::new(n % 8, [n / 8 % 8, n / 64 % 8, n / 512]));
    assert_uniform(
        streams.clone().flat_map(|mut stream| draw::<f32>(Level::best(), &mut stream, Law::Uniform, 1)),
    );
    let firsts: std::collections::HashSet<u64> = streams.map(|mut stream| stream.next_u64()).collect();
    assert_eq!(firsts.len(), 4096);
}

#[test]
fn each_lane_is_xoshiro128_plus_plus() {
    // The reference implementation's first outputs from the state 1, 2, 3, 4.
    let reference = [641u32, 1573767, 3222811527, 3517856514];
    let mut stream = Stream::new(0, [0; 3]);
    stream.lanes = [1, 2, 3, 4].map(|word| [word; LANES]);
    let drawn = draw::<f32>(Level::best(), &mut stream, Law::Uniform, 4);
    for (u, bits) in drawn.into_iter().step_by(LANES).zip(reference) {
        assert!((u * 2f64.powi(32) / f64::from(bits) - 1.0).abs() < f64::from(f32::EPSILON));
    }
}

#[test]
fn extreme_bits_stay_inside_the_open_interval() {
    // The first state yields only zero bits. The second yields ones, which f32 would round up to 1.
    for state in [[0; 4], [0, 0, 0, u32::MAX]] {
        let mut stream = Stream::new(0, [0; 3]);
        stream.lanes = state.map(|word| [word; LANES]);
        for draw in [draw::<f32>, draw::<f64>] {
            assert!(
                draw(Level::best(), &mut stream.clone(), Law::Uniform, 1).iter().all(|&u| 0.0 < u && u < 1.0)
            );
            assert!(draw(Level::best(), &mut stream.clone(), Law::Normal, 2).iter().all(|z| z.is_finite()));
        }
    }
}
