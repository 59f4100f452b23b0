//! Writing a file so that its path always holds the old contents or the new, whole.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use efh_runtime::{Error, ErrorKind, Result};

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// Has `fill` write a temporary file beside `path`, and renames it once it is on the disk. Any error names
/// the file, and leaves what was there. A pipe or a device is written as it is.
pub(crate) fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    replace(path, fill).map_err(|error| error.in_file(path))
}

pub(crate) fn unwritable(error: io::Error) -> Error {
    let remedy = "check that the folder exists, may be written to and has room";
    Error::new(ErrorKind::Io, format!("the file cannot be written: {error}"), remedy)
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let target = follow_links(path).map_err(unwritable)?;
    let old = fs::metadata(&target).ok();
    if is_descriptor(&target) || old.as_ref().is_some_and(|old| !old.is_file() && !old.is_dir()) {
        // Opening it again would not move the place at which the program prints next.
        let mut stream: BufWriter<Box<dyn Write>> =
            BufWriter::new(match is_descriptor(&target) && target.ends_with("1") {
                true => Box::new(io::stdout().lock()),
                false => Box::new(OpenOptions::new().append(true).open(target).map_err(unwritable)?),
            });
        return fill(&mut stream).and_then(|()| stream.flush().map_err(unwritable));
    }
    if old.is_some_and(|old| old.is_dir() || old.permissions().readonly()) {
        return Err(Error::new(
            ErrorKind::Io,
            "the path holds a folder or a read-only file",
            "choose another name",
        ));
    }
    let mut writer = BufWriter::new(AtomicWriteFile::open(&target).map_err(unwritable)?);
    fill(&mut writer)?;
    writer.into_inner().map_err(io::Error::from).and_then(AtomicWriteFile::commit).map_err(unwritable)
}

/// Renaming onto a link would replace the link, and not the file that it leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(next) if !is_descriptor(&path) => path.set_file_name(next),
            _ => return Ok(path),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}

/// Whether the path stands for a file that the program has open, as `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.parent() == Some(Path::new(folder)))
}
