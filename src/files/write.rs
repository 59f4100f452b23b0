//! Writing tables.

use std::collections::HashMap;

use std::path::Path;

use efh_engine::Dataset;
use efh_engine::nalgebra::{Dim, Matrix, RawStorage};
use efh_runtime::{Error, ErrorKind, Float, Record, Result};

use super::array::npy;
use super::csv::{Words, are_truths, numbers};
use super::output::{NPY, TEXT, delimiter, write};
use crate::atomic::unwritable;

/// Writes a [`Dataset`], a matrix of features or a slice of [`Record`]s to a file, which is gzipped if its
/// name ends in `.gz`. The file appears whole or not at all. Rows with weights are refused, as neither
/// format has a place for them: see [`Dataset::weights_to_column`].
///
/// ```no_run
/// use efh::prelude::*;
///
/// Dataset::from_csv("penguins.csv")?.complete_rows()?.write_csv("complete.tsv.gz")?;
/// # Ok::<(), efh::Error>(())
/// ```
pub trait TableFiles: sealed::Sealed {
    /// Writes a header, then the rows: numbers exactly, labels as text, and `NA` for a missing cell or a matrix's
    /// NaN. Columns without names are `column_0`, `column_1` and so on. Tabs separate the cells if the name ends
    /// in `.tsv` or `.tab`.
    ///
    /// A column whose labels are all plain numbers, such as years, is written as those numbers. Any other
    /// name or label that would be taken for a formula, a number or a missing cell gets an apostrophe in
    /// front, which [`Csv`](super::Csv) takes off again.
    ///
    /// # Errors
    /// The file cannot be written, its name ends as another format's does, or it would not read back as the same table.
    fn write_csv(&self, path: impl AsRef<Path>) -> Result<()>;

    /// Writes a two-dimensional NumPy array of `float64`, or `float32` for a matrix of `f32`. A missing cell
    /// is NaN. Labels that are numbers are written as those, no and yes as 0 and 1, and a record's enum as its
    /// variants' places. Names are left out.
    ///
    /// # Errors
    /// The file cannot be written, the table is empty or has other labels, or a value is infinite.
    fn write_npy(&self, path: impl AsRef<Path>) -> Result<()>;
}

impl TableFiles for Dataset {
    fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        write_data(path.as_ref(), self, &|row, column| cell(self, row, column))
    }

    fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let has_own_codes = |labels: &[String]| numbers(labels).is_none() && !are_truths(labels);
        let Some(column) = (0..self.columns()).find(|&column| self.labels(column).is_some_and(has_own_codes))
        else {
            return write_codes(path.as_ref(), self);
        };
        let cause = "npy cannot hold the column's labels, and another table may give them other codes";
        let error = Error::new(
            ErrorKind::Value,
            cause,
            "use `write_csv`, or write the codes with `to_matrix().write_npy(…)`",
        );
        Err(error.at_column(column, self.names().map(|names| &*names[column])).in_file(path.as_ref()))
    }
}

impl<T: Float, R: Dim, C: Dim, S: RawStorage<T, R, C>> TableFiles for Matrix<T, R, C, S> {
    fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, cell) = (path.as_ref(), |row, column| self[(row, column)].to_f64());
        // An `f32` needs fewer digits than the same number as an `f64`.
        let short = |row, column| self[(row, column)].to_string().parse().unwrap_or(f64::NAN);
        write(path, TEXT, &|file| {
            check_matrix(self.shape(), &cell)?;
            Words::numbered(self.ncols()).write(
                file,
                delimiter(path),
                self.shape(),
                if size_of::<T>() == 4 { &short } else { &cell },
            )
        })
    }

    fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let cell = |row, column| self[(row, column)].to_f64();
        write(path.as_ref(), NPY, &|file| {
            check_matrix(self.shape(), &cell)?;
            npy::write::<T>(file, self.shape(), &cell).map_err(unwritable)
        })
    }
}

impl<R: Record> TableFiles for [R] {
    /// An `f32` field is written as 39.1 rather than 39.099998474121094, as it reads back the same.
    fn write_csv(&self, path: impl AsRef<Path>) -> Result<()> {
        let exact = Dataset::from_records(self)?;
        let short = exact.map(|value| match value.fract() != 0.0 && f64::from(value as f32) == value {
            true => (value as f32).to_string().parse().unwrap_or(value),
            false => value,
        })?;
        let read_back = Dataset::from_records(&short.to_exact_records::<R>()?)?;
        write_data(path.as_ref(), &exact, &|row, column| {
            let is_same = read_back.get(row, column) == exact.get(row, column);
            cell(if is_same { &short } else { &exact }, row, column)
        })
    }

    fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        write_codes(path.as_ref(), &Dataset::from_records(self)?)
    }
}

fn cell(data: &Dataset, row: usize, column: usize) -> f64 {
    data.get(row, column).unwrap_or(f64::NAN)
}

fn write_data(path: &Path, data: &Dataset, cell: &dyn Fn(usize, usize) -> f64) -> Result<()> {
    write(path, TEXT, &|file| {
        check_unweighted(data)?;
        Words::of(data)?.write(file, delimiter(path), (data.rows(), data.columns()), cell)
    })
}

fn write_codes(path: &Path, data: &Dataset) -> Result<()> {
    let numbered = HashMap::<_, _>::from_iter(
        (0..data.columns()).filter_map(|column| Some((column, numbers(data.labels(column)?)?))),
    );
    let value = |row, column| match (data.get(row, column), numbered.get(&column)) {
        (Some(code), Some(numbers)) => numbers[code as usize],
        (value, _) => value.unwrap_or(f64::NAN),
    };
    write(path, NPY, &|file| {
        check_unweighted(data)?;
        npy::write::<f64>(file, (data.rows(), data.columns()), &value).map_err(unwritable)
    })
}

fn check_unweighted(data: &Dataset) -> Result<()> {
    let remedy = "keep them with `weights_to_column(\"weight\")`, or drop them with `without_weights()`";
    data.weights().map_or(Ok(()), |_| {
        Err(Error::new(ErrorKind::Value, "the file has no place for the rows' weights", remedy))
    })
}

fn check_matrix((rows, columns): (usize, usize), cell: &dyn Fn(usize, usize) -> f64) -> Result<()> {
    if rows == 0 || columns == 0 {
        return Err(Error::new(ErrorKind::Shape, "the matrix is empty", "give at least one row and column"));
    }
    let mut places = (0..columns).flat_map(|column| (0..rows).map(move |row| (row, column)));
    places.find(|&(row, column)| cell(row, column).is_infinite()).map_or(Ok(()), |(row, column)| {
        let error =
            Error::new(ErrorKind::Value, "the value is infinite", "replace it; NaN is a missing cell");
        Err(error.at_row(row).at_column(column, None))
    })
}

mod sealed {
    use super::{Dataset, Matrix, Record};

    pub trait Sealed {}
    impl Sealed for Dataset {}
    impl<T, R, C, S> Sealed for Matrix<T, R, C, S> {}
    impl<R: Record> Sealed for [R] {}
}
