//! Nearest neighbours by cosine.

use std::cmp::Ordering;
use std::fmt;

use efh_runtime::error::counted;
use efh_runtime::matrix::{Panels, Rows};
use efh_runtime::numeric::{Float, padded};
use efh_runtime::units::Segment;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

use crate::kernels::multiply;
use crate::threads;

/// The queries that share a pass over the index.
const BLOCK: usize = 48;

/// Rows of features, indexed for an exact search by cosine.
#[derive(Clone)]
pub struct Neighbours {
    /// A column for each indexed row, of length 1 or 0.
    directions: Panels<f64>,
    centre: Vec<f64>,
    rows: usize,
}

/// An indexed row that is near a query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its row among the indexed features.
    pub row: usize,
    /// Its cosine with the query, or 0 if either is a zero vector.
    pub cosine: f64,
}

impl Neighbours {
    /// Indexes the rows of `features`. Their mean is subtracted from them and from every query.
    ///
    /// # Errors
    /// The matrix is empty, or a value is not finite.
    pub fn new<T: Float>(features: &DMatrix<T>) -> Result<Self> {
        // A running mean cannot overflow, and is exact for a constant feature.
        let step =
            |mean: f64, (x, count): (&T, u64)| mean + (x.to_f64() / count as f64 - mean / count as f64);
        let means = features.column_iter().map(|column| column.iter().zip(1..).fold(0.0, step));
        Self::about(features, means.collect())
    }

    /// The same without subtracting the mean, which suits sparse features such as tf-idf.
    ///
    /// # Errors
    /// The matrix is empty, or a value is not finite.
    pub fn uncentred<T: Float>(features: &DMatrix<T>) -> Result<Self> {
        Self::about(features, vec![0.0; features.ncols()])
    }

    fn about<T: Float>(features: &DMatrix<T>, centre: Vec<f64>) -> Result<Self> {
        let (rows, width) = features.shape();
        if features.is_empty() {
            let cause = format!("the matrix of features is {rows} by {width}");
            return Err(Error::new(ErrorKind::Shape, cause, "give at least one row and one feature"));
        }
        expect_finite(features)?;
        let (mut directions, mut direction) = (Panels::new(padded(width), padded(rows)), vec![0.0; width]);
        for row in 0..rows {
            write_direction(features, row, &centre, &mut direction);
            direction.iter().enumerate().for_each(|(feature, &value)| directions.set(feature, row, value));
        }
        Ok(Self { directions, centre, rows })
    }

    /// The `k` nearest indexed rows to each row of `queries`, nearest first. Of equally near rows, the
    /// earlier comes first.
    ///
    /// # Errors
    /// The queries have another number of features, a value is not finite, or `k` is not from 1 to the
    /// number of indexed rows.
    pub fn nearest<T: Float>(&self, queries: &DMatrix<T>, k: usize) -> Result<Vec<Vec<Neighbour>>> {
        let width = self.centre.len();
        if queries.ncols() != width {
            let cause = format!(
                "the queries have {}, and the index has {width}",
                counted(queries.ncols(), "feature")
            );
            return Err(Error::new(ErrorKind::Shape, cause, "compute both with the same model"));
        }
        if !(1..=self.rows).contains(&k) {
            let cause = format!("the number of neighbours is {k}, among {}", counted(self.rows, "row"));
            return Err(Error::new(ErrorKind::Setting, cause, format!("choose k from 1 to {}", self.rows)));
        }
        expect_finite(queries)?;
        Ok(self.search(queries.nrows(), k, &|row, out| write_direction(queries, row, &self.centre, out)))
    }

    /// Not generic, so it is compiled here and not with a caller's debug settings.
    fn search(
        &self,
        queries: usize,
        k: usize,
        write: &(dyn Fn(usize, &mut [f64]) + Sync),
    ) -> Vec<Vec<Neighbour>> {
        let (block, width) = (BLOCK.min(queries).max(1), self.centre.len());
        let count =
            threads::worth(queries.saturating_mul(width * self.rows)).min(queries.div_ceil(block)).max(1);
        let workspace = |_| (Rows::new(block, padded(width)), Rows::new(block, padded(self.rows)));
        let (mut workspaces, mut found) =
            ((0..count).map(workspace).collect::<Vec<_>>(), vec![Vec::new(); queries]);
        let blocks = found.chunks_mut(block).enumerate();
        threads::for_each_with(&mut workspaces, blocks, |(directions, cosines), (index, found)| {
            let rows = 0..found.len();
            rows.clone().for_each(|row| write(index * block + row, &mut directions.row_mut(row)[..width]));
            cosines.values_mut().fill(0.0);
            let (input, out) = (directions.view(rows.clone()), cosines.view_mut(rows.clone()));
            multiply(input, Segment::ANY, &self.directions, out);
            rows.for_each(|row| found[row] = largest(&cosines.row(row)[..self.rows], k));
        });
        found
    }
}

impl fmt::Debug for Neighbours {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Neighbours");
        fields.field("rows", &self.rows).field("features", &self.centre.len()).finish_non_exhaustive()
    }
}

fn largest(cosines: &[f64], k: usize) -> Vec<Neighbour> {
    let (mut best, mut bar) = (Vec::with_capacity(2 * k), f64::NEG_INFINITY);
    for (row, &cosine) in cosines.iter().enumerate() {
        if cosine > bar {
            // Adding zero turns −0 into 0.
            best.push(Neighbour { row, cosine: cosine.clamp(-1.0, 1.0) + 0.0 });
            if best.len() == 2 * k {
                bar = best.select_nth_unstable_by(k - 1, nearer).1.cosine;
                best.truncate(k);
            }
        }
    }
    best.sort_unstable_by(nearer);
    best[..k].to_vec()
}

fn nearer(left: &Neighbour, right: &Neighbour) -> Ordering {
    right.cosine.total_cmp(&left.cosine).then(left.row.cmp(&right.row))
}

/// Writes row − centre, scaled to length 1 unless it is zero.
fn write_direction<T: Float>(features: &DMatrix<T>, row: usize, centre: &[f64], out: &mut [f64]) {
    // Halves, and then shares of the largest, keep the difference and the squares in range.
    for ((out, value), centre) in out.iter_mut().zip(features.row(row).iter()).zip(centre) {
        *out = value.to_f64() / 2.0 - centre / 2.0;
    }
    let largest = out.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    if largest > 0.0 {
        out.iter_mut().for_each(|value| *value /= largest);
        let length = out.iter().map(|value| value * value).sum::<f64>().sqrt();
        out.iter_mut().for_each(|value| *value /= length);
    }
}

fn expect_finite<T: Float>(features: &DMatrix<T>) -> Result<()> {
    let values = features.as_slice();
    let Some(index) = values.iter().position(|value| !value.to_f64().is_finite()) else { return Ok(()) };
    let cause = format!("{} is not a finite number", values[index].to_f64());
    let error = Error::new(ErrorKind::Value, cause, "replace it, or leave its row out");
    Err(error.at_row(index % features.nrows()).at_column(index / features.nrows(), None))
}
