//! Rows of data, as models read them.

mod builder;
mod cell;
mod chunks;
mod dataset;
mod gaps;
mod runs;
mod select;
mod sparse;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod weights;
mod words;

pub use builder::DatasetBuilder;

pub use cell::Cell;
pub use chunks::{Chunks, Data};
pub(crate) use chunks::{Reopen, Supply, chunks_until, each_chunk};
pub use dataset::Dataset;
pub(crate) use summary::ColumnSummary;
pub use words::{ColumnKey, folded, without_underscore};
pub(crate) use words::{Key, listed};
