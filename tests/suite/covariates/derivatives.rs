//! The gradient and the information against finite differences, for every family.
//!
//! The scores that are differenced come from the plain model for each row, which shares no code with the derivatives.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Assembled, Assembly, CompiledFamily, Extent, Result, compiled_family};

use crate::common::{assert_close, noise};

const ROWS: usize = 24;

fn families() -> Result<Vec<(CompiledFamily, Extent)>> {
    let scalars = [
        compiled_family!(Bernoulli)?,
        compiled_family!(Spin)?,
        compiled_family!(Binomial(6))?,
        compiled_family!(Poisson)?,
        compiled_family!(NegativeBinomial(3))?,
        compiled_family!(Gaussian)?,
        compiled_family!(Gaussian(1 stat))?,
        compiled_family!(TruncatedGaussian)?,
        compiled_family!(DRelu)?,
        compiled_family!(Exponential)?,
        compiled_family!(Gamma)?,
        compiled_family!(Beta)?,
        compiled_family!(ContinuousBernoulli)?,
        compiled_family!(VonMises)?,
        compiled_family!(LogNormal)?,
        compiled_family!(HurdleLogNormal)?,
        compiled_family!(HurdleGamma)?,
        compiled_family!(HurdlePoisson)?,
        compiled_family!(Multinomial)?,
        compiled_family!(IsotropicGaussian)?,
        compiled_family!(MultivariateGaussian)?,
    ];
    let categorical = [compiled_family!(Categorical)?, compiled_family!(Ordinal)?]
        .map(|family| (family, Extent::from([3, 2])));
    Ok(scalars.into_iter().map(|family| (family, Extent::from(2))).chain(categorical).collect())
}

/// Two columns that the model draws, with gaps where a unit is one column, and three covariates.
fn rows(model: &Model<Assembled, f64>) -> Result<Dataset> {
    let (mut noise, is_one_unit) =
        (noise(1), ["Multi", "Isotropic"].iter().any(|name| format!("{model:?}").contains(name)));
    let draw = |row: usize| {
        model
            .given_total(3 + row % 3)
            .unwrap_or(model.clone())
            .sample(1, &Sampling::default().seed(row as u64))
    };
    let cells = (0..ROWS).map(|row| {
        Ok([draw(row)?.visible.to_matrix().as_slice(), &[50.0 + 9.0 * noise(), (row % 2) as f64, noise()]]
            .concat())
    });
    let data =
        Dataset::from_rows(cells.collect::<Result<Vec<_>>>()?)?.with_names(["x", "y", "a", "b", "c"])?;
    data.with_missing(|row, column| !is_one_unit && column < 2 && row % 7 == column)?
        .with_weights((0..ROWS).map(|row| 1.0 + (row % 2) as f64))
}

fn check(model: Model<Assembled, f64>, covariates: &Covariates) -> Result<()> {
    let (name, data) = (format!("{model:?}"), rows(&model)?);
    let mut model = model.given(covariates);
    model.fit(&data, &MaximumLikelihood::default().starts(1).iterations(1))?;

    let (mut noise, fitted) = (noise(2), model.coordinates()?);
    let centre = fitted.map(|value| value * (1.0 + 0.01 * noise()));
    let at = |values: &DVector<f64>| {
        let mut moved = model.clone();
        moved.set_coordinates(values)?;
        Ok::<_, efh::Error>((1.5 * ROWS as f64 * moved.log_likelihood(&data)?, moved.derivatives(&data)?))
    };
    let (count, (gradient, information)) = (centre.len(), at(&centre)?.1);
    let (mut slopes, mut hessian) = (DVector::zeros(count), DMatrix::zeros(count, count));
    for index in 0..count {
        let size = 1e-5 * centre[index].abs().max(1.0);
        let step = DVector::from_fn(count, |own, _| if own == index { size } else { 0.0 });
        let (high, low) = (at(&(&centre + &step))?, at(&(&centre - &step))?);
        slopes[index] = (high.0 - low.0) / (2.0 * size);
        hessian.set_column(index, &((high.1.0 - low.1.0) / (2.0 * size)));
    }
    assert!(gradient.amax() > 0.01, "{name} is at a summit, where any gradient would pass");
    assert_close(&format!("the gradient of {name}"), gradient.as_slice(), slopes.as_slice(), 1e-5);
    assert_close(&format!("the information of {name}"), information.as_slice(), (-hessian).as_slice(), 1e-5);
    Ok(())
}

#[test]
fn every_family_under_bits_and_in_a_mixture() -> Result<()> {
    let (bits, classes) = (compiled_family!(Bernoulli)?, compiled_family!(Categorical)?);
    for (family, size) in families()? {
        let (visible, covariates) = (
            Assembly::new("Given").visible(&family, size),
            Covariates::new().visible(["a"]).hidden(["a", "b", "c"]),
        );
        check(Model::assemble(&visible.clone().hidden(&bits, 2))?, &covariates)?;
        // A search of so few rows would start from a collapsed component, where differences are all rounding.
        let (mixture, mut noise) = (Model::assemble(&visible.hidden(&classes, [2]))?, noise(3));
        let (theta, lambda, w) = (mixture.theta(), mixture.lambda(), mixture.w().map(|_| 0.2 * noise()));
        check(mixture.with_parameters(&theta, &lambda, &w)?, &covariates.by_component(["c"]))?;
    }
    Ok(())
}

#[test]
fn offsets_and_other_hidden_families() -> Result<()> {
    let visible = Assembly::new("Given")
        .visible(&compiled_family!(Poisson)?, 1)
        .visible(&compiled_family!(Gaussian)?, 1);
    let hidden =
        visible.hidden(&compiled_family!(Binomial(2))?, 1).hidden(&compiled_family!(Categorical)?, [3]);
    check(Model::assemble(&hidden)?, &Covariates::new().exposure("a").offset("c").hidden(["b"]))
}
