//! Sums in the shape of the parameters: the moments ⟨f⟩, ⟨g⟩ and ⟨f gᵀ⟩, or a difference of two such.

use super::{Layer, Parameters};
use crate::matrix::{Panels, add_scaled};
use crate::numeric::Float;

#[derive(Clone)]
pub struct Sums<T: Float = f64> {
    /// ⟨1⟩.
    pub mass: f64,
    pub visible: Vec<T>,
    /// The total is a factor wherever it multiplies λ.
    pub hidden: Vec<T>,
    pub cross: Panels<T>,
}

impl<T: Float> Sums<T> {
    /// Zeros.
    pub fn new<U: Float>(shape: &Parameters<U>) -> Self {
        let (visible, hidden) = (&shape.visible.layout, &shape.hidden.layout);
        Self {
            mass: 0.0,
            visible: vec![T::ZERO; visible.width],
            hidden: vec![T::ZERO; hidden.width],
            cross: Panels::new(visible.coupled, hidden.coupled),
        }
    }

    fn parts_mut(&mut self) -> [&mut [T]; 3] {
        [&mut self.visible, &mut self.hidden, self.cross.values_mut()]
    }

    pub fn clear(&mut self) {
        self.mass = 0.0;
        self.parts_mut().into_iter().for_each(|part| part.fill(T::ZERO));
    }

    pub fn scale(&mut self, factor: f64) {
        self.mass *= factor;
        self.parts_mut().into_iter().flatten().for_each(|sum| *sum *= T::from_f64(factor));
    }

    /// Adds `factor` times the `other`.
    pub fn add(&mut self, factor: f64, other: &Self) {
        self.mass += factor * other.mass;
        for (sums, more) in
            self.parts_mut().into_iter().zip([&other.visible, &other.hidden, other.cross.values()])
        {
            add_scaled(sums, T::from_f64(factor), more);
        }
    }

    /// Every entry in the order that users see: θ's, then λ's, then W's row by row.
    pub fn values<U: Float>(&self, shape: &Parameters<U>) -> impl Iterator<Item = T> {
        let theta = shape.visible.layout.positions().map(|position| self.visible[position]);
        let lambda = shape.hidden.layout.positions().map(|position| self.hidden[position]);
        theta.chain(lambda).chain(shape.weight_positions().map(|(i, j)| self.cross.get(i, j)))
    }

    /// Turns moments about the visible origins into moments about zero.
    pub fn restore_origins(&mut self, visible: &Layer<T>) {
        visible.restore_moments(&mut self.visible, self.mass);
        for unit in &visible.layout.units {
            unit.origin_terms(&visible.origin, |term| {
                for j in (0..self.cross.columns()).filter(|_| term.of < visible.layout.coupled) {
                    let source = term.from.map_or(self.hidden[j], |from| self.cross.get(from, j));
                    self.cross.set(
                        term.of,
                        j,
                        self.cross.get(term.of, j) + T::from_f64(term.factor) * source,
                    );
                }
            });
        }
    }
}
