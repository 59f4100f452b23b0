//! Parameters stay where Z is finite, whether they are given or learned.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Report, Trainer};

use crate::common::{
    Classic, Kind, RealsBits, RealsReals, assert_close, column, correlated_rows, parameters, plain, refusal,
};

#[harmonium(visible = Gaussian(2 stats), hidden = Gaussian(2 stats))]
struct Factors;

#[harmonium(visible = Gaussian(2 stats, couple = all), hidden = Bernoulli)]
struct Coupled;

fn two_by_two(rows: [f64; 4]) -> DMatrix<f64> {
    DMatrix::from_row_slice(2, 2, &rows)
}

#[test]
fn a_positive_determinant_does_not_pass_for_positive_definite() {
    let (mut model, standard) = (Factors::new(2, 2).unwrap(), DVector::from_vec(vec![0.0, -0.5, 0.0, -0.5]));
    let before = parameters(&model);
    refusal(
        model.set_parameters(&standard, &standard, &two_by_two([1.5, 0.0, 0.0, 3.0])),
        ErrorKind::Constraint,
    );
    assert_eq!(parameters(&model), before);
    model.set_parameters(&standard, &standard, &(0.5 * DMatrix::identity(2, 2))).unwrap();
    assert_close("log Z", &[model.log_z().unwrap()], &[3.963436], 1e-6);
}

#[test]
fn a_coupled_precision_must_be_positive_in_the_worst_state() {
    let (mut model, theta, lambda) =
        (Coupled::new(1, 2).unwrap(), DVector::from_vec(vec![0.0, -0.5]), DVector::from_vec(vec![0.0, 0.0]));
    // A weight on x² takes twice itself from the precision.
    refusal(model.set_parameters(&theta, &lambda, &two_by_two([0.0, 0.0, 0.3, 0.3])), ErrorKind::Constraint);
    refusal(model.set_parameters(&theta, &lambda, &two_by_two([0.0, 0.0, 0.6, -0.6])), ErrorKind::Constraint);
    model.set_parameters(&theta, &lambda, &two_by_two([0.0, 0.0, 0.2, 0.2])).unwrap();
    let z: f64 =
        [1.0, 0.6, 0.6, 0.2].iter().map(|precision| (std::f64::consts::TAU / precision).sqrt()).sum();
    assert_close("log Z", &[model.log_z().unwrap()], &[z.ln()], 1e-6);
}

#[test]
fn training_keeps_a_coupled_precision_positive() {
    let (mut model, data) = (Coupled::new(3, 4).unwrap(), correlated_rows(Kind::Reals, 40, 3));
    let check = |_: &Report, model: &Model<Coupled>| {
        let (theta, w) = (model.theta(), model.w());
        for square in [1, 3, 5] {
            assert!(theta[square] + w.row(square).map(|weight| weight.max(0.0)).sum() < 0.0);
        }
    };
    model.fit_with(&data, &Pcd::default().learning_rate(0.3).epochs(100), check).unwrap();
}

fn assert_variance_stays_positive(start: &Model<RealsBits>, trainer: &impl Trainer<Report = Report>) {
    let report = start.clone().fit_with(&column(&[2.0, 2.001, 1.999]), trainer, |report, model| {
        let std_dev = model.terms().get(Side::Visible, "std_dev").unwrap()[0];
        assert!(std_dev > 0.0 && std_dev.is_finite(), "σ is {std_dev} after step {}", report.updates);
    });
    assert_eq!(report.unwrap().updates, 200);
}

#[test]
fn a_tiny_variance_stays_positive_at_a_rate_of_one() {
    let fresh = RealsBits::new(1, 2).unwrap();
    let standard = fresh.clone().with_terms(&Terms::new().visible("std_dev", [1.0])).unwrap();
    for start in [fresh, standard] {
        assert_variance_stays_positive(&start, &Cd::default().learning_rate(1.0).epochs(200));
        assert_variance_stays_positive(&start, &Pcd::default().learning_rate(1.0).epochs(200));
        assert_variance_stays_positive(&start, &Exact::default().learning_rate(1.0).epochs(200));
    }
}

fn assert_finite_or_reported<H: Classic>(trainer: &impl Trainer<Report = Report>) {
    let (mut model, data) = (H::sized::<f32>(1, 2), column(&[-80.0, -75.0, 90.0, 95.0]));
    let mut last_good = parameters(&model);
    match model.fit_with(&data, trainer, |_, model| last_good = parameters(model)) {
        Ok(report) => assert!(report.reconstruction_error.is_finite()),
        Err(error) => {
            assert!(error.kind() == ErrorKind::Diverged && error.cause().contains("step "), "{error}")
        }
    }
    assert_eq!(parameters(&model), last_good);
    assert!(last_good.iter().all(|value| value.is_finite()));
    assert!(model.log_likelihood(&data).unwrap().is_finite());
}

#[test]
fn a_huge_rate_stays_finite_or_names_the_step_and_keeps_the_last_good_model() {
    macro_rules! check {
        ($($trainer:ident),*) => {$(
            let trainer = $trainer::default().learning_rate(1e6).epochs(200);
            for trainer in [trainer.clone(), trainer.clone().optimiser(Optimiser::sgd()), plain!(trainer)] {
                assert_finite_or_reported::<RealsBits>(&trainer);
                assert_finite_or_reported::<RealsReals>(&trainer);
            }
        )*};
    }
    check!(Cd, Pcd, Exact);
}
