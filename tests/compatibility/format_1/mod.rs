//! Files in format 1 open, score as they did, and resume.

pub mod declarations;

use std::ops::ControlFlow;
use std::path::PathBuf;

use efh::nalgebra::DMatrix;
use efh::prelude::*;
use efh::{Float, Trainer};

use self::declarations::{Bits, Clusters, Factors, Families, Genres, Improper, Patient, Topics};
use crate::saved::{self, check, check_run, score};

pub fn path(name: &str) -> PathBuf {
    saved::path("format_1", name)
}

pub fn rows(columns: &[&str]) -> Dataset {
    Dataset::from_csv(path("rows.csv")).unwrap().select_columns(columns).unwrap()
}

#[test]
fn binary_units() {
    let data = rows(&["smoker", "walker", "swimmer"]);
    let plain = Cd::new(2).optimiser(Optimiser::sgd()).centred(false).scaled(false).learning_rate(1.0);
    check_run(
        (path("bits-cd"), &data),
        Bits::new(3, 2).unwrap(),
        &plain.epochs(200).batch_size(20).seed(1),
        2,
    );
}

#[test]
fn a_stream_that_was_stopped_between_two_chunks() {
    let data = rows(&["smoker", "walker", "swimmer"]);
    let stream = Chunks::new(|| [0..40, 40..60].map(|rows| data.select_rows(rows)));
    let trainer = Pcd::new(1).optimiser(Optimiser::momentum(0.5)).learning_rate(0.3).chains(16);
    let trainer = trainer.epochs(200).batch_size(20).schedule(Schedule::Cosine).seed(1);
    let mut model = Bits::new(3, 2).unwrap();
    let begin =
        || efh::watch(|_| ControlFlow::Break(()), || model.fit(&stream, &trainer)).map(|_| model).unwrap();
    check((path("bits-stream"), &data), begin, |model| _ = model.resume(&stream, &trainer).unwrap());
}

#[test]
fn a_record_with_gaps() {
    let data = rows(&["height", "pulse", "visits", "smoker", "region"]);
    let trainer =
        Pcd::new(2).epochs(60).batch_size(20).chains(8).learning_rate(0.03).seed(1).weight_decay(1e-3);
    let trainer = trainer.averaging(0.99).early_stopping(&data, 100).frozen([Frozen::Unit(Side::Visible, 3)]);
    let mut model = Patient::new().unwrap();
    model.set_odd_values(OddValues::Impossible);
    check_run((path("record-pcd"), &data), model, &trainer, 3);

    let odd = Dataset::from_rows([[170.0, 70.0, -1.0, 0.0, 0.0]]).unwrap();
    let loaded = Patient::load(path("record-pcd.safetensors")).unwrap();
    assert_eq!(loaded.log_likelihood(&odd).unwrap(), f64::NEG_INFINITY);
}

#[test]
fn counts_with_a_total() {
    let data = rows(&["word_0", "word_1", "word_2"]);
    let trainer =
        Tempered::new(1).temperatures(3).chains(16).epochs(100).batch_size(20).learning_rate(0.03).seed(1);
    check_run(
        (path("topics-tempered"), &data),
        Topics::new(3, 2).unwrap().given_total(7).unwrap(),
        &trainer,
        2,
    );

    let loaded = Topics::load(path("topics-tempered.safetensors")).unwrap();
    assert_eq!(loaded.sample(1, &Sampling::default()).unwrap().visible.to_matrix().sum(), 7.0);
}

#[test]
fn factor_analysis_in_double_precision() {
    let (data, model) = (rows(&["height", "mass", "pulse"]), Model::<Factors, f64>::new(3, 1).unwrap());
    let exact = Exact::default().epochs(100).batch_size(60).learning_rate(0.03).seed(1);
    check_run((path("factors-exact"), &data), model.clone(), &exact, 3);
    check_run((path("factors-em"), &data), model, &Em::default().iterations(50).seed(1), 1);
}

#[test]
fn mixtures() {
    let trainer = Em::default().start(efh::Start::Random).restarts(12).iterations(4).tolerance(0.0).seed(1);
    check_run((path("mixture-em"), &rows(&["height", "mass"])), Clusters::new(2, 4).unwrap(), &trainer, 5);

    let (data, trainer) =
        (rows(&["word_0", "word_1", "word_2", "region"]), Em::default().forgetting(0.6).seed(1));
    let mut model = Genres::new(3, [3]).unwrap();
    let begin = || model.partial_fit(&data.select_rows(0..6).unwrap(), &trainer).map(|_| model).unwrap();
    check((path("counts-mixture-partial"), &data), begin, |model| {
        _ = model.partial_fit(&data, &trainer).unwrap()
    });
}

#[test]
fn an_improper_model_with_a_family_of_ones_own() {
    let (data, trainer) = (rows(&["wait", "visits"]), Cd::new(1).batch_size(20).learning_rate(0.01).seed(1));
    let mut model = Improper::new().unwrap();
    model.set_inference(Inference::chains(5, 9)).unwrap();
    let begin = || {
        model.partial_fit(&data.select_rows((0..60).step_by(2)).unwrap(), &trainer).map(|_| model).unwrap()
    };
    let finish =
        |model: &mut Model<Improper>| _ = model.partial_fit(&data, &trainer.clone().epochs(20)).unwrap();
    check((path("improper-partial"), &data), begin, finish);
}

#[test]
fn every_other_family() {
    let columns = [
        "spin", "grade", "visits", "height", "wait", "wait", "wait", "share", "share", "angle", "height",
        "mass",
    ];
    let data = rows(&columns);
    let couple = |model: &mut Model<Families>| {
        model.fit(&data, &Independent::default()).unwrap();
        let theta = model.theta();
        let coupled = Vec::from_iter(
            model
                .statistics(Side::Visible)
                .iter()
                .zip(&theta)
                .filter_map(|(label, &theta)| label.index_in_w.map(|_| theta)),
        );
        let w = DMatrix::from_fn(coupled.len(), 2, |i, j| 1e-3 * j as f64 * coupled[i]);
        model.set_parameters(&theta, &model.lambda(), &w).unwrap();
    };
    check((path("families"), &data), || Families::new().unwrap(), couple);
}

#[track_caller]
fn assert_defaults_resume<H: Harmonium, T: Float>(kind: &str, data: &Dataset, trainer: &impl Trainer) {
    let [mut resumed, ended] = ["checkpoint.safetensors", "safetensors"]
        .map(|end| Model::<H, T>::load(path(&format!("{kind}.{end}"))).unwrap());
    let (saved_at, ended_at) = (score(&resumed, data), score(&ended, data));
    resumed.resume(data, trainer).unwrap();
    let reached = score(&resumed, data);
    assert!(
        (reached - ended_at).abs() < (reached - saved_at).abs(),
        "{reached}, from {saved_at} to {ended_at}"
    );
}

#[test]
fn default_trainers_take_the_settings_of_a_checkpoint() {
    let (measures, words) = (rows(&["height", "mass", "pulse"]), rows(&["word_0", "word_1", "word_2"]));
    assert_defaults_resume::<Bits, f32>("bits-cd", &rows(&["smoker", "walker", "swimmer"]), &Cd::default());
    assert_defaults_resume::<Topics, f32>("topics-tempered", &words, &Tempered::default());
    assert_defaults_resume::<Factors, f64>("factors-exact", &measures, &Exact::default());
    assert_defaults_resume::<Factors, f64>("factors-em", &measures, &Em::default());
    assert_defaults_resume::<Clusters, f32>("mixture-em", &rows(&["height", "mass"]), &Em::default());
    let patients = rows(&["height", "pulse", "visits", "smoker", "region"]);
    assert_defaults_resume::<Patient, f32>(
        "record-pcd",
        &patients,
        &Pcd::default().early_stopping(&patients, 100),
    );
}
