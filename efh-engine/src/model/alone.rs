//! One row, taken straight to the emitted functions, since planning a batch would cost more than they do.
//!
//! A row of a `Dataset`, or one with a total, reaches them through a `Worker`.

use efh_runtime::contract::Form;
use efh_runtime::matrix::{are_finite, cast};
use efh_runtime::numeric::{Float, LANES};
use efh_runtime::parameters::Parameters;
use efh_runtime::row_functions::{Output, RowTable};
use efh_runtime::units::{Block, Layout};

use crate::source::{Accepted, Raw};

/// Its methods give `None` unless the row is one, and is certainly valid. The usual way then gives any error.
pub(super) struct Alone<'m, T: Float> {
    parameters: &'m Parameters<T>,
    table: RowTable<T>,
    /// For each visible block.
    accepted: Vec<Accepted>,
    /// What to subtract from the cells, if that gives every statistic that W reads. It is empty for zeros.
    origin: Option<&'m [f64]>,
    /// The features are the first of the hidden statistics.
    features_lead: bool,
    x: Vec<f64>,
    f: Vec<T>,
    lambda_hat: Vec<T>,
    g: Vec<T>,
}

impl<'m, T: Float> Alone<'m, T> {
    pub fn new(parameters: &'m Parameters<T>, table: RowTable<T>) -> Option<Self> {
        let Parameters { visible, hidden, .. } = parameters;
        let couples_cells = |block: &Block| {
            let mut statistics = block.family.statistics.iter();
            block.vector_units.is_empty() && statistics.all(|one| one.coupled == (one.form == Form::Identity))
        };
        let layout = &visible.layout;
        let reads_cells =
            layout.blocks.iter().all(couples_cells) && layout.coupled_order.len() == layout.columns;
        let origin =
            if visible.origin.iter().all(|&origin| origin == 0.0) { &[] } else { &visible.origin[..] };
        layout.total.is_none().then(|| Self {
            parameters,
            table,
            accepted: layout.blocks.iter().map(|block| Accepted::of(block, visible)).collect(),
            origin: (reads_cells && coupled_lead(layout)).then_some(origin),
            features_lead: coupled_lead(&hidden.layout),
            x: vec![0.0; layout.columns],
            f: vec![T::ZERO; layout.width],
            lambda_hat: vec![T::ZERO; hidden.layout.width],
            g: vec![T::ZERO; hidden.layout.width],
        })
    }

    #[inline]
    pub fn features<V: Float>(&mut self, row: Raw<'_>, features: &mut [V]) -> Option<()> {
        let hidden = &self.parameters.hidden.layout;
        (features.len() == hidden.coupled_order.len() && row.len() == Some(self.x.len())).then_some(())?;
        let f = match (self.origin, row.as_slice()) {
            (Some([]), Some(cells)) if cells.len().is_multiple_of(LANES) => cells,
            (Some(origin), _) => {
                row.copy_to(origin, &mut self.f);
                &self.f
            }
            (None, _) => {
                self.accepts(row).then(|| self.encode(row))?;
                &self.f
            }
        };
        (self.table.hidden_given_visible)(
            self.parameters,
            f,
            &mut self.lambda_hat,
            Output::Mean(&mut self.g),
        );
        // A product does no harm whatever the cells are, and a late check runs while the last sums are still under way.
        (self.origin.is_none() || self.accepts(row)).then_some(())?;
        if self.features_lead {
            cast(&self.g, features);
        } else {
            gather_features(hidden, &self.g, features);
        }
        are_finite(features).then_some(())
    }

    /// The free energy, but for [`Parameters::exponent_offset`].
    #[inline]
    pub fn free_energy(&mut self, row: Raw<'_>) -> Option<f64> {
        self.accepts(row).then(|| self.encode(row))?;
        Some((self.table.free_energy)(self.parameters, &self.x, &self.f, &mut self.lambda_hat))
    }

    #[inline]
    fn accepts(&self, row: Raw<'_>) -> bool {
        row.len() == Some(self.x.len()) && self.accepted.iter().all(|block| block.holds(row, self.x.len()))
    }

    fn encode(&mut self, row: Raw<'_>) {
        row.copy_to(&[], &mut self.x);
        self.parameters.visible.encode(&self.x, &mut self.f);
    }
}

/// Whether the coupled statistics come first, in the user's order.
fn coupled_lead(layout: &Layout) -> bool {
    layout.coupled_order.iter().enumerate().all(|(index, &position)| index == position)
}

pub(super) fn gather_features<T: Float, V: Float>(hidden: &Layout, means: &[T], features: &mut [V]) {
    if hidden.is_linear() {
        return cast(means, features);
    }
    features
        .iter_mut()
        .zip(&hidden.coupled_order)
        .for_each(|(feature, &at)| *feature = V::from_f64(means[at].to_f64()));
}
