//! Buffers for a batch of one layer's states.

use std::ops::Range;

use crate::kernels::Rows;
use crate::layer::Layout;
use crate::numeric::{Float, Stream};

/// The rows that scoring takes at a time: enough to reuse a panel of W, few enough to stay in cache.
pub(crate) const CHUNK: usize = 96;

/// Consecutive ranges of at most `size` rows.
pub(crate) fn chunks(rows: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(size).map(move |start| start..rows.min(start.saturating_add(size)))
}

/// What a random stream is for. Streams of one seed and different purposes are independent.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Start,
    Shuffle,
    Training,
    Sampling,
    Inference,
    Completion,
    Annealing,
    SecondShard,
    Reservoir,
}

impl Purpose {
    pub(crate) fn stream(self, seed: u64, round: usize, index: usize) -> Stream {
        Stream::new(seed, [self as u64, round as u64, index as u64])
    }
}

/// A stream for each row, so that a row's draws do not depend on how rows are grouped.
pub(crate) fn streams(purpose: Purpose, seed: u64, rows: usize) -> Vec<Stream> {
    (0..rows).map(|row| purpose.stream(seed, 0, row)).collect()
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
