//! Many rows of states, and the passes that take them from one layer to the other.

pub(crate) mod conditional;
mod extremes;
mod factors;
mod gibbs;
mod listed;
mod pair;
mod resampling;
mod shift;
mod slice;
mod streams;

use efh_runtime::matrix::Rows;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

pub(crate) use extremes::PUSHES;
pub(crate) use factors::Factors;
pub(crate) use gibbs::Steering;
pub(crate) use listed::Listed;
pub(crate) use pair::Pair;
pub(crate) use resampling::systematic;
pub(crate) use shift::{Coupling, Shift};
pub(crate) use slice::{BatchSlice, PairSlice};
pub(crate) use streams::{Purpose, streams};

/// The rows that scoring takes at a time: enough to reuse a panel of W, few enough to stay in cache.
pub(crate) const CHUNK: usize = 96;

/// What a unit's formula or its draw costs, in multiply–adds.
pub(crate) const UNIT_WORK: usize = 16;

/// About what a pass from one layer to the other costs for one row, in multiply–adds.
pub(crate) fn row_work<T: Float>(parameters: &Parameters<T>) -> usize {
    parameters.weights() + UNIT_WORK * (parameters.visible.layout.width + parameters.hidden.layout.width)
}

/// The same for a row that is a list of so many `entries`.
pub(crate) fn listed_work(entries: usize, hidden: &Layout) -> usize {
    entries * hidden.width + UNIT_WORK * (entries + hidden.width)
}

/// About what a row's hybrid moments cost.
pub(crate) fn moments_work(parameters: &Parameters<f64>) -> usize {
    let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
    2 * parameters.weights() + UNIT_WORK * (visible.columns + hidden.coupled_order.len())
}

/// One layer's side of a batch.
pub(crate) struct Batch<T: Float> {
    /// The shifted parameters, given the other layer.
    pub eta: Rows<T>,
    /// Statistics of states, or their conditional means.
    pub statistics: Rows<T>,
}

impl<T: Float> Batch<T> {
    /// Room for `rows` states of the layer.
    pub fn new(rows: usize, layout: &Layout) -> Self {
        Self { eta: Rows::new(rows, layout.width), statistics: Rows::new(rows, layout.width) }
    }
}
