//! Adjacent rows of a batch of both layers, and the passes from one layer to the other.

use std::ops::Range;

use super::{Batch, Parameters, on_side};
use crate::contract::{Harmonium, Side};
use crate::kernels::{Segment, ViewMut};
use crate::numeric::{Float, Stream};

/// What a thread borrows of a [`Pair`](super::Pair). A row's results do not depend on the band that it is in.
pub(crate) struct Band<'a, T> {
    pub visible: Strip<'a, T>,
    pub hidden: Strip<'a, T>,
}

/// One layer's side of a band.
pub(crate) struct Strip<'a, T> {
    pub eta: ViewMut<'a, T>,
    pub statistics: ViewMut<'a, T>,
}

impl<'a, T: Float> Strip<'a, T> {
    fn split(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.eta
            .bands(rows)
            .zip(self.statistics.bands(rows))
            .map(|(eta, statistics)| Self { eta, statistics })
    }
}

impl<'a, T: Float> Band<'a, T> {
    #[inline]
    pub fn new(visible: &'a mut Batch<T>, hidden: &'a mut Batch<T>, rows: Range<usize>) -> Self {
        let strip = |batch: &'a mut Batch<T>| Strip {
            eta: batch.eta.view_mut(rows.clone()),
            statistics: batch.statistics.view_mut(rows.clone()),
        };
        Self { visible: strip(visible), hidden: strip(hidden) }
    }

    /// Consecutive bands of at most `rows` rows.
    pub fn split(self, rows: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        self.visible
            .split(rows)
            .zip(self.hidden.split(rows))
            .map(|(visible, hidden)| Self { visible, hidden })
    }

    /// Shifts the parameters of `side` by the other layer's states.
    pub fn condition(&mut self, parameters: &Parameters<T>, side: Side) {
        self.shift(parameters, side, &parameters.halves(side).1.layout.segments);
    }

    /// The same when the other layer holds means, which have none of the states' structure.
    pub fn condition_on_means(&mut self, parameters: &Parameters<T>, side: Side) {
        self.shift(parameters, side, Segment::ANY);
    }

    fn shift(&mut self, parameters: &Parameters<T>, side: Side, segments: &[Segment]) {
        let (own, other) = side.order(&mut self.visible, &mut self.hidden);
        parameters.halves(side).0.shift(other.statistics.as_view(), segments, own.eta.reborrow());
    }

    /// Sets the statistics of `side` to their conditional means.
    pub fn take_means<H: Harmonium>(&mut self, parameters: &Parameters<T>, side: Side) {
        let (half, own) = (parameters.halves(side).0, side.order(&mut self.visible, &mut self.hidden).0);
        on_side!(side, L => half.means::<L<H>>(own.eta.as_view(), own.statistics.reborrow()));
    }

    /// Sets the statistics of `side` to those of a draw from its conditional.
    pub fn take_draws<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
        cells: Option<ViewMut<'_, f64>>,
    ) {
        let (half, own) = (parameters.halves(side).0, side.order(&mut self.visible, &mut self.hidden).0);
        on_side!(side, L => half.draws::<L<H>>(own.eta.as_view(), streams, own.statistics.reborrow(), cells));
    }

    /// Half a Gibbs sweep: draws `side` given the other layer.
    pub fn resample<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
        cells: Option<ViewMut<'_, f64>>,
    ) {
        self.condition(parameters, side);
        self.take_draws::<H>(parameters, side, streams, cells);
    }
}
