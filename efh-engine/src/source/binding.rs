//! Where a layer's columns are in some rows.

use std::sync::Arc;

use super::translation::Translation;
use crate::data::Dataset;

/// Where a layer's columns are in a data set, and what their cells mean.
#[derive(Clone, Default)]
pub(crate) struct Binding {
    /// The data's column for each of the layer's; empty when they are the same.
    columns: Arc<[usize]>,
    /// One for each of the layer's columns; empty when none needs one.
    translations: Arc<[Option<Translation>]>,
}

impl Binding {
    /// The rows have `width` cells. It allocates nothing if those are the layer's cells already.
    pub(super) fn new(columns: &[usize], width: usize, translations: Vec<Option<Translation>>) -> Self {
        Self {
            columns: if columns.is_empty() || columns.iter().copied().eq(0..width) {
                Arc::default()
            } else {
                columns.into()
            },
            translations: if translations.is_empty() { Arc::default() } else { translations.into() },
        }
    }

    pub fn column(&self, own: usize) -> usize {
        self.columns.get(own).copied().unwrap_or(own)
    }

    /// The value for the layer's column `own`, or NaN if it is missing or an unknown label.
    pub fn cell(&self, data: &Dataset, row: usize, own: usize) -> f64 {
        data.get(row, self.column(own)).and_then(|cell| self.translated(own, cell)).unwrap_or(f64::NAN)
    }

    pub fn translated(&self, own: usize, cell: f64) -> Option<f64> {
        self.translation(own).map_or(Some(cell), |to| to.get(cell))
    }

    pub fn translates(&self, own: usize) -> bool {
        self.translation(own).is_some()
    }

    pub fn is_identity(&self) -> bool {
        self.columns.is_empty() && self.translations.is_empty()
    }

    fn translation(&self, own: usize) -> Option<&Translation> {
        self.translations.get(own)?.as_ref()
    }
}
