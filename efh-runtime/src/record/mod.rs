//! Rows as a program's own struct.

mod field;
mod rows;

pub use field::{
    CodeField, CountsField, Field, FieldInfo, LabelField, RealField, TwoValuedField, WholeField,
};
pub use rows::{RecordColumn, RecordReader, RecordWriter, record_columns};

use crate::Result;
use crate::contract::Harmonium;

/// A model whose struct is one visible row. A struct with `#[unit(…)]` fields implements it; programs do not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record",
    note = "a record is a `#[harmonium(hidden = …)]` struct whose fields each have a `#[unit(Family)]`"
)]
pub trait Record: Harmonium {
    #[doc(hidden)]
    fn write_fields(&self, writer: &mut RecordWriter<'_>) -> Result<()>;

    #[doc(hidden)]
    fn read_fields(reader: &mut RecordReader<'_>) -> Result<Self>;
}

/// An enum whose variants are the categories of a column. `#[derive(Category)]` implements it.
pub trait Category: Sized {
    /// Each variant's label, in declared order.
    const LABELS: &'static [&'static str];

    /// The variant's place in [`LABELS`](Self::LABELS), which is its code in a row of numbers.
    fn code(&self) -> usize;

    /// The variant with this code.
    fn from_code(code: usize) -> Option<Self>;
}
