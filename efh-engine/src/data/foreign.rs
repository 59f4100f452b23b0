//! Data sets over the arrays of another language, in which NaN is a missing cell.

use std::collections::BTreeMap;

use efh_runtime::Result;
use efh_runtime::contract::Interval;
use efh_runtime::numeric::{Float, Precise};

use super::storage::{Floats, Shared, Storage};
use super::{Cell, Dataset, DatasetBuilder};

#[doc(hidden)]
impl Dataset {
    /// Reads whole rows where they lie, unless they would pack smaller. A column with `labels` holds places among them.
    pub fn sharing(
        values: Precise<Shared<f32>, Shared<f64>>,
        columns: usize,
        labels: BTreeMap<usize, Vec<String>>,
    ) -> Result<Self> {
        let (mut builder, has_codes) = (DatasetBuilder::new(columns)?, !labels.is_empty());
        labels.into_iter().for_each(|(column, labels)| builder.set_labels(column, labels));
        match values {
            Precise::Single(values) => share(builder, Floats::Shared(values), has_codes, Storage::Single),
            Precise::Double(values) => share(builder, Floats::Shared(values), has_codes, Storage::Double),
        }
    }

    /// A hash of the values that are shared, which shows whether their owner has changed them. It is 0 if none are.
    pub fn shared_hash(&self) -> u64 {
        match &*self.storage {
            Storage::Single(values @ Floats::Shared(_)) => hash(values),
            Storage::Double(values @ Floats::Shared(_)) => hash(values),
            _ => 0,
        }
    }

    /// The least and the greatest observed cell, and whether all are whole.
    pub fn range(&self) -> (Interval, bool) {
        let ends = self.summaries.iter().filter(|own| own.min <= own.max).flat_map(|own| [own.min, own.max]);
        (Interval::around(ends), self.summaries.iter().all(|column| column.whole))
    }
}

fn hash<T: Float>(values: &[T]) -> u64 {
    let mix = |hash: u64, value: &T| {
        (hash ^ value.to_f64().to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    values.iter().fold(1, mix)
}

fn share<T: Float + Cell>(
    mut builder: DatasetBuilder,
    values: Floats<T>,
    has_codes: bool,
    storage: fn(Floats<T>) -> Storage,
) -> Result<Dataset> {
    if !has_codes && let Some(summaries) = builder.summaries_to_keep(&values) {
        return Ok(builder.keeping(values.len(), storage(values), summaries));
    }
    builder.push_all(&values, |value| value.to_f64().is_nan())?;
    builder.finish()
}
