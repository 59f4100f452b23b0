//! Adjacent rows of a batch of both layers, and the passes from one layer to the other.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Segment;

use super::{Batch, Coupling, Shift};

/// What a thread borrows of a [`Pair`](super::Pair). A row's results do not depend on the slice that it is in.
pub(crate) struct PairSlice<'a, T> {
    pub visible: BatchSlice<'a, T>,
    pub hidden: BatchSlice<'a, T>,
}

/// One layer's side of a slice.
pub(crate) struct BatchSlice<'a, T> {
    pub eta: ViewMut<'a, T>,
    pub statistics: ViewMut<'a, T>,
}

impl<'a, T: Float> BatchSlice<'a, T> {
    fn split(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.eta
            .bands(rows)
            .zip(self.statistics.bands(rows))
            .map(|(eta, statistics)| Self { eta, statistics })
    }
}

impl<'a, T: Float> PairSlice<'a, T> {
    #[inline]
    pub fn new(visible: &'a mut Batch<T>, hidden: &'a mut Batch<T>, rows: Range<usize>) -> Self {
        let part = |batch: &'a mut Batch<T>| BatchSlice {
            eta: batch.eta.view_mut(rows.clone()),
            statistics: batch.statistics.view_mut(rows.clone()),
        };
        Self { visible: part(visible), hidden: part(hidden) }
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn split(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.visible
            .split(rows)
            .zip(self.hidden.split(rows))
            .map(|(visible, hidden)| Self { visible, hidden })
    }

    pub fn batch_mut(&mut self, side: Side) -> &mut BatchSlice<'a, T> {
        side.pick(&mut self.visible, &mut self.hidden)
    }

    /// Shifts the parameters of `side` by the other layer's states.
    pub fn condition(&mut self, parameters: &Parameters<T>, side: Side) {
        self.condition_by(Coupling { parameters, rounded: None }, side);
    }

    pub fn condition_by(&mut self, coupling: Coupling<'_, T>, side: Side) {
        let (own, other) = side.order(&mut self.visible, &mut self.hidden);
        coupling.shift(side, other.statistics.as_view(), own.eta.reborrow());
    }

    /// The same when the other layer holds means, which have none of the states' structure.
    pub fn condition_on_means(&mut self, parameters: &Parameters<T>, side: Side) {
        let (own, other) = side.order(&mut self.visible, &mut self.hidden);
        parameters.layers(side).0.shift(other.statistics.as_view(), Segment::ANY, own.eta.reborrow());
    }

    /// Sets the statistics of `side` to their conditional means.
    pub fn take_means(&mut self, parameters: &Parameters<T>, side: Side) {
        let (layer, own) = (parameters.layers(side).0, self.batch_mut(side));
        layer.means(own.eta.as_view(), own.statistics.reborrow());
    }
}
