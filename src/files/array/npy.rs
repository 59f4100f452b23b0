//! NumPy's npy format: a Python dictionary that gives the type, the order and the shape, then the elements.

use std::io::{self, Write};

use efh_runtime::{Error, ErrorKind, Result};
use npyz::{AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use super::Header;
use super::element::{self, Element};
use crate::files::bytes::{Reader, next_bytes};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

pub(in crate::files) fn header(reader: &mut Reader) -> Result<Header> {
    let mut bytes = next_bytes(reader, 8)?;
    let length_bytes = match bytes.strip_prefix(b"\x93NUMPY") {
        Some([1, 0]) => 2,
        Some([2 | 3, 0]) => 4,
        _ if bytes.starts_with(b"PK") => {
            let remedy = "unzip it, or save one array with `numpy.save`";
            return Err(Error::new(ErrorKind::Format, "the file is an npz or zip archive", remedy));
        }
        _ => return Err(malformed("the file does not start with an npy header of version 1 to 3")),
    };
    bytes.extend(next_bytes(reader, length_bytes)?);
    // npyz would allocate whatever length the file claims.
    let length = bytes[8..].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MAX_HEADER_BYTES {
        let cause = format!("the header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}");
        return Err(Error::new(ErrorKind::Limit, cause, "save one array of numbers with `numpy.save`"));
    }
    let dictionary = next_bytes(reader, length)?;
    if bytes.len() + dictionary.len() < 8 + length_bytes + length {
        return Err(malformed("the header is cut short"));
    }
    check_plain(&String::from_utf8_lossy(&dictionary))?;
    bytes.extend(dictionary);

    let header = NpyHeader::from_reader(&bytes[..])
        .map_err(|_| malformed("the header does not give a type, an order and a shape"))?;
    let DType::Plain(scalar) = header.dtype() else { return Err(no_numbers("records")) };
    Ok(Header {
        bytes: bytes.len(),
        shape: header.shape().to_vec(),
        element: element(scalar.type_char(), scalar.size_field())
            .ok_or_else(|| no_numbers(&format!("elements of the type '{scalar}'")))?,
        is_big_endian: scalar.endianness() == Endianness::Big,
        is_fortran: header.order() == Order::Fortran,
    })
}

/// npyz's parser takes exponential time over nested brackets, does arithmetic, and multiplies the sizes
/// unchecked. An array of numbers needs one dictionary, which holds one tuple of plain sizes.
fn check_plain(dictionary: &str) -> Result<()> {
    if dictionary.contains('[') {
        return Err(no_numbers("records or times"));
    }
    let is_flat = ['{', '('].iter().all(|&bracket| dictionary.matches(bracket).count() == 1);
    let shape = dictionary.split(['(', ')']).nth(1).filter(|_| is_flat && !dictionary.contains(['+', '-']));
    let elements = shape.and_then(|shape| {
        let mut sizes = shape.split(',').map(str::trim).filter(|size| !size.is_empty());
        sizes.try_fold(1, |product: u64, size| product.checked_mul(size.parse::<u64>().ok()?.max(1)))
    });
    elements.map(drop).ok_or_else(|| malformed("the header does not give a possible shape"))
}

fn element(kind: TypeChar, bytes: u64) -> Option<Element> {
    Some(match (kind, bytes) {
        (TypeChar::Bool, 1) => element::BOOL,
        (TypeChar::Uint, 1) => element::U8,
        (TypeChar::Uint, 2) => element::U16,
        (TypeChar::Uint, 4) => element::U32,
        (TypeChar::Uint, 8) => element::U64,
        (TypeChar::Int, 1) => element::I8,
        (TypeChar::Int, 2) => element::I16,
        (TypeChar::Int, 4) => element::I32,
        (TypeChar::Int, 8) => element::I64,
        (TypeChar::Float, 2) => element::F16_WITH_GAPS,
        (TypeChar::Float, 4) => element::F32_WITH_GAPS,
        (TypeChar::Float, 8) => element::F64_WITH_GAPS,
        _ => return None,
    })
}

/// Writes a matrix in C order.
pub(in crate::files) fn write<T: AutoSerialize>(
    file: &mut dyn Write,
    (rows, columns): (usize, usize),
    cell: impl Fn(usize, usize) -> T,
) -> io::Result<()> {
    let options = WriteOptions::new().default_dtype().shape(&[rows as u64, columns as u64]);
    let mut writer = options.writer(file).begin_nd()?;
    (0..rows).try_for_each(|row| writer.extend((0..columns).map(|column| cell(row, column))))?;
    writer.finish()
}

fn malformed(cause: &str) -> Error {
    Error::new(ErrorKind::Format, cause, "check that this is a complete file from `numpy.save`")
}

fn no_numbers(held: &str) -> Error {
    let remedy = "save `array.astype(float)`, or write a table with text or fields as CSV";
    Error::new(ErrorKind::Format, format!("the array holds {held}, and not plain real numbers"), remedy)
}
