//! The one definition of the moments ⟨f⟩, ⟨g⟩ and ⟨f gᵀ⟩, for both sides of every trainer.
//!
//! Weighted rows of (f, g), one of them a state and the other its conditional mean, are the moments'
//! factors. Data rows give the hybrid joint's moments; chains or enumerated states give the model's.

use std::ops::Range;

use super::Half;

use crate::kernels::{Operands, Outer, Panels, Segment, Tile, View};
use crate::layer::Layout;
use crate::numeric::Float;

/// Moments kept as factors, whose product is formed one tile of W at a time.
pub(crate) struct Factors<T: Float> {
    /// ⟨f⟩.
    pub visible: Vec<T>,
    /// ⟨g⟩, with the total as a factor wherever it multiplies λ.
    pub hidden: Vec<T>,
    /// The positions of the total in a visible and a hidden row, and those of λ that it multiplies.
    totals: Option<(usize, usize, Range<usize>)>,
    weights: Vec<T>,
    outer: Outer<T>,
}

impl<T: Float> Factors<T> {
    /// `segments` describe the visible rows that will be given.
    pub fn new(rows: usize, visible: &Layout, hidden: &Layout, segments: &[Segment]) -> Self {
        Self {
            visible: vec![T::ZERO; visible.width],
            hidden: vec![T::ZERO; hidden.width],
            totals: visible
                .total
                .zip(hidden.total)
                .map(|(own, other)| (own, other, hidden.scaled_by_total())),
            weights: Vec::with_capacity(rows),
            outer: Outer::new(rows, segments, visible.width, hidden.coupled),
        }
    }

    /// Leaves out the visible positions that lie far from all of `runs`.
    pub fn restrict(&mut self, runs: impl Iterator<Item = Range<usize>>) {
        self.outer.restrict(runs);
    }

    pub fn set(&mut self, threads: usize, visible: View<'_, T>, hidden: View<'_, T>, weights: &[f64]) {
        self.weights.clear();
        self.weights.extend(weights.iter().copied().map(T::from_f64));
        let operands = Operands { left: visible, weights: &self.weights, right: hidden };
        self.outer.prepare(threads, operands, [&mut self.visible, &mut self.hidden]);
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
        self.outer.add_to(visible, tile);
    }
}

/// Moments summed in `f64`, for more rows than a batch holds.
#[derive(Clone)]
pub(crate) struct Sums {
    /// ⟨1⟩.
    pub mass: f64,
    pub visible: Vec<f64>,
    pub hidden: Vec<f64>,
    pub cross: Panels<f64>,
}

impl Sums {
    pub fn new(visible: &Layout, hidden: &Layout) -> Self {
        Self {
            mass: 0.0,
            visible: vec![0.0; visible.width],
            hidden: vec![0.0; hidden.width],
            cross: Panels::new(visible.coupled, hidden.coupled),
        }
    }

    pub fn clear(&mut self) {
        self.mass = 0.0;
        self.visible.fill(0.0);
        self.hidden.fill(0.0);
        self.cross.values_mut().fill(0.0);
    }

    pub fn add(
        &mut self,
        factors: &mut Factors<f64>,
        visible: View<'_, f64>,
        hidden: View<'_, f64>,
        weights: &[f64],
    ) {
        factors.set(1, visible, hidden, weights);
        self.mass += weights.iter().sum::<f64>();
        self.visible.iter_mut().zip(&factors.visible).for_each(|(sum, part)| *sum += part);
        self.hidden.iter_mut().zip(&factors.hidden).for_each(|(sum, part)| *sum += part);
        self.cross.tiles_mut().for_each(|tile| factors.add_cross(visible, tile));
    }

    /// Turns moments about the visible origins into moments about zero.
    pub fn restore_origins(&mut self, visible: &Half<f64>) {
        visible.restore_moments(&mut self.visible, self.mass);
        for unit in &visible.layout.units {
            unit.origin_terms(&visible.origin, |term| {
                for j in (0..self.cross.columns()).filter(|_| term.of < visible.layout.coupled) {
                    let source = term.from.map_or(self.hidden[j], |from| self.cross.get(from, j));
                    self.cross.set(term.of, j, self.cross.get(term.of, j) + term.factor * source);
                }
            });
        }
    }
}
