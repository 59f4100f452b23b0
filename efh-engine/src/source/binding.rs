//! Where a layer's columns are in some rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::translation::Translation;
use crate::bins::Bins;
use crate::data::Dataset;

/// The bins of each of a layer's empirical columns.
pub(crate) type Binned = BTreeMap<usize, Arc<Bins>>;

/// Where a layer's columns are in a data set, and what their cells mean.
#[derive(Clone, Default)]
pub(crate) struct Binding {
    /// The data's column for each of the layer's; empty when they are the same.
    columns: Arc<[usize]>,
    /// One for each of the layer's columns; empty when none needs one.
    translations: Arc<[Option<Translation>]>,
    /// The same for the bins that then take numbers to codes.
    bins: Arc<[Option<Arc<Bins>>]>,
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
            bins: Arc::default(),
        }
    }

    pub(super) fn with_bins(self, bins: &Binned) -> Self {
        let Some(&last) = bins.keys().next_back() else { return self };
        Self { bins: (0..=last).map(|column| bins.get(&column).cloned()).collect(), ..self }
    }

    /// The layer's columns that have bins.
    pub fn bins(&self) -> impl Iterator<Item = (usize, &Bins)> {
        self.bins.iter().enumerate().filter_map(|(column, bins)| Some((column, bins.as_deref()?)))
    }

    pub fn column(&self, own: usize) -> usize {
        self.columns.get(own).copied().unwrap_or(own)
    }

    /// The value for the layer's column `own`, or NaN if it is missing or an unknown label.
    pub fn cell(&self, data: &Dataset, row: usize, own: usize) -> f64 {
        data.get(row, self.column(own)).and_then(|cell| self.translated(own, cell)).unwrap_or(f64::NAN)
    }

    pub fn translated(&self, own: usize, cell: f64) -> Option<f64> {
        let number = self.number(own, cell)?;
        match self.bins.get(own) {
            Some(Some(bins)) => number.is_finite().then(|| bins.bin_of(number) as f64),
            _ => Some(number),
        }
    }

    /// The same before it is put in a bin.
    pub fn number(&self, own: usize, cell: f64) -> Option<f64> {
        self.translation(own).map_or(Some(cell), |to| to.get(cell))
    }

    pub fn translates(&self, own: usize) -> bool {
        self.translation(own).is_some() || self.bins.get(own).is_some_and(Option::is_some)
    }

    pub fn is_identity(&self) -> bool {
        self.columns.is_empty() && self.translations.is_empty() && self.bins.is_empty()
    }

    fn translation(&self, own: usize) -> Option<&Translation> {
        self.translations.get(own)?.as_ref()
    }
}
