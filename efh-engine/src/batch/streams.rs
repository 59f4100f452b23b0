//! Which random stream each row draws from.

use efh_runtime::numeric::Stream;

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
    Shards,
    Reservoir,
    Resampling,
    Dealing,
    HoldOut,
    WithinBins,
    Patterns,
    Refits,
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
