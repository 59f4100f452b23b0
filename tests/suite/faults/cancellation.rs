//! A model in `f32` scores as one in `f64` does, over every family and parameters of every magnitude.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Assembled, Assembly, CompiledFamily, ErrorKind, Extent, Result, compiled_family};

use crate::common::{RealsBits, assert_close, column, noise, refusal};

#[harmonium(visible = Poisson, hidden = Bernoulli)]
struct Counts;

#[test]
fn h24_a_large_count_is_scored_saved_and_learnt() -> Result<()> {
    // Stirling's formula gives −½ ln 2πn.
    for rate in [2e7_f64, 3e10] {
        let model = Counts::new(1, 1)?.with_terms(&Terms::new().visible("rate", [rate]))?;
        let (data, file) = (column(&[rate + 1.0]), tempfile::NamedTempFile::new()?);
        model.save(&file)?;
        let scores = [model.score(&data)?.mean, Counts::load(&file)?.log_likelihood(&data)?];
        assert_close("the score", &scores, &[-0.5 * (std::f64::consts::TAU * rate).ln(); 2], 1e-4);
        refusal(model.to_row_model(), ErrorKind::Value);
    }
    let data = column(&[-4000.0, -1000.0, 2000.0, 3000.0].map(|offset| 2e7 + offset));
    let (mut single, mut double, trainer) =
        (Counts::new(1, 2)?, Model::<Counts, f64>::new(1, 2)?, Pcd::default().epochs(50));
    single.fit(&data, &trainer).and(double.fit(&data, &trainer))?;
    assert_eq!(single.log_likelihood(&data)?, double.log_likelihood(&data)?);
    Ok(())
}

#[test]
fn clusters_very_many_deviations_apart_keep_their_shares() -> Result<()> {
    let terms = Terms::new().hidden("bias", [(3.0_f64 / 7.0).ln() - 5e7]).weights(DMatrix::repeat(1, 1, 1e4));
    let scores =
        RealsBits::new(1, 1)?.with_terms(&terms)?.log_probabilities(Side::Visible, &column(&[0.0, 1e4]))?;
    assert_close(
        "the scores",
        scores.as_slice(),
        &[0.7_f64, 0.3].map(|share| share.ln() - 0.918_938_533),
        1e-6,
    );
    Ok(())
}

/// A family, its size, and the natural parameters of a member that is `sharp` by some measure, given a random number.
type Case = (CompiledFamily, Extent, fn(f64, f64) -> Vec<f64>);

fn cases() -> Result<Vec<Case>> {
    let one = || Extent::from(1);
    Ok(vec![
        (compiled_family!(Bernoulli)?, one(), |sharp, u| vec![sharp * u]),
        (compiled_family!(Spin)?, one(), |sharp, u| vec![sharp * u]),
        (compiled_family!(Binomial(1000000))?, one(), |sharp, u| vec![sharp.ln() * u]),
        (compiled_family!(Categorical)?, Extent::from([3]), |sharp, u| vec![sharp, sharp + u, sharp * u]),
        (compiled_family!(Poisson)?, one(), |sharp, u| vec![sharp.ln() + u]),
        (compiled_family!(NegativeBinomial(3))?, one(), |sharp, u| vec![-(2.0 + u) / sharp]),
        (compiled_family!(Gaussian)?, one(), |sharp, u| vec![sharp * sharp.sqrt() * u, -sharp]),
        (compiled_family!(Gaussian(1 stat))?, one(), |sharp, u| vec![sharp.sqrt() * u]),
        (compiled_family!(TruncatedGaussian)?, one(), |sharp, u| vec![sharp.sqrt() * u, -0.5]),
        (compiled_family!(Exponential)?, one(), |sharp, u| vec![-sharp.powf(u)]),
        (compiled_family!(Gamma)?, one(), |sharp, u| vec![sharp, -sharp.powf(u)]),
        (compiled_family!(Beta)?, one(), |sharp, u| vec![sharp, sharp * (1.5 + u)]),
        (compiled_family!(ContinuousBernoulli)?, one(), |sharp, u| vec![sharp * u]),
        (compiled_family!(VonMises)?, one(), |sharp, u| vec![sharp * u, sharp]),
        (compiled_family!(LogNormal)?, one(), |sharp, u| vec![20.0 * sharp * u, -sharp]),
        (compiled_family!(HurdleLogNormal)?, one(), |sharp, u| vec![sharp * u * u, 2.0 * sharp * u, -sharp]),
        (compiled_family!(HurdleGamma)?, one(), |sharp, u| vec![u - sharp, sharp, -sharp]),
        (compiled_family!(HurdlePoisson)?, one(), |sharp, u| vec![sharp * u.exp(), sharp.ln() + u]),
        (compiled_family!(Multinomial)?, Extent::from(3), |sharp, u| vec![sharp.ln() * u, 0.0, u]),
        (compiled_family!(IsotropicGaussian)?, Extent::from(2), |sharp, u| {
            vec![sharp * u, sharp, -0.5 * sharp.powf(u)]
        }),
        (compiled_family!(MultivariateGaussian)?, Extent::from(2), |sharp, u| {
            vec![u, 1.0, -0.5 - sharp, 2.0 * sharp, -0.5 - sharp]
        }),
    ])
}

/// The hidden unit takes the visible one to another member, about half of the time.
fn model<T: efh::Float>(
    (family, size, _): &Case,
    [off, on]: &[Vec<f64>; 2],
    total: usize,
    lambda: f64,
) -> Result<Model<Assembled, T>> {
    let assembly =
        Assembly::new("Sharp").visible(family, size.clone()).hidden(&compiled_family!(Bernoulli)?, 1);
    let model = Model::<Assembled, T>::assemble(&assembly)?;
    let coupled = model
        .statistics(Side::Visible)
        .into_iter()
        .enumerate()
        .filter(|(_, statistic)| statistic.index_in_w.is_some());
    let w = Vec::from_iter(coupled.map(|(index, _)| on[index] - off[index]));
    let model = model.given_total(total).unwrap_or(model);
    model.with_parameters(
        &DVector::from_row_slice(off),
        &DVector::repeat(1, lambda),
        &DMatrix::from_vec(w.len(), 1, w),
    )
}

#[test]
fn every_family_scores_alike_in_both_precisions() -> Result<()> {
    let (mut noise, states) = (noise(4), column(&[0.0, 1.0]));
    for case in cases()? {
        for sharp in (0..=16).map(|power| 10_f64.powf(f64::from(power) / 2.0)) {
            let (members, total) =
                ([(case.2)(sharp, noise()), (case.2)(sharp, noise())], sharp.min(1e5) as usize);
            let odds = model::<f64>(&case, &members, total, 0.0)?.log_probabilities(Side::Hidden, &states)?;
            let lambda = (odds[0] - odds[1])
                / if format!("{:?}", case.0) == "Multinomial" { total as f64 } else { 1.0 };
            let (mut double, single) =
                (model::<f64>(&case, &members, total, lambda)?, model::<f32>(&case, &members, 1, lambda)?);
            // The single model learns of the total from the rows alone, after it has rounded its parameters.
            if double.given_total(total).is_ok() {
                double.set_parameters(&single.theta(), &single.lambda(), &single.w())?;
            }
            let rows = double.sample(20, &Sampling::default())?.visible;
            let [expected, found] = [
                double.log_probabilities(Side::Visible, &rows)?,
                single.log_probabilities(Side::Visible, &rows)?,
            ];
            assert!((&found - &expected).amax() < 0.005, "{single:?} at {members:?}: {found} for {expected}");
        }
    }
    Ok(())
}

/// Far below zero it is all but exponential, and x² of an exponential with a rate of 1 has a variance of 4! − 2!².
#[test]
fn a_truncated_gaussian_far_below_zero_keeps_its_variances() -> Result<()> {
    #[harmonium(visible = TruncatedGaussian, hidden = Bernoulli)]
    struct Tails;

    for scale in [1e3, 1e5, 1e8] {
        let terms = Terms::new().visible("location", [-scale * scale]).visible("scale", [scale]);
        let covariances =
            Tails::new(1, 1)?.with_terms(&terms)?.conditional_covariances(Side::Visible, &[0.0])?;
        assert_close("the covariances", covariances[0].as_slice(), &[1.0, 4.0, 4.0, 20.0], 1e-3);
    }
    Ok(())
}
