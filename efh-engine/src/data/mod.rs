//! Rows of data, as models read them.

mod builder;
mod cell;
mod chunks;
mod dataset;
mod foreign;
mod gaps;
mod labels;
mod runs;
mod select;
mod similarity;
mod sparse;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod weights;
mod words;

pub use builder::DatasetBuilder;

pub use cell::Cell;
pub(crate) use chunks::{Amount, Reopen, chunks_until, each_chunk};
pub use chunks::{Chunks, Data, Supply};
pub use dataset::Dataset;
pub use labels::{Labels, folded};
pub use storage::Shared;
pub(crate) use summary::ColumnSummary;
pub use words::{ColumnKey, Key, listed, numbered_name, without_underscore};
