//! Data files, model files and checkpoints.

mod array;
mod bytes;
mod csv;
mod fasta;
mod lines;
mod model;
mod output;
mod rows;
mod sklearn;
mod svmlight;
mod write;

use std::path::Path;

use efh_engine::{Chunks, Dataset};
use efh_runtime::{Float, Harmonium, Record, Result};

pub use self::csv::Csv;
pub use self::model::{AnyModel, LoadModel, SaveModel};
pub use self::svmlight::Svmlight;
pub use self::write::TableFiles;

use crate::model::Model;

/// Reads a [`Dataset`] from a file, gzipped or not, of up to 1 GiB after decompression.
pub trait DatasetFiles: Sized + sealed::Sealed {
    /// Reads every column of a CSV or TSV file. [`Csv`] has the rules and the options.
    fn from_csv(path: impl AsRef<Path>) -> Result<Self>;

    /// Reads aligned sequences: a row for each, and a text column for each site. Every column has the labels of the
    /// whole alphabet, with `-` for a gap. A letter for an unknown residue, such as `X`, is a missing cell.
    ///
    /// # Errors
    /// The sequences differ in length, or a letter is no residue.
    fn from_fasta(path: impl AsRef<Path>) -> Result<Self>;

    /// Reads an idx file, the format of MNIST. Its first dimension is the rows, and the others are
    /// flattened into the columns.
    fn from_idx(path: impl AsRef<Path>) -> Result<Self>;

    /// Reads a NumPy array of booleans, integers or floats, in C or Fortran order, whose dimensions become
    /// rows and columns as an idx file's do. NaN is a missing cell.
    ///
    /// # Errors
    /// The file is damaged or holds something else, a value is infinite, or an `f64` cannot hold an integer.
    fn from_npy(path: impl AsRef<Path>) -> Result<Self>;
}

impl DatasetFiles for Dataset {
    fn from_csv(path: impl AsRef<Path>) -> Result<Self> {
        Csv::new().read(path)
    }

    fn from_fasta(path: impl AsRef<Path>) -> Result<Self> {
        bytes::parse_file(path.as_ref(), fasta::parse)
    }

    fn from_idx(path: impl AsRef<Path>) -> Result<Self> {
        array::read(path.as_ref(), array::idx::header)
    }

    fn from_npy(path: impl AsRef<Path>) -> Result<Self> {
        array::read(path.as_ref(), array::npy::header)
    }
}

/// Reads a file of any size, gzipped or not, as [`Chunks`] of `rows` rows and at most 2²⁷ cells. Joined
/// together, they are what [`DatasetFiles`] reads. Each pass opens the file again, and fails if it has changed.
pub trait ChunkFiles: Sized + sealed::Sealed {
    /// Reads every column of a CSV or TSV file. [`Csv::chunks`] has the rules and the options.
    fn from_csv(path: impl AsRef<Path>, rows: usize) -> Result<Self>;

    /// Reads an idx file.
    fn from_idx(path: impl AsRef<Path>, rows: usize) -> Result<Self>;

    /// Reads a NumPy array, which must be in C order.
    fn from_npy(path: impl AsRef<Path>, rows: usize) -> Result<Self>;
}

impl ChunkFiles for Chunks<'static> {
    fn from_csv(path: impl AsRef<Path>, rows: usize) -> Result<Self> {
        Csv::new().chunks(path, rows)
    }

    fn from_idx(path: impl AsRef<Path>, rows: usize) -> Result<Self> {
        array::chunks(path.as_ref(), array::idx::header, rows)
    }

    fn from_npy(path: impl AsRef<Path>, rows: usize) -> Result<Self> {
        array::chunks(path.as_ref(), array::npy::header, rows)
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
    impl Sealed for efh_engine::Chunks<'static> {}
    impl Sealed for efh_engine::Dataset {}
    impl<H, T: super::Float> Sealed for super::Model<H, T> {}
}
