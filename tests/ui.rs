//! Each mistake gives one error, on the user's own tokens, even though the model is used further down.

use std::fs;

#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
fn each_mistake_gives_one_error() {
    for entry in fs::read_dir("tests/ui").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "stderr") {
            let report = fs::read_to_string(&path).unwrap();
            assert_eq!(report.lines().filter(|line| line.starts_with("error")).count(), 1, "{path:?}");
        }
    }
}
