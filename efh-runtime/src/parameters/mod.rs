//! θ, λ and W.

mod layer;
mod mixture;
mod origins;
mod precision;
mod sums;

use std::fmt;
use std::sync::Arc;

pub use layer::Layer;
pub use precision::{LARGEST_TOTAL_IN_F32, cancels_in_f32};
pub use sums::Sums;

use crate::contract::{Constraint, Side};
use crate::matrix::{Panels, are_finite};
use crate::numeric::Float;
use crate::units::Layout;
use crate::{Error, ErrorKind, Result};

/// The compiler's verdict on a model's Z.
pub struct FiniteZ {
    /// The model's name, for messages.
    pub model: String,
    /// Z is finite under the constraints. Without this the model has conditionals only.
    pub is_proper: bool,
    /// What keeps it so, beyond each parameter's staying in its domain in every state of the other layer.
    pub constraints: Vec<Constraint>,
}

impl FiniteZ {
    /// Refuses `what` for a model whose Z may be infinite.
    pub fn require(&self, what: &str) -> Result<()> {
        if self.is_proper {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Unavailable,
            format!("{} is declared `improper`, and {what} needs a finite Z", self.model),
            "train it with `Cd` and use its features, or declare layers whose Z is finite",
        ))
    }
}

/// Both layers. W is held twice, so that either direction reads it by rows.
#[derive(Clone)]
pub struct Parameters<T: Float> {
    pub visible: Layer<T>,
    pub hidden: Layer<T>,
    pub finite_z: Arc<FiniteZ>,
}

impl<T: Float> Parameters<T> {
    /// Independent units with parameters well inside their domains.
    pub fn neutral([visible, hidden]: [Arc<Layout>; 2], finite_z: Arc<FiniteZ>) -> Self {
        Self {
            visible: Layer::neutral(visible.clone(), &hidden),
            hidden: Layer::neutral(hidden, &visible),
            finite_z,
        }
    }

    /// [Neutral](Self::neutral) parameters for the same model.
    pub fn neutral_like(&self) -> Parameters<f64> {
        Parameters::neutral([self.visible.layout.clone(), self.hidden.layout.clone()], self.finite_z.clone())
    }

    /// The given side's layer, then the other's.
    pub fn layers(&self, side: Side) -> (&Layer<T>, &Layer<T>) {
        side.order(&self.visible, &self.hidden)
    }

    pub fn layers_mut(&mut self, side: Side) -> (&mut Layer<T>, &mut Layer<T>) {
        side.order(&mut self.visible, &mut self.hidden)
    }

    /// W, visible by hidden.
    pub fn w(&self) -> &Panels<T> {
        &self.hidden.incoming
    }

    pub fn has_layout_of<U: Float>(&self, other: &Parameters<U>) -> bool {
        let is_same = |own: &Arc<Layout>, other: &Arc<Layout>| Arc::ptr_eq(own, other) || own == other;
        is_same(&self.visible.layout, &other.visible.layout)
            && is_same(&self.hidden.layout, &other.hidden.layout)
    }

    /// The number of weights.
    pub fn weights(&self) -> usize {
        self.visible.layout.coupled_order.len() * self.hidden.layout.coupled_order.len()
    }

    /// The weight between position `own` of `side` and position `other` of the other layer.
    pub fn weight(&self, side: Side, own: usize, other: usize) -> f64 {
        self.layers(side).1.incoming.get(own, other).to_f64()
    }

    pub fn set_weight(&mut self, side: Side, own: usize, other: usize, weight: f64) {
        let (near, far) = self.layers_mut(side);
        far.incoming.set(own, other, T::from_f64(weight));
        near.incoming.set(other, own, T::from_f64(weight));
    }

    pub fn converted<U: Float>(&self) -> Parameters<U> {
        Parameters {
            visible: self.visible.converted(),
            hidden: self.hidden.converted(),
            finite_z: self.finite_z.clone(),
        }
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

    /// The positions of each weight's two statistics, row by row in the order that users see.
    pub fn weight_positions(&self) -> impl Iterator<Item = (usize, usize)> {
        let (rows, columns) = (&self.visible.layout.coupled_order, &self.hidden.layout.coupled_order);
        rows.iter().flat_map(move |&i| columns.iter().map(move |&j| (i, j)))
    }

    /// The finite layer with fewer states, and their number, if there is one.
    ///
    /// # Errors
    /// A sum over it has more than `most_terms`.
    pub fn layer_to_sum(&self, most_terms: u64) -> Result<Option<(Side, usize)>> {
        let finite = [Side::Hidden, Side::Visible]
            .into_iter()
            .filter_map(|side| Some((side, self.layers(side).0.layout.states()?)));
        let Some((side, states)) = finite.min_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };
        let most_states = most_terms as f64 / self.terms_for_a_state(side) as f64;
        if states <= most_states {
            return Ok(Some((side, states as usize)));
        }
        let units = &self.layers(side).0.layout.units;
        let bits: f64 = units.iter().filter_map(|unit| Some((unit.states()? as f64).log2())).sum();
        Err(Error::new(
            ErrorKind::Limit,
            format!(
                "the {side} layer has 2^{bits:.0} states to sum over, and this model allows 2^{:.0}",
                most_states.log2().floor()
            ),
            "use fewer units, or what an `efh::Model` has without exact sums: `Pcd` to train, `estimate_log_z` to score",
        ))
    }

    /// What one state of `side` adds to the cost of a sum. Writing it out costs about 128 terms.
    pub fn terms_for_a_state(&self, side: Side) -> usize {
        self.layers(side).1.layout.width.max(128)
    }

    pub fn is_finite(&self) -> bool {
        are_finite(&self.visible.bias) && are_finite(&self.hidden.bias) && are_finite(self.w().values())
    }
}

/// The blocks of both layers.
impl<T: Float> fmt::Display for Parameters<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [visible, hidden] = [&self.visible, &self.hidden].map(|layer| {
            let blocks = layer.layout.blocks.iter();
            Vec::from_iter(blocks.map(|block| format!("[{}; {}]", block.family.name, block.columns.len())))
                .join(" + ")
        });
        write!(formatter, "visible = {visible} hidden = {hidden}")
    }
}
