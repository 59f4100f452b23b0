//! Rows as a program's own struct.

mod cells;
mod field;

pub use cells::{RecordColumn, RecordReader, RecordWriter};
pub use field::{
    CodeField, CountsField, Field, FieldInfo, LabelField, RealField, TwoValuedField, WholeField,
};

/// An enum whose variants are the categories of a column. `#[derive(Category)]` implements it.
pub trait Category: Sized {
    /// Each variant's label, in declared order.
    const LABELS: &'static [&'static str];

    /// The variant's place in [`LABELS`](Self::LABELS), which is its code in a row of numbers.
    fn code(&self) -> usize;

    /// The variant with this code.
    fn from_code(code: usize) -> Option<Self>;
}
