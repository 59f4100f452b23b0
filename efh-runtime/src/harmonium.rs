//! What the compiler states about a whole model.

use std::sync::Arc;

use crate::Result;
use crate::contract::Constraint;
use crate::numeric::{Float, Precise};
use crate::parameters::FiniteZ;
use crate::record::{FieldInfo, RecordReader, RecordWriter};
use crate::row_functions::{RowFunctions, RowTable};
use crate::spec::{ModelSpec, Size};
use crate::units::Blocks;

/// A declared model. `#[harmonium]` and `#[derive(Harmonium)]` implement it; programs do not.
pub trait Harmonium: Sized + 'static {
    /// The visible blocks.
    #[doc(hidden)]
    type Visible: Blocks;
    /// The hidden blocks.
    #[doc(hidden)]
    type Hidden: Blocks;
    /// The model's conditionals, free energy and gradient.
    #[doc(hidden)]
    type Functions: RowFunctions;
    /// A tuple with a marker for each argument of `new`.
    #[doc(hidden)]
    type Sizes;
    /// The precision in which a model of precision `T` keeps its parameters and computes.
    #[doc(hidden)]
    type Storage<T: Float>: Float;

    /// The struct's name.
    #[doc(hidden)]
    const NAME: &'static str;
    /// The size of each visible block.
    #[doc(hidden)]
    const VISIBLE: &'static [Size];
    /// The size of each hidden block.
    #[doc(hidden)]
    const HIDDEN: &'static [Size];
    /// The fields of a record.
    #[doc(hidden)]
    const FIELDS: &'static [FieldInfo] = &[];
    /// As in [`FiniteZ`].
    #[doc(hidden)]
    const CONSTRAINTS: &'static [Constraint] = &[];
    /// The same.
    #[doc(hidden)]
    const IS_PROPER: bool = true;
    /// The model's energy, conditionals, marginals, learning rules, blocks of W and constraints.
    #[doc(hidden)]
    const EXPLANATION: &'static str;

    /// The model's mathematics, as the compiler derived it. The struct's rustdoc page has the same text.
    fn explain() -> &'static str {
        Self::EXPLANATION
    }

    /// All of the above as a value, for a model of precision `T`.
    #[doc(hidden)]
    fn spec<T: Float>() -> ModelSpec {
        let row_table = match const { size_of::<Self::Storage<T>>() == 4 } {
            true => Precise::Single(Some(RowTable::of::<Self::Functions>())),
            false => Precise::Double(Some(RowTable::of::<Self::Functions>())),
        };
        let finite_z = FiniteZ {
            model: Self::NAME.into(),
            is_proper: Self::IS_PROPER,
            constraints: Self::CONSTRAINTS.into(),
        };
        ModelSpec {
            families: [
                Self::Visible::families::<Self::Storage<T>>(),
                Self::Hidden::families::<Self::Storage<T>>(),
            ],
            sizes: [Self::VISIBLE.into(), Self::HIDDEN.into()],
            fields: Self::FIELDS,
            finite_z: Arc::new(finite_z),
            explanation: Self::EXPLANATION.into(),
            precision: T::NAME,
            row_table,
        }
    }
}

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
