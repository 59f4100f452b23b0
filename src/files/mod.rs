//! Data files.

mod bytes;
mod csv;
mod idx;
mod sklearn;
mod svmlight;

use std::path::Path;

use efh_runtime::{Dataset, Float, Harmonium, Model, Record, Result};

pub use self::csv::Csv;
pub use self::svmlight::Svmlight;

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

/// Reads a model that scikit-learn trained.
pub trait SklearnFiles: Sized + sealed::Sealed {
    /// Reads a `BernoulliRBM` from a safetensors file that holds its `components_`, `intercept_visible_` and
    /// `intercept_hidden_`, in F32 or F64. Sizes that the declaration leaves open come from the file.
    ///
    /// # Errors
    /// A layer is not one block of 0/1 units, the file is damaged, a tensor is missing or not finite, or the
    /// shapes do not fit each other or the declaration.
    fn from_sklearn(path: impl AsRef<Path>) -> Result<Self>;
}

impl<H: Harmonium, T: Float> SklearnFiles for Model<H, T> {
    fn from_sklearn(path: impl AsRef<Path>) -> Result<Self> {
        bytes::parse_file(path.as_ref(), sklearn::parse)
    }
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for efh_runtime::Dataset {}
    impl<H: super::Harmonium, T: super::Float> Sealed for super::Model<H, T> {}
}
