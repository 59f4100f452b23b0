//! One layer of a model with its parameters: the conditional distribution given the other layer.

use std::sync::Arc;

use crate::contract::{Interval, Support};
use crate::matrix::{Panels, Run, View, ViewMut, cast, dot};
use crate::numeric::{Float, Stream};
use crate::units::{Block, Layout};

#[derive(Clone)]
pub struct Layer<T: Float> {
    pub layout: Arc<Layout>,
    /// θ or λ, for statistics measured from `origin`.
    pub bias: Vec<T>,
    /// What is subtracted from each column.
    pub origin: Vec<f64>,
    /// W, with a row for each of the other layer's coupled positions and a column for each of this one's.
    pub incoming: Panels<T>,
}

impl<T: Float> Layer<T> {
    pub fn neutral(layout: Arc<Layout>, other: &Layout) -> Self {
        Self {
            bias: layout.neutral_bias(),
            origin: vec![0.0; layout.columns],
            incoming: Panels::new(other.coupled, layout.coupled),
            layout,
        }
    }

    /// Holds one row of shifted parameters inside their domains, in a model whose Z may be infinite.
    pub fn confine(&self, eta: &mut [T]) {
        for (run, Interval(low, high)) in &self.layout.confined {
            eta[run.clone()].iter_mut().for_each(|eta| *eta = T::from_f64(eta.to_f64().clamp(*low, *high)));
        }
    }

    #[inline]
    pub fn block(&self, index: usize) -> &Block {
        &self.layout.blocks[index]
    }

    /// Where each statistic of a block lies.
    #[inline]
    pub fn runs<const K: usize>(&self, block: usize) -> [Run; K] {
        std::array::from_fn(|a| Run::new(&self.block(block).runs[a]))
    }

    pub fn encode(&self, cells: &[f64], statistics: &mut [T]) {
        for block in &self.layout.blocks {
            block.encode(cells, &self.origin, statistics);
        }
    }

    pub fn log_base(&self, cells: &[f64]) -> f64 {
        self.layout.blocks.iter().map(|block| block.family.log_base(&cells[block.columns.clone()])).sum()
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
    pub fn add_log_partitions(&self, eta: View<'_, T>, sums: &mut [f64]) {
        for block in &self.layout.blocks {
            block.add_log_partitions(eta, sums);
        }
    }

    /// The same for one row.
    pub fn log_partition(&self, eta: &[T]) -> f64 {
        let mut sum = [0.0];
        self.add_log_partitions(View::single(eta), &mut sum);
        sum[0]
    }

    pub fn means(&self, eta: View<'_, T>, mut means: ViewMut<'_, T>) {
        for block in &self.layout.blocks {
            block.means(eta, means.reborrow());
        }
        self.pass_totals(eta, means);
    }

    /// A′ for one row of parameters.
    pub fn write_means(&self, eta: &[T], means: &mut [T]) {
        self.means(View::single(eta), ViewMut::single(means));
    }

    /// Cells come out measured from the origin; [`Self::finish_cells`] makes them the user's.
    pub fn draws(
        &self,
        eta: View<'_, T>,
        streams: &mut [Stream],
        mut statistics: ViewMut<'_, T>,
        mut cells: Option<ViewMut<'_, f64>>,
    ) {
        for block in &self.layout.blocks {
            block.draws(eta, streams, statistics.reborrow(), cells.as_mut().map(ViewMut::reborrow));
        }
        self.pass_totals(eta, statistics);
    }

    pub fn pass_totals(&self, eta: View<'_, T>, mut statistics: ViewMut<'_, T>) {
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

    pub fn converted<U: Float>(&self) -> Layer<U> {
        let mut layer = Layer {
            layout: self.layout.clone(),
            bias: vec![U::ZERO; self.bias.len()],
            origin: self.origin.clone(),
            incoming: Panels::new(self.incoming.rows(), self.incoming.columns()),
        };
        layer.copy_from(self);
        layer
    }

    /// Takes the values of a layer of the same layout, in any precision.
    pub fn copy_from<U: Float>(&mut self, other: &Layer<U>) {
        self.origin.copy_from_slice(&other.origin);
        cast(&other.bias, &mut self.bias);
        if size_of::<T>() == size_of::<U>() {
            return cast(other.incoming.values(), self.incoming.values_mut());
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
