//! The language of declarations, and what is derived from it.

use proc_macro2::TokenStream;

use super::run;
use crate::algebra::{Id, Node, Symbol};
use crate::derive::{Derived, Program};
use crate::errors::Errors;
use crate::model::{Block, Family, Kernel, Side};

fn family(source: &str, constants: &[&str]) -> syn::Result<Family> {
    let constants: Vec<_> = constants.iter().map(|constant| syn::parse_str(constant).unwrap()).collect();
    Family::new(&syn::parse_str(source)?, "F".into(), &constants)
}

fn derived(source: &str, constants: &[&str]) -> Derived {
    let block = Block { tokens: TokenStream::new(), family: family(source, constants).unwrap() };
    Derived::new(block, Side::Visible, &mut Errors::default()).unwrap()
}

/// Runs the ordered formulas with every step rounded to `f32`.
fn in_f32(block: &Derived, formulas: &[Id], parameters: &[f64]) -> Vec<f64> {
    let at = |symbol| if let Symbol::Parameter(index) = symbol { parameters[index] } else { f64::NAN };
    run(&Program::new(block.graph(), &block.names, formulas), |value| f64::from(value as f32), at)
}

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * expected.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn a_written_log_partition_gives_the_same_stable_bit_as_the_support_alone() {
    for log_partition in ["", "log_partition: ln(1 + exp(a))"] {
        let bit =
            derived(&format!("F {{ support: x in [0, 1], statistics: {{ a: x }}, {log_partition} }}"), &[]);
        let formulas = [bit.log_partition, bit.mean[0], bit.covariance[0][0]];
        let printed = formulas.map(|formula| bit.graph().notation(formula, |_| "a".into()));
        assert_eq!(printed, ["softplus(a)", "sigmoid(a)", "sigmoid(a) sigmoid(−a)"]);
        assert_eq!(bit.family.kernel(), Kernel::RowSums);
    }
}

#[test]
fn a_finite_support_gives_the_moments_and_draws_of_enumeration() {
    let source = "F(n) { support: x in 0..=n, statistics: { one: 1, a: x, b: x * x }, log_base: -ln(1 + x) }";
    let block = derived(source, &["3 + 3"]);
    assert_eq!(
        (block.constant, block.family.kernel(), block.is_quadratic()),
        (Some(0), Kernel::Sparse, false)
    );

    let parameters = [f64::NAN, 0.9, -0.15];
    let values = (0..=6).map(f64::from);
    let weight = |x: f64| (parameters[1] * x + parameters[2] * x * x).exp() / (1.0 + x);
    let total: f64 = values.clone().map(weight).sum();
    let moment = |power| values.clone().map(|x| x.powi(power) * weight(x) / total).sum::<f64>();
    let formulas = [block.log_partition, block.mean[0], block.mean[1], block.covariance[1][0]];
    let expected = [total.ln(), moment(1), moment(2), moment(3) - moment(1) * moment(2)];
    assert_close(&in_f32(&block, &formulas, &parameters), &expected, 1e-5);

    // Seven values take three coins. On a grid of 40³ points, each coin's chance is off by at most 1/80.
    let graph = block.graph();
    let symbols = graph
        .parts(block.sample)
        .into_iter()
        .filter_map(|id| if let Node::Symbol(symbol) = graph[id] { Some(symbol) } else { None });
    let coins: Vec<Symbol> = symbols.filter(|symbol| matches!(symbol, Symbol::Draw(..))).collect();
    assert_eq!(coins.len(), 3);
    let (program, mut shares) = (Program::new(graph, &block.names, &[block.sample]), [0.0; 7]);
    for point in 0..64_000_u32 {
        let at = |symbol| match (symbol, coins.iter().position(|&coin| coin == symbol)) {
            (Symbol::Parameter(index), _) => parameters[index],
            (_, coin) => (f64::from(point / 40_u32.pow(coin.unwrap() as u32) % 40) + 0.5) / 40.0,
        };
        shares[run(&program, |value| value, at)[0] as usize] += 1.0 / 64_000.0;
    }
    for (x, share) in values.clone().zip(shares) {
        assert!((share - weight(x) / total).abs() < 3.0 / 80.0, "{x} has the share {share}");
    }
}

#[test]
fn a_spin_keeps_its_relative_accuracy_at_zero_and_in_the_tail() {
    let spin = derived("F { support: x in [-1, 1], statistics: { a: x } }", &[]);
    for a in [1e-9_f64, -30.0] {
        let found = in_f32(&spin, &[spin.log_partition, spin.mean[0], spin.covariance[0][0]], &[a]);
        assert_close(&found, &[(2.0 * a.cosh()).ln(), a.tanh(), a.cosh().powi(-2)], 1e-6);
    }
    assert_eq!(spin.family.kernel(), Kernel::Signs);
}

#[test]
fn a_narrow_gaussian_does_not_overflow_f32() {
    let gaussian = derived(include_str!("../../families/gaussian_3_stats.efh"), &[]);
    let (mean, variance) = (3.0, 1e-24);
    let found = in_f32(
        &gaussian,
        &[gaussian.log_partition, gaussian.mean[0], gaussian.mean[1]],
        &[f64::NAN, mean / variance, -0.5 / variance],
    );
    let log_partition = (mean * mean / variance + (std::f64::consts::TAU * variance).ln()) / 2.0;
    assert_close(&found, &[log_partition, mean, mean * mean + variance], 1e-6);
}

#[test]
fn draws_are_never_shared_and_their_statistics_are_rewritten() {
    let source = "F { support: x in positive, statistics: { a: ln(x) }, log_partition: a * a, sample: exp(a + normal() - normal()) }";
    let block = derived(source, &[]);
    let name = |symbol| if matches!(symbol, Symbol::Draw(..)) { "z".into() } else { "a".into() };
    assert_eq!(block.graph().notation(block.sample_statistics[0], name), "a + z − z");
    assert_eq!((block.family.gaussian_tail(), block.family.has_origin()), (None, false));
}

#[test]
fn a_gamma_draw_stays_in_the_log_domain_through_a_loop() {
    let source = "F { support: x in positive, statistics: { a: ln(x) }, log_partition: a * a,
        sample: loop { let y = gamma(a); if y < 1 { break y } } / 2 }";
    let block = derived(source, &[]);
    let logarithm = block.graph().evaluate(block.sample_statistics[0], |_| -5000.0);
    assert_eq!(logarithm, -5000.0 - std::f64::consts::LN_2);
}

#[test]
fn a_statistic_of_counts_has_the_range_of_its_whole_values() {
    let counts = family("F { support: x in count, statistics: { a: ln_gamma(x + 1) } }", &[]).unwrap();
    assert_eq!(counts.statistics[0].range, crate::algebra::Interval(0.0, f64::INFINITY));
}

#[test]
fn gamma_and_poisson_draws_stay_in_vectors_where_the_other_formulas_do_not() {
    let counts = |sample: &str| {
        format!(
            "F {{ support: x in count, statistics: {{ a: x }}, log_base: -ln_gamma(x + 1), \
             log_partition: exp(a), sample: {sample} }}"
        )
    };
    for (source, wide) in [
        (include_str!("../../families/gamma.efh"), true),
        (include_str!("../../families/beta.efh"), true),
        (include_str!("../../families/poisson.efh"), false),
        (include_str!("../../families/von_mises.efh"), true),
        (&counts("poisson(exp(a + ln_gamma(a * a + 1)))"), true),
        (&counts("loop { let k = poisson(exp(a)); if k < 9 { break k } }"), true),
    ] {
        assert_eq!(derived(source, &[]).draws_in_wide_lanes(), wide, "{source}");
    }
}

#[test]
fn only_families_that_need_scalar_functions_give_up_vectors() {
    for (source, lane_by_lane) in [
        (include_str!("../../families/poisson.efh"), false),
        (include_str!("../../families/spin.efh"), false),
        (include_str!("../../families/exponential.efh"), false),
        (include_str!("../../families/continuous_bernoulli.efh"), true),
        (include_str!("../../families/truncated_gaussian.efh"), true),
    ] {
        assert_eq!(derived(source, &[]).is_lane_by_lane(), lane_by_lane, "{source}");
    }
}

#[test]
fn a_mistake_in_a_declaration_says_what_to_write() {
    let cases = [
        ("statistics: { a: x ^ 2 }", "powi(x, 2)"),
        ("statistics: { a: a * x }", "unknown name `a`: write `x`"),
        ("statistics: { a: x.ln() }", "write `ln(…)`"),
        ("statistics: { a: sqr(x) }", "did you mean `sqrt`?"),
        ("statistics: { a: min(x) }", "write `min(…, …)`"),
        ("statistics: { a: x / 0 }", "division by zero"),
        ("statistics: { a: powi(powi(x, 64), 64) }", "beyond 64"),
        ("statistics: { a: if x < 0 { 1 } }", "add `else"),
        ("statistics: { a: x, b: 2 }", "must be `1`"),
        ("statistics: { a: 1 }", "depends on its variable"),
        ("statistics: { a: x + uniform() }", "belongs in `sample`"),
        ("statistics: { a: x }, domain: a < 0 && a > 1", "no value for `a`"),
        ("statistics: { a: x }, from_moments: { a: E[x * x] }", "one of the family's statistics"),
        ("statistics: { a: x }, from_moments: {}", "add `a: …`"),
        ("statistics: { a: loop { break x } }", "belongs in `sample`"),
        ("statistics: { a: x }, sample: loop { let u = uniform(); }", "never ends"),
        ("statistics: { a: x }, sample: loop { a += 1; break a }", "nothing carries over"),
        ("statistics: { a: x }, sample: loop { break a; break 1 }", "never reached"),
        ("statistics: { a: x }, sample: gamma(0)", "a shape above 0"),
        ("statistics: { a: x }, sample: binomial(2.5, a)", "a whole number of trials"),
        ("statistics: { a: x }, log_partition: trigamma(a)", "unknown function"),
        ("statistics: { a: x }, sampel: a", "did you mean `sample`?"),
    ];
    for (parts, remedy) in cases {
        let error = family(&format!("F {{ support: x in real, {parts} }}"), &[]).err().unwrap().to_string();
        assert!(error.contains(remedy), "{parts}: {error}");
    }
}
