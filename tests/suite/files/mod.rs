//! Data files: clean, as people save them, written, streamed, damaged and past a limit.

mod chunks;
mod csv;
mod damage;
mod doubts;
mod forms;
mod idx;
mod limits;
mod npy;
mod places;
mod writing;

use std::io::Write;

use efh::prelude::*;
use flate2::{Compression, write::GzEncoder};
use tempfile::NamedTempFile;

#[derive(Harmonium, Clone, Debug, PartialEq)]
#[harmonium(hidden = Bernoulli)]
struct Visit {
    #[unit(Gaussian)]
    weight: f32,
    #[unit(Gaussian)]
    dose: Option<f64>,
    #[unit(Categorical)]
    grade: Grade,
    #[unit(Bernoulli)]
    insured: bool,
}

#[derive(Category, Clone, Copy, Debug, PartialEq)]
enum Grade {
    #[category(label = "+")]
    Plus,
    #[category(label = "NA")]
    NotAssessed,
}

pub fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn idx(element: u8, sizes: &[u32], body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![0, 0, element, sizes.len() as u8];
    bytes.extend(sizes.iter().flat_map(|size| size.to_be_bytes()));
    [&bytes, body].concat()
}

/// Version 1.0, as the documentation of `numpy.lib.format` describes it.
fn npy(descr: &str, is_fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let mut header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}");
    header += &" ".repeat((header.len() + 11).next_multiple_of(64) - header.len() - 11);
    [b"\x93NUMPY\x01\x00", &(header.len() as u16 + 1).to_le_bytes()[..], header.as_bytes(), b"\n", body]
        .concat()
}

fn rows(data: &Dataset) -> Vec<Vec<f64>> {
    data.to_matrix().row_iter().map(|row| row.iter().copied().collect()).collect()
}

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Missing,
    Number(f64),
    Label(String),
}

/// What a table says, whatever its layout and the order of its labels.
fn values(data: &Dataset) -> Vec<Vec<Value>> {
    let value = |row, column| match (data.get(row, column), data.labels(column)) {
        (None, _) => Value::Missing,
        (Some(code), Some(labels)) => Value::Label(labels[code as usize].clone()),
        (Some(number), None) => Value::Number(number),
    };
    (0..data.rows()).map(|row| (0..data.columns()).map(|column| value(row, column)).collect()).collect()
}
