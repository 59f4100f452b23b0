//! θ, λ and W.

use std::sync::Arc;

use super::Half;
use crate::contract::Side;
use crate::kernels::{Panels, transpose};
use crate::layer::Layout;
use crate::numeric::Float;

/// What a unit's formula or its draw costs, in multiply–adds.
pub(crate) const UNIT_WORK: usize = 16;

/// Both layers. W is held twice, so that either direction reads it by rows.
#[derive(Clone)]
pub(crate) struct Parameters<T: Float> {
    pub visible: Half<T>,
    pub hidden: Half<T>,
}

impl<T: Float> Parameters<T> {
    /// Independent units with parameters well inside their domains.
    pub fn neutral(visible: Arc<Layout>, hidden: Arc<Layout>) -> Self {
        Self { visible: Half::neutral(visible.clone(), &hidden), hidden: Half::neutral(hidden, &visible) }
    }

    /// The given side's half, then the other's.
    pub fn halves(&self, side: Side) -> (&Half<T>, &Half<T>) {
        side.order(&self.visible, &self.hidden)
    }

    pub fn halves_mut(&mut self, side: Side) -> (&mut Half<T>, &mut Half<T>) {
        side.order(&mut self.visible, &mut self.hidden)
    }

    /// W, visible by hidden.
    pub fn w(&self) -> &Panels<T> {
        &self.hidden.incoming
    }

    pub fn has_layout_of<U: Float>(&self, other: &Parameters<U>) -> bool {
        self.visible.layout == other.visible.layout && self.hidden.layout == other.hidden.layout
    }

    /// The number of weights.
    pub fn weights(&self) -> usize {
        self.visible.layout.coupled_order.len() * self.hidden.layout.coupled_order.len()
    }

    /// About what a pass from one layer to the other costs for one row, in multiply–adds.
    pub fn row_work(&self) -> usize {
        let (visible, hidden) = (&self.visible.layout, &self.hidden.layout);
        self.weights() + UNIT_WORK * (visible.width + hidden.width)
    }

    /// The weight between position `own` of `side` and position `other` of the other layer.
    pub fn weight(&self, side: Side, own: usize, other: usize) -> f64 {
        self.halves(side).1.incoming.get(own, other).to_f64()
    }

    pub fn set_weight(&mut self, side: Side, own: usize, other: usize, weight: f64) {
        let (near, far) = self.halves_mut(side);
        far.incoming.set(own, other, T::from_f64(weight));
        near.incoming.set(other, own, T::from_f64(weight));
    }

    /// Brings the transposed copy up to date after W was changed in bulk.
    pub fn mirror_w(&mut self, threads: usize) {
        transpose(threads, &self.hidden.incoming, &mut self.visible.incoming);
    }

    pub fn converted<U: Float>(&self) -> Parameters<U> {
        Parameters { visible: self.visible.converted(), hidden: self.hidden.converted() }
    }

    pub fn copy_from<U: Float>(&mut self, other: &Parameters<U>) {
        self.visible.copy_from(&other.visible);
        self.hidden.copy_from(&other.hidden);
    }

    /// Moves θ, λ and W a `share` of the way to another's. The transposed copy is left behind.
    pub fn move_towards(&mut self, other: &Self, share: f64) {
        let blend = |own: &mut [T], other: &[T]| match share < 1.0 {
            true => own
                .iter_mut()
                .zip(other)
                .for_each(|(own, &other)| *own += T::from_f64(share) * (other - *own)),
            false => own.copy_from_slice(other),
        };
        blend(&mut self.visible.bias, &other.visible.bias);
        blend(&mut self.hidden.bias, &other.hidden.bias);
        blend(self.hidden.incoming.values_mut(), other.w().values());
    }

    pub fn is_finite(&self) -> bool {
        let finite = |values: &[T]| values.iter().fold(true, |all, value| all & value.to_f64().is_finite());
        finite(&self.visible.bias) && finite(&self.hidden.bias) && finite(self.w().values())
    }
}

impl Parameters<f64> {
    /// Writes the same distribution for visible statistics measured from `origin`.
    pub fn move_origin(&mut self, origin: &[f64]) {
        let delta: Vec<f64> = origin.iter().zip(&self.visible.origin).map(|(new, old)| new - old).collect();
        let layout = self.visible.layout.clone();
        let mut terms = Vec::new();
        for unit in &layout.units {
            terms.clear();
            unit.origin_terms(&delta, |term| terms.push(term));
            // Parameters change by the transpose of what statistics do, hence the reverse order.
            for term in terms.iter().rev() {
                if let Some(from) = term.from {
                    self.visible.bias[from] += term.factor * self.visible.bias[term.of];
                }
                if term.of >= layout.coupled {
                    continue;
                }
                for j in 0..self.hidden.layout.coupled {
                    let gain = term.factor * self.weight(Side::Visible, term.of, j);
                    match term.from {
                        Some(from) => self.set_weight(
                            Side::Visible,
                            from,
                            j,
                            self.weight(Side::Visible, from, j) + gain,
                        ),
                        None => self.hidden.bias[j] += gain,
                    }
                }
            }
        }
        self.visible.origin.copy_from_slice(origin);
    }
}
