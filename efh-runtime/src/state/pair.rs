//! A batch of both layers, and the passes from one to the other.

use std::ops::Range;

use super::{Band, Batch, Parameters};
use crate::contract::{Harmonium, Side};
use crate::kernels::ViewMut;
use crate::numeric::{Float, Stream};

pub(crate) type VisibleOf<H> = <H as Harmonium>::Visible;
pub(crate) type HiddenOf<H> = <H as Harmonium>::Hidden;

/// Runs the body with `$layer<H>` as the type of the given side's layer.
macro_rules! on_side {
    ($side:expr, $layer:ident => $body:expr) => {
        match $side {
            $crate::contract::Side::Visible => {
                use $crate::state::VisibleOf as $layer;
                $body
            }
            $crate::contract::Side::Hidden => {
                use $crate::state::HiddenOf as $layer;
                $body
            }
        }
    };
}
pub(crate) use on_side;

pub(crate) struct Pair<T: Float> {
    pub visible: Batch<T>,
    pub hidden: Batch<T>,
}

impl<T: Float> Pair<T> {
    pub fn new(rows: usize, parameters: &Parameters<T>) -> Self {
        let [visible, hidden] = Side::BOTH.map(|side| Batch::new(rows, &parameters.halves(side).0.layout));
        Self { visible, hidden }
    }

    #[inline]
    pub fn band(&mut self, rows: Range<usize>) -> Band<'_, T> {
        Band::new(&mut self.visible, &mut self.hidden, rows)
    }

    pub fn batch(&self, side: Side) -> &Batch<T> {
        side.order(&self.visible, &self.hidden).0
    }

    pub fn batch_mut(&mut self, side: Side) -> &mut Batch<T> {
        side.order(&mut self.visible, &mut self.hidden).0
    }

    /// Shifts the parameters of `side` by the other layer's states.
    pub fn condition(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.band(rows).condition(parameters, side);
    }

    /// The same when the other layer holds means, which have none of the states' structure.
    pub fn condition_on_means(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.band(rows).condition_on_means(parameters, side);
    }

    /// Sets the statistics of `side` to their conditional means.
    pub fn take_means<H: Harmonium>(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.band(rows).take_means::<H>(parameters, side);
    }

    /// Sets the statistics of `side` to those of a draw from its conditional.
    pub fn take_draws<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        rows: Range<usize>,
        streams: &mut [Stream],
        cells: Option<ViewMut<'_, f64>>,
    ) {
        self.band(rows).take_draws::<H>(parameters, side, streams, cells);
    }

    /// Half a Gibbs sweep: draws `side` given the other layer.
    pub fn resample<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        rows: Range<usize>,
        streams: &mut [Stream],
        cells: Option<ViewMut<'_, f64>>,
    ) {
        self.band(rows).resample::<H>(parameters, side, streams, cells);
    }

    /// Sets the first rows of `side` to states given as cells, and `sums` to their ln r.
    pub fn set_states<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        cells: &[f64],
        sums: &mut [f64],
    ) {
        let (half, batch) = (parameters.halves(side).0, self.batch_mut(side));
        for (row, (cells, sum)) in cells.chunks_exact(half.layout.columns).zip(sums).enumerate() {
            on_side!(side, L => {
                half.encode::<L<H>>(cells, batch.statistics.row_mut(row));
                *sum = half.log_base::<L<H>>(cells);
            });
        }
    }

    /// Gives hidden states the total that their visible rows are to have, if the model needs one.
    pub fn set_totals(&mut self, parameters: &Parameters<T>, rows: Range<usize>, total: f64) {
        if let Some(position) = parameters.hidden.layout.total {
            rows.for_each(|row| self.hidden.statistics.row_mut(row)[position] = T::from_f64(total));
        }
    }

    /// Adds θ·f + Σ B(λ̂), or its mirror image, for the first rows of `side`: the log-marginal but for ln r
    /// and log Z. The other layer is left conditioned on those rows.
    pub fn add_log_marginals<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        sums: &mut [f64],
    ) {
        let (rows, (own, other)) = (0..sums.len(), parameters.halves(side));
        self.condition(parameters, side.other(), rows.clone());
        own.add_bias_terms(self.batch(side).statistics.view(rows.clone()), sums);
        let eta = self.batch(side.other()).eta.view(rows);
        on_side!(side.other(), L => other.add_log_partitions::<L<H>>(eta, sums));
    }
}
