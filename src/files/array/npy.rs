//! NumPy's npy format: a Python dictionary that gives the type, the order and the shape, then the elements.

use std::io::{self, Write};

use efh_runtime::{Error, ErrorKind, Float, Result};
use serde::Deserialize;

use super::Header;
use super::element::{self, Element};
use crate::files::bytes::{Reader, next_bytes};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// The data starts at a multiple of this.
const ALIGNMENT: usize = 64;

#[derive(Deserialize)]
struct Dictionary {
    /// A word for plain elements, and a list for records.
    descr: serde_json::Value,
    fortran_order: bool,
    shape: Vec<u64>,
}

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

    let length = bytes[8..].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > MAX_HEADER_BYTES {
        let cause = format!("the header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}");
        return Err(Error::new(ErrorKind::Limit, cause, "save one array of numbers with `numpy.save`"));
    }
    let dictionary = next_bytes(reader, length)?;
    if bytes.len() + dictionary.len() < 8 + length_bytes + length {
        return Err(malformed("the header is cut short"));
    }
    let Dictionary { descr, fortran_order, shape } =
        serde_json::from_str(&as_json(&String::from_utf8_lossy(&dictionary)))
            .map_err(|_| malformed("the header does not give a type, an order and a shape"))?;
    if shape.iter().try_fold(1, |product: u64, &size| product.checked_mul(size.max(1))).is_none() {
        return Err(malformed("the header does not give a possible shape"));
    }
    let scalar = descr.as_str().ok_or_else(|| no_numbers("records"))?;
    Ok(Header {
        bytes: bytes.len() + length,
        shape,
        element: element(scalar)
            .ok_or_else(|| no_numbers(&format!("elements of the type '{}'", scalar.escape_debug())))?,
        is_big_endian: scalar.starts_with('>'),
        is_fortran: fortran_order,
    })
}

/// The Python literals that a header holds differ from JSON only in their spelling.
fn as_json(python: &str) -> String {
    let spellings =
        [("'", "\""), ("True", "true"), ("False", "false"), ("(", "["), (")", "]"), (",]", "]"), (",}", "}")];
    let tight = Vec::from_iter(python.split(',').map(str::trim)).join(",");
    spellings.iter().fold(tight, |text, (from, to)| text.replace(from, to))
}

/// For a byte order, a kind and a size, such as `<f8`. Only single bytes have no order.
fn element(scalar: &str) -> Option<Element> {
    let element = match scalar.strip_prefix(['<', '>', '|'])? {
        "b1" => element::BOOL,
        "u1" => element::U8,
        "u2" => element::U16,
        "u4" => element::U32,
        "u8" => element::U64,
        "i1" => element::I8,
        "i2" => element::I16,
        "i4" => element::I32,
        "i8" => element::I64,
        "f2" => element::F16_WITH_GAPS,
        "f4" => element::F32_WITH_GAPS,
        "f8" => element::F64_WITH_GAPS,
        _ => return None,
    };
    (element.bytes == 1 || !scalar.starts_with('|')).then_some(element)
}

/// Writes a matrix of `T` in C order, in version 1.0 of the format.
pub(in crate::files) fn write<T: Float>(
    file: &mut dyn Write,
    (rows, columns): (usize, usize),
    cell: &dyn Fn(usize, usize) -> f64,
) -> io::Result<()> {
    let (start, size) = (b"\x93NUMPY\x01\x00", size_of::<T>());
    let dictionary =
        format!("{{'descr': '<f{size}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    let length = (start.len() + 2 + dictionary.len() + 1).next_multiple_of(ALIGNMENT) - start.len() - 2;
    file.write_all(&[&start[..], &(length as u16).to_le_bytes()].concat())?;
    writeln!(file, "{dictionary:0$}", length - 1)?;
    let mut values = (0..rows).flat_map(|row| (0..columns).map(move |column| cell(row, column)));
    values.try_for_each(|value| match size {
        4 => file.write_all(&(value as f32).to_le_bytes()),
        _ => file.write_all(&value.to_le_bytes()),
    })
}

fn malformed(cause: &str) -> Error {
    Error::new(ErrorKind::Format, cause, "check that this is a complete file from `numpy.save`")
}

fn no_numbers(held: &str) -> Error {
    let remedy = "save `array.astype(float)`, or write a table with text or fields as CSV";
    Error::new(ErrorKind::Format, format!("the array holds {held}, and not plain real numbers"), remedy)
}
