//! Rows that go from their stored non-zeros to the hidden layer, and are never made dense.

use std::ops::Range;

use efh_runtime::matrix::Rows;
use efh_runtime::numeric::{Float, LANES};
use efh_runtime::parameters::Parameters;

use crate::batch::{CHUNK, Shift};
use crate::data::Dataset;
use crate::kernels::Nonzeros;

/// The non-zeros that are listed before they are multiplied by W. One more row always fits.
const ENTRIES: usize = 1 << 14;

/// The workspace for a chunk, for a visible layer whose statistics are its cells.
pub(super) struct Listed<T: Float> {
    nonzeros: Nonzeros<T>,
    /// One row's non-zeros, before rounding.
    values: Vec<f64>,
    /// λ̂ of each row.
    pub eta: Rows<T>,
    pub means: Rows<T>,
}

impl<T: Float> Listed<T> {
    pub fn new(parameters: &Parameters<T>) -> Self {
        let (columns, width) = (parameters.visible.layout.columns, parameters.hidden.layout.width);
        Self {
            nonzeros: Nonzeros::with_capacity(CHUNK, (ENTRIES + columns).min(CHUNK * columns)),
            values: vec![0.0; columns],
            eta: Rows::new(CHUNK, width),
            means: Rows::new(CHUNK, width),
        }
    }

    /// Sets λ̂ for a chunk of `rows`, and writes ln r + θ·f of each if `terms` are asked for.
    pub fn condition(
        &mut self,
        parameters: &Parameters<T>,
        data: &Dataset,
        rows: Range<usize>,
        mut terms: Option<&mut [f64]>,
    ) {
        let Self { nonzeros, values, eta, .. } = self;
        let (mut totals, mut first, mut entries) = ([T::ZERO; CHUNK], 0, 0);
        let theta = &parameters.visible.bias[..];
        nonzeros.clear();
        for (place, row) in rows.clone().enumerate() {
            // A sum for each lane rounds as the dense product does, so storage does not change a score.
            let (mut sums, mut total, mut count) = ([0.0; LANES], 0.0, 0);
            data.for_each_nonzero(row, |column, value| {
                let statistic = T::from_f64(value);
                nonzeros.push(column as u32, statistic);
                total += value;
                if terms.is_some() {
                    sums[column % LANES] += theta[column].to_f64() * statistic.to_f64();
                    values[count] = value;
                }
                count += 1;
            });
            nonzeros.end_row();
            (totals[place], entries) = (T::from_f64(total), entries + count);
            if let Some(terms) = &mut terms {
                let log_base = parameters
                    .visible
                    .block(0)
                    .family
                    .listed_log_base(&values[..count], values.len() - count);
                terms[place] = log_base.expect("the caller has asked") + sums.iter().sum::<f64>();
            }
            if entries >= ENTRIES || row + 1 == rows.end {
                parameters.hidden.shift_sparse(
                    nonzeros,
                    &totals[first..=place],
                    eta.view_mut(first..place + 1),
                );
                nonzeros.clear();
                (first, entries) = (place + 1, 0);
            }
        }
    }
}
