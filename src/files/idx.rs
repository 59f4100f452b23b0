//! The idx format: two zero bytes, an element type, a rank, the sizes, then the elements, all big-endian.

use efh_runtime::{Cell, Dataset, DatasetBuilder, Error, ErrorKind, Result};

pub(super) fn parse(bytes: &[u8]) -> Result<Dataset> {
    let [0, 0, element, rank @ 1..=u8::MAX, rest @ ..] = bytes else {
        return Err(malformed("the file does not start with an idx header"));
    };
    let (sizes, body) =
        rest.split_at_checked(4 * usize::from(*rank)).ok_or_else(|| malformed("the header is cut short"))?;
    let sizes: Vec<_> = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
    match element {
        0x08 => rows(&sizes, body, u8::from_be_bytes),
        0x09 => rows(&sizes, body, i8::from_be_bytes),
        0x0b => rows(&sizes, body, i16::from_be_bytes),
        0x0c => rows(&sizes, body, i32::from_be_bytes),
        0x0d => rows(&sizes, body, f32::from_be_bytes),
        0x0e => rows(&sizes, body, f64::from_be_bytes),
        _ => Err(malformed(format!("{element:#04x} is not an idx element type"))),
    }
}

fn rows<V: Cell, const BYTES: usize>(
    sizes: &[usize],
    body: &[u8],
    decode: impl Fn([u8; BYTES]) -> V,
) -> Result<Dataset> {
    let product =
        |sizes: &[usize]| sizes.iter().fold(1, |product: usize, &size| product.saturating_mul(size));
    if product(sizes).saturating_mul(BYTES) != body.len() {
        let held = body.len();
        let cause =
            format!("the header promises {sizes:?} elements of {BYTES} bytes, but {held} bytes follow it");
        return Err(malformed(cause));
    }
    let columns = product(&sizes[1..]);
    let mut builder = DatasetBuilder::new(columns)?;
    let mut row = Vec::new();
    for elements in body.as_chunks().0.chunks_exact(columns) {
        row.clear();
        row.extend(elements.iter().map(|&element| decode(element)));
        builder.push(&row)?;
    }
    builder.finish()
}

fn malformed(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Format, cause, "check that this is a complete idx file")
}
