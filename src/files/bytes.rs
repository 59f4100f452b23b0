//! A file's bytes, decompressed and limited in size.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use efh_runtime::{Error, ErrorKind, Result};
use flate2::bufread::GzDecoder;

const MAX_BYTES: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Deflate spends at least two bits on 258 bytes.
const MAX_INFLATION: u64 = 1032;
const BUFFER: usize = 1 << 16;

pub(super) type Reader = Box<dyn BufRead>;

/// A file that is read in several passes.
#[derive(Clone)]
pub(super) struct Input {
    path: PathBuf,
    /// The bytes of what can be read only once, such as a pipe.
    held: Option<Arc<[u8]>>,
    length: u64,
    modified: Option<SystemTime>,
    is_gzip: bool,
    /// After decompression, where that is known.
    size: Option<u64>,
}

/// Hands the file's contents to `parse`, and names the file in any error.
pub(super) fn parse_file<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    Input::whole(path, |input| parse(&input.contents()?))
}

impl Input {
    /// Hands a file of any size to `read`, and names it in any error.
    pub(super) fn streamed<T>(path: &Path, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        Self::new(path).and_then(read).map_err(|error| error.in_file(path))
    }

    /// The same for a file whose contents will all be in memory, and so have a limit.
    pub(super) fn whole<T>(path: &Path, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let is_pipe = fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
        let drained = || next_bytes(&mut File::open(path).map_err(unreadable)?, MAX_BYTES as usize + 1);
        let input = if is_pipe { drained().map(Self::of_bytes) } else { Self::new(path) };
        input
            .and_then(|input| read(Self { size: Some(input.limited_size()?), ..input }))
            .map_err(|error| error.in_file(path))
    }

    pub(super) fn of_bytes(bytes: Vec<u8>) -> Self {
        let (length, is_gzip) = (bytes.len() as u64, bytes.starts_with(&GZIP_MAGIC));
        let size = (!is_gzip).then_some(length);
        Self { path: PathBuf::new(), held: Some(bytes.into()), length, modified: None, is_gzip, size }
    }

    fn new(path: &Path) -> Result<Self> {
        // Asked before opening, which waits on a pipe.
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            let cause =
                if metadata.is_dir() { "the path holds a folder" } else { "chunks cannot come from a pipe" };
            return Err(Error::new(ErrorKind::Io, cause, "give a file, which can be read more than once"));
        }
        let is_gzip = next_bytes(&mut File::open(path).map_err(unreadable)?, 2)? == GZIP_MAGIC;
        let (length, modified) = (metadata.len(), metadata.modified().ok());
        Ok(Self {
            path: path.to_owned(),
            held: None,
            length,
            modified,
            is_gzip,
            size: (!is_gzip).then_some(length),
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Starts a pass.
    pub(super) fn open(&self) -> Result<Reader> {
        let bytes: Reader = match &self.held {
            Some(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            None => Box::new(BufReader::with_capacity(BUFFER, self.unchanged_file()?.take(self.length))),
        };
        Ok(match self.is_gzip {
            true => Box::new(BufReader::with_capacity(BUFFER, Members(Some(GzDecoder::new(bytes))))),
            false => bytes,
        })
    }

    fn unchanged_file(&self) -> Result<File> {
        let file = File::open(&self.path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        if (metadata.len(), metadata.modified().ok()) == (self.length, self.modified) {
            Ok(file)
        } else {
            Err(changed())
        }
    }

    /// Everything, for a file that is read [`whole`](Self::whole).
    pub(super) fn contents(&self) -> Result<Vec<u8>> {
        let (size, mut bytes) = (self.size.unwrap_or(0), Vec::new());
        bytes.try_reserve_exact(size as usize).map_err(|_| {
            let cause = format!("there is no memory for the file's {size} bytes");
            Error::new(ErrorKind::Limit, cause, "free some memory, or use a smaller file")
        })?;
        self.open()?.take(size).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() as u64 == size { Ok(bytes) } else { Err(changed()) }
    }

    /// Whether the contents are exactly so long.
    pub(super) fn has_size(&self, size: u64) -> Result<bool> {
        Ok(self.could_hold(size) && self.size_past(size)? == size)
    }

    /// As far as is known without reading the file.
    pub(super) fn could_hold(&self, size: u64) -> bool {
        self.size.map_or(size / MAX_INFLATION <= self.length, |known| size <= known)
    }

    /// The size of the contents, or some larger number than `most` if they go past it.
    fn size_past(&self, most: u64) -> Result<u64> {
        match self.size {
            Some(size) => Ok(size),
            None => skip(&mut self.open()?, most.saturating_add(1)),
        }
    }

    /// A gzip trailer speaks only for the last member, modulo 2³², so the contents are counted.
    fn limited_size(&self) -> Result<u64> {
        let size = if self.length > MAX_BYTES { self.length } else { self.size_past(MAX_BYTES)? };
        if size <= MAX_BYTES {
            return Ok(size);
        }
        let cause = format!("the file holds more than the limit of {} GiB", MAX_BYTES >> 30);
        let remedy = "read data in chunks, with `Csv::chunks`, `Svmlight::chunks` or `Chunks::from_npy`";
        Err(Error::new(ErrorKind::Limit, cause, remedy))
    }
}

/// The members of a gzip file. Tapes and some archivers pad them with zeros, which `MultiGzDecoder` refuses.
struct Members(Option<GzDecoder<Reader>>);

impl Read for Members {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !out.is_empty()) {
            if let count @ 1.. = member.read(out)? {
                return Ok(count);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            let has_more = !rest.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// The next `count` bytes, or as many as are left.
pub(super) fn next_bytes(reader: &mut impl Read, count: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(count as u64).read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Passes over `count` bytes, or as many as are left, and says how many.
pub(super) fn skip(reader: &mut impl Read, count: u64) -> Result<u64> {
    io::copy(&mut reader.take(count), &mut io::sink()).map_err(unreadable)
}

pub(super) fn unreadable(error: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) && error.raw_os_error().is_none() {
        let cause = format!("the file or its gzip data is damaged: {error}");
        return Error::new(ErrorKind::Format, cause, "get a complete copy");
    }
    inaccessible(error)
}

pub(super) fn inaccessible(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error.to_string(), "check the path and its permissions")
}

pub(super) fn changed() -> Error {
    Error::new(ErrorKind::Io, "the file has changed since it was opened", "open it again once it is complete")
}
