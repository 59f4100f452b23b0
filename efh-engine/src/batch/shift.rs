//! θ̂ = θ + W g, or λ̂ = λ + Wᵀ f, for many rows.

use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Segment;

use crate::kernels::{Nonzeros, multiply, multiply_sparse};

/// A layer's one way to shift its parameters, with the kernels of a batch.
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
        self.shift_by(totals, eta, |eta| multiply(other, segments, &self.incoming, eta));
    }

    fn shift_sparse(&self, other: &Nonzeros<T>, totals: &[T], eta: ViewMut<'_, T>) {
        self.shift_by(totals.iter().copied(), eta, |eta| multiply_sparse(other, &self.incoming, eta));
    }
}
