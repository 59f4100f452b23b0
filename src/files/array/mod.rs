//! Binary arrays: `npy` and `idx` read their headers, and the elements are read alike. The first dimension
//! is the rows, and the others are flattened into the columns.

mod element;
pub(super) mod idx;
pub(super) mod npy;

use std::io::Read;
use std::path::Path;

use efh_engine::internals::DatasetBuilder;
use efh_engine::{Chunks, Dataset};
use efh_runtime::{Error, ErrorKind, Result};

use self::element::Element;
use super::bytes::{Input, Reader, skip, unreadable};
use super::rows::{Rows, check_chunk, no_rows};

pub(super) struct Header {
    /// Its own length.
    bytes: usize,
    shape: Vec<u64>,
    element: Element,
    is_big_endian: bool,
    /// The first index changes fastest.
    is_fortran: bool,
}

type Format = fn(&mut Reader) -> Result<Header>;

pub(super) fn read(path: &Path, format: Format) -> Result<Dataset> {
    Input::whole(path, |input| Array::new(input, format, None)?.all())
}

pub(super) fn chunks(path: &Path, format: Format, rows: usize) -> Result<Chunks<'static>> {
    Input::streamed(path, |input| Ok(Array::new(input, format, Some(rows))?.into_chunks(rows)))
}

/// A file that holds just what its header promises.
struct Array {
    input: Input,
    header: Header,
    rows: usize,
    columns: usize,
}

enum Elements {
    InOrder(Reader),
    /// The whole file, and where each column starts in it.
    Scattered(Vec<u8>, Vec<usize>),
}

impl Header {
    fn is_scattered(&self) -> bool {
        self.is_fortran && self.shape.iter().filter(|&&size| size > 1).count() > 1
    }

    fn check_chunk(&self, rows: usize, columns: u64) -> Result<()> {
        if self.is_scattered() {
            let cause = "the array is in Fortran order, so each row is spread over the whole file";
            let remedy = "save `numpy.ascontiguousarray(array)`, or read it whole with `Dataset::from_npy`";
            return Err(Error::new(ErrorKind::Format, cause, remedy));
        }
        check_chunk(rows, usize::try_from(columns).unwrap_or(usize::MAX))
    }
}

impl Array {
    /// `chunk` is the number of rows that will be read at a time, unless it is all of them.
    fn new(input: Input, format: Format, chunk: Option<usize>) -> Result<Self> {
        let header = format(&mut input.open()?)?;
        let Header { shape, element, .. } = &header;
        let Some((&rows, sizes)) = shape.split_first() else {
            return Err(Error::new(ErrorKind::Shape, "the array is a single number", "save a matrix"));
        };
        let columns = sizes.iter().fold(1, |product: u64, &size| product.saturating_mul(size));
        chunk.map_or(Ok(()), |rows| header.check_chunk(rows, columns))?;
        let bytes = rows.saturating_mul(columns).saturating_mul(element.bytes as u64);
        let [rows, columns] = [rows, columns].map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        if input.could_hold(bytes) {
            // Measuring a gzipped file takes time.
            DatasetBuilder::new(columns)?;
        }
        if !input.has_size(bytes.saturating_add(header.bytes as u64))? {
            let cause = format!(
                "the header promises {shape:?} elements of {} bytes, and that is not what follows it",
                element.bytes
            );
            return Err(Error::new(ErrorKind::Format, cause, "get a complete copy, with one array in it"));
        }

        if rows == 0 { Err(no_rows()) } else { Ok(Self { input, header, rows, columns }) }
    }

    /// In Fortran order, with the columns still flattened so that the last index changes fastest.
    fn column_starts(&self) -> Vec<usize> {
        let (mut starts, mut stride) = (vec![self.header.bytes], self.rows * self.header.element.bytes);
        for size in self.header.shape[1..].iter().map(|&size| size as usize).filter(|&size| size > 1) {
            starts = starts.iter().flat_map(|start| (0..size).map(move |at| start + at * stride)).collect();
            stride *= size;
        }
        starts
    }
}

impl Rows for Array {
    /// With the number of rows read.
    type Pass = (Elements, usize);

    fn input(&self) -> &Input {
        &self.input
    }

    fn start(&self) -> Result<Self::Pass> {
        if self.header.is_scattered() {
            return Ok((Elements::Scattered(self.input.contents()?, self.column_starts()), 0));
        }
        let mut reader = self.input.open()?;
        skip(&mut reader, self.header.bytes as u64)?;
        Ok((Elements::InOrder(reader), 0))
    }

    fn next(&self, (elements, read): &mut Self::Pass, rows: usize) -> Result<Option<Dataset>> {
        let rows = *read..*read + rows.min(self.rows - *read);
        if rows.is_empty() {
            return Ok(None);
        }
        *read = rows.end;
        let Element { bytes, push } = self.header.element;
        let (mut builder, mut cells) = (DatasetBuilder::new(self.columns)?, vec![0; self.columns * bytes]);
        for row in rows {
            match elements {
                Elements::InOrder(reader) => reader.read_exact(&mut cells).map_err(unreadable)?,
                Elements::Scattered(file, starts) => {
                    for (cell, start) in cells.chunks_exact_mut(bytes).zip(starts) {
                        cell.copy_from_slice(&file[*start + row * bytes..][..bytes]);
                    }
                }
            }
            if self.header.is_big_endian && bytes > 1 {
                cells.chunks_exact_mut(bytes).for_each(<[u8]>::reverse);
            }
            push(&cells, &mut builder).map_err(|error| error.at_row(row))?;
        }
        builder.finish().map(Some)
    }
}
