//! The hybrid joint, gradient training, streams and the choice of a size.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{Criterion, ErrorKind, Start, select_size};

use crate::mixtures::{Diagonal, Full, Topics, assert_near, bundled, plain_em};

/// The model with one entry of θ, λ or W, in that order and W by rows, moved by `step`.
fn moved<H: Harmonium>(model: &Model<H>, index: usize, step: f64) -> Model<H> {
    let (mut theta, mut lambda, mut w) = (model.theta(), model.lambda(), model.w().transpose());
    *theta.iter_mut().chain(&mut lambda).chain(&mut w).nth(index).unwrap() += step;
    model.clone().with_parameters(&theta, &lambda, &w.transpose()).unwrap()
}

fn three_clusters() -> Model<Diagonal> {
    let cluster = |weight, mean: [f64; 2]| {
        Component::normal(weight, DVector::from_row_slice(&mean), DMatrix::identity(2, 2))
    };
    Diagonal::new(2, 3)
        .unwrap()
        .with_components(&[cluster(2.0, [0.0, 0.0]), cluster(3.0, [6.0, 0.0]), cluster(5.0, [0.0, 7.0])])
        .unwrap()
}

#[test]
fn the_marginal_gradient_is_the_expected_joint_gradient() {
    let (data, mut model) = (bundled("iris.csv", 2), Full::new(2, 2).unwrap());
    model.fit(&data, &Em::default().iterations(1).start(Start::Random)).unwrap();
    let (hybrid, own, gradient) =
        (model.hybrid_moments(&data).unwrap(), model.moments().unwrap(), model.gradient(&data).unwrap());
    assert_near((hybrid.cross() - own.cross()).as_slice(), gradient.w().as_slice(), 1e-9);
    assert!(gradient.w().amax() > 1e-3);
    for (index, slope) in gradient.values().enumerate() {
        let [up, down] = [1e-6, -1e-6].map(|step| moved(&model, index, step));
        let marginal =
            (up.marginal_cross_entropy(&data).unwrap() - down.marginal_cross_entropy(&data).unwrap()) / 2e-6;
        let joint =
            (up.joint_cross_entropy(&hybrid).unwrap() - down.joint_cross_entropy(&hybrid).unwrap()) / 2e-6;
        assert_near(&[marginal, joint], &[-slope; 2], 1e-5);
    }
}

#[test]
fn the_gradient_of_a_mixture_of_counts_matches_finite_differences() {
    let data = Dataset::from_rows([[3, 1, 0], [0, 2, 9], [1, 0, 0], [2, 2, 2]]).unwrap();
    let topic = |weight, words: [f64; 3]| Component::new(weight).term("probability", words);
    let model = Topics::new(3, 2)
        .unwrap()
        .with_components(&[topic(0.4, [0.5, 0.3, 0.2]), topic(0.6, [0.1, 0.3, 0.6])])
        .unwrap();
    for (index, slope) in model.gradient(&data).unwrap().values().enumerate() {
        let [up, down] = [1e-5, -1e-5].map(|step| moved(&model, index, step).log_likelihood(&data).unwrap());
        assert_near(&[(up - down) / 2e-5], &[slope], 1e-7);
    }
}

#[test]
fn the_exact_gradient_reaches_the_optimum_of_em() {
    let data = three_clusters().sample(400, &Sampling::default()).unwrap().visible;
    // Both start in one basin, but well below its top.
    let wide = |mean: [f64; 2]| {
        Component::normal(1.0, DVector::from_row_slice(&mean), DMatrix::identity(2, 2) * 6.0)
    };
    let mut by_gradient =
        Full::new(2, 3).unwrap().with_components(&[[1.0, 1.0], [4.0, 1.0], [1.0, 5.0]].map(wide)).unwrap();
    let optimum = by_gradient.clone().fit(&data, &plain_em()).unwrap().log_likelihood;
    assert!(by_gradient.log_likelihood(&data).unwrap() < optimum - 0.5);
    by_gradient.fit(&data, &Exact::default()).unwrap();
    assert_near(&[by_gradient.log_likelihood(&data).unwrap()], &[optimum], 0.005);
}

#[test]
fn samples_come_with_the_components_that_explain_them() {
    let (model, count) = (three_clusters(), 2000);
    let samples = model.sample(count, &Sampling::default()).unwrap();
    let labels = model.predict(&samples.visible).unwrap();
    // The nearest means are 6σ apart, so about 0.1% of rows fall on the wrong side.
    assert!(
        labels.iter().zip(&samples.hidden).filter(|(label, drawn)| **label as f64 != **drawn).count() < 15
    );
    // Five standard errors of a share of 0.5.
    assert_near(&[labels.iter().filter(|&&label| label == 2).count() as f64 / count as f64], &[0.5], 0.056);
}

#[test]
fn bic_and_validation_find_the_number_of_components() {
    let (train, held_out) =
        three_clusters().sample(1500, &Sampling::default()).unwrap().visible.hold_out_every(2).unwrap();
    let choose = |sizes, criterion| {
        select_size(
            sizes,
            |size| Diagonal::new(2, size),
            &train,
            &Em::default().restarts(3).tolerance(1e-4),
            criterion,
        )
        .unwrap()
        .size
    };
    assert_eq!(choose([1, 2, 3, 4, 5], Criterion::Bic), 3);
    assert_eq!(choose([1, 2, 3, 20, 40], Criterion::Validation(&held_out)), 3);
}

#[test]
fn the_report_is_that_of_the_best_restart() {
    let (data, mut model, mut finals) = (bundled("iris.csv", 4), Diagonal::new(4, 5).unwrap(), [f64::NAN; 6]);
    let em = Em::default().restarts(6).start(Start::Random).iterations(5);
    // A run whose variance has collapsed is passed over.
    let mut note = |report: &efh::EmReport| {
        finals[report.restart] = if report.floors.is_empty() { report.log_likelihood } else { f64::NAN }
    };
    let report = model.fit_with(&data, &em, |report, _| note(report)).unwrap();
    assert_eq!(report.log_likelihood, finals.into_iter().fold(f64::MIN, f64::max));
    assert!(finals.iter().any(|&other| other < report.log_likelihood - 1e-3) && !report.converged);
    assert_near(&[model.log_likelihood(&data).unwrap()], &[report.log_likelihood], 1e-9);
}

#[test]
fn stepwise_em_without_forgetting_averages_equal_chunks() {
    let (data, mut stream, mut whole) =
        (bundled("iris.csv", 4), Full::new(4, 1).unwrap(), Full::new(4, 1).unwrap());
    for chunk in 0..3 {
        stream
            .partial_fit(&data.select_rows(50 * chunk..50 * chunk + 50).unwrap(), &plain_em().forgetting(1.0))
            .unwrap();
    }
    whole.fit(&data, &plain_em()).unwrap();
    let [stream, whole] = [stream, whole].map(|model| model.components().unwrap().remove(0));
    assert_near(stream.covariance().unwrap().as_slice(), whole.covariance().unwrap().as_slice(), 1e-9);
}

#[test]
fn stepwise_em_learns_a_mixture_from_small_chunks() {
    let (planted, mut model) = (three_clusters(), Diagonal::new(2, 3).unwrap());
    let draw = |rows, seed| planted.sample(rows, &Sampling::default().seed(seed)).unwrap().visible;
    (0..100).for_each(|seed| _ = model.partial_fit(&draw(40, seed), &Em::default().restarts(5)).unwrap());
    let held_out = draw(2000, 100);
    assert_near(
        &[model.log_likelihood(&held_out).unwrap()],
        &[planted.log_likelihood(&held_out).unwrap()],
        0.05,
    );
}

#[test]
fn components_that_the_declaration_cannot_hold_are_refused() {
    let normal = |weight, covariance: [f64; 4]| {
        Component::normal(weight, DVector::zeros(2), DMatrix::from_row_slice(2, 2, &covariance))
    };
    let mut diagonal = Diagonal::new(2, 1).unwrap();
    let before = diagonal.theta();
    assert_eq!(
        diagonal.set_components(&[normal(1.0, [1.0, 0.5, 0.5, 1.0])]).unwrap_err().kind(),
        ErrorKind::Constraint
    );
    assert_eq!(
        diagonal.set_components(&[normal(-1.0, [1.0, 0.0, 0.0, 1.0])]).unwrap_err().kind(),
        ErrorKind::Setting
    );
    assert_eq!(diagonal.theta(), before);
    assert_eq!(
        Full::new(2, 1).unwrap().set_components(&[normal(1.0, [1.0, 2.0, 2.0, 1.0])]).unwrap_err().kind(),
        ErrorKind::Constraint
    );
}

#[test]
fn a_product_of_two_columns_is_labelled_with_both() {
    let model = Full::new(3, 2).unwrap();
    let labels = model.statistics(Side::Visible);
    let products = Vec::from_iter(labels[3..].iter().map(|label| (label.column, label.second_column)));
    assert_eq!(products, [(0, None), (0, Some(1)), (0, Some(2)), (1, None), (1, Some(2)), (2, None)]);
    assert_eq!([0, 1, 2].map(|column| model.weights_of(column).unwrap().nrows()), [4; 3]);
}
