//! Each row of the table that decides whether Z is finite.

use syn::DeriveInput;

use crate::check::Constraint::{self, JointPrecision, Sign, WorstState};
use crate::errors::Errors;
use crate::model::{self, Side};
use crate::{check, parse};

/// Declared here under names of their own, since a verdict must follow from the declaration alone.
const FAMILIES: [&str; 5] = [
    "Count { support: x in count, statistics: { a: x }, log_partition: exp(a), sample: 0 }",
    "Wait { support: x in positive, statistics: { a: ln(x), b: x }, domain: a > -1 && b < 0, log_partition: a * b, sample: 1 }",
    "Share { support: x in unit_interval, statistics: { a: ln(x) }, domain: a > -1, log_partition: -ln(a + 1), sample: 1 }",
    "Half { support: x in positive, statistics: { a: x }, log_base: -x * x / 2, log_partition: a * a / 2, sample: 1 }",
    "Steep { support: x in real, statistics: { a: x }, log_base: -powi(x, 4), log_partition: abs(a), sample: 1 }",
];

/// The constraints, or the only error.
fn verdict(visible: &str, hidden: &str) -> Result<Vec<Constraint>, String> {
    let options = format!("visible = {visible}, hidden = {hidden}").parse().unwrap();
    let (mut target, mut errors): (DeriveInput, _) =
        (syn::parse_str("struct Model;").unwrap(), Errors::default());
    let mut declaration = parse::declaration(Some(options), &mut target, &mut errors);
    let blocks = declaration.visible.blocks.iter_mut().chain(&mut declaration.hidden.blocks);
    for written in blocks.filter_map(|block| block.family.as_mut()).filter(|written| written.path.is_some()) {
        let source = FAMILIES.iter().find(|source| source.starts_with(&written.name.to_string()));
        written.declaration = Some(syn::parse_str(source.unwrap()).unwrap());
    }
    let model = model::build(&declaration, &mut errors);
    let constraints = check::all(&target, &declaration, &model, &mut errors);
    let report = errors.into_compile_errors().to_string();
    match report.matches("compile_error").count() {
        0 => Ok(constraints),
        1 => Err(report),
        _ => panic!("more than one error: {report}"),
    }
}

#[track_caller]
fn assert_refused(visible: &str, hidden: &str, phrases: &[&str]) {
    let report = verdict(visible, hidden).unwrap_err();
    assert!(phrases.iter().all(|phrase| report.contains(phrase)), "{report}");
}

#[test]
fn a_bounded_statistic_against_a_free_parameter_is_always_finite() {
    for unbounded in ["Gaussian", "self::Count", "self::Steep", "Bernoulli"] {
        for bounded in ["Bernoulli", "Categorical(3)"] {
            assert_eq!(verdict(unbounded, bounded), Ok(vec![]));
            assert_eq!(verdict(bounded, unbounded), Ok(vec![]));
        }
        assert_eq!(verdict("Multinomial", unbounded), Ok(vec![]));
    }
}

#[test]
fn a_bounded_statistic_against_a_bounded_parameter_needs_the_worst_state() {
    let worst = |side, place| WorstState { side, place };
    assert_eq!(verdict("Gaussian(couple = all)", "Categorical"), Ok(vec![worst(Side::Visible, (0, 1))]));
    let both = vec![worst(Side::Hidden, (1, 0)), worst(Side::Hidden, (1, 1))];
    assert_eq!(verdict("Bernoulli", "(Bernoulli, self::Wait)"), Ok(both));
}

#[test]
fn two_gaussian_tails_need_the_joint_precision() {
    for visible in ["Gaussian", "Gaussian(1 stat)", "self::Half"] {
        assert_eq!(verdict(visible, "Gaussian(2 stats)"), Ok(vec![JointPrecision]));
        assert_eq!(verdict(visible, "self::Half"), Ok(vec![JointPrecision]));
    }
}

#[test]
fn two_statistics_of_one_sign_constrain_the_sign_of_their_weights() {
    let sign = |visible, signs_agree| Ok(vec![Sign { visible, hidden: (0, 0), signs_agree }]);
    assert_eq!(verdict("self::Count", "self::Count"), sign((0, 0), true));
    assert_eq!(verdict("self::Share", "self::Share"), sign((0, 0), true));
    assert_eq!(verdict("self::Share", "self::Count"), sign((0, 0), false));
    assert_eq!(verdict("self::Half", "self::Count"), sign((0, 0), true));
    assert_eq!(verdict("(Bernoulli, Gaussian(couple = [x * x]))", "self::Count"), sign((1, 1), true));
}

#[test]
fn constraints_add_over_the_blocks_of_a_layer() {
    let sign = Sign { visible: (1, 1), hidden: (1, 0), signs_agree: true };
    let worst = WorstState { side: Side::Visible, place: (1, 1) };
    let layer = "(self::Half, self::Wait(couple = [x]))";
    assert_eq!(verdict(layer, "(Bernoulli, self::Half)"), Ok(vec![JointPrecision, worst, sign]));
}

#[test]
fn a_gaussian_x_against_a_heavier_tail_is_infinite() {
    for heavy in ["self::Count", "self::Wait", "self::Share", "Gaussian(couple = all)"] {
        for gaussian in ["Gaussian", "Gaussian(1 stat)"] {
            assert_refused(heavy, gaussian, &["Z is infinite", "`improper`", "bounded"]);
            assert_refused(gaussian, heavy, &["Z is infinite"]);
        }
    }
}

#[test]
fn anything_else_is_not_shown_to_be_finite() {
    for (visible, hidden) in [
        ("self::Steep", "Gaussian"),
        ("self::Count", "Gaussian(couple = all)"),
        ("self::Wait", "self::Count"),
        ("self::Wait", "self::Half"),
        ("Gaussian(couple = all)", "Gaussian(couple = all)"),
    ] {
        assert_refused(visible, hidden, &["not shown to be finite", "`improper`"]);
    }
}

#[test]
fn a_refusal_offers_only_a_couple_that_compiles() {
    assert_refused("self::Wait", "self::Count", &["visible block `couple = [x]`"]);
    assert!(verdict("self::Wait(couple = [x])", "self::Count").is_ok());
    assert_refused("self::Count", "Gaussian", &["hidden block `couple = [x * x]`"]);
    assert!(verdict("self::Count", "Gaussian(couple = [x * x])").is_ok());
    assert!(!verdict("self::Count", "Gaussian(1 stat)").unwrap_err().contains("couple"));
}

#[test]
fn a_total_faces_no_bounded_parameter_and_is_visible_and_single() {
    assert_refused("Multinomial", "Gaussian(couple = all)", &["total", "hidden block `couple = [x]`"]);
    assert_refused("(Bernoulli, Multinomial)", "self::Wait", &["total"]);
    assert_refused("self::Wait", "Multinomial", &["make it visible"]);
    assert_refused("(Multinomial, [Multinomial; 3])", "Bernoulli", &["at most one"]);
}

#[test]
fn improper_takes_any_pair_with_conditionals_and_has_no_constraints() {
    let families = ["self::Count", "self::Wait", "Gaussian", "Gaussian(couple = all)", "Bernoulli"];
    let pairs = families.into_iter().flat_map(|visible| families.map(|hidden| (visible, hidden)));
    for (visible, hidden) in pairs.chain([("Multinomial", "Gaussian"), ("Multinomial", "self::Count")]) {
        assert_eq!(verdict(visible, &format!("{hidden}, improper")), Ok(vec![]));
    }
}

#[test]
fn improper_refuses_a_pair_whose_conditional_may_not_exist() {
    for hidden in ["self::Wait", "Gaussian(couple = all)", "IsotropicGaussian(couple = all)"] {
        assert_refused("Multinomial", &format!("{hidden}, improper"), &["total", "no bound"]);
    }
    assert_refused("MultivariateGaussian(couple = all)", "Bernoulli, improper", &["positive definite"]);
}

#[test]
fn a_coupled_outer_product_needs_one_categorical_hidden_unit() {
    let (full, worst) =
        ("MultivariateGaussian(couple = all)", WorstState { side: Side::Visible, place: (0, 1) });
    for hidden in ["Mixture", "[Mixture; 3]", "[Categorical(3); 1]"] {
        assert_eq!(verdict(full, hidden), Ok(vec![worst]));
    }
    for hidden in ["Bernoulli", "Categorical(3)", "[Categorical(3); 2]", "Gaussian"] {
        assert_refused(full, hidden, &["visible block `couple = [x]`", "`hidden = Mixture`"]);
    }
    assert_refused("[Categorical(3); 1]", full, &["hidden block `couple = [x]`"]);
    assert_eq!(verdict("IsotropicGaussian(couple = [x, squared_norm(x)])", "Bernoulli"), Ok(vec![worst]));
}

#[test]
fn the_x_of_a_real_vector_is_gaussian_tailed() {
    for vector in ["MultivariateGaussian", "IsotropicGaussian"] {
        assert_eq!(verdict(vector, "Bernoulli"), Ok(vec![]));
        assert_eq!(verdict(vector, "Gaussian"), Ok(vec![JointPrecision]));
        assert_eq!(verdict(vector, "MultivariateGaussian(couple = [h])"), Ok(vec![JointPrecision]));
        assert_refused("self::Count", vector, &["Z is infinite"]);
    }
    assert_refused("MultivariateGaussian(couple = [x * x])", "Mixture", &["`x` or `outer(x)`"]);
}

#[test]
fn a_mixture_couples_every_statistic_unless_told_otherwise() {
    let worst = |block, statistic| WorstState { side: Side::Visible, place: (block, statistic) };
    let layer = "(Gaussian, Gaussian(couple = [x]), self::Wait, IsotropicGaussian, MultivariateGaussian(couple = [x]))";
    assert_eq!(verdict(layer, "Mixture"), Ok(vec![worst(0, 1), worst(2, 0), worst(2, 1), worst(3, 1)]));
}

#[test]
fn a_mixture_is_the_whole_hidden_layer_and_has_components() {
    assert_refused("Mixture", "Bernoulli", &["whole hidden layer"]);
    assert_refused("Gaussian", "(Mixture, Bernoulli)", &["whole hidden layer"]);
    assert_refused("Gaussian", "Mixture(3)", &["`[Mixture; 3]`"]);
    assert_refused("Gaussian", "[Mixture; 0]", &["at least one component"]);
    assert_refused("Gaussian", "Mixtur", &["`Mixture`"]);
}
