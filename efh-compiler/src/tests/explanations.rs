//! What models with block families, constraints or no Z say about themselves.

use quote::quote;

use crate::expand;

fn expansion(options: &str) -> String {
    let expansion = expand::attribute(options.parse().unwrap(), quote! { struct Model; });
    let text = prettyplease::unparse(&syn::parse2(expansion).unwrap());
    assert!(!text.contains("compile_error"), "{text}");
    text
}

#[track_caller]
fn assert_says(options: &str, phrases: &[&str]) {
    let text = expansion(options);
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}

#[test]
fn a_total_multiplies_the_coupled_hidden_biases_only() {
    assert_says(
        "visible = Multinomial, hidden = Gaussian(2 stats)",
        &[
            "E(x, h) = −(ln(D! / ∏ x!) + θ·x + D λ₂·h + λ₃·h² + x·W(x, h) h)",
            "λ̂₂ = D λ₂ + W(x, h)ᵀ x",
            "λ̂₃ = λ₃",
            "A′(θ̂) = D softmax(θ̂)",
            "ln p(h | D) = D λ₂·h + λ₃·h² + A(θ̂) − ln Z(D)",
            "= D (E[h | x] − ⟨E[h | x]⟩)",
            "= E[h² | x] − ⟨E[h² | x]⟩",
        ],
    );
}

#[test]
fn constraints_are_told_even_where_none_is_emitted() {
    let squares = "visible = Gaussian(couple = [x * x]), hidden = (Bernoulli, Gaussian(couple = [x * x]))";
    assert_says(squares, &["θ̂₃ < 0 in every state of h", "W(x², h[1]²) ≤ 0 in every entry"]);
}

#[test]
fn an_improper_model_claims_no_marginals() {
    let text = expansion("visible = Gaussian(couple = all), hidden = Gaussian, improper");
    assert!(text.contains("improper") && !text.contains("ln p(") && !text.contains("finite"), "{text}");
}

#[test]
fn a_mixed_layer_emits_and_explains_each_distinct_family_once() {
    let text = expansion(
        "visible = (Gaussian, Categorical(3), [Gaussian; 2], Categorical, Gaussian(couple = all)), hidden = Bernoulli",
    );
    assert_eq!(
        (text.matches("impl ScalarFamily").count(), text.matches("impl VectorFamily").count()),
        (3, 1)
    );
    assert!(text.contains("each unit of x[1], x[3] given h: Categorical"), "{text}");
}

#[test]
fn a_total_does_not_multiply_a_mixtures_biases() {
    let options = "visible = Multinomial, hidden = Mixture";
    assert_says(
        options,
        &["πₖ = p(h = k) ∝ exp(λₖ + A(θ + Wₖ(x)))", "D does not multiply λ", "λ̂ = λ + W(x, h)ᵀ x"],
    );
    assert!(!expansion(options).contains("D λ"));
}

#[test]
fn the_chain_rule_gives_the_moments_of_real_vectors() {
    assert_says(
        "visible = MultivariateGaussian, hidden = Mixture",
        &["∂A/∂θ̂₁ = P(θ̂₂)⁻¹ θ̂₁", "P(θ̂₂) is positive definite in every state of h", "quadratic: false"],
    );
    assert_says(
        "visible = IsotropicGaussian, hidden = Bernoulli",
        &["∂A/∂θ̂₁ = (−1 / (2 θ̂₂)) θ̂₁", "quadratic: true"],
    );
    assert_says("visible = MultivariateGaussian, hidden = Bernoulli", &["quadratic: true"]);
}

#[test]
fn a_model_keeps_f64_where_f32_would_cancel() {
    for (options, keeps) in [
        ("visible = Bernoulli, hidden = Mixture", true),
        ("visible = Gaussian, hidden = [Categorical(3); 1]", true),
        ("visible = (Multinomial, Gaussian), hidden = Bernoulli", true),
        ("visible = (Multinomial, IsotropicGaussian), hidden = Bernoulli", true),
        ("visible = (Multinomial, Poisson), hidden = Bernoulli", false),
        ("visible = Gaussian, hidden = [Categorical(3); 2]", false),
    ] {
        assert_eq!(expansion(options).contains("Float> = ::core::primitive::f64"), keeps, "{options}");
    }
}
