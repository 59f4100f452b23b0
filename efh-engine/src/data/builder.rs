//! Takes rows one at a time, checks them, and keeps them in the smallest layout that loses nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use efh_runtime::error::{counted, unfit};
use efh_runtime::numeric::Float;
use efh_runtime::{Error, ErrorKind, Result};

use super::dataset::Header;
use super::storage::{Layout, Storage};
use super::summary::{summarise, summarise_dense};
use super::{Cell, ColumnSummary, Dataset};
use crate::threads;

/// A sparse entry takes the room of three `f32`s, and is slower to read.
const CELLS_PER_SPARSE_ENTRY: usize = 8;

/// The cells that a thread checks and packs at a time, and what one costs in multiply–adds.
const PIECE: usize = 1 << 18;
const CELL_WORK: usize = 4;

/// Builds a [`Dataset`] a row at a time.
pub struct DatasetBuilder {
    rows: usize,
    columns: usize,
    storage: Storage,
    nonzeros: usize,
    /// The smallest dense layout that holds every row so far.
    dense: Layout,
    header: Header,
    /// The rows stay sparse however full they are.
    pub(super) keeps_sparse: bool,
}

impl DatasetBuilder {
    /// The most columns that a data set may have.
    pub const MAX_COLUMNS: usize = 1 << 24;

    /// Starts a data set of `columns` columns.
    pub fn new(columns: usize) -> Result<Self> {
        if columns == 0 {
            return Err(Error::new(ErrorKind::Shape, "the data has no columns", "give at least one column"));
        }
        if columns > Self::MAX_COLUMNS {
            let cause = format!("the data has {columns} columns, and the limit is {}", Self::MAX_COLUMNS);
            return Err(Error::new(ErrorKind::Limit, cause, "check that each row is one observation"));
        }
        let header = Header { names: None, labels: BTreeMap::new() };
        Ok(Self {
            rows: 0,
            columns,
            storage: Storage::empty(Layout::Bits),
            nonzeros: 0,
            dense: Layout::Bytes,
            header,
            keeps_sparse: false,
        })
    }

    /// Starts a data set whose rows stay sparse however full they are.
    pub fn sparse(columns: usize) -> Result<Self> {
        Ok(Self { storage: Storage::empty(Layout::Sparse), keeps_sparse: true, ..Self::new(columns)? })
    }

    /// Appends a row from its columns and values, in which NaN is a missing cell.
    ///
    /// # Panics
    /// The builder is not [`sparse`](Self::sparse), a value is infinite, or the columns are not ascending
    /// and inside the row.
    pub fn push_sparse(&mut self, cells: &[(usize, f64)]) {
        assert!(cells.is_sorted_by(|left, right| left.0 < right.0));
        assert!(cells.iter().all(|(column, value)| *column < self.columns && !value.is_infinite()));
        let (Storage::Sparse(rows), true) = (&mut self.storage, self.keeps_sparse) else {
            panic!("the builder is not sparse")
        };
        rows.push(cells.iter().copied());
        self.rows += 1;
    }

    pub(super) fn with_header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Marks a column as text: its values are places in `labels`, which are distinct.
    pub fn set_labels(&mut self, column: usize, labels: Vec<String>) {
        self.header.labels.insert(column, labels.into());
    }

    /// Appends a row, or refuses it and stays as it was.
    pub fn push<V: Cell>(&mut self, row: &[V]) -> Result<()> {
        self.append(row, |_| false)
    }

    /// The same for a row in which NaN is a missing cell.
    pub fn push_with_gaps(&mut self, row: &[f64]) -> Result<()> {
        self.append(row, f64::is_nan)
    }

    /// Appends whole rows, one after another, on threads. After an error, only some are in.
    pub(super) fn push_all<V: Cell>(&mut self, values: &[V], is_gap: fn(V) -> bool) -> Result<()> {
        let (columns, rows) = (self.columns, PIECE.div_ceil(self.columns));
        let fill = |part: &mut Self, piece: usize| {
            values[piece * rows * columns..]
                .chunks_exact(columns)
                .take(rows)
                .try_for_each(|row| part.append(row, is_gap))
        };
        self.push_pieces(values.len(), rows, &fill)
    }

    fn push_pieces(
        &mut self,
        cells: usize,
        rows: usize,
        fill: &(dyn Fn(&mut Self, usize) -> Result<()> + Sync),
    ) -> Result<()> {
        let threads = threads::worth(cells.saturating_mul(CELL_WORK));
        let mut parts =
            (0..threads).map(|_| Ok((Self::new(self.columns)?, Ok(())))).collect::<Result<Vec<_>>>()?;
        let pieces = (cells / self.columns).div_ceil(rows);
        threads::in_pool(threads, || {
            threads::in_order(
                &mut vec![(); parts.len()],
                &mut parts,
                pieces,
                |(), (part, outcome), piece| *outcome = fill(part, piece),
                |(part, outcome), _| {
                    outcome.clone().map_err(|error| error.at_row(self.rows + part.rows))?;
                    self.take_rows_of(part);
                    Ok(())
                },
            )
        })
    }

    /// Leaves `other` empty, with its room kept where the next rows are likely to need the same layout.
    fn take_rows_of(&mut self, other: &mut Self) {
        (self.dense, self.nonzeros) = (self.dense.max(other.dense), self.nonzeros + other.nonzeros);
        let layout = match (self.storage.layout(), other.storage.layout()) {
            (Layout::Bits, Layout::Bits) => Layout::Bits,
            _ => self.numeric_layout(self.rows + other.rows),
        };
        self.convert(layout);
        other.convert(layout);
        self.storage.take_rows_of(&mut other.storage);
        self.rows += other.rows;
        (other.rows, other.nonzeros) = (0, 0);
    }

    /// Dense rows turn sparse only in `finish`, so that data near the threshold is not copied to and fro.
    fn numeric_layout(&self, rows: usize) -> Layout {
        let may_be_sparse = matches!(self.storage.layout(), Layout::Bits | Layout::Sparse);
        if may_be_sparse && self.is_thin(rows) { Layout::Sparse } else { self.dense }
    }

    /// `is_gap` admits values that would be refused.
    fn append<V: Cell>(&mut self, row: &[V], is_gap: fn(V) -> bool) -> Result<()> {
        if row.len() != self.columns {
            let cause = format!(
                "the row has {}, and those before it have {}",
                counted(row.len(), "value"),
                self.columns
            );
            let error = Error::new(ErrorKind::Shape, cause, "give every row the same number of values");
            return Err(error.at_row(self.rows).at_column(row.len().min(self.columns), None));
        }
        match self.storage.try_push_bits(row) {
            Some(ones) => self.nonzeros += ones,
            None => self.append_numbers(row, is_gap)?,
        }
        self.rows += 1;
        Ok(())
    }

    fn append_numbers<V: Cell>(&mut self, row: &[V], is_gap: fn(V) -> bool) -> Result<()> {
        // Counts and not `all`, whose early exit would not vectorise.
        let count =
            |test: fn(V) -> bool| row.iter().map(|&value| u32::from(test(value))).sum::<u32>() as usize;
        let gaps = row.len() - count(V::fits_f64);
        if gaps > 0
            && let Some(column) = row.iter().position(|&value| !value.fits_f64() && !is_gap(value))
        {
            return Err(unfit(&row[column], row[column].widened())
                .at_row(self.rows)
                .at_column(column, self.header.name(column)));
        }
        if self.dense < Layout::Double && count(V::fits_f32) + gaps < row.len() {
            self.dense = Layout::Double;
        } else if self.dense == Layout::Bytes && count(V::fits_byte) < row.len() {
            self.dense = Layout::Single;
        }
        self.nonzeros += count(|value| value != V::ZERO);

        self.convert(self.numeric_layout(self.rows + 1));
        self.storage.push(row);
        Ok(())
    }

    /// The summaries of `values` that can stay as they are: whole rows without an infinity, which would not pack smaller.
    pub(super) fn summaries_to_keep<T: Float>(&self, values: &[T]) -> Option<Vec<ColumnSummary>> {
        let thin = values.len() / CELLS_PER_SPARSE_ENTRY;
        let mut counts = values.chunks(PIECE).scan(0, |nonzeros, piece| {
            *nonzeros += piece.iter().map(|&value| u32::from(value != T::ZERO)).sum::<u32>() as usize;
            Some(*nonzeros)
        });
        let begins_with_bits = values.iter().take(PIECE).all(|&value| value == T::ZERO || value == T::ONE);
        if !values.len().is_multiple_of(self.columns)
            || begins_with_bits
            || !counts.any(|nonzeros| nonzeros > thin)
        {
            return None;
        }
        let is_finite = |column: &ColumnSummary| column.min > f64::NEG_INFINITY && column.max < f64::INFINITY;
        Some(summarise_dense(values, self.columns)).filter(|summaries| summaries.iter().all(is_finite))
    }

    /// The data set of so many such cells.
    pub(super) fn keeping(self, cells: usize, storage: Storage, summaries: Vec<ColumnSummary>) -> Dataset {
        let Self { columns, header, .. } = self;
        Dataset {
            rows: cells / columns,
            weights: None,
            columns,
            summaries: summaries.into(),
            storage: storage.into(),
            header,
        }
    }

    /// The data set, if it has a row.
    pub fn finish(mut self) -> Result<Dataset> {
        if self.rows == 0 {
            return Err(no_rows());
        }
        if self.storage.layout() != Layout::Bits && self.is_thin(self.rows) {
            self.convert(Layout::Sparse);
        }
        self.storage.shrink_to_fit();
        Ok(Dataset {
            rows: self.rows,
            weights: None,
            columns: self.columns,
            summaries: summarise(&self.storage, self.rows, self.columns).into(),
            storage: Arc::new(self.storage),
            header: self.header,
        })
    }

    fn is_thin(&self, rows: usize) -> bool {
        self.keeps_sparse || self.nonzeros <= rows.saturating_mul(self.columns) / CELLS_PER_SPARSE_ENTRY
    }

    fn convert(&mut self, layout: Layout) {
        if layout == self.storage.layout() {
            return;
        }
        let old = std::mem::replace(&mut self.storage, Storage::empty(layout));
        let mut values = vec![0.0f64; self.columns];
        for row in 0..self.rows {
            old.read_row(row, &mut values);
            self.storage.push(&values);
        }
    }
}

pub(super) fn no_rows() -> Error {
    Error::new(ErrorKind::Shape, "the data has no rows", "give at least one row")
}

/// The value as a cell, if a data set can hold it.
pub(super) fn exactly<V: Cell>(value: V) -> Result<f64> {
    if value.fits_f64() { Ok(value.widened()) } else { Err(unfit(&value, value.widened())) }
}
