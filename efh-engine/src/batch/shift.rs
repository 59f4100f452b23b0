//! θ̂ = θ + W g, or λ̂ = λ + Wᵀ f, for many rows.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, padded};
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::Segment;

use crate::kernels::{Nonzeros, Rounded, multiply, multiply_columns, multiply_sparse};

/// A model's parameters, with its W in 16 bits where that is to be used.
#[derive(Clone, Copy)]
pub(crate) struct Coupling<'a, T: Float> {
    pub parameters: &'a Parameters<T>,
    pub rounded: Option<&'a Rounded>,
}

impl<'a, T: Float> Coupling<'a, T> {
    /// It uses the `rounded` W only if that is set.
    pub fn new(parameters: &'a Parameters<T>, rounded: &'a Option<Rounded>) -> Self {
        Self { parameters, rounded: rounded.as_ref().filter(|rounded| rounded.is_set()) }
    }
    /// Adds the terms of the other layer's `segments` to the whole panels of `side` that hold its `outputs`.
    pub fn add_terms(
        self,
        side: Side,
        (states, segments): (View<'_, T>, &[Segment]),
        (eta, outputs): (ViewMut<'_, T>, Range<usize>),
    ) {
        match (self.rounded, segments.first().zip(segments.last())) {
            (Some(rounded), Some((first, last))) => {
                rounded.multiply(
                    Level::best(),
                    side,
                    (states, first.positions.start..padded(last.positions.end)),
                    (eta, outputs),
                );
            }
            _ => multiply_columns(states, segments, &self.parameters.layers(side).0.incoming, outputs, eta),
        }
    }

    /// Shifts the parameters of `side` by states of the other layer.
    pub fn shift(self, side: Side, states: View<'_, T>, eta: ViewMut<'_, T>) {
        let (own, other) = self.parameters.layers(side);
        shift_by(own, totals(states), eta, |eta| {
            self.add_terms(side, (states, &other.layout.segments), (eta, 0..own.layout.coupled))
        });
    }
}

/// A total is the first entry of a row's last vector.
fn totals<T: Float>(states: View<'_, T>) -> impl Iterator<Item = T> {
    states.iter().map(|row| row[row.len() - LANES])
}

/// Shifting a layer's parameters with the kernels of a batch.
pub(crate) trait Shift<T: Float> {
    /// `segments` say what is known of the `other` layer's statistics.
    fn shift(&self, other: View<'_, T>, segments: &[Segment], eta: ViewMut<'_, T>);

    /// The same for statistics that are listed already.
    fn shift_sparse(&self, other: &Nonzeros<T>, totals: &[T], eta: ViewMut<'_, T>);
}

impl<T: Float> Shift<T> for Layer<T> {
    fn shift(&self, other: View<'_, T>, segments: &[Segment], eta: ViewMut<'_, T>) {
        shift_by(self, totals(other), eta, |eta| multiply(other, segments, &self.incoming, eta));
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
