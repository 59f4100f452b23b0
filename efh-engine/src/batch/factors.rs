//! Sums of the moments ⟨f⟩, ⟨g⟩ and ⟨f gᵀ⟩, for both sides of every trainer. Only EM in `lanes` has its own.
//!
//! Weighted rows of (f, g), one of them a state and the other its conditional mean, are the moments'
//! factors. Data rows give the hybrid joint's moments; chains or enumerated states give the model's.

use std::ops::Range;

use efh_runtime::matrix::{Tile, View, add_scaled};
use efh_runtime::numeric::{Float, Level};
use efh_runtime::parameters::Sums;
use efh_runtime::units::{Layout, Segment};

use crate::kernels::{Operands, Outer, sum_columns};

/// Moments kept as factors, whose product is formed one tile of W at a time.
pub(crate) struct Factors<T: Float> {
    /// ⟨f⟩.
    pub visible: Vec<T>,
    /// ⟨g⟩, with the total as a factor wherever it multiplies λ.
    pub hidden: Vec<T>,
    /// The positions of the total in a visible and a hidden row, and those of λ that it multiplies.
    totals: Option<(usize, usize, Range<usize>)>,
    /// The visible positions that W does not cover, and whose sums are wanted.
    pub uncoupled: Vec<Range<usize>>,
    /// The visible rows are 0 or 1, and ⟨f gᵀ⟩ may be summed in 16 bits.
    pub is_narrow: bool,
    weights: Vec<T>,
    outer: Outer<T>,
}

impl<T: Float> Factors<T> {
    /// `segments` describe the visible rows that will be given.
    pub fn new(rows: usize, visible: &Layout, hidden: &Layout, segments: &[Segment]) -> Self {
        let segments =
            Vec::from_iter(segments.iter().filter_map(|segment| segment.within(&(0..visible.coupled))));
        Self {
            visible: vec![T::ZERO; visible.width],
            hidden: vec![T::ZERO; hidden.width],
            totals: visible
                .total
                .zip(hidden.total)
                .map(|(own, other)| (own, other, hidden.scaled_by_total())),
            uncoupled: Vec::from_iter(std::iter::once(visible.coupled..visible.width)),
            is_narrow: false,
            weights: Vec::with_capacity(rows),
            outer: Outer::new(rows, &segments, hidden.coupled),
        }
    }

    pub fn set(&mut self, threads: usize, visible: View<'_, T>, hidden: View<'_, T>, weights: &[f64]) {
        self.weights.clear();
        self.weights.extend(weights.iter().copied().map(T::from_f64));
        let operands =
            Operands { left: visible, weights: &self.weights, right: hidden, is_narrow: self.is_narrow };
        self.outer.prepare(Level::best(), threads, operands, [&mut self.visible, &mut self.hidden]);
        for run in &self.uncoupled {
            sum_columns(Level::best(), visible, run.start, &self.weights, &mut self.visible[run.clone()]);
        }
        if let Some((visible_total, hidden_total, scaled)) = &self.totals {
            for ((visible, hidden), &weight) in visible.iter().zip(hidden.iter()).zip(&self.weights) {
                let more = weight * (visible[*visible_total] - T::ONE);
                self.hidden[scaled.clone()].iter_mut().zip(hidden).for_each(|(sum, &g)| *sum += more * g);
            }
            // A total has no parameter.
            (self.visible[*visible_total], self.hidden[*hidden_total]) = (T::ZERO, T::ZERO);
        }
    }

    /// Adds ⟨f gᵀ⟩ to a tile. `visible` is the one that was last set.
    pub fn add_cross(&self, visible: View<'_, T>, tile: Tile<'_, T>) {
        self.outer.add_to(Level::best(), visible, tile);
    }
}

impl Factors<f64> {
    /// Adds the moments of these rows to `sums`.
    pub fn add_to(
        &mut self,
        sums: &mut Sums,
        visible: View<'_, f64>,
        hidden: View<'_, f64>,
        weights: &[f64],
    ) {
        self.set(1, visible, hidden, weights);
        sums.mass += weights.iter().sum::<f64>();
        add_scaled(&mut sums.visible, 1.0, &self.visible);
        add_scaled(&mut sums.hidden, 1.0, &self.hidden);
        sums.cross.tiles_mut().for_each(|tile| self.add_cross(visible, tile));
    }
}
