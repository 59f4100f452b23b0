//! The hybrid moments of listed rows, whose cost follows their non-zeros.

use efh_runtime::matrix::{Tile, View, add_scaled};
use efh_runtime::numeric::Level;
use efh_runtime::parameters::{Parameters, Sums};

use super::piece::Task;
use crate::batch::{CHUNK, Listed};
use crate::kernels::{Entry, scatter, softmax_rows};

pub(super) struct Lists {
    /// Its λ̂ end as the weighted means.
    pub listed: Listed<f64>,
    /// The rows' log-marginals, and then their scaled weights.
    pub values: [f64; CHUNK],
}

impl Lists {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        Self { listed: Listed::new(parameters), values: [0.0; CHUNK] }
    }

    /// Returns the weighted sum of the log-marginals.
    pub fn add(&mut self, task: &Task<'_>, rows: &[usize], sums: &mut Sums) -> f64 {
        let (&Task { parameters, source, scale, .. }, mut total, mut first) = (task, 0.0, 0);
        let (level, hidden) = (Level::best(), &parameters.hidden);
        while first < rows.len() {
            let places = self.listed.take(
                parameters,
                source,
                (first, rows[first..].iter().copied()),
                Some(&mut self.values),
            );
            let Listed { nonzeros, totals, eta, means, .. } = &mut self.listed;
            let (mut eta, mut means, values) = (
                eta.view_mut(places.clone()),
                means.view_mut(places.clone()),
                &mut self.values[places.clone()],
            );
            if hidden.layout.is_one_category() {
                softmax_rows(
                    level,
                    (eta.as_view(), hidden.layout.coupled_order.len()),
                    means.reborrow(),
                    values,
                );
            } else {
                hidden.add_log_partitions(eta.as_view(), values);
                hidden.means(eta.as_view(), means.reborrow());
            }
            for (value, &row) in values.iter_mut().zip(&rows[places.clone()]) {
                total += source.weight(row) * *value;
                *value = source.weight(row) * scale.unwrap_or(0.0);
            }
            first = places.end;
            if scale.is_none() {
                continue;
            }
            let (scaled, statistics) = (hidden.layout.scaled_by_total(), hidden.layout.statistics());
            for (((weighted, means), &weight), &size) in
                eta.iter_mut().zip(means.iter()).zip(&*values).zip(&totals[places])
            {
                weighted.iter_mut().zip(means).for_each(|(weighted, mean)| *weighted = weight * mean);
                add_scaled(&mut sums.hidden[scaled.clone()], size, weighted);
                add_scaled(&mut sums.hidden[scaled.end..statistics.end], 1.0, &weighted[scaled.end..]);
                sums.mass += weight;
            }
            for &Entry { row, index, value } in nonzeros.entries() {
                sums.visible[index as usize] += values[row as usize] * value;
            }
            for panel in sums.cross.panels_mut() {
                let whole = Tile {
                    first_row: 0,
                    first_column: panel.first_column,
                    width: panel.width,
                    values: panel.values,
                };
                scatter(
                    level,
                    nonzeros.entries(),
                    View { values: &eta.values[panel.first_column..], stride: eta.stride },
                    whole,
                );
            }
        }
        total
    }
}
