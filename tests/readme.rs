//! The README's first program, run as it stands in a folder that holds `digits.csv`.

use std::fs;
use std::path::Path;

#[test]
fn the_first_program_runs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let readme = fs::read_to_string(root.join("README.md")).unwrap();
    let program = readme.split("```rust\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_eq!(program, include_str!("readme/program.rs"), "the README and its compiled copy differ");

    let folder = tempfile::tempdir().unwrap();
    fs::copy(root.join("data/digits.csv"), folder.path().join("digits.csv")).unwrap();
    std::env::set_current_dir(folder.path()).unwrap();
    program::run().unwrap();
    assert_eq!(program::saved_shape().unwrap(), (64, 16));
}

mod program {
    include!("readme/program.rs");

    pub fn run() -> efh::Result<()> {
        main()
    }

    pub fn saved_shape() -> efh::Result<(usize, usize)> {
        Ok(Digits::load("digits.safetensors")?.w().shape())
    }
}
