//! A batch of both layers, and the passes from one to the other.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::Parameters;

use super::{Batch, PairSlice};

pub(crate) struct Pair<T: Float> {
    pub visible: Batch<T>,
    pub hidden: Batch<T>,
}

impl<T: Float> Pair<T> {
    pub fn new(rows: usize, parameters: &Parameters<T>) -> Self {
        let [visible, hidden] = Side::BOTH.map(|side| Batch::new(rows, &parameters.layers(side).0.layout));
        Self { visible, hidden }
    }

    #[inline]
    pub fn slice(&mut self, rows: Range<usize>) -> PairSlice<'_, T> {
        PairSlice::new(&mut self.visible, &mut self.hidden, rows)
    }

    pub fn batch(&self, side: Side) -> &Batch<T> {
        side.order(&self.visible, &self.hidden).0
    }

    pub fn batch_mut(&mut self, side: Side) -> &mut Batch<T> {
        side.order(&mut self.visible, &mut self.hidden).0
    }

    /// Shifts the parameters of `side` by the other layer's states.
    pub fn condition(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.slice(rows).condition(parameters, side);
    }

    /// The same when the other layer holds means, which have none of the states' structure.
    pub fn condition_on_means(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.slice(rows).condition_on_means(parameters, side);
    }

    /// Sets the statistics of `side` to their conditional means.
    pub fn take_means(&mut self, parameters: &Parameters<T>, side: Side, rows: Range<usize>) {
        self.slice(rows).take_means(parameters, side);
    }

    /// Sets the statistics of `side` to those of a draw from its conditional.
    pub fn take_draws(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        rows: Range<usize>,
        streams: &mut [Stream],
    ) {
        self.slice(rows).draw(parameters, side, streams, &mut [], &mut ());
    }

    /// Sets the first rows of `side` to states given as cells, and `sums` to their ln r.
    pub fn set_states(&mut self, parameters: &Parameters<T>, side: Side, cells: &[f64], sums: &mut [f64]) {
        let (layer, batch) = (parameters.layers(side).0, self.batch_mut(side));
        for (row, (cells, sum)) in cells.chunks_exact(layer.layout.columns).zip(sums).enumerate() {
            layer.encode(cells, batch.statistics.row_mut(row));
            *sum = layer.log_base(cells);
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
    pub fn add_log_marginals(&mut self, parameters: &Parameters<T>, side: Side, sums: &mut [f64]) {
        self.condition(parameters, side.other(), 0..sums.len());
        self.add_conditioned_marginals(parameters, side, sums);
    }

    /// The same when it is conditioned on them already.
    pub fn add_conditioned_marginals(&self, parameters: &Parameters<T>, side: Side, sums: &mut [f64]) {
        let (rows, (own, other)) = (0..sums.len(), parameters.layers(side));
        own.add_bias_terms(self.batch(side).statistics.view(rows.clone()), sums);
        let eta = self.batch(side.other()).eta.view(rows);
        other.add_log_partitions(eta, sums);
    }
}
