use std::array;

use fearless_simd::{Simd, dispatch};

use crate::numeric::elementary::{self, Binary};
use crate::numeric::format::Format;
use crate::numeric::lanes::{DoubleLanes, SingleLanes};
use crate::numeric::{Draws, Float, LANES, Real, Stream, Vector, levels, on_lanes};

/// Every magnitude of either sign, the whole range of exp, and the special values.
fn arguments<T: Float>() -> Vec<T> {
    let mut stream = Stream::new(1, [0; 3]);
    let mut all = vec![0.0, 1.0, 0.5, 2.0, 88.7, 88.8, 709.7, 709.8, T::LARGEST, f64::INFINITY, f64::NAN];
    all.extend((-1075..1024).map(|exponent| f64::from(exponent).exp2() * (1.0 + stream.uniform())));
    all.extend((1..54).flat_map(|bit| [1.0, -1.0].map(|sign| 1.0 + sign * f64::from(-bit).exp2())));
    for reach in [1.0, 4.0, 110.0, 750.0] {
        all.extend((0..3000).map(|_| reach * stream.uniform()));
    }
    all.into_iter().flat_map(|x| [x, -x]).map(T::from_f64).collect()
}

/// Holds `function` to 3 ε of relative error. A subnormal result may be off by `floor` besides.
fn compare<S: Simd, V: Vector<S>>(
    simd: S,
    name: &str,
    function: fn(V) -> V,
    truth: fn(f64) -> f64,
    floor: f64,
) {
    for x in arguments::<V::Element>().as_chunks().0 {
        for (x, got) in x.iter().zip(function(V::load(simd, x)).to_array()) {
            let (got, exact) = (got.to_f64(), truth(x.to_f64()));
            let rounded = V::Element::from_f64(exact).to_f64();
            let slack = if exact.abs() < floor / V::Element::EPSILON { floor } else { 0.0 };
            let close = match rounded.is_finite() {
                true => (got - exact).abs() <= 3.0 * V::Element::EPSILON * exact.abs() + slack,
                false => got == rounded || (got.is_nan() && exact.is_nan()),
            };
            assert!(close, "{name}({x:?}) = {got:e}, not {exact:e}, in {} at {simd:?}", V::Element::NAME);
        }
    }
}

/// Moves any number to where a uniform draw may lie, in either precision.
fn inside_unit_interval<R: Real>(u: R) -> R {
    R::select(u.below(u.constant(1.0)), u.max(u.constant(1e-30)), u.constant(0.5))
}

fn compare_all<S: Simd, V: Binary<S>>(simd: S) {
    let two_subnormal_steps = 2.0 * V::Format::SMALLEST * V::Element::EPSILON;
    macro_rules! each {
        ($floor:expr; $($name:ident),*) => {$(
            // A debug build's method may run at another level than the one asked for.
            compare::<S, V>(simd, stringify!($name), elementary::$name, Real::$name, $floor);
            compare::<S, V>(simd, stringify!($name), Real::$name, Real::$name, $floor);
        )*};
    }
    each!(two_subnormal_steps; exp, exp_m1, ln, ln_1p, ln_1m_exp, softplus, tanh);
    compare::<S, V>(simd, "sigmoid", |x| flush(elementary::sigmoid(x)), flush_sigmoid::<V::Format>, 0.0);
    compare::<S, V>(simd, "sigmoid", |x| flush(x.sigmoid()), flush_sigmoid::<V::Format>, 0.0);
    let rayleigh = |u: f64| (-2.0 * inside_unit_interval(u).ln()).sqrt();
    compare::<S, V>(simd, "rayleigh", |u| elementary::rayleigh(inside_unit_interval(u)), rayleigh, 0.0);
    compare::<S, V>(simd, "floor", Real::floor, f64::floor, 0.0);
    compare::<S, V>(simd, "sqrt", Real::sqrt, f64::sqrt, 0.0);
    compare::<S, V>(simd, "abs", Real::abs, f64::abs, 0.0);
}

/// The sigmoid promises nothing below the smallest normal number but to stay below it.
fn flush<S: Simd, V: Binary<S>>(y: V) -> V {
    y.max(y.constant(V::Format::SMALLEST))
}

fn flush_sigmoid<F: Format>(x: f64) -> f64 {
    Real::max(x.sigmoid(), F::SMALLEST)
}

#[test]
fn elementary_functions_keep_their_relative_accuracy() {
    for level in levels() {
        dispatch!(level.lanes, simd => compare_all::<_, SingleLanes<_>>(simd));
        dispatch!(level.lanes, simd => compare_all::<_, DoubleLanes<_>>(simd));
    }
}

#[test]
fn scalar_functions_match_their_definitions_and_limits() {
    let close = |got: f64, exact: f64| assert!((got / exact - 1.0).abs() < 1e-12, "{got}, not {exact}");
    for x in [-3.0, -0.8, -0.1, 0.4, 5.0f64] {
        close(x.softplus(), (1.0 + x.exp()).ln());
        close(x.sigmoid(), 1.0 / (1.0 + (-x).exp()));
        close((-x.abs()).ln_1m_exp(), (1.0 - (-x.abs()).exp()).ln());
    }
    close((-30.0).softplus(), 9.357622968840175e-14);
    close(800.0.softplus(), 800.0);
    close((-700.0).sigmoid(), (-700f64).exp());
    close((-1e-20).ln_1m_exp(), 1e-20f64.ln());
    close((-50.0).ln_1m_exp(), -(-50f64).exp());
    assert!([f64::NAN.softplus(), f64::NAN.sigmoid(), 1.0.ln_1m_exp()].iter().all(|y| y.is_nan()));
}

fn check_angles<S: Simd, V: Binary<S>>(simd: S) {
    for step in -512..=512 {
        let turns = V::splat(simd, Float::from_f64(f64::from(step) / 1024.0));
        let (sine, cosine) = (std::f64::consts::PI * f64::from(step) / 1024.0).sin_cos();
        for (got, exact) in [(elementary::sine_pi(turns), sine), (elementary::cosine_pi(turns), cosine)] {
            assert!((got.to_array()[0].to_f64() - exact).abs() < 3.0 * V::Element::EPSILON, "at {step}");
        }
    }
}

#[test]
fn sine_and_cosine_are_right_to_rounding() {
    for level in levels() {
        dispatch!(level.lanes, simd => check_angles::<_, SingleLanes<_>>(simd));
        dispatch!(level.lanes, simd => check_angles::<_, DoubleLanes<_>>(simd));
    }
}

fn check_lanes<S: Simd, V: Vector<S>>(simd: S) {
    let plain = [3.0, -1.0, 4.0, 1.5, -5.0, 9.0, 2.0, 6.0];
    let x = V::load(simd, &plain.map(Float::from_f64));
    let read = |vector: V| vector.to_array().map(Float::to_f64);
    assert_eq!((x.sum().to_f64(), x.largest().to_f64()), (19.5, 9.0));
    assert_eq!(read(x.mul_add(x, -x) / 2.0 - 1.0), plain.map(|x| (x * x - x) / 2.0 - 1.0));
    assert_eq!(V::bitmask(x.below(x.constant(2.0))), 0b0001_1010);
    assert_eq!(V::bitmask(!x.at_most(x.constant(2.0))), 0b1010_0101);
    for count in (0..=LANES + 1).chain([usize::MAX]) {
        let kept = V::select(V::first_lanes(simd, count), x, x.constant(0.0));
        assert_eq!(read(kept), array::from_fn(|lane| if lane < count { plain[lane] } else { 0.0 }));
    }
    let [difference, product] = V::each_lane([x, x + 1.0], |[a, b]| [b - a, a * b]);
    assert_eq!((read(difference), read(product)), ([1.0; LANES], plain.map(|x| x * (x + 1.0))));
    assert_eq!((read(x.min(-x)), read(x.max(-x))), (plain.map(|x| -x.abs()), plain.map(f64::abs)));
    let (low, high) = x.interleave(-x);
    assert_eq!([read(low), read(high)].concat(), plain.map(|x| [x, -x]).concat());
    let (powers, mantissas) = x.abs().split();
    assert_eq!(read(powers), plain.map(|x| x.abs().log2().round()));
    assert_eq!(read(mantissas), plain.map(|x| x.abs() / x.abs().log2().round().exp2()));
    assert_eq!(V::bitmask(x.equals(x.abs())), 0b1110_1101);
    let nan = x.constant(f64::NAN);
    assert!([x.min(nan), nan.min(x), x.max(nan), nan.max(x)].into_iter().flat_map(read).all(f64::is_nan));
}

#[test]
fn lanes_compare_select_and_reduce() {
    for level in levels() {
        dispatch!(level.lanes, simd => check_lanes::<_, SingleLanes<_>>(simd));
        dispatch!(level.lanes, simd => check_lanes::<_, DoubleLanes<_>>(simd));
    }
    on_lanes!(simd => check_lanes::<_, SingleLanes<_>>(simd));
}
