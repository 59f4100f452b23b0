//! Writing a file so that its path always holds the old contents or the new, whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use efh_runtime::{Error, ErrorKind, Result};

/// Has `fill` write a temporary file beside `path`, and renames it once it is on the disk. Any error names
/// the file, and leaves what was there.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, fill).map_err(|error| error.in_file(path))
}

pub(crate) fn unwritable(error: io::Error) -> Error {
    let remedy = "check that the folder exists, may be written to and has room";
    Error::new(ErrorKind::Io, format!("the file cannot be written: {error}"), remedy)
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Renaming onto a link would replace the link, and not the file that it leads to.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
    if fs::metadata(&target).is_ok_and(|old| !old.is_file() || old.permissions().readonly()) {
        let cause = "the path holds a folder, a device or a read-only file";
        return Err(Error::new(ErrorKind::Io, cause, "choose another name"));
    }
    let mut writer = BufWriter::new(AtomicWriteFile::open(&target).map_err(unwritable)?);
    fill(&mut writer)?;
    writer.into_inner().map_err(io::Error::from).and_then(AtomicWriteFile::commit).map_err(unwritable)
}
