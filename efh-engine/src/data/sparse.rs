//! Data sets that are given by their non-zeros.

use efh_runtime::error::counted;
use efh_runtime::{Error, ErrorKind, Result};

use super::builder::exactly;
use super::storage::{Layout, Storage, WORD_BITS};
use super::{Cell, Dataset, DatasetBuilder};

impl Dataset {
    /// Copies rows that list their cells as a column and a value, in any order. Every other cell is zero.
    /// Time and memory follow the listed cells.
    ///
    /// # Errors
    /// A column is past `columns` or listed twice in a row, or as for [`from_slice`](Self::from_slice).
    pub fn from_sparse_rows<V: Cell>(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, V)>>,
        columns: usize,
    ) -> Result<Self> {
        let (mut builder, mut cells) = (DatasetBuilder::sparse(columns)?, Vec::new());
        for (row, given) in rows.into_iter().enumerate() {
            cells.clear();
            for (column, value) in given {
                cells.push((
                    column,
                    exactly(value).map_err(|error| error.at_row(row).at_column(column, None))?,
                ));
            }
            put_in_order(&mut cells, columns).map_err(|error| error.at_row(row))?;
            builder.push_sparse(&cells);
        }
        builder.finish()
    }

    /// The most entries that a row can have.
    pub(crate) fn most_nonzeros(&self) -> usize {
        let Storage::Sparse(sparse) = &*self.storage else { return self.columns };
        (0..self.rows).map(|row| sparse.row(row).len()).max().unwrap_or(0)
    }

    /// A row's words, if the data is kept as bits. Its first column is the lowest bit.
    #[inline]
    pub(crate) fn bits(&self, row: usize) -> Option<&[u64]> {
        let (Storage::Bits(words), length) = (&*self.storage, self.columns.div_ceil(WORD_BITS)) else {
            return None;
        };
        Some(&words[row * length..][..length])
    }

    /// A row's non-zeros are found without a look at each cell.
    pub(crate) fn lists_nonzeros(&self) -> bool {
        self.is_sparse() || self.storage.layout() == Layout::Bits
    }
}

fn put_in_order(cells: &mut [(usize, f64)], columns: usize) -> Result<()> {
    cells.sort_unstable_by_key(|cell| cell.0);
    if let Some(&(column, _)) = cells.last().filter(|cell| cell.0 >= columns) {
        let cause = format!("the data has only {}", counted(columns, "column"));
        return Err(Error::new(
            ErrorKind::Shape,
            cause,
            "count them from 0, or give a larger number of columns",
        )
        .at_column(column, None));
    }
    let Some(pair) = cells.windows(2).find(|pair| pair[0].0 == pair[1].0) else { return Ok(()) };
    let error = Error::new(ErrorKind::Value, "the row lists the column twice", "add the two values up");
    Err(error.at_column(pair[0].0, None))
}
