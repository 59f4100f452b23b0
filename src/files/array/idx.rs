//! The idx format: two zero bytes, an element type, a rank, the sizes, then the elements, all big-endian.

use efh_runtime::{Error, ErrorKind, Result};

use super::Header;
use super::element::{self, Element};
use crate::files::bytes::{Reader, next_bytes};

pub(in crate::files) fn header(reader: &mut Reader) -> Result<Header> {
    let [0, 0, element, rank @ 1..=u8::MAX] = next_bytes(reader, 4)?[..] else {
        return Err(malformed("the file does not start with an idx header"));
    };
    let sizes = next_bytes(reader, 4 * usize::from(rank))?;
    if sizes.len() < 4 * usize::from(rank) {
        return Err(malformed("the header is cut short"));
    }
    let element: Element = match element {
        0x08 => element::U8,
        0x09 => element::I8,
        0x0b => element::I16,
        0x0c => element::I32,
        0x0d => element::F32,
        0x0e => element::F64,
        _ => return Err(malformed(format!("{element:#04x} is not an idx element type"))),
    };
    let shape = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size).into()).collect();
    Ok(Header { bytes: 4 + sizes.len(), shape, element, is_big_endian: true, is_fortran: false })
}

fn malformed(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, cause, "check that this is a complete idx file")
}
