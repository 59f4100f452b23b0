//! Penalties, sparsity, schedules, averaging, row weights, frozen parameters, early stopping and centring.

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;
use efh::{ErrorKind, Validation};

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Binary;

#[harmonium(visible = ([Gaussian; 1], [Categorical(3); 1], [Exponential; 1]), hidden = [Bernoulli; 2])]
struct Mixed;

fn bits() -> Dataset {
    Dataset::from_rows([[1, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 0, 0]]).unwrap()
}

fn table() -> Dataset {
    let row = |row: u32| {
        [
            2000.0 + f64::from(row % 2 * 10 + row % 3),
            f64::from(row % 2 + row / 38),
            0.5 + f64::from(row % 2 * (row % 7)),
        ]
    };
    Dataset::from_rows((0..40).map(row)).unwrap()
}

fn given() -> Model<Binary, f64> {
    let w = DMatrix::from_row_slice(3, 2, &[0.5, -0.3, 0.0, 0.8, -0.6, 0.1]);
    Model::<Binary, f64>::new(3, 2)
        .unwrap()
        .with_parameters(&DVector::zeros(3), &DVector::zeros(2), &w)
        .unwrap()
}

/// Steps of 0.1 times the exact gradient.
fn textbook(steps: usize) -> Exact {
    Exact::default()
        .epochs(steps)
        .optimiser(Optimiser::sgd())
        .learning_rate(0.1)
        .schedule(Schedule::Constant)
        .centred(false)
        .scaled(false)
}

fn after(trainer: &Exact) -> Model<Binary, f64> {
    let mut model = given();
    model.fit(&bits(), trainer).unwrap();
    model
}

#[test]
fn each_penalty_adds_its_own_slope_to_the_step() {
    let (start, plain) = (given().w(), after(&textbook(1)).w());
    let signs = start.map(|weight| if weight == 0.0 { 0.0 } else { weight.signum() });
    assert!((after(&textbook(1).l1(0.3)).w() - (&plain - 0.03 * signs)).amax() < 1e-12);
    let quartic = after(&textbook(1).penalty(|weight| 4.0 * weight.powi(3))).w();
    assert!((quartic - (&plain - 0.4 * start.map(|weight| weight.powi(3)))).amax() < 1e-12);
}

#[test]
fn a_sparsity_target_pulls_the_hidden_means() {
    let pull = given().transform(&bits()).unwrap().row_mean_tr().map(|mean| 0.1 * 5.0 * (0.1 - mean));
    assert!(
        (after(&textbook(1).sparsity(0.1, 5.0)).lambda() - after(&textbook(1)).lambda() - pull).amax()
            < 1e-12
    );
    let [free, sparse] = [0.0, 5.0].map(|cost| {
        let mut model = Binary::new(3, 4).unwrap();
        model.fit(&bits(), &Pcd::default().epochs(1500).sparsity(0.1, cost)).unwrap();
        model.transform(&bits()).unwrap().row_mean()
    });
    println!("{free} {sparse}");
    assert!((sparse.mean() - 0.1).abs() < (free.mean() - 0.1).abs() / 2.0, "{sparse} against {free}");
}

#[test]
fn schedules_follow_their_formulas() {
    for (schedule, share) in [
        (Schedule::Linear, 0.25),
        (Schedule::Cosine, (1.0 - 0.5_f64.sqrt()) / 2.0),
        (Schedule::Exponential(1.0 / 16.0), 0.125),
    ] {
        let last = given().fit(&bits(), &textbook(4).schedule(schedule)).unwrap();
        assert!((last.learning_rate - 0.1 * share).abs() < 1e-12, "{schedule:?}");
    }
}

#[test]
fn averaging_gives_the_mean_of_the_last_updates() {
    let mean = (after(&textbook(3)).w() + after(&textbook(4)).w()) / 2.0;
    assert!((after(&textbook(4).averaging(0.5)).w() - mean).amax() < 1e-12);
}

#[test]
fn rows_of_weight_zero_are_as_good_as_absent() {
    let trainer = Pcd::default().epochs(20).batch_size(3).shuffled(false);
    let [weighted, absent] = [
        bits().select_rows([0, 2, 3, 4, 4, 1]).unwrap().with_weights([1.0, 1.0, 1.0, 0.0, 0.0, 0.0]),
        bits().select_rows([0, 2, 3]),
    ]
    .map(|data| {
        let mut model = Binary::new(3, 2).unwrap();
        model.fit(&data.unwrap(), &trainer).unwrap();
        (model.theta(), model.w())
    });
    assert_eq!(weighted, absent);
    for refused in [[1.0, -1.0, 1.0, 1.0, 1.0], [0.0; 5]] {
        assert_eq!(bits().with_weights(refused).unwrap_err().kind(), ErrorKind::Value);
    }
}

#[test]
fn weights_count_against_the_whole_data_and_not_their_batch() {
    let data = Dataset::from_rows([[0], [1]]).unwrap().with_weights([1.0, 99.0]).unwrap();
    let mut model = Model::<Binary, f64>::new(1, 1)
        .unwrap()
        .with_terms(&Terms::new().weights(DMatrix::zeros(1, 1)))
        .unwrap();
    model.fit(&data, &textbook(3000).batch_size(1).learning_rate(1.0).schedule(Schedule::Linear)).unwrap();
    assert!((model.moments().unwrap().visible()[0] - 0.99).abs() < 1e-3);
}

#[test]
fn frozen_parameters_stay_while_the_others_learn() {
    // A frozen λ cannot absorb a column's mean, so the years are moved near zero.
    let table = || table().map(|cell| if cell > 1000.0 { cell - 2005.0 } else { cell }).unwrap();
    let mut start = Model::<Mixed, f64>::new().unwrap();
    start.fit(&table(), &Exact::default().epochs(5)).unwrap();
    let changes = |part| {
        let mut model = start.clone();
        model.fit(&table(), &Exact::default().epochs(300).frozen([part])).unwrap();
        assert!(
            model.log_likelihood(&table()).unwrap() > start.log_likelihood(&table()).unwrap(),
            "{part:?}"
        );
        (model.theta() - start.theta(), model.lambda() - start.lambda(), model.w() - start.w())
    };
    assert!(changes(Frozen::Biases(Side::Visible)).0.amax() < 1e-9);
    assert!(changes(Frozen::Biases(Side::Hidden)).1.amax() < 1e-9);
    assert_eq!(changes(Frozen::Weights).2.amax(), 0.0);
    assert_eq!(changes(Frozen::Uncoupled(Side::Visible)).0[1], 0.0);
    let (_, lambda, w) = changes(Frozen::Unit(Side::Hidden, 1));
    assert!(lambda[1].abs() < 1e-9 && w.column(1).amax() == 0.0 && w.column(0).amax() > 1e-3);
}

#[test]
fn early_stopping_keeps_the_best_model() {
    let (validation, mut scores) =
        (Dataset::from_rows([[1, 1, 0], [0, 0, 1], [1, 1, 0], [0, 1, 1]]).unwrap(), Vec::new());
    let mut model = Binary::new(3, 3).unwrap();
    let report = model
        .fit_with(&bits(), &Exact::default().early_stopping(&validation, 50), |report, _| {
            scores.extend(report.validation.map(Validation::value))
        })
        .unwrap();
    let best = scores.iter().copied().fold(f64::MIN, f64::max);
    assert_eq!((scores.len(), report.validation), (report.epoch + 50, Some(Validation::LogLikelihood(best))));
    assert_eq!(model.log_likelihood(&validation).unwrap(), best);
}

#[test]
fn centring_anew_changes_no_probability() {
    let mut model = Model::<Mixed, f64>::new().unwrap();
    model.fit(&table(), &Exact::default().epochs(100)).unwrap();
    let before = model.log_probabilities(Side::Visible, &table()).unwrap();
    // Other rows have other means, about which this run is centred; its one step is too small to matter.
    model
        .fit(&table().select_rows([1, 3, 5]).unwrap(), &Exact::default().epochs(1).learning_rate(1e-14))
        .unwrap();
    assert!((model.log_probabilities(Side::Visible, &table()).unwrap() - before).amax() < 1e-9);
}

#[test]
fn log_z_by_products_equals_the_sum_of_free_energies() {
    #[harmonium(visible = Spin, hidden = Bernoulli)]
    struct Spins;
    // The scales reach one segment, several, and weights too large for the table.
    for scale in [1.0, 60.0, 500.0] {
        let wave = |rows, columns, phase: f64| {
            DMatrix::from_fn(rows, columns, |i, j| scale * (phase + (i * 7 + j * j) as f64).sin())
        };
        let (theta, lambda) =
            (wave(12, 1, 0.3).column(0).into_owned(), wave(27, 1, 1.1).column(0).into_owned());
        let model = Model::<Spins, f64>::new(12, 27)
            .unwrap()
            .with_parameters(&theta, &lambda, &wave(12, 27, 2.0))
            .unwrap();
        let states = Dataset::from_rows(
            (0..1 << 12).map(|state| std::array::from_fn::<i32, 12, _>(|bit| 2 * (state >> bit & 1) - 1)),
        )
        .unwrap();
        let total = model.log_probabilities(Side::Visible, &states).unwrap().map(f64::exp).sum();
        assert!((total - 1.0).abs() < 1e-9, "scale {scale}: {total}");
    }
}
