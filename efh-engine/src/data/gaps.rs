//! Missing cells, which are kept as NaN.

use efh_runtime::{Error, ErrorKind, Result};

use super::{Dataset, DatasetBuilder, folded, without_underscore};

impl Dataset {
    /// Whether the table has this cell, and its value is missing.
    pub fn is_missing(&self, row: usize, column: usize) -> bool {
        row < self.rows && column < self.columns && self.get(row, column).is_none()
    }

    /// The number of missing cells.
    pub fn missing_cells(&self) -> usize {
        let mut count = 0;
        if self.has_gaps() {
            for row in 0..self.rows {
                self.for_each_nonzero(row, |_, value| count += usize::from(value.is_nan()));
            }
        }
        count
    }

    /// The same table without the cells for which `mask(row, column)` is true. It is asked about every
    /// cell, row by row. A cell that is missing already stays so.
    ///
    /// ```
    /// # use efh_engine::Dataset;
    /// let data = Dataset::from_rows([[1, 2], [3, 4]])?.with_missing(|row, column| row == column)?;
    /// assert_eq!((data.missing_cells(), data.get(0, 0), data.get(0, 1)), (2, None, Some(2.0)));
    /// # Ok::<(), efh_runtime::Error>(())
    /// ```
    pub fn with_missing(&self, mut mask: impl FnMut(usize, usize) -> bool) -> Result<Self> {
        let mut builder = DatasetBuilder::new(self.columns)?.with_header(self.header.clone());
        let mut values = vec![0.0; self.columns];
        for row in 0..self.rows {
            self.read_row(row, &mut values);
            for column in (0..self.columns).filter(|&column| mask(row, column)) {
                values[column] = f64::NAN;
            }
            builder.push_with_gaps(&values)?;
        }
        Ok(Self { weights: self.weights.clone(), ..builder.finish()? })
    }

    /// The rows that have no missing cell.
    ///
    /// # Errors
    /// There is no such row, or none of positive weight.
    pub fn complete_rows(&self) -> Result<Self> {
        if !self.has_gaps() {
            return Ok(self.clone());
        }
        let is_complete = |&row: &usize| !(0..self.columns).any(|column| self.is_missing(row, column));
        let mut rows = (0..self.rows).filter(is_complete).peekable();
        if rows.peek().is_none() {
            let remedy = "leave out the columns with the most gaps, or keep the incomplete rows";
            return Err(Error::new(ErrorKind::Shape, "every row has a missing cell", remedy));
        }
        self.select_rows(rows)
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.summaries.iter().any(|summary| summary.has_gaps)
    }
}

impl Dataset {
    /// The same with a last column of missing cells, if it has names and lacks a model's `names[column]`.
    pub(crate) fn with_column_for(&self, names: &[String], column: usize) -> Result<Self> {
        let wanted = folded(&names[column]);
        let is_wanted =
            |name: &String| [Some(wanted.clone()), without_underscore(&wanted)].contains(&Some(folded(name)));
        match self.names().is_some_and(|own| !own.iter().any(is_wanted)) {
            true => self.with_last_column(&names[column], &|_| f64::NAN),
            false => Ok(self.clone()),
        }
    }
}
