//! `models.json`: whole models with fixed parameters.

use efh::Dataset;
use efh::nalgebra::DMatrix;
use serde_json::Value;

use crate::answers::Question;
use crate::catalogue::{Declared, Precision, declarations};
use crate::compare::Misses;
use crate::json::{entries, expect_keys, list, names, numbers};

const KEYS: &str = "visible hidden couple_all theta lambda w log_z x log_p_x hidden_mean h log_p_h visible_mean \
    d_theta d_lambda d_w partial_x partial_log_p_x partial_hidden_mean";

#[test]
fn models_match_their_reference_values() {
    let mut misses = Misses::default();
    for (name, entry) in entries("models.json") {
        let (mut visible, mut hidden) = (names(&entry["visible"]), names(&entry["hidden"]));
        visible.dedup();
        hidden.dedup();
        expect_keys(&name, &entry, &KEYS.split(' ').collect::<Vec<_>>());
        let mut matching = declarations();
        matching.retain(|declared| {
            visible.join(", ") == declared.visible
                && hidden.join(", ") == declared.hidden
                && entry["couple_all"] == declared.couple_all
        });
        assert!(!matching.is_empty(), "the catalogue has no declaration of {name}");
        for declared in &matching {
            for precision in &declared.precisions {
                check(&name, &entry, declared, precision, &mut misses);
            }
        }
    }
    misses.assert_none();
}

fn check(name: &str, entry: &Value, declared: &Declared, precision: &Precision, misses: &mut Misses) {
    let place = format!("{name} as {} in {}", declared.name, precision.name);
    let (theta, lambda) = (numbers(&entry["theta"]), numbers(&entry["lambda"]));
    let constants =
        [declared.constants(declared.visible, &theta), declared.constants(declared.hidden, &lambda)];
    let [x, h] = ["x", "h"].map(|key| Dataset::from_rows(list(&entry[key]).iter().map(numbers)).unwrap());
    let w = DMatrix::from_row_slice(theta.len(), lambda.len(), &numbers(&entry["w"]));
    let cells = |row| list(row).iter().map(Value::as_f64).collect::<Vec<_>>();
    let partial_x =
        entry.get("partial_x").map(|rows| Dataset::from_rows(list(rows).iter().map(cells)).unwrap());
    let answers = (precision.answer)(&Question { theta, lambda, w, x, h, partial_x })
        .unwrap_or_else(|error| panic!("{place}: {error}"));

    let mut compare = |key: &str, got: &[f64], expected: &[f64]| {
        misses.compare(&format!("{place}: {key}"), got, expected, precision.tolerance);
    };
    for (key, got) in [
        ("log_p_x", &answers.visible.log_p),
        ("log_p_h", &answers.hidden.log_p),
        ("visible_mean", &answers.visible.means),
        ("hidden_mean", &answers.hidden.means),
        ("d_theta", &answers.visible.gradient),
        ("d_lambda", &answers.hidden.gradient),
    ] {
        compare(key, got, &numbers(&entry[key]));
    }
    for (key, got) in
        [("partial_log_p_x", &answers.partial_log_p_x), ("partial_hidden_mean", &answers.partial_hidden_mean)]
    {
        compare(key, got, &entry.get(key).map(numbers).unwrap_or_default());
    }
    compare("visible constants", &answers.visible.constants, &constants[0]);
    compare("hidden constants", &answers.hidden.constants, &constants[1]);
    let log_z = numbers(&entry["log_z"])[0] + constants.iter().flatten().sum::<f64>();
    compare("log_z", &[answers.log_z], &[log_z]);
    let free_energies: Vec<_> = numbers(&entry["log_p_x"]).iter().map(|log_p| -log_p - log_z).collect();
    compare("free energy", &answers.free_energies, &free_energies);

    let d_w: Vec<_> = list(&entry["d_w"]).iter().flat_map(list).map(Value::as_f64).collect();
    let same_blocks = answers.d_w.iter().map(Option::is_some).eq(d_w.iter().map(Option::is_some));
    assert!(same_blocks, "{place}: W has other blocks than the file's");
    let [got, expected] = [answers.d_w, d_w].map(|table| table.into_iter().flatten().collect::<Vec<_>>());
    compare("d_w", &got, &expected);
}
