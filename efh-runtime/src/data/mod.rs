//! Rows of data, as models read them.

mod builder;
mod cell;
mod dataset;
mod select;
mod storage;
mod summary;
#[cfg(test)]
mod tests;

pub use builder::DatasetBuilder;
pub use cell::Cell;
pub use dataset::Dataset;
pub(crate) use summary::ColumnSummary;
