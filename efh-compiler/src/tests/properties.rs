//! Random formulas against dual numbers, which share no code with the graph.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::run;
use crate::algebra::Symbol;
use crate::derive::Program;
use crate::model::{Formulas, Scope};

/// A formula's text, with its value and its derivative in `u` at one point.
#[derive(Clone)]
struct Dual(String, f64, f64);

/// ln ∫ eᵘ and the mean of v under eᵘ, where `at` gives u and v. The midpoint rule is exact to rounding for
/// these integrands, which are smooth and either periodic or negligible at both ends.
fn ln_integral(low: f64, high: f64, at: impl Fn(f64) -> (f64, f64)) -> (f64, f64) {
    let step = (high - low) / 600.0;
    let points = (0..600).map(|index| at(low + (f64::from(index) + 0.5) * step));
    let (mass, moment) =
        points.fold((0.0, 0.0), |(mass, moment), (u, v)| (mass + u.exp(), moment + v * u.exp()));
    ((mass * step).ln(), moment / mass)
}

/// Every function is given an argument inside its domain, and exp a bounded one, so that values stay
/// moderate and rounding stays far below the tolerance.
fn random(depth: u32, point: [f64; 2], rng: &mut Xoshiro256PlusPlus) -> Dual {
    if depth == 0 {
        let constant = f64::from(rng.random_range(1..30)) / 10.0;
        return match rng.random_range(0..5) {
            0 => Dual(constant.to_string(), constant, 0.0),
            1 => Dual("v".into(), point[1], 0.0),
            _ => Dual("u".into(), point[0], 1.0),
        };
    }
    let (Dual(f, a, da), Dual(g, b, db)) =
        (random(depth - 1, point, rng), random(rng.random_range(0..depth), point, rng));
    let (exp, dexp) = (a.sin().exp(), a.sin().exp() * a.cos() * da);
    let (e, positive) = (format!("exp(sin({f}))"), 1.0 + b * b);
    let pick = |first: bool| if first { (a, da) } else { (b + 0.013, db) };
    let (text, (value, slope)) = match rng.random_range(0..31) {
        0 => (format!("{f} + {g}"), (a + b, da + db)),
        1 => (format!("{f} - {g}"), (a - b, da - db)),
        2 => (format!("{f} * {g}"), (a * b, da * b + a * db)),
        3 => {
            (format!("{f} / (1 + {g} * {g})"), (a / positive, (da - a * 2.0 * b * db / positive) / positive))
        }
        4 => (format!("-powi({f}, 2) / 3"), (-a * a / 3.0, -2.0 * a * da / 3.0)),
        5 => (format!("ln(1 + {e})"), ((1.0 + exp).ln(), dexp / (1.0 + exp))),
        6 => (format!("{e} / (1 + {e})"), (exp / (1.0 + exp), dexp / (1.0 + exp).powi(2))),
        7 => (format!("ln(1 - 1 / (1 + {e}))"), ((exp / (1.0 + exp)).ln(), dexp / exp / (1.0 + exp))),
        8 => (format!("{e} - 1 + {g}"), (exp - 1.0 + b, dexp + db)),
        9 => (format!("ln({e} + exp(cos({g})))"), {
            let other = b.cos().exp();
            ((exp + other).ln(), (dexp - other * b.sin() * db) / (exp + other))
        }),
        10 => (format!("ln(1 - exp(-1 - {g} * {g}))"), {
            let tail = (-positive).exp();
            ((1.0 - tail).ln(), tail * 2.0 * b * db / (1.0 - tail))
        }),
        11 => (format!("sqrt(1 + {g} * {g})"), (positive.sqrt(), b * db / positive.sqrt())),
        12 => (format!("powi(sqrt({e}), -2)"), (1.0 / exp, -dexp / (exp * exp))),
        13 => (format!("ln(1 + {g} * {g})"), (positive.ln(), 2.0 * b * db / positive)),
        14 => (format!("tanh({f})"), (a.tanh(), da / a.cosh().powi(2))),
        15 => {
            (format!("sigmoid({f}) - sigmoid(-{f})"), ((a / 2.0).tanh(), da / (a / 2.0).cosh().powi(2) / 2.0))
        }
        16 => (format!("abs({f} - 0.013)"), ((a - 0.013).abs(), (a - 0.013).signum() * da)),
        // The offset keeps the two sides from tying, where there is no derivative.
        17 => (format!("min({f}, {g} + 0.013)"), pick(a < b + 0.013)),
        18 => (format!("max({f}, {g} + 0.013)"), pick(a > b + 0.013)),
        19 => (format!("if u > v && !(v <= 0) || u < -1 {{ {f} }} else {{ {g} + 0.013 }}"), {
            pick(point[0] > point[1] && point[1] > 0.0 || point[0] < -1.0)
        }),
        20 => (format!("powf(1 + {g} * {g}, sin({f}))"), {
            let power = positive.powf(a.sin());
            (power, power * (a.cos() * da * positive.ln() + a.sin() * 2.0 * b * db / positive))
        }),
        21 => (format!("acos(sin({f}) / 2)"), {
            ((a.sin() / 2.0).acos(), -a.cos() * da / (4.0 - a.sin().powi(2)).sqrt())
        }),
        22 => (format!("atan2({f}, 1 + {g} * {g})"), {
            (a.atan2(positive), (positive * da - a * 2.0 * b * db) / (a * a + positive * positive))
        }),
        23 => (format!("ln_gamma(3 + {e})"), {
            // Γ(s) is the integral of exp(s t − eᵗ) over all t.
            let (value, mean) = ln_integral(-14.0, 5.0, |t| ((3.0 + exp) * t - t.exp(), t));
            (value, mean * dexp)
        }),
        24 | 25 => {
            // exp(z²) erfc(z) √π / 2 is the integral of exp(−t² − 2 z t) over t > 0; here t = eˢ.
            let (z, dz) = (4.0 * a.sin(), 4.0 * a.cos() * da);
            let (value, mean) =
                ln_integral(-36.0, 3.0, |s| (s - s.exp() * (s.exp() + 2.0 * z), -2.0 * s.exp()));
            let value = value + std::f64::consts::FRAC_2_SQRT_PI.ln();
            if rng.random() {
                (format!("{{ let z = 4 * sin({f}); z * z + ln_erfc(z) }}"), (value, mean * dz))
            } else {
                (format!("ln_erfc(4 * sin({f})) / 8"), ((value - z * z) / 8.0, (mean - 2.0 * z) * dz / 8.0))
            }
        }
        26 | 27 => {
            // I₀(k) is the mean of exp(k cos t) over a circle.
            let (argument, k, dk) = if rng.random() {
                (format!("3 * sin({f})"), 3.0 * a.sin(), 3.0 * a.cos() * da)
            } else {
                (format!("sqrt({e})"), exp.sqrt(), dexp / (2.0 * exp.sqrt()))
            };
            let (value, mean) = ln_integral(0.0, 1.0, |turn| {
                let cosine = (std::f64::consts::TAU * turn).cos();
                (k * cosine, cosine)
            });
            (format!("ln_bessel_i0({argument})"), (value, mean * dk))
        }
        28 => (format!("{{ let w = {e} - 0.2; ln((exp(w) - 1) / w) }}"), {
            let w = exp - 0.2;
            ((w.exp_m1() / w).ln(), (w.exp() / w.exp_m1() - 1.0 / w) * dexp)
        }),
        29 => (format!("ln({e} / ({e} + exp(cos({g}))))"), {
            let other = b.cos().exp();
            ((exp / (exp + other)).ln(), dexp / exp - (dexp - other * b.sin() * db) / (exp + other))
        }),
        _ => (format!("{{ let w = {f} * {g} / 4; w * w * pi }}"), {
            let (w, pi) = (a * b / 4.0, std::f64::consts::PI);
            (w * w * pi, w * (da * b + a * db) * pi / 2.0)
        }),
    };
    Dual(format!("({text})"), value, slope)
}

#[test]
fn rewriting_and_ordering_keep_values_and_derivatives_match_dual_numbers() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..1500 {
        let point = [rng.random_range(-2.0..2.0), rng.random_range(-2.0..2.0)];
        let Dual(text, value, slope) = random(3, point, &mut rng);
        let mut formulas = Formulas::default();
        let [u, v] = [Symbol::Value, Symbol::Parameter(0)].map(|symbol| formulas.graph.symbol(symbol));
        let scope = Scope::default().with("u", u).with("v", v);
        let written = formulas.read(&syn::parse_str(&text).unwrap(), &scope).unwrap();

        let graph = &mut formulas.graph;
        let stable = graph.stabilise(written);
        let [plain_slope, stable_slope] = [written, stable].map(|id| graph.derivative(id, Symbol::Value));
        let nodes = [written, stable, plain_slope, graph.stabilise(stable_slope)];
        let at = |symbol| point[usize::from(symbol != Symbol::Value)];
        let ordered = run(&Program::new(graph, &formulas.names, &nodes), |value| value, at);
        for ((node, ordered), expected) in nodes.into_iter().zip(ordered).zip([value, value, slope, slope]) {
            for found in [graph.evaluate(node, at), ordered] {
                assert!(
                    (found - expected).abs() < 1e-9 * (1.0 + expected.abs()),
                    "{text} at {point:?}: {found}, not {expected}"
                );
            }
        }
        // Every function that can be written has a second derivative.
        let curvature = graph.derivative(nodes[3], Symbol::Value);
        let slope_at = |step: f64| {
            graph.evaluate(nodes[3], |symbol| at(symbol) + if symbol == Symbol::Value { step } else { 0.0 })
        };
        let (found, expected) = (graph.evaluate(curvature, at), (slope_at(1e-6) - slope_at(-1e-6)) / 2e-6);
        assert!((found - expected).abs() < 1e-5 * (1.0 + expected.abs()), "{text}: {found}, not {expected}");

        let range = graph.range(written, crate::algebra::Interval(-2.0, 2.0));
        assert!(range.0 - 1e-9 <= value && value <= range.1 + 1e-9, "{text}: {value} is outside {range:?}");
    }
}
