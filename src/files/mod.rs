//! Data files.

mod bytes;
mod csv;
mod idx;

use std::path::Path;

use efh_runtime::{Dataset, Record, Result};

pub use self::csv::Csv;

/// Reads a [`Dataset`] from a file, gzipped or not, of up to 1 GiB after decompression.
pub trait DatasetFiles: Sized + sealed::Sealed {
    /// Reads every column of a CSV or TSV file. [`Csv`] has the rules and the options.
    fn from_csv(path: impl AsRef<Path>) -> Result<Self>;

    /// Reads an idx file, the format of MNIST. Its first dimension is the rows, and the others are
    /// flattened into the columns.
    fn from_idx(path: impl AsRef<Path>) -> Result<Self>;
}

impl DatasetFiles for Dataset {
    fn from_csv(path: impl AsRef<Path>) -> Result<Self> {
        Csv::new().read(path)
    }

    fn from_idx(path: impl AsRef<Path>) -> Result<Self> {
        bytes::parse_file(path.as_ref(), idx::parse)
    }
}

/// Reads [`Record`]s from a file.
pub trait RecordFiles: Record {
    /// Reads the record's columns of a CSV or TSV file, by name. [`Csv::read_records`] has the options.
    fn read_csv(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Csv::new().read_records(path)
    }
}

impl<R: Record> RecordFiles for R {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for efh_runtime::Dataset {}
}
