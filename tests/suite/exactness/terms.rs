//! μ, σ and w: how they are read back, and what they mean for the conditionals.

use efh::prelude::*;
use efh::{ErrorKind, Float};

use crate::common::{
    Classic, Kind, RealsBits, assert_close, parameters, refusal, test_classics, tolerance, with_parameters,
};
use crate::exactness::textbook::{Textbook, Unit, table};

test_classics!(usual_terms_give_the_natural_parameters_and_come_back in f64, f32);
fn usual_terms_give_the_natural_parameters_and_come_back<H: Classic, T: Float>() {
    let (textbook, tolerance) = (Textbook::new(H::KINDS, 19, 5), tolerance::<T>());
    let natural = |unit: &Unit| match unit.kind {
        Kind::Bits => vec![unit.centre],
        Kind::Reals => vec![unit.centre / unit.std_dev.powi(2), -0.5 / unit.std_dev.powi(2)],
    };
    let mut expected: Vec<_> = textbook.visible.iter().chain(&textbook.hidden).flat_map(natural).collect();
    expected.extend(&textbook.w.map_with_location(|i, j, _| textbook.coupling(i, j)));
    assert_close("θ, λ and W", &parameters(&textbook.model::<H, T>()), &expected, tolerance);

    let terms = with_parameters(&H::sized::<T>(19, 5), &expected).unwrap().terms();
    for (side, name, values) in textbook.named_terms() {
        assert_close(name, terms.get(side, name).unwrap().as_slice(), &values, tolerance);
    }
    assert_close("w", terms.w().unwrap().as_slice(), textbook.w.as_slice(), tolerance);
    let rebuilt = H::sized::<T>(19, 5).with_terms(&terms).unwrap();
    assert_close("θ, λ and W again", &parameters(&rebuilt), &expected, tolerance);
}

test_classics!(conditionals_match_their_formulas in f64, f32);
fn conditionals_match_their_formulas<H: Classic, T: Float>() {
    let (textbook, tolerance) = (Textbook::new(H::KINDS, 37, 70), tolerance::<T>());
    let model = textbook.model::<H, T>();
    for (side, textbook) in [(Side::Hidden, textbook.mirrored()), (Side::Visible, textbook)] {
        let given = textbook.mirrored().rows(110);
        let statistics = |(mean, variance): (f64, f64)| match textbook.visible[0].kind {
            Kind::Bits => vec![mean],
            Kind::Reals => vec![mean, variance + mean * mean],
        };
        let expected: Vec<_> =
            given.iter().flat_map(|row| textbook.conditional(row)).flat_map(statistics).collect();
        let means = model.conditional_means(side, &table(&given)).unwrap().transpose();
        assert_close(&format!("the {side} means"), means.as_slice(), &expected, tolerance);

        let covariances = model.conditional_covariances(side, &given[0]).unwrap();
        for (covariance, (mean, variance)) in covariances.iter().zip(textbook.conditional(&given[0])) {
            let cross = 2.0 * mean * variance;
            let expected = [variance, cross, cross, 2.0 * variance * variance + 2.0 * mean * cross];
            assert_close("a covariance", covariance.as_slice(), &expected[..covariance.len()], tolerance);
        }
        assert_eq!(covariances.len(), textbook.visible.len());
        refusal(model.conditional_covariances(side, &table(&given)), ErrorKind::Shape);
    }
}

test_classics!(features_and_reconstructions_are_conditional_means in f64);
fn features_and_reconstructions_are_conditional_means<H: Classic, T: Float + Into<f64>>() {
    let textbook = Textbook::new(H::KINDS, 37, 70);
    let (model, rows, mirrored) = (textbook.model::<H, T>(), textbook.rows(110), textbook.mirrored());
    let means = |moments: Vec<(f64, f64)>| moments.iter().map(|moment| moment.0).collect::<Vec<_>>();
    let features: Vec<_> = rows.iter().map(|x| means(mirrored.conditional(x))).collect();
    let got: Vec<f64> =
        model.transform(&table(&rows)).unwrap().transpose().iter().map(|&v| v.into()).collect();
    assert_close("the features", &got, &features.concat(), tolerance::<T>());
    let expected: Vec<_> = features.iter().flat_map(|h| means(textbook.conditional(h))).collect();
    let rebuilt = model.reconstruct(&table(&rows)).unwrap().transpose();
    assert_close("the reconstruction", rebuilt.as_slice(), &expected, tolerance::<T>());
}

#[test]
fn bad_terms_leave_the_model_as_it_was() {
    let mut model = Textbook::small(RealsBits::KINDS).model::<RealsBits, f64>();
    let before = parameters(&model);
    for (terms, kind) in [
        (Terms::new().visible("std_dev", [1.0, -1.0, 1.0]), ErrorKind::Constraint),
        (Terms::new().visible("std_dev", [1.0, 0.0, 1.0]), ErrorKind::Constraint),
        (Terms::new().visible("mean", [1.0, f64::NAN, 1.0]), ErrorKind::Constraint),
        (Terms::new().hidden("probability", [0.5, 1.0]), ErrorKind::Constraint),
        (Terms::new().visible("mean", [1.0]), ErrorKind::Shape),
        (Terms::new().visible("sigma", [1.0; 3]), ErrorKind::Setting),
    ] {
        refusal(model.set_terms(&terms), kind);
        assert_eq!(parameters(&model), before);
    }
}
