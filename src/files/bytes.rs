//! A file's bytes, decompressed and limited in size.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use efh_runtime::{Error, ErrorKind, Result};
use flate2::read::MultiGzDecoder;

const MAX_BYTES: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Hands the file's contents to `parse`, and names the file in any error.
pub(super) fn parse_file<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    contents(path).and_then(|bytes| parse(&bytes)).map_err(|error| error.in_file(path))
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    let unreadable =
        |error: io::Error| Error::new(ErrorKind::Io, error.to_string(), "check the path and its permissions");
    let file = File::open(path).map_err(unreadable)?;
    check_size(file.metadata().map_err(unreadable)?.len())?;
    let bytes = read_limited(file, unreadable)?;
    if !bytes.starts_with(&GZIP_MAGIC) {
        return Ok(bytes);
    }
    read_limited(MultiGzDecoder::new(&bytes[..]), |error| {
        Error::new(ErrorKind::Format, format!("the gzip data is damaged: {error}"), "get a complete copy")
    })
}

fn read_limited(reader: impl Read, explain: impl Fn(io::Error) -> Error) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(explain)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > MAX_BYTES {
        let cause = format!("the file holds more than the limit of {} GiB", MAX_BYTES >> 30);
        return Err(Error::new(
            ErrorKind::Limit,
            cause,
            "split it, or pass its rows to `Dataset::from_rows`",
        ));
    }
    Ok(())
}
