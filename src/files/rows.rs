//! What the formats share: a file's rows, all at once or a chunk at a time.

use std::sync::Arc;

use efh_engine::{Chunks, Dataset};
use efh_runtime::{Error, ErrorKind, Result};

use super::bytes::Input;

/// 1 GiB of `f64`.
const MAX_CHUNK_CELLS: usize = 1 << 27;

/// A file of which enough is known to read its rows from the start.
pub(super) trait Rows: Sized + Send + Sync + 'static {
    /// Where a pass has got to.
    type Pass;

    fn input(&self) -> &Input;

    fn start(&self) -> Result<Self::Pass>;

    /// Up to `rows` more rows, unless none is left.
    fn next(&self, pass: &mut Self::Pass, rows: usize) -> Result<Option<Dataset>>;

    fn all(&self) -> Result<Dataset> {
        self.next(&mut self.start()?, usize::MAX)?.ok_or_else(no_rows)
    }

    /// A pass ends with its first error.
    fn into_chunks(self, rows: usize) -> Chunks<'static> {
        let file = Arc::new(self);
        Chunks::new(move || {
            let (file, mut state) = (Arc::clone(&file), Some(file.start()));
            std::iter::from_fn(move || {
                let chunk = state.take()?.and_then(|mut pass| {
                    let chunk = file.next(&mut pass, rows)?;
                    state = chunk.is_some().then_some(Ok(pass));
                    Ok(chunk)
                });
                chunk.map_err(|error| error.in_file(file.input().path())).transpose()
            })
        })
    }
}

pub(super) fn check_chunk(rows: usize, columns: usize) -> Result<()> {
    if rows == 0 {
        return Err(Error::new(ErrorKind::Setting, "a chunk has no rows", "ask for some, such as 10000"));
    }
    if rows.saturating_mul(columns) > MAX_CHUNK_CELLS {
        let cause = format!("{rows} rows of {columns} are past a chunk's limit of {MAX_CHUNK_CELLS} cells");
        let remedy = format!("ask for at most {} rows", MAX_CHUNK_CELLS / columns);
        return Err(Error::new(ErrorKind::Limit, cause, remedy));
    }
    Ok(())
}

pub(super) fn no_rows() -> Error {
    Error::new(ErrorKind::Shape, "the file has no rows of data", "check that it is the right file")
}
