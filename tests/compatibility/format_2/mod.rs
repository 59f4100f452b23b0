//! Files with what format 2 has added open, and score as they did. The Python package's tests open some of them too.

use std::path::{Path, PathBuf};

use efh::prelude::*;
use serde_json::json;

use crate::format_1::rows;
use crate::saved::{self, assert_like, check_run, is_to_be_added, read_json};

#[harmonium(visible = (Empirical(4), Ordinal(4), HurdlePoisson), hidden = [Bernoulli; 2])]
struct Ordered;

#[harmonium(visible = Poisson, hidden = Mixture)]
struct Counts;

#[harmonium(visible = Bernoulli, hidden = Bernoulli)]
struct Bits;

#[harmonium(visible = (Gaussian, Poisson, Categorical), hidden = Mixture)]
struct Patients;

fn path(name: &str) -> PathBuf {
    saved::path("format_2", name)
}

/// A kind without checkpoints. `score` opens the file, which `save` writes if the kind is new.
#[track_caller]
fn check_model(kind: &str, data: &Dataset, save: impl FnOnce(&Path), score: impl Fn(&Path) -> f64) {
    let [file, scores] = ["safetensors", "json"].map(|end| path(kind).with_extension(end));
    let observed = || json!({"model": {"names": data.names(), "score": score(&file)}});
    if is_to_be_added(&scores) {
        save(&file);
        std::fs::write(&scores, format!("{}\n", observed())).unwrap();
    }
    assert_like(&observed(), &read_json(&scores));
}

#[test]
fn columns_in_another_order_with_bins() {
    let (data, mut model) = (rows(&["visits", "height", "grade", "mass"]), Ordered::new(2, 1, 1).unwrap());
    model.set_column_names(["height", "mass", "grade", "visits"]).unwrap();
    let trainer = Pcd::new(2).restarts(0.25).smoothness(2.0).pooling(0.1).squared_l1(1e-3);
    check_run(
        (path("places-and-bins"), &data),
        model,
        &trainer.epochs(200).batch_size(20).learning_rate(0.05).seed(1),
        2,
    );
}

#[test]
fn covariates_in_every_role() {
    let data =
        rows(&["word_0", "word_1", "height", "region", "share", "spin", "wait"]).complete_rows().unwrap();
    let save = |file: &Path| {
        let roles = Covariates::new()
            .visible(["region"])
            .hidden(["height"])
            .by_component(["spin"])
            .offset("share")
            .exposure("wait");
        let mut model = Counts::new(2, 2).unwrap().given(&roles);
        model.fit(&data, &Em::default()).and_then(|_| model.save(file)).unwrap();
    };
    let score = |file: &Path| Conditional::<Counts>::load(file).unwrap().log_likelihood(&data).unwrap();
    check_model("covariates", &data, save, score);
}

#[test]
fn a_table_with_every_kind_of_column() {
    let data = Dataset::from_csv(path("table.csv")).unwrap();
    let save = |file: &Path| Table::fit(&data, &Automatic::default()).unwrap().save(file).unwrap();
    check_model("table", &data, save, |file| Table::load(file).unwrap().log_likelihood(&data).unwrap().mean);
    let explanation = Table::load(path("table.safetensors")).unwrap().explain();
    for unit in ["whole numbers", "dates", "labels", "rare", "dummies", "identifiers"] {
        assert!(explanation.contains(unit), "{unit} is not in\n{explanation}");
    }
}

#[test]
fn a_reservoir() {
    // Two clusters, of a quarter and three quarters, with a few bits turned over.
    let bit = |row: usize, column: usize| {
        (row.is_multiple_of(4) == (column < 20)) != (row * row + 7 * column).is_multiple_of(19)
    };
    let data = Dataset::from_rows((0..400).map(|row| Vec::from_iter((0..40).map(|column| bit(row, column)))))
        .unwrap();
    let save = |file: &Path| {
        let mut model = Bits::new(40, 40).unwrap();
        model.fit(&data, &Pcd::default()).and_then(|_| model.save(file)).unwrap();
    };
    check_model("reservoir", &data, save, |file| {
        Bits::load(file).unwrap().free_energies(&data).unwrap().mean()
    });

    let copy = tempfile::NamedTempFile::new().unwrap();
    Bits::load(path("reservoir.safetensors")).unwrap().save(&copy).unwrap();
    assert!(String::from_utf8_lossy(&std::fs::read(&copy).unwrap()).contains(r#""reservoir":{"#));
}

#[test]
fn files_that_python_has_saved() {
    let data = rows(&["region", "height", "visits", "mass"]);
    let unwritten = |_: &Path| panic!("the Python package writes this kind");
    check_model("python-mixture", &data, unwritten, |file| {
        Patients::load(file).unwrap().log_likelihood(&data).unwrap()
    });
    check_model("python-table", &data, unwritten, |file| {
        Table::load(file).unwrap().log_likelihood(&data).unwrap().mean
    });
}
