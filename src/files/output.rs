//! Opens a file for a table, by the ending of its name.

use std::io::{BufWriter, Write};
use std::path::Path;

use efh_runtime::{Error, ErrorKind, Result};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::atomic::{self, unwritable};

pub(super) const TEXT: &[&str] = &["csv", "tsv", "tab", "txt"];
pub(super) const NPY: &[&str] = &["npy"];
/// The endings that promise no format.
const NEUTRAL: &[&str] = &["dat", "data", "bin", "out", "tmp", "temp", "part", "new", "old", "bak"];

/// `endings` are those of the format that `fill` writes.
pub(super) fn write(
    path: &Path,
    endings: &[&str],
    fill: &dyn Fn(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let (ending, is_gzip) = ending(path);
    if ending.contains(char::is_alphabetic) && !endings.iter().chain(NEUTRAL).any(|known| *known == ending) {
        let cause = format!("the name ends in .{ending}, and this call writes {}", endings[0]);
        let remedy = format!("end it in .{0} or .{0}.gz", endings[0]);
        return Err(Error::new(ErrorKind::Setting, cause, remedy).in_file(path));
    }
    atomic::write(path, |file| {
        if !is_gzip {
            return fill(file);
        }
        let mut zipped = BufWriter::new(GzEncoder::new(file, Compression::default()));
        fill(&mut zipped)?;
        zipped.into_inner().map_err(Into::into).and_then(GzEncoder::finish).map(drop).map_err(unwritable)
    })
}

pub(super) fn delimiter(path: &Path) -> u8 {
    if matches!(&*ending(path).0, "tsv" | "tab") { b'\t' } else { b',' }
}

/// The name's ending in lower case, and whether `.gz` follows it.
fn ending(path: &Path) -> (String, bool) {
    let last = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if last(path) == "gz" { (last(&path.with_extension("")), true) } else { (last(path), false) }
}
