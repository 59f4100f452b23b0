//! The reference files.

use std::path::PathBuf;

use serde_json::{Map, Value};

/// The entries of a reference file, by name.
pub fn entries(file: &str) -> Map<String, Value> {
    let bundled = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference");
    let path = PathBuf::from(std::env::var_os("EFH_REFERENCE").unwrap_or(bundled.into())).join(file);
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(&text).unwrap()
}

/// Fails on a key that no check reads.
pub fn expect_keys(place: &str, entry: &Value, known: &[&str]) {
    for key in entry.as_object().unwrap().keys() {
        assert!(known.contains(&key.as_str()), "{place} has the unknown key {key:?}");
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

pub fn names(value: &Value) -> Vec<&str> {
    list(value).iter().map(|name| name.as_str().unwrap()).collect()
}

/// A number, a list or a table as one list, row after row.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => vec![value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))],
    }
}
