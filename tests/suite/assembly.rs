//! A model that is assembled at run time is the model that the same blocks declare.

use efh::prelude::*;
use efh::{Assembled, Assembly, ErrorKind, Result, compiled_family};

use crate::common::{assert_close, noise, parameters, refusal};

efh::family! {
    /// The number of failures before success number `r`, moved up by `shift`.
    Shifted(r, shift) {
        support: x in shift..=(shift + 1000),
        statistics: { eta: x },
        log_base: ln_gamma(x - shift + r) - ln_gamma(r) - ln_gamma(x - shift + 1),
        domain: eta < 0,
        log_partition: shift * eta - r * ln(1 - exp(eta)),
        sample: shift + poisson(gamma(r) / (exp(-eta) - 1)),
    }
}

#[harmonium(visible = (Gaussian, Binomial(7), NegativeBinomial(2.5), Categorical, self::Shifted(2, 3)), hidden = Bernoulli)]
struct Declared;

fn assembly(trials: usize, successes: f64) -> Result<Assembly> {
    let (r, shift) = (2, 3);
    Ok(Assembly::new("Survey")
        .visible(&compiled_family!(Gaussian)?, 2)
        .visible(&compiled_family!(Binomial(trials))?, 1)
        .visible(&compiled_family!(NegativeBinomial(successes))?, 1)
        .visible(&compiled_family!(Categorical)?, [3])
        .visible(&compiled_family!(self::Shifted(r, shift))?, 1)
        .hidden(&compiled_family!(Bernoulli)?, 3))
}

fn data() -> Dataset {
    let mut noise = noise(0);
    let row = |row: usize| {
        let (group, mut some) = ((row % 3) as f64, |most: f64| (most * noise().abs()).round());
        [
            group + some(1e3) / 1e3,
            50.0 - group * some(1e3) / 1e3,
            2.0 * group + some(3.0),
            group * some(4.0),
            group,
            3.0 + some(5.0),
        ]
    };
    Dataset::from_rows((0..120).map(row)).unwrap()
}

#[test]
fn it_trains_scores_and_samples_as_the_declared_model() -> Result<()> {
    let (mut declared, mut assembled) = (
        Model::<Declared, f64>::new(2, 1, 1, [3], 1, 3)?,
        Model::<Assembled, f64>::assemble(&assembly(7, 2.5)?)?,
    );
    let (data, trainer) = (data(), Pcd::default().epochs(5));
    declared.fit(&data, &trainer)?;
    assembled.fit(&data, &trainer)?;
    assert_close("a parameter", &parameters(&assembled), &parameters(&declared), 1e-9);
    let scores = [
        declared.log_probabilities(Side::Visible, &data)?,
        assembled.log_probabilities(Side::Visible, &data)?,
    ];
    assert_close("a score", scores[1].as_slice(), scores[0].as_slice(), 1e-9);
    let (mut own, mut theirs) = (assembled.chains(3, 1)?, declared.chains(3, 1)?);
    own.sweeps(4).and(theirs.sweeps(4))?;
    assert_close("a drawn value", own.visible(), theirs.visible(), 1e-9);

    let (row, mut features) = ([1.0, 49.0, 7.0, 2.0, 1.0, 4.0], [[0.0; 3]; 2]);
    assembled
        .evaluator()
        .transform(&row, &mut features[0])
        .and(declared.evaluator().transform(&row, &mut features[1]))?;
    assert_close("a feature", &features[0], &features[1], 1e-9);
    let error = refusal(
        assembled.evaluator().transform(&[1.0, 49.0, 8.0, 2.0, 1.0, 4.0], &mut features[0]),
        ErrorKind::Value,
    );
    assert!(error.cause().contains("Binomial(7), which takes whole numbers from 0 to 7"), "{error}");
    assert!(
        assembled.explain().contains("visible block 2: NegativeBinomial(2.5)"),
        "{}",
        assembled.explain()
    );
    Ok(())
}

#[test]
fn a_file_opens_under_either_form_and_under_no_other_arguments() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (path, mut model) =
        (folder.path().join("model.safetensors"), Model::<Assembled>::assemble(&assembly(7, 2.5)?)?);
    model.fit(&data(), &Pcd::default().epochs(2))?;
    model.save(&path)?;
    let declared = Declared::load(&path)?;
    declared.save(&path)?;
    assert_eq!(
        parameters(&Model::<Assembled>::load_assembled(&path, &assembly(7, 2.5)?)?),
        parameters(&model)
    );
    for other in [assembly(8, 2.5)?, assembly(7, 3.0)?] {
        refusal(Model::<Assembled>::load_assembled(&path, &other), ErrorKind::Shape);
    }
    Ok(())
}

#[test]
fn a_mixture_is_kept_in_f64_and_trained_by_em() -> Result<()> {
    #[harmonium(visible = [MultivariateGaussian; 2], hidden = [Mixture; 2])]
    struct Blobs;

    let mut noise = noise(1);
    let data = Dataset::from_rows((0..60).map(|row| [f64::from(row % 2) * 1e3 + noise(), noise()]))?;
    let blocks = Assembly::new("Blobs")
        .visible(&compiled_family!(MultivariateGaussian(couple = all))?, 2)
        .hidden(&compiled_family!(Categorical)?, [2]);
    let (mut assembled, mut declared) = (Model::<Assembled>::assemble(&blocks)?, Blobs::new()?);
    assert_eq!(assembled.fit(&data, &Em::default())?, declared.fit(&data, &Em::default())?);
    assert_eq!(assembled.transform(&data)?, declared.transform(&data)?);
    Ok(())
}

#[test]
fn the_verdict_on_z_is_the_compilers() -> Result<()> {
    let (poisson, gaussian) = (compiled_family!(Poisson)?, compiled_family!(Gaussian)?);
    let pair = |visible, hidden| Assembly::new("Pair").visible(visible, 1).hidden(hidden, 1);
    let error = refusal(Model::<Assembled>::assemble(&pair(&poisson, &gaussian)), ErrorKind::Constraint);
    let compiler = include_str!("../ui/poisson_gaussian.stderr").lines().next().unwrap();
    assert_eq!(error.to_string(), compiler.replace("error: ", "in visible block 0 (Poisson), "));
    refusal(
        Model::<Assembled>::assemble(&pair(&poisson, &gaussian).improper())?.log_z(),
        ErrorKind::Unavailable,
    );

    // Both pairs are allowed, each under its constraint.
    for (blocks, weight) in [(pair(&poisson, &poisson), 0.1), (pair(&gaussian, &gaussian), 1.5)] {
        let mut model = Model::<Assembled>::assemble(&blocks)?;
        let (theta, lambda, w) = (model.theta(), model.lambda(), model.w());
        model.set_parameters(&theta, &lambda, &w.add_scalar(-0.1))?;
        refusal(model.set_parameters(&theta, &lambda, &w.add_scalar(weight)), ErrorKind::Constraint);
    }
    let hidden_total = refusal(
        Model::<Assembled>::assemble(&pair(&poisson, &compiled_family!(Multinomial)?)),
        ErrorKind::Constraint,
    );
    assert!(hidden_total.cause().contains("only data can give"), "{hidden_total}");
    Ok(())
}

#[test]
fn unsuitable_arguments_and_sizes_are_refused() -> Result<()> {
    for (trials, successes) in [(0, 1.0), (3, 0.0), (3, -1.0), (3, f64::NAN), (3, f64::INFINITY)] {
        refusal(assembly(trials, successes), ErrorKind::Setting);
    }
    let half = 2.5;
    refusal(compiled_family!(Binomial(half)), ErrorKind::Setting);
    let (bits, categories) = (compiled_family!(Bernoulli)?, compiled_family!(Categorical)?);
    let start = || Assembly::new("Wrong").hidden(&bits, 2);
    for wrong in [
        start(),
        start().visible(&bits, [2]),
        start().visible(&categories, 3),
        start().visible(&bits, 0),
        start().visible(&categories, [2, 0]),
    ] {
        refusal(Model::<Assembled>::assemble(&wrong), ErrorKind::Shape);
    }
    refusal(Model::<Assembled>::assemble(&start().visible(&bits, usize::MAX)), ErrorKind::Limit);
    Ok(())
}

#[test]
fn an_argument_means_what_it_seems_to() -> Result<()> {
    let (pi, shift) = (0.25, 3);
    assert_eq!(format!("{:?}", compiled_family!(NegativeBinomial(pi))?), "NegativeBinomial(0.25)");
    assert_eq!(format!("{:?}", compiled_family!(self::Shifted(1 / 2, shift))?), "Shifted(0.5, 3)");

    for trials in [1_000_000_001, usize::MAX] {
        refusal(compiled_family!(Binomial(trials)), ErrorKind::Limit);
    }
    let trials = 1_000_000_000;
    let huge = Assembly::new("Huge").visible(&compiled_family!(Binomial(trials))?, 1);
    let model = Model::<Assembled, f64>::assemble(&huge.hidden(&compiled_family!(Bernoulli)?, 1))?;
    // Each trial has two outcomes of equal weight, and so has the hidden unit.
    assert_close("log Z", &[model.log_z()? / f64::from(trials + 1)], &[std::f64::consts::LN_2], 1e-12);
    Ok(())
}
