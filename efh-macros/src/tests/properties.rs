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
    let (text, (value, slope)) = match rng.random_range(0..21) {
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
        let range = graph.range(written, crate::algebra::Interval(-2.0, 2.0));
        assert!(range.0 - 1e-9 <= value && value <= range.1 + 1e-9, "{text}: {value} is outside {range:?}");
    }
}
