//! Where the examples put their pictures.

use std::path::{Path, PathBuf};

/// The path for a picture of this name, in a folder that exists. It is printed to standard error.
pub fn path(name: &str) -> std::io::Result<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/pictures");
    std::fs::create_dir_all(&folder)?;
    let path = folder.join(name);
    eprintln!("drawing {}", path.display());
    Ok(path)
}
