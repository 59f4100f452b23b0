//! The data's side of an update for sparse rows, whose cost follows their non-zeros.

use efh_runtime::matrix::{Panels, Tile, View, ViewMut, add_scaled, full_width};
use efh_runtime::numeric::{Float, Level, padded};
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::Layout;

use crate::batch::Shift;
use crate::data::Dataset;
use crate::kernels::{Entry, Nonzeros, scatter};
use crate::threads;

pub(super) struct SparseBatch<T: Float> {
    /// The rows, in a band for each thread.
    bands: Vec<Nonzeros<T>>,
    pub totals: Vec<T>,
    /// The same entries in the order of W's tiles, and where those of each tile end.
    sorted: Vec<Entry<T>>,
    ends: Vec<usize>,
    /// Each row's weight times its hidden means.
    weighted: Panels<T>,
}

impl<T: Float> SparseBatch<T> {
    pub fn new(parameters: &Parameters<T>, rows: usize, threads: usize) -> Self {
        Self {
            bands: (0..threads).map(|_| Nonzeros::with_capacity(rows, 0)).collect(),
            totals: vec![T::ZERO; rows],
            sorted: Vec::new(),
            ends: vec![0; parameters.w().rows().div_ceil(Tile::<T>::ROWS) + 1],
            weighted: Panels::new(padded(rows), parameters.w().columns()),
        }
    }

    /// Makes room for any batch of the `data`.
    pub fn reserve(&mut self, data: &Dataset) {
        let (longest, rows, count) = (data.most_nonzeros(), self.totals.len(), self.bands.len());
        self.bands.iter_mut().for_each(|band| band.reserve(longest * rows.div_ceil(count)));
        self.sorted.clear();
        self.sorted.reserve(longest * rows);
    }

    /// Takes these `rows`, and writes their λ̂.
    pub fn read(
        &mut self,
        threads: usize,
        hidden: &Layer<T>,
        (data, rows): (&Dataset, &[usize]),
        eta: ViewMut<'_, T>,
    ) {
        let size = rows.len().div_ceil(self.bands.len());
        self.bands.iter_mut().for_each(Nonzeros::clear);
        let parts = rows.chunks(size).zip(self.totals[..rows.len()].chunks_mut(size)).zip(eta.bands(size));
        threads::for_each(threads, parts.zip(&mut self.bands), |(((rows, totals), eta), band)| {
            for (&row, total) in rows.iter().zip(&mut *totals) {
                let mut sum = 0.0;
                data.for_each_nonzero(row, |column, value| {
                    band.push(column as u32, T::from_f64(value));
                    sum += value;
                });
                band.end_row();
                *total = T::from_f64(sum);
            }
            hidden.shift_sparse(band, totals, eta);
        });
    }

    /// Takes the rows' hidden `means` and their `weights`, and adds their part of the gradients in θ and λ.
    pub fn weigh(
        &mut self,
        hidden: &Layout,
        means: View<'_, T>,
        weights: &[f64],
        [theta, lambda]: [&mut [T]; 2],
    ) {
        let (scaled, statistics) = (hidden.scaled_by_total(), hidden.statistics());
        for (row, (means, &weight)) in means.iter().zip(weights).enumerate() {
            let weight = T::from_f64(weight);
            add_scaled(&mut lambda[scaled.clone()], weight * self.totals[row], means);
            add_scaled(&mut lambda[scaled.end..statistics.end], weight, &means[scaled.end..]);
            for panel in self.weighted.panels_mut() {
                let own = panel.values[row * panel.width..][..panel.width].iter_mut();
                own.zip(&means[panel.first_column..]).for_each(|(own, &mean)| *own = weight * mean);
            }
        }
        let (size, tile) =
            (self.bands[0].rows() as u32, |entry: &Entry<T>| entry.index as usize / Tile::<T>::ROWS);
        self.ends.fill(0);
        self.bands.iter().flat_map(Nonzeros::entries).for_each(|entry| self.ends[tile(entry) + 1] += 1);
        (1..self.ends.len()).for_each(|tile| self.ends[tile] += self.ends[tile - 1]);
        self.sorted.resize(self.ends[self.ends.len() - 1], Entry::default());
        for (band, index) in self.bands.iter().zip(0..) {
            for entry in band.entries() {
                let (entry, end) =
                    (Entry { row: entry.row + index * size, ..*entry }, &mut self.ends[tile(entry)]);
                theta[entry.index as usize] += T::from_f64(weights[entry.row as usize]) * entry.value;
                (self.sorted[*end], *end) = (entry, *end + 1);
            }
        }
    }

    pub fn add_cross(&self, tile: Tile<'_, T>) {
        let index = tile.first_row / Tile::<T>::ROWS;
        let entries = &self.sorted[index.checked_sub(1).map_or(0, |last| self.ends[last])..self.ends[index]];
        let panel = self.weighted.panel(tile.first_column / full_width::<T>());
        scatter(Level::best(), entries, View { values: panel.values, stride: panel.width }, tile);
    }
}
