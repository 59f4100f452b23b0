//! Embeds every declaration in `families/`, so that adding a family is one new file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=families");
    embed("families", "families.rs")?;
    embed("families/blocks", "blocks.rs")
}

fn embed(folder: &str, list: &str) -> io::Result<()> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "efh"));
    files.sort();
    let declarations = files.iter().map(fs::read_to_string).collect::<io::Result<Vec<String>>>()?;
    let out = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out).join(list), format!("&{declarations:?}"))
}
