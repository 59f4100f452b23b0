//! Constructors check the derived constraints, and trainers keep them.

use efh::prelude::*;
use efh::{ErrorKind, Report, Trainer};

use crate::structures::with;

#[harmonium(visible = Gamma, hidden = Bernoulli)]
struct Waits;

#[harmonium(visible = Exponential, hidden = Categorical(3))]
struct Regimes;

#[harmonium(visible = Poisson, hidden = Poisson)]
struct Rivals;

#[harmonium(visible = Poisson, hidden = Gaussian, improper)]
struct Topics;

#[harmonium(visible = Exponential, hidden = Gaussian, improper)]
struct Unbounded;

fn counts() -> Dataset {
    Dataset::from_rows(
        (0..200).map(|row| if row % 2 == 0 { [9 + row % 3, 1, 8] } else { [1, 7 + row % 5, 2] }),
    )
    .unwrap()
}

#[test]
fn a_bound_must_hold_in_the_worst_state() {
    let waits = |w: &[f64]| with(Waits::new(1, 2).unwrap(), &[0.0, -1.0], &[0.0; 2], w);
    assert!(waits(&[0.0, 0.0, 0.6, -5.0]).is_ok());
    assert_eq!(waits(&[0.0, 0.0, 0.6, 0.6]).unwrap_err().kind(), ErrorKind::Constraint);
    assert_eq!(waits(&[-0.6, -0.6, 0.0, 0.0]).unwrap_err().kind(), ErrorKind::Constraint);
}

#[test]
fn a_categorical_unit_is_in_only_one_category_at_worst() {
    let regimes = |w: &[f64]| with(Regimes::new(1, 1).unwrap(), &[-1.0], &[0.0; 3], w);
    assert!(regimes(&[0.6, 0.6, 0.6]).is_ok());
    assert_eq!(regimes(&[0.0, 1.0, 0.0]).unwrap_err().kind(), ErrorKind::Constraint);
}

#[test]
fn two_counts_may_only_inhibit_each_other() {
    let rivals = |w: f64| with(Rivals::new(1, 1).unwrap(), &[0.0], &[0.0], &[w]);
    assert!(rivals(-0.1).is_ok());
    assert_eq!(rivals(0.1).unwrap_err().kind(), ErrorKind::Constraint);
    let mut model = Rivals::new(3, 2).unwrap();
    model
        .fit_with(&counts(), &Pcd::default().epochs(50), |_, model| assert!(model.w().max() <= 0.0))
        .unwrap();
    assert!(model.w().min() < -0.1);
}

#[test]
fn every_trainer_keeps_the_worst_state_inside_the_domain() {
    fn train(trainer: &impl Trainer<Report = Report>) {
        let mut model = Waits::new(3, 4).unwrap();
        let check = |_: &Report, model: &Model<Waits>| {
            let (theta, w) = (model.theta(), model.w());
            for unit in 0..3 {
                assert!(theta[2 * unit] + w.row(2 * unit).map(|weight| weight.min(0.0)).sum() > -1.0);
                assert!(theta[2 * unit + 1] + w.row(2 * unit + 1).map(|weight| weight.max(0.0)).sum() < 0.0);
            }
        };
        model.fit_with(&counts(), trainer, check).unwrap();
    }
    train(&Pcd::default().epochs(40).learning_rate(0.5));
    train(&Cd::default().epochs(40).learning_rate(0.5));
    train(&Exact::default().epochs(100).learning_rate(0.5));
}

#[test]
fn an_improper_model_trains_by_cd_and_has_no_likelihood() {
    fn check<H: Harmonium>(mut model: Model<H>) {
        model.fit(&counts(), &Cd::default().epochs(200)).unwrap();
        // Even and odd rows are two clusters, which some feature must tell apart without an error.
        let features = model.transform(&counts()).unwrap();
        let separates = |feature: usize| {
            let cluster = |first| features.column(feature).rows_with_step(first, 100, 1).into_owned();
            cluster(0).min() > cluster(1).max() || cluster(1).min() > cluster(0).max()
        };
        assert!((0..2).any(separates));
        assert_eq!(model.log_likelihood(&counts()).unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!(model.fit(&counts(), &Exact::default()).unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!(model.fit(&counts(), &Pcd::default()).unwrap_err().kind(), ErrorKind::Unavailable);
    }

    check(Topics::new(3, 2).unwrap());
    check(Unbounded::new(3, 2).unwrap());
}
