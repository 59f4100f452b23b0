//! The hurdles and `LogNormal` against their textbook densities.

use std::f64::consts::TAU;

use efh::prelude::*;
use efh::{ErrorKind, Result, families};

use crate::common::{assert_close, assert_mean, column, refusal};
use crate::tables::numbers;

#[test]
fn the_declarations_verify() -> Result<()> {
    families::LogNormal::verify()?;
    families::HurdleLogNormal::verify()?;
    families::HurdleGamma::verify()?;
    families::HurdlePoisson::verify()
}

/// The scores are the `density`'s, the draws have the `mean` and the share of zeros, and a fit to them finds the terms.
fn check<H: Harmonium>(
    new: Model<H>,
    terms: &[(&str, f64)],
    density: impl Fn(f64) -> f64,
    mean: f64,
) -> Result<()> {
    let model =
        new.clone().with_terms(&terms.iter().fold(Terms::new(), |all, own| all.visible(own.0, [own.1])))?;
    let zero = terms.iter().find(|term| term.0 == "zero").map(|term| term.1);
    let expected = [1.0, 2.0, 5.0].map(|x| ((1.0 - zero.unwrap_or(0.0)) * density(x)).ln());
    assert_close(
        "the scores",
        model.log_probabilities(Side::Visible, &column(&[1.0, 2.0, 5.0]))?.as_slice(),
        &expected,
        1e-5,
    );
    refusal(model.log_likelihood(&column(&[-1.0])), ErrorKind::Value);

    let drawn = model.sample(40_000, &Sampling::default())?.visible;
    assert_mean("the draws", numbers(&drawn, 0), (1.0 - zero.unwrap_or(0.0)) * mean);
    if let Some(zero) = zero {
        assert_close("the score of zero", &[model.log_likelihood(&column(&[0.0]))?], &[zero.ln()], 1e-5);
        assert_mean("the zeros", numbers(&drawn, 0).iter().map(|&x| f64::from(x == 0.0)), zero);
    }
    let mut fitted = new;
    fitted.fit(&drawn, &Independent::default())?;
    for &(name, value) in terms {
        // The least certain term, a shape of 3, has a relative standard error of 0.008.
        assert_close(name, fitted.terms().get(Side::Visible, name).unwrap().as_slice(), &[value], 0.04);
    }
    Ok(())
}

macro_rules! alone {
    ($family:ident) => {{
        #[harmonium(visible = [$family; 1], hidden = [Bernoulli; 1])]
        struct Alone;
        Alone::new()?
    }};
}

#[test]
fn each_has_its_density_its_draws_and_its_fit() -> Result<()> {
    let log_normal = |x: f64| (-(x.ln() - 1.0).powi(2) / 0.5).exp() / (x * 0.5 * TAU.sqrt());
    let terms = [("log_mean", 1.0), ("log_std_dev", 0.5), ("zero", 0.3)];
    check(alone!(LogNormal), &terms[..2], log_normal, 1.125_f64.exp())?;
    check(alone!(HurdleLogNormal), &terms, log_normal, 1.125_f64.exp())?;
    let gamma = |x: f64| 4.0 * x * x * (-2.0 * x).exp();
    check(alone!(HurdleGamma), &[("zero", 0.3), ("shape", 3.0), ("rate", 2.0)], gamma, 1.5)?;
    let poisson = |x: f64| 2_f64.powf(x) / (1..=x as u32).map(f64::from).product::<f64>() / 2_f64.exp_m1();
    check(alone!(HurdlePoisson), &[("zero", 0.6), ("rate", 2.0)], poisson, -2.0 / (-2_f64).exp_m1())
}
