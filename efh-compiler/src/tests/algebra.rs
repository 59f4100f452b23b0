//! Each rewrite rule on its own, and exact arithmetic at its limits.

use crate::algebra::{Graph, Id, Interval, Number, Symbol};
use crate::model::{Formulas, Scope};

fn read(formula: &str) -> (Graph, Id) {
    let mut formulas = Formulas::default();
    let u = formulas.graph.symbol(Symbol::Value);
    let id = formulas.read(&syn::parse_str(formula).unwrap(), &Scope::default().with("u", u)).unwrap();
    (formulas.graph, id)
}

#[test]
fn each_rule_reaches_its_stable_form_and_keeps_the_value() {
    let cases = [
        ("ln(exp(u))", "u"),
        ("exp(ln(-u))", "−u"),
        ("ln(1 / (1 + exp(-u)))", "−softplus(−u)"),
        ("ln(exp(u) + exp(-u))", "ln_add_exp(u, −u)"),
        ("ln(1 + u * u)", "ln_1p(u²)"),
        ("ln(1 + exp(u))", "softplus(u)"),
        ("ln(1 - exp(u))", "ln_1m_exp(u)"),
        ("ln_1p(-exp(u))", "ln_1m_exp(u)"),
        ("ln_1p(-sigmoid(u))", "−softplus(u)"),
        ("ln_add_exp(0, u)", "softplus(u)"),
        ("3 * exp(u) - 3", "3 exp_m1(u)"),
        ("1 - sigmoid(u)", "sigmoid(−u)"),
        ("sigmoid(u) - sigmoid(-u)", "tanh(u / 2)"),
        ("1 / (1 + exp(u))", "sigmoid(−u)"),
        ("exp(u) / (1 + exp(u))", "sigmoid(u)"),
        ("sqrt(-u) * sqrt(-u)", "−u"),
        ("ln((exp(u) - 1) / u)", "ln_exprel(u)"),
        ("if u == 0 { 0 } else { ln((1 - exp(-u)) / u) }", "ln_exprel(−u)"),
        ("u * u / 4 + ln_erfc(u / 2)", "ln_erfcx(u / 2)"),
        ("ln_bessel_i0(2 * sqrt(-u))", "ln_bessel_i0_sqrt(−4 u)"),
        ("ln(exp(u) / 3)", "u + ln(1 / 3)"),
        ("ln(sqrt(exp(u)))", "u / 2"),
        ("ln(powf(exp(u), 1.5))", "3 u / 2"),
        ("exp(u) / (exp(u) + exp(-u))", "sigmoid(2 u)"),
        ("exp(u) / (exp(u) - 1)", "−1 / exp_m1(−u)"),
        ("ln(if u < 0 { exp(u) } else { exp(-u) })", "(u if u < 0, else −u)"),
    ];
    for (written, expected) in cases {
        let (mut graph, before) = read(written);
        let after = graph.stabilise(before);
        assert_eq!(graph.notation(after, |_| "u".into()), expected, "{written}");
        let [before, after] = [before, after].map(|id| graph.evaluate(id, |_| -0.7));
        assert!((before - after).abs() < 1e-14, "{written}: {before} became {after}");
    }
}

#[test]
fn ranges_follow_from_interval_arithmetic() {
    let (infinity, positive) = (f64::INFINITY, Interval(0.0, f64::INFINITY));
    let cases = [
        ("u * u", Interval::ALL, positive),
        ("1 / u", positive, positive),
        ("1 / u", Interval(-infinity, 0.0), Interval(-infinity, 0.0)),
        ("1 / u", Interval(-1.0, 1.0), Interval::ALL),
        ("ln(u)", positive, Interval::ALL),
        ("ln(1 - u)", Interval(0.0, 1.0), Interval(-infinity, 0.0)),
        ("2 * cos(u) + 1", Interval::ALL, Interval(-1.0, 3.0)),
        ("max(u, 0)", Interval::ALL, positive),
        ("min(u, 0)", Interval::ALL, Interval(-infinity, 0.0)),
        ("powf(u, 1.5)", positive, positive),
        ("ln_gamma(u + 2)", positive, positive),
        ("ln_bessel_i0(u)", Interval::ALL, positive),
        ("abs(u)", Interval(-3.0, 2.0), Interval(0.0, 3.0)),
        ("if u < 0 { -1 } else { sigmoid(u) }", Interval::ALL, Interval(-1.0, 1.0)),
    ];
    for (formula, support, expected) in cases {
        let (graph, id) = read(formula);
        assert_eq!(graph.range(id, support), expected, "{formula}");
    }
}

#[test]
fn constants_are_exact_until_they_outgrow_64_bits() {
    let number = |digits| Number::from_decimal(digits).unwrap();
    assert_eq!(number("0.1") + number("2e-1"), Number::Exact(3, 10));
    assert_eq!((number("4294967296") * number("4294967296")).value(), 2_f64.powi(64));
    assert_eq!((-Number::whole(i64::MIN)).value(), 2_f64.powi(63));
    assert_eq!(number("1e-300").value(), 1e-300);
    assert_eq!(Number::ZERO.power(-1).value(), f64::INFINITY);
}

#[test]
fn a_guard_stays_where_the_other_branch_has_no_value() {
    for other in ["u * ln(u)", "u * ln(u) * ln(u)", "u * sin(1 / u)"] {
        let (mut graph, guarded) = read(&format!("if u == 0 {{ 0 }} else {{ {other} }}"));
        let stable = graph.stabilise(guarded);
        assert_eq!(graph.evaluate(stable, |_| 0.0), 0.0, "{other}");
    }
}
