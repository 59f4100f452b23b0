//! `family!` on input that is cut short or past a limit.

use proc_macro2::TokenStream;

use crate::expand;

fn expansion(source: &str) -> String {
    expand::family(source.parse().unwrap()).to_string()
}

fn with_log_partition(formula: &str) -> String {
    expansion(&format!("F {{ support: x in [0, 1], statistics: {{ a: x }}, log_partition: {formula} }}"))
}

#[test]
fn formulas_past_a_limit_are_refused() {
    let doubling = "let a = exp(a) + sqrt(a);".repeat(40);
    for (formula, limit) in [
        (format!("{}a{}", "(".repeat(200), ")".repeat(200)), "brackets nest at most 32"),
        (format!("{}a", "- ".repeat(100_000)), "chains at most 256"),
        (format!("{{ {doubling} a }}"), "at most 65536 tokens"),
    ] {
        assert!(with_log_partition(&formula).contains(limit), "{limit}");
    }
}

#[test]
fn formulas_within_the_limits_compile() {
    for formula in [format!("{}a{}", "exp(".repeat(31), ")".repeat(31)), format!("{}a", "a + ".repeat(120))] {
        assert!(!with_log_partition(&formula).contains("compile_error"), "{formula}");
    }
}

#[test]
fn every_prefix_of_a_declaration_gives_at_most_one_error() {
    let lines = "support: x in 0..=n, statistics: { a: x }, domain: a < 0, couple: [a], terms: { p: exp(a) }";
    let tokens: Vec<_> = lines.parse::<TokenStream>().unwrap().into_iter().collect();
    for length in 0..=tokens.len() {
        let prefix: TokenStream = tokens[..length].iter().cloned().collect();
        let errors = expansion(&format!("pub F(n = 2) {{ {prefix} }}")).matches("compile_error").count();
        assert!(errors <= usize::from(length < tokens.len()), "{prefix}");
    }
}
