//! One layer of a model with its parameters: the conditional distribution given the other layer.

use std::sync::Arc;

use crate::contract::{Interval, Support};
use crate::kernels::{Nonzeros, Panels, Segment, View, ViewMut, multiply, multiply_sparse};
use crate::layer::{Layer, Layout};
use crate::numeric::{Float, LANES, Stream};

#[derive(Clone)]
pub(crate) struct Half<T: Float> {
    pub layout: Arc<Layout>,
    /// θ or λ, for statistics measured from `origin`.
    pub bias: Vec<T>,
    /// What is subtracted from each column.
    pub origin: Vec<f64>,
    /// W, with a row for each of the other layer's coupled positions and a column for each of this one's.
    pub incoming: Panels<T>,
}

impl<T: Float> Half<T> {
    pub fn neutral(layout: Arc<Layout>, other: &Layout) -> Self {
        Self {
            bias: layout.neutral_bias(),
            origin: vec![0.0; layout.columns],
            incoming: Panels::new(other.coupled, layout.coupled),
            layout,
        }
    }

    /// θ̂ = θ + W g, or λ̂ = λ + Wᵀ f.
    pub fn shift(&self, other: View<'_, T>, segments: &[Segment], eta: ViewMut<'_, T>) {
        // A total is the first entry of a row's last vector.
        let totals = other.iter().map(|other| other[other.len() - LANES]);
        self.shift_by(totals, eta, |eta| multiply(other, segments, &self.incoming, eta));
    }

    /// The same for statistics that are listed already.
    pub fn shift_sparse(&self, other: &Nonzeros<T>, totals: &[T], eta: ViewMut<'_, T>) {
        self.shift_by(totals.iter().copied(), eta, |eta| multiply_sparse(other, &self.incoming, eta));
    }

    fn shift_by(
        &self,
        totals: impl Iterator<Item = T>,
        mut eta: ViewMut<'_, T>,
        add_product: impl FnOnce(ViewMut<'_, T>),
    ) {
        for row in eta.iter_mut() {
            row.copy_from_slice(&self.bias);
        }
        if let Some(total) = self.layout.total {
            let scaled = self.layout.scaled_by_total();
            for (row, value) in eta.iter_mut().zip(totals) {
                row[total] = value;
                row[scaled.clone()].iter_mut().for_each(|bias| *bias *= value);
            }
        }
        add_product(eta.reborrow());
        for (run, Interval(low, high)) in &self.layout.confined {
            for row in eta.iter_mut() {
                row[run.clone()]
                    .iter_mut()
                    .for_each(|eta| *eta = T::from_f64(eta.to_f64().clamp(*low, *high)));
            }
        }
    }

    pub fn encode<L: Layer>(&self, cells: &[f64], statistics: &mut [T]) {
        for (index, block) in self.layout.blocks.iter().enumerate() {
            L::encode(index, block, cells, &self.origin, statistics);
        }
    }

    pub fn log_base<L: Layer>(&self, cells: &[f64]) -> f64 {
        let blocks = self.layout.blocks.iter().enumerate();
        blocks.map(|(index, block)| L::log_base(index, &cells[block.columns.clone()])).sum()
    }

    /// Adds θ·f to each row's sum.
    pub fn add_bias_terms(&self, statistics: View<'_, T>, sums: &mut [f64]) {
        for (row, sum) in statistics.iter().zip(sums) {
            *sum += dot(&self.bias, row);
            if let Some(total) = self.layout.total {
                *sum += (row[total].to_f64() - 1.0) * dot(&self.bias[self.layout.scaled_by_total()], row);
            }
        }
    }

    /// Adds Σ A(η) to each row's sum.
    pub fn add_log_partitions<L: Layer>(&self, eta: View<'_, T>, sums: &mut [f64]) {
        for (index, block) in self.layout.blocks.iter().enumerate() {
            L::log_partitions(index, block, eta, sums);
        }
    }

    pub fn means<L: Layer>(&self, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        for (index, block) in self.layout.blocks.iter().enumerate() {
            L::means(index, block, eta, means.reborrow());
        }
        self.pass_totals(eta, means);
    }

    /// Cells come out measured from the origin; [`Self::finish_cells`] makes them the user's.
    pub fn draws<L: Layer>(
        &self,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        for (index, block) in self.layout.blocks.iter().enumerate() {
            L::draws(
                index,
                block,
                eta,
                streams,
                statistics.reborrow(),
                cells.as_mut().map(ViewMut::reborrow),
            );
        }
        self.pass_totals(eta, statistics);
    }

    fn pass_totals(&self, eta: View<'_, T>, mut statistics: ViewMut<'_, T>) {
        if let Some(total) = self.layout.total {
            statistics
                .iter_mut()
                .zip(eta.iter())
                .for_each(|(statistics, eta)| statistics[total] = eta[total]);
        }
    }

    /// Adds the origins back to rows of cells, and tells whether all of them are finite.
    pub fn finish_cells(&self, cells: &mut [f64]) -> bool {
        let mut finite = true;
        for row in cells.chunks_exact_mut(self.origin.len()) {
            for (cell, origin) in row.iter_mut().zip(&self.origin) {
                *cell += origin;
                finite &= cell.is_finite();
            }
            // A draw may round to an end of its support, where it could not be scored again.
            for block in &self.layout.blocks {
                if let Support::Reals(Interval(low, high)) = block.family.support
                    && (low.is_finite() || high.is_finite())
                {
                    let inside = Interval(low.next_up().max(low + f64::MIN_POSITIVE), high.next_down());
                    row[block.columns.clone()]
                        .iter_mut()
                        .filter(|cell| cell.is_finite())
                        .for_each(|cell| *cell = cell.clamp(inside.0, inside.1));
                }
            }
        }
        finite
    }

    /// Each unit's own mean where it has an origin, and zero elsewhere. The present origins must be zero.
    pub fn natural_origin<L: Layer>(&self) -> Vec<f64> {
        let (mut origin, mut eta) = (vec![0.0; self.layout.columns], vec![0.0; self.layout.largest_unit]);
        for unit in self.layout.units_with_origins() {
            L::unit_expected_cells(
                unit.block,
                unit,
                unit.gather(&self.bias, &mut eta),
                &mut origin[unit.columns.clone()],
            );
        }
        origin.iter_mut().filter(|origin| !origin.is_finite()).for_each(|origin| *origin = 0.0);
        origin
    }

    /// Turns moments about the origins into moments about zero. `mass` is the moment of 1.
    pub fn restore_moments(&self, moments: &mut [f64], mass: f64) {
        for unit in &self.layout.units {
            unit.origin_terms(&self.origin, |term| {
                moments[term.of] += term.factor * term.from.map_or(mass, |from| moments[from]);
            });
        }
    }

    pub fn converted<U: Float>(&self) -> Half<U> {
        let mut half = Half {
            layout: self.layout.clone(),
            bias: vec![U::ZERO; self.bias.len()],
            origin: self.origin.clone(),
            incoming: Panels::new(self.incoming.rows(), self.incoming.columns()),
        };
        half.copy_from(self);
        half
    }

    /// Takes the values of a half of the same layout, in any precision.
    pub fn copy_from<U: Float>(&mut self, other: &Half<U>) {
        self.origin.copy_from_slice(&other.origin);
        for (own, other) in self.bias.iter_mut().zip(&other.bias) {
            *own = T::from_f64(other.to_f64());
        }
        if size_of::<T>() == size_of::<U>() {
            let pairs = self.incoming.values_mut().iter_mut().zip(other.incoming.values());
            return pairs.for_each(|(own, other)| *own = T::from_f64(other.to_f64()));
        }
        // Panels of another precision have another width.
        for panel in other.incoming.panels() {
            for (row, values) in panel.values.chunks_exact(panel.width).enumerate() {
                for (offset, value) in values.iter().enumerate() {
                    self.incoming.set(row, panel.first_column + offset, T::from_f64(value.to_f64()));
                }
            }
        }
    }
}

/// The dot product of two padded rows, summed in `f64`.
pub(crate) fn dot<T: Float>(left: &[T], right: &[T]) -> f64 {
    let mut sums = [0.0; LANES];
    for (left, right) in left.as_chunks::<LANES>().0.iter().zip(right.as_chunks::<LANES>().0) {
        (0..LANES).for_each(|lane| sums[lane] += left[lane].to_f64() * right[lane].to_f64());
    }
    sums.iter().sum()
}
