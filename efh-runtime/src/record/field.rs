//! The types that a record's field may have, and which supports each suits.

use super::{Category, RecordReader, RecordWriter};
use crate::contract::Interval;
use crate::error::{shown, unfit};
use crate::{Error, ErrorKind, Result};

/// What the runtime knows of one field.
#[derive(Clone, Copy)]
pub struct FieldInfo {
    pub(super) name: &'static str,
    /// The visible block that its columns belong to.
    pub block: usize,
    pub(super) is_array: bool,
    pub(super) labels: &'static [&'static str],
    /// The number of its columns.
    pub columns: usize,
    /// The number of its labels, which is 0 for numbers.
    pub categories: usize,
}

/// A field of type `T`. Only the constructors have bounds, so that an unsuitable type is one error.
pub struct Field<T> {
    /// Its name and shape.
    pub info: FieldInfo,
    /// Appends its cells to a row.
    pub write: fn(&T, &mut RecordWriter<'_>) -> Result<()>,
    /// Takes its cells from a row.
    pub read: fn(&mut RecordReader<'_>) -> Result<T>,
}

/// A type that fills a fixed number of columns.
pub trait Value: Sized {
    const COLUMNS: usize = 1;
    const IS_ARRAY: bool = false;
    const LABELS: &'static [&'static str] = &[];

    fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()>;
    fn read(reader: &mut RecordReader<'_>) -> Result<Self>;
}

macro_rules! kinds {
    ($($kind:ident $constructor:ident $message:literal $label:literal $note:literal;)*) => {$(
        #[doc = concat!("The types that [`Field::", stringify!($constructor), "`] takes.")]
        #[diagnostic::on_unimplemented(message = $message, label = $label, note = $note)]
        pub trait $kind: Value {}

        // As a parameter of the function, `T` is where rustc places the error.
        impl Field<()> {
            /// A field with this name, in this visible block.
            pub const fn $constructor<T: $kind>(name: &'static str, block: usize) -> Field<T> {
                let (labels, is_array, columns) = (T::LABELS, T::IS_ARRAY, T::COLUMNS);
                let info = FieldInfo { name, block, is_array, labels, columns, categories: labels.len() };
                Field { info, write: T::write, read: T::read }
            }
        }
    )*};
}

kinds! {
    RealField real
        "`{Self}` does not suit a family of real numbers"
        "write a number type such as `f32`, or an array of one"
        "a `bool` suits a family of two values, and an enum with `#[derive(Category)]` a family of categories";
    WholeField whole
        "`{Self}` does not suit a family of more than two separate numbers"
        "write a number type such as `u32`, or an array of one"
        "a `bool` suits a family of two values, and an enum with `#[derive(Category)]` a family of categories";
    TwoValuedField two_valued
        "`{Self}` does not suit a family of two values"
        "write `bool`, a number type, or an array of one"
        "an enum with `#[derive(Category)]` suits a family of categories";
    LabelField labels
        "`{Self}` does not list its categories"
        "write an enum with `#[derive(Category)]`, or an array of one"
        "an integer suits a family that is given its number of categories in parentheses";
    CodeField codes
        "`{Self}` does not suit a family of numbered categories"
        "write an integer type such as `u8`, or an array of one"
        "an enum with `#[derive(Category)]` gives its own number of categories: write the family without one";
    CountsField counts
        "`{Self}` does not suit a family of several counts"
        "write an array of counts, such as `[u32; 10]`"
        "a single count suits a family whose support is `count`";
}

macro_rules! for_arrays {
    ($($kind:ident: $element:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $element, const N: usize> $kind for [T; N] {}
    )*};
}

for_arrays!(RealField: RealField, WholeField: WholeField, TwoValuedField: TwoValuedField);
for_arrays!(LabelField: LabelField, CodeField: CodeField, CountsField: WholeField);

/// A type that fills one column and always has a value, so that an `Option` of it is one cell.
pub trait Single: Value {}

macro_rules! for_options {
    ($($kind:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $kind + Single> $kind for Option<T> {}
    )*};
}

for_options!(RealField, WholeField, TwoValuedField, LabelField, CodeField);

macro_rules! suits {
    ($field:ty: $($kind:ident),*) => {$(
        #[diagnostic::do_not_recommend]
        impl $kind for $field {}
    )*};
}

macro_rules! integers {
    ($($integer:ident)*) => {$(
        suits!($integer: Single, RealField, WholeField, TwoValuedField, CodeField);

        impl Value for $integer {
            fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
                // MAX + 1 is a power of two, which an f64 holds even where it does not hold MAX.
                let cell = *self as f64;
                let fits = cell as Self == *self && cell < Self::MAX as f64 + 1.0;
                fits.then(|| writer.number(cell)).ok_or_else(|| unfit(self, cell))
            }

            fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
                let cell = reader.whole_number()?;
                let fits = Self::MIN as f64 <= cell && cell < Self::MAX as f64 + 1.0;
                if fits { Ok(cell as Self) } else { Err(beyond(cell, stringify!($integer))) }
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($float:ident)*) => {$(
        suits!($float: Single, RealField, WholeField, TwoValuedField);

        impl Value for $float {
            fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
                let cell = f64::from(*self);
                cell.is_finite().then(|| writer.number(cell)).ok_or_else(|| unfit(self, cell))
            }

            fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
                let (cell, Interval(low, high)) = reader.number_and_bounds()?;
                let value = match cell as Self {
                    value if !value.is_finite() => return Err(beyond(cell, stringify!($float))),
                    // Not a subnormal number, whose reciprocal would overflow.
                    value if f64::from(value) < low => value.next_up().max(value + Self::MIN_POSITIVE),
                    value if f64::from(value) > high => value.next_down().min(value - Self::MIN_POSITIVE),
                    value => value,
                };
                Ok(value)
            }
        }
    )*};
}

floats!(f32 f64);

suits!(bool: Single, TwoValuedField);

impl Value for bool {
    fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
        writer.truth(*self);
        Ok(())
    }

    fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
        reader.truth()
    }
}

#[diagnostic::do_not_recommend]
impl<C: Category> LabelField for C {}

impl<C: Category> Single for C {}

impl<C: Category> Value for C {
    const LABELS: &'static [&'static str] = <C as Category>::LABELS;

    fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
        writer.number(self.code() as f64);
        Ok(())
    }

    fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
        let cell = reader.number()?;
        let variant = if cell >= 0.0 && cell.fract() == 0.0 { C::from_code(cell as usize) } else { None };
        variant.ok_or_else(|| {
            let labels = <C as Category>::LABELS;
            let remedy = format!("write one of the labels {labels:?}, or its place among them from 0");
            Error::new(ErrorKind::Value, format!("{} is not the code of a category", shown(cell)), remedy)
        })
    }
}

impl<T: Single> Value for Option<T> {
    const LABELS: &'static [&'static str] = T::LABELS;

    fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
        match self {
            Some(value) => value.write(writer)?,
            None => writer.number(f64::NAN),
        }
        Ok(())
    }

    fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
        if reader.skip_gap() { Ok(None) } else { T::read(reader).map(Some) }
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    const COLUMNS: usize = N * T::COLUMNS;
    const IS_ARRAY: bool = true;
    const LABELS: &'static [&'static str] = T::LABELS;

    fn write(&self, writer: &mut RecordWriter<'_>) -> Result<()> {
        self.iter().try_for_each(|element| element.write(writer))
    }

    fn read(reader: &mut RecordReader<'_>) -> Result<Self> {
        let elements = (0..N).map(|_| T::read(reader)).collect::<Result<Vec<_>>>()?;
        Ok(elements.try_into().unwrap_or_else(|_| unreachable!("N elements were read")))
    }
}

fn beyond(cell: f64, name: &str) -> Error {
    let cause = format!("{} is outside the range of {name}", shown(cell));
    Error::new(ErrorKind::Value, cause, "give the field a type that holds it, such as `f64`")
}
