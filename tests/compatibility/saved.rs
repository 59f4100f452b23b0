//! How the files of any format are checked, and written in the first place.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use efh::prelude::*;
use efh::{Float, Trainer};
use serde_json::{Value, json};

/// Rounding in `f32`, which may differ between processors and releases.
const ROUNDING: f64 = 1e-4;

pub fn path(folder: &str, name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/compatibility", folder, name].iter().collect()
}

/// Whether to write the files of a kind, whose scores would be in this one.
pub fn is_to_be_added(scores: &Path) -> bool {
    std::env::var_os("EFH_ADD_SAVED_FILES").is_some() && !scores.exists()
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The mean log-likelihood where there is one, and otherwise the mean of the negated free energy.
pub fn score<H: Harmonium, T: Float>(model: &Model<H, T>, data: &Dataset) -> f64 {
    model.log_likelihood(data).unwrap_or_else(|_| -model.free_energies(data).unwrap().mean())
}

fn observed<H: Harmonium, T: Float>(model: &Model<H, T>, data: &Dataset) -> Value {
    let features = model.transform(&data.select_rows([0]).unwrap()).unwrap();
    let features = Vec::from_iter(features.iter().map(|feature| feature.to_string().parse::<f64>().unwrap()));
    let labels = Vec::from_iter((0..data.columns()).filter_map(|column| model.labels(column)));
    json!({"score": score(model, data), "features": features, "names": model.column_names(), "labels": labels})
}

#[track_caller]
pub fn assert_like(got: &Value, expected: &Value) {
    match (got, expected) {
        (Value::Number(got), Value::Number(expected)) => {
            let [got, expected] = [got, expected].map(|number| number.as_f64().unwrap());
            assert!((got - expected).abs() <= ROUNDING * (1.0 + expected.abs()), "{got} is not {expected}");
        }
        (Value::Array(got), Value::Array(expected)) if got.len() == expected.len() => {
            got.iter().zip(expected).for_each(|(got, expected)| assert_like(got, expected));
        }
        (Value::Object(got), Value::Object(expected)) => {
            expected.iter().for_each(|(name, expected)| assert_like(&got[name], expected));
        }
        _ => assert_eq!(got, expected),
    }
}

/// The checkpoint holds what `begin` left, and the model what `finish` made of it.
#[track_caller]
pub fn check<H: Harmonium, T: Float>(
    (stem, data): (PathBuf, &Dataset),
    begin: impl FnOnce() -> Model<H, T>,
    finish: impl Fn(&mut Model<H, T>),
) {
    let [saved, checkpoint, scores] =
        ["safetensors", "checkpoint.safetensors", "json"].map(|end| stem.with_extension(end));
    if is_to_be_added(&scores) {
        let mut model = begin();
        model.save_checkpoint(&checkpoint).unwrap();
        let before = observed(&model, data);
        finish(&mut model);
        model.save(&saved).unwrap();
        let expected = json!({"checkpoint": before, "model": observed(&model, data)});
        std::fs::write(&scores, format!("{expected}\n")).unwrap();
    }
    let expected = read_json(&scores);
    let [model, mut resumed] = [saved, checkpoint].map(|path| Model::<H, T>::load(path).unwrap());
    assert_like(&json!({"checkpoint": observed(&resumed, data), "model": observed(&model, data)}), &expected);

    // Other draws end elsewhere, but nearer to where the run ended than to where it was saved.
    let [saved_at, ended_at] = [&resumed, &model].map(|model| score(model, data));
    finish(&mut resumed);
    let reached = score(&resumed, data);
    assert!(
        (reached - ended_at).abs() < (reached - saved_at).abs(),
        "{reached}, from {saved_at} to {ended_at}"
    );
}

/// A run that is stopped at its `stop`th epoch or step.
#[track_caller]
pub fn check_run<H: Harmonium, T: Float>(
    (stem, data): (PathBuf, &Dataset),
    mut model: Model<H, T>,
    trainer: &impl Trainer,
    stop: usize,
) {
    let mut verdicts =
        (1..).map(|calls| if calls < stop { ControlFlow::Continue(()) } else { ControlFlow::Break(()) });
    let begin = || model.fit_with(data, trainer, |_, _| verdicts.next().unwrap()).map(|_| model).unwrap();
    check((stem, data), begin, |model| _ = model.resume(data, trainer).unwrap());
}
