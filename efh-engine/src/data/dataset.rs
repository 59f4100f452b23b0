//! The table that models train on and score.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use efh_runtime::error::counted;
use efh_runtime::numeric::Float;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, Dim, Matrix, RawStorage};

use super::builder::no_rows;
use super::storage::{Layout, Storage};
use super::{Cell, ColumnKey, ColumnSummary, DatasetBuilder};

/// A table with a row for each observation, and at least one row and one column. Each cell is a finite
/// number, or is missing.
///
/// The values are kept exactly, in the smallest of five layouts: bits, sparse rows, bytes, `f32` or `f64`.
/// A clone shares them.
///
/// ```
/// # use efh_engine::Dataset;
/// let data = Dataset::from_rows([[1.5, 0.0], [2.5, 1.0]])?.with_names(["height", "smoker"])?;
/// assert_eq!((data.rows(), data.columns(), data.get(1, 0)), (2, 2, Some(2.5)));
/// # Ok::<(), efh_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Dataset {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) storage: Arc<Storage>,
    /// Not a slice, which would be a second copy while it is made: there may be millions of columns.
    pub(super) summaries: Arc<Vec<ColumnSummary>>,
    pub(super) header: Header,
    pub(super) weights: Option<super::weights::Weights>,
}

/// The words that go with the numbers.
#[derive(Clone)]
pub(super) struct Header {
    pub(super) names: Option<Arc<[String]>>,
    /// The labels of each text column.
    pub(super) labels: BTreeMap<usize, Arc<[String]>>,
}

impl Header {
    pub(super) fn name(&self, column: usize) -> Option<&str> {
        Some(self.names.as_ref()?.get(column)?)
    }
}

impl Dataset {
    /// Copies `values`, which holds one row of `columns` values after another.
    ///
    /// `None` is a missing cell.
    ///
    /// # Errors
    /// The values are not one or more whole rows, or one is NaN, an infinity or an integer that an `f64`
    /// cannot hold exactly.
    pub fn from_slice<V: Cell>(values: &[V], columns: usize) -> Result<Self> {
        let mut builder = DatasetBuilder::new(columns)?;
        let (rows, rest) = (values.len() / columns, values.len() % columns);
        if rest != 0 {
            let cause = format!("rows of {columns} cannot be made of {}", counted(values.len(), "value"));
            let error = Error::new(ErrorKind::Shape, cause, "check the number of columns");
            return Err(error.at_row(rows).at_column(rest, None));
        }
        builder.push_all(values, |_| false)?;
        builder.finish()
    }

    /// The same for `f32` or `f64` values that the caller can spare. Dense ones are kept where they are.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice).
    pub fn from_vec<T: Float + Cell>(values: Vec<T>, columns: usize) -> Result<Self> {
        let builder = DatasetBuilder::new(columns)?;
        match builder.summaries_to_keep(&values).filter(|all| all.iter().all(|column| !column.has_gaps)) {
            Some(summaries) => Ok(builder.keeping(values.len(), Storage::dense(values), summaries)),
            None => Self::from_slice(&values, columns),
        }
    }

    /// Copies rows of equal length.
    ///
    /// # Errors
    /// Their lengths differ, or as for [`from_slice`](Self::from_slice).
    pub fn from_rows<V: Cell>(rows: impl IntoIterator<Item = impl AsRef<[V]>>) -> Result<Self> {
        let mut rows = rows.into_iter().peekable();
        let mut builder = DatasetBuilder::new(rows.peek().ok_or_else(no_rows)?.as_ref().len())?;
        rows.try_for_each(|row| builder.push(row.as_ref()))?;
        builder.finish()
    }

    /// Copies a matrix with a row for each observation.
    ///
    /// # Errors
    /// As for [`from_slice`](Self::from_slice).
    pub fn from_matrix<V: Cell, R: Dim, C: Dim, S: RawStorage<V, R, C>>(
        matrix: &Matrix<V, R, C, S>,
    ) -> Result<Self> {
        /// The matrix is column-major: a band of rows uses all of each cache line that it loads.
        const BAND: usize = 32;

        let (rows, columns) = matrix.shape();
        let mut builder = DatasetBuilder::new(columns)?;
        let mut band = vec![V::ZERO; BAND.min(rows) * columns];
        for start in (0..rows).step_by(BAND) {
            let height = BAND.min(rows - start);
            for column in 0..columns {
                for row in 0..height {
                    band[row * columns + column] = matrix[(start + row, column)];
                }
            }
            band.chunks_exact(columns).take(height).try_for_each(|row| builder.push(row))?;
        }
        builder.finish()
    }

    /// Gives each column a name, by which models and error messages then know it.
    ///
    /// # Errors
    /// The names are not as many as the columns.
    pub fn with_names(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let names: Arc<[String]> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        if names.len() != self.columns {
            let cause = format!(
                "the list has {} for {}",
                counted(names.len(), "name"),
                counted(self.columns, "column")
            );
            return Err(Error::new(ErrorKind::Shape, cause, "give one name for each column"));
        }
        self.header.names = Some(names);
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The columns' names, if they have any.
    pub fn names(&self) -> Option<&[String]> {
        self.header.names.as_deref()
    }

    /// The distinct labels of a text column, whose values are places in this list.
    /// `None` for a column of numbers, or if there is no such column.
    pub fn labels(&self, column: impl ColumnKey) -> Option<&[String]> {
        let column = column.find(self.names(), self.columns).ok()?;
        self.header.labels.get(&column).map(|labels| &**labels)
    }

    /// One value, or `None` if it is missing or outside the table.
    pub fn get(&self, row: usize, column: usize) -> Option<f64> {
        let inside = row < self.rows && column < self.columns;
        inside.then(|| self.storage.get(row, column, self.columns)).filter(|value| !value.is_nan())
    }

    /// All the values, as a dense matrix with a row for each observation. A missing cell is NaN.
    pub fn to_matrix(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.rows, self.columns);
        for row in 0..self.rows {
            self.for_each_nonzero(row, |column, value| matrix[(row, column)] = value);
        }
        matrix
    }
}

/// What the drivers read with. None of these allocates, and a missing cell is NaN.
impl Dataset {
    /// Fills `out`, which has exactly one place for each column.
    pub(crate) fn read_row(&self, row: usize, out: &mut [f64]) {
        self.read_row_as(row, out);
    }

    /// The same, rounded to the model's precision.
    #[inline]
    pub(crate) fn read_row_as<T: Float>(&self, row: usize, out: &mut [T]) {
        assert_eq!(out.len(), self.columns);
        self.storage.read_row(row, out);
    }

    /// Visits the column and value of each cell that is not zero, from left to right.
    #[inline]
    pub(crate) fn for_each_nonzero(&self, row: usize, visit: impl FnMut(usize, f64)) {
        self.storage.for_each_nonzero(row, self.columns, visit);
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.storage.layout() == Layout::Sparse
    }

    pub(crate) fn summary(&self, column: usize) -> ColumnSummary {
        self.summaries[column]
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Dataset");
        fields.field("rows", &self.rows).field("columns", &self.columns);
        fields.field("layout", &self.storage.layout()).finish_non_exhaustive()
    }
}
