//! Rows that go from their stored non-zeros or their codes to the hidden layer, and are never made dense.

use std::ops::Range;

use efh_runtime::matrix::Rows;
use efh_runtime::numeric::{Float, LANES};
use efh_runtime::parameters::Parameters;

use super::{CHUNK, Shift};
use crate::kernels::Nonzeros;
use crate::source::Source;

/// The non-zeros that are listed before they are multiplied by W. One more row always fits.
const ENTRIES: usize = 1 << 14;

/// The workspace for a chunk of a source that [lists](Source::lists) its statistics.
pub(crate) struct Listed<T: Float> {
    /// The rows that were last taken.
    pub nonzeros: Nonzeros<T>,
    pub totals: [T; CHUNK],
    /// One row's cells, or its non-zeros before rounding.
    cells: Vec<f64>,
    /// λ̂ of each row.
    pub eta: Rows<T>,
    pub means: Rows<T>,
}

impl<T: Float> Listed<T> {
    pub fn new(parameters: &Parameters<T>) -> Self {
        let (columns, width) = (parameters.visible.layout.columns, parameters.hidden.layout.width);
        Self {
            nonzeros: Nonzeros::with_capacity(CHUNK, (ENTRIES + columns).min(CHUNK * columns)),
            totals: [T::ZERO; CHUNK],
            cells: vec![0.0; columns],
            eta: Rows::new(CHUNK, width),
            means: Rows::new(CHUNK, width),
        }
    }

    /// Sets λ̂ for a chunk of `rows`, and writes ln r + θ·f of each if `terms` are asked for.
    pub fn condition(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: Range<usize>,
        mut terms: Option<&mut [f64]>,
    ) {
        let mut first = 0;
        while first < rows.len() {
            first = self
                .take(parameters, source, (first, rows.start + first..rows.end), terms.as_deref_mut())
                .end;
        }
    }

    /// The same for as many of the `rows` as fit, which take the places from the `first`. Returns those.
    pub fn take(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        (first, rows): (usize, impl Iterator<Item = usize>),
        mut terms: Option<&mut [f64]>,
    ) -> Range<usize> {
        let (Self { nonzeros, totals, cells, eta, .. }, layer) = (self, &parameters.visible);
        let is_flat = layer.layout.has_flat_base();
        nonzeros.clear();
        for (place, row) in (first..).zip(rows) {
            let (count, total) = source.list(&layer.layout, row, cells, nonzeros);
            totals[place] = T::from_f64(total);
            if let Some(terms) = &mut terms {
                // A sum for each lane rounds as the dense product does, so storage does not change a score.
                let mut sums = [0.0; LANES];
                for entry in nonzeros.row(place - first) {
                    sums[entry.index as usize % LANES] +=
                        layer.bias[entry.index as usize].to_f64() * entry.value.to_f64();
                }
                let log_base = if is_flat {
                    Some(0.0)
                } else {
                    layer.block(0).family.listed_log_base(&cells[..count], cells.len() - count)
                };
                terms[place] = log_base.expect("the source lists its rows") + sums.iter().sum::<f64>();
            }
            if nonzeros.entries().len() >= ENTRIES {
                break;
            }
        }
        let places = first..first + nonzeros.rows();
        parameters.hidden.shift_sparse(nonzeros, &totals[places.clone()], eta.view_mut(places.clone()));
        places
    }
}
