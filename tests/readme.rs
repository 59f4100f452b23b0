//! The README's programs, run as they stand in a folder that holds their data.

use std::fs;
use std::path::Path;

#[test]
fn the_programs_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let readme = fs::read_to_string(root.join("README.md")).unwrap();
    let programs = readme.split("```rust\n").skip(1).filter_map(|rest| rest.split("```").next());
    let copies = [include_str!("readme/program.rs"), include_str!("readme/table.rs")];
    assert_eq!(Vec::from_iter(programs), copies, "the README and its compiled copies differ");

    let folder = tempfile::tempdir().unwrap();
    fs::copy(root.join("data/digits.csv"), folder.path().join("digits.csv")).unwrap();
    std::env::set_current_dir(root).unwrap();
    table::run().unwrap();
    std::env::set_current_dir(folder.path()).unwrap();
    program::run().unwrap();
    assert_eq!(program::saved_shape().unwrap(), (64, 16));
}

mod table {
    include!("readme/table.rs");

    pub fn run() -> efh::Result<()> {
        main()
    }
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
