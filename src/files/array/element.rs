//! The types of an array's elements.

use efh_engine::Cell;
use efh_engine::internals::DatasetBuilder;
use efh_runtime::Result;
use half::f16;

#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) bytes: usize,
    /// Appends a row of little-endian elements.
    pub(super) push: fn(&[u8], &mut DatasetBuilder) -> Result<()>,
}

macro_rules! elements {
    ($($name:ident: $bytes:literal, $push:ident, $decode:expr;)*) => {$(
        pub(super) const $name: Element = Element {
            bytes: $bytes,
            push: |row, builder| builder.$push(&decoded::<_, $bytes>(row, $decode)),
        };
    )*};
}

elements! {
    BOOL: 1, push, |[byte]| byte != 0;
    U8: 1, push, u8::from_le_bytes;
    U16: 2, push, u16::from_le_bytes;
    U32: 4, push, u32::from_le_bytes;
    U64: 8, push, u64::from_le_bytes;
    I8: 1, push, i8::from_le_bytes;
    I16: 2, push, i16::from_le_bytes;
    I32: 4, push, i32::from_le_bytes;
    I64: 8, push, i64::from_le_bytes;
    F32: 4, push, f32::from_le_bytes;
    F64: 8, push, f64::from_le_bytes;
    F16_WITH_GAPS: 2, push_with_gaps, |bytes| f16::from_le_bytes(bytes).to_f64();
    F32_WITH_GAPS: 4, push_with_gaps, |bytes| f64::from(f32::from_le_bytes(bytes));
    F64_WITH_GAPS: 8, push_with_gaps, f64::from_le_bytes;
}

fn decoded<V: Cell, const BYTES: usize>(row: &[u8], decode: impl Fn([u8; BYTES]) -> V) -> Vec<V> {
    row.as_chunks().0.iter().map(|&bytes| decode(bytes)).collect()
}
