//! θ̂ = θ + W g, or λ̂ = λ + Wᵀ f, for many rows.

use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Segment;

use crate::kernels::{Nonzeros, multiply, multiply_sparse};

/// Shifting a layer's parameters with the kernels of a batch.
pub(crate) trait Shift<T: Float> {
    /// `segments` say what is known of the `other` layer's statistics.
    fn shift(&self, other: View<'_, T>, segments: &[Segment], eta: ViewMut<'_, T>);

    /// The same for statistics that are listed already.
    fn shift_sparse(&self, other: &Nonzeros<T>, totals: &[T], eta: ViewMut<'_, T>);
}

impl<T: Float> Shift<T> for Layer<T> {
    fn shift(&self, other: View<'_, T>, segments: &[Segment], eta: ViewMut<'_, T>) {
        // A total is the first entry of a row's last vector.
        let totals = other.iter().map(|other| other[other.len() - LANES]);
        shift_by(self, totals, eta, |eta| multiply(other, segments, &self.incoming, eta));
    }

    fn shift_sparse(&self, other: &Nonzeros<T>, totals: &[T], eta: ViewMut<'_, T>) {
        shift_by(self, totals.iter().copied(), eta, |eta| multiply_sparse(other, &self.incoming, eta));
    }
}

/// For rows with these `totals`. `add_product` adds the term in W.
fn shift_by<T: Float>(
    layer: &Layer<T>,
    totals: impl Iterator<Item = T>,
    mut eta: ViewMut<'_, T>,
    add_product: impl FnOnce(ViewMut<'_, T>),
) {
    for row in eta.iter_mut() {
        row.copy_from_slice(&layer.bias);
    }
    if let Some(total) = layer.layout.total {
        let scaled = layer.layout.scaled_by_total();
        for (row, value) in eta.iter_mut().zip(totals) {
            row[total] = value;
            row[scaled.clone()].iter_mut().for_each(|bias| *bias *= value);
        }
    }
    add_product(eta.reborrow());
    if !layer.layout.confined.is_empty() {
        eta.iter_mut().for_each(|row| layer.confine(row));
    }
}
