//! New data sets from old: chosen rows, chosen columns and changed values.

use efh_runtime::error::counted;
use efh_runtime::{Error, ErrorKind, Result};

use super::builder::exactly;
use super::dataset::Header;
use super::{ColumnKey, Dataset, DatasetBuilder, numbered_name};

impl Dataset {
    /// The given rows, in the given order; a row may repeat. Text columns keep all their labels, so
    /// that their codes mean the same in every part of one table.
    ///
    /// # Errors
    /// A row is outside the table, or none of positive weight is given.
    pub fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut builder = self.builder()?.with_header(self.header.clone());
        let (mut values, mut nonzeros, mut weights) = (vec![0.0; self.columns], Vec::new(), Vec::new());
        for row in rows {
            if row >= self.rows {
                return Err(outside("row", self.rows).at_row(row));
            }
            if self.is_sparse() {
                nonzeros.clear();
                self.for_each_nonzero(row, |column, value| nonzeros.push((column, value)));
                builder.push_sparse(&nonzeros);
            } else {
                self.read_row(row, &mut values);
                builder.push_with_gaps(&values)?;
            }
            weights.extend(self.weights().map(|weights| weights[row]));
        }
        let selected = builder.finish()?;
        if self.weights.is_some() { selected.with_weights(weights) } else { Ok(selected) }
    }

    /// The given columns, in the given order, with their names and labels.
    ///
    /// # Errors
    /// The data has no such column, or none is given.
    pub fn select_columns(&self, columns: impl IntoIterator<Item = impl ColumnKey>) -> Result<Self> {
        let columns = columns
            .into_iter()
            .map(|key| key.find(self.names(), self.columns))
            .collect::<Result<Vec<_>>>()?;
        let labels = |(new, old)| Some((new, self.header.labels.get(old)?.clone()));
        let header = Header {
            names: self.names().map(|names| columns.iter().map(|&column| names[column].clone()).collect()),
            labels: columns.iter().enumerate().filter_map(labels).collect(),
        };
        let mut builder = DatasetBuilder::new(columns.len())?.with_header(header);
        let (mut all, mut chosen) = (vec![0.0; self.columns], Vec::new());
        for row in 0..self.rows {
            self.read_row(row, &mut all);
            chosen.clear();
            chosen.extend(columns.iter().map(|&column| all[column]));
            builder.push_with_gaps(&chosen)?;
        }
        Ok(Self { weights: self.weights.clone(), ..builder.finish()? })
    }

    /// Splits the rows into those for training and those held out: rows n − 1, 2n − 1 and so on.
    ///
    /// # Errors
    /// One of the parts would be empty.
    pub fn hold_out_every(&self, n: usize) -> Result<(Self, Self)> {
        if !(2..=self.rows).contains(&n) {
            let cause = format!("holding out one row in {n} of {} would leave one part empty", self.rows);
            return Err(Error::new(ErrorKind::Setting, cause, "choose n from 2 to the number of rows"));
        }
        let part = |held_out| self.select_rows((0..self.rows).filter(|row| (row % n == n - 1) == held_out));
        Ok((part(false)?, part(true)?))
    }

    /// Replaces each number by `change` of it, row by row. Names, text columns and missing cells stay as
    /// they are. Sparse rows stay sparse if `change`, which is asked about each zero too, keeps it at zero.
    ///
    /// # Errors
    /// A result is not finite.
    pub fn map(&self, mut change: impl FnMut(f64) -> f64) -> Result<Self> {
        let mut builder = self.builder()?.with_header(self.header.clone());
        let numeric: Vec<_> = (0..self.columns).filter(|&column| self.labels(column).is_none()).collect();
        let mut values = vec![0.0; self.columns];
        for row in 0..self.rows {
            self.read_row(row, &mut values);
            for &column in &numeric {
                if !values[column].is_nan() {
                    let changed =
                        exactly(change(values[column])).map_err(|error| self.at_cell(error, row, column))?;
                    builder.keeps_sparse &= values[column] != 0.0 || changed == 0.0;
                    values[column] = changed;
                }
            }
            builder.push_with_gaps(&values)?;
        }
        Ok(Self { weights: self.weights.clone(), ..builder.finish()? })
    }

    /// The same without weights and with one more column, in which NaN is a missing cell.
    pub(super) fn with_last_column(&self, name: &str, cell: &dyn Fn(usize) -> f64) -> Result<Self> {
        let own = |column| self.header.name(column).map_or_else(|| numbered_name(column), str::to_owned);
        let names = Some((0..self.columns).map(own).chain([name.to_owned()]).collect());
        let mut builder =
            DatasetBuilder::new(self.columns + 1)?.with_header(Header { names, ..self.header.clone() });
        let mut cells = vec![0.0; self.columns + 1];
        for row in 0..self.rows {
            self.read_row(row, &mut cells[..self.columns]);
            cells[self.columns] = cell(row);
            builder.push_with_gaps(&cells)?;
        }
        builder.finish()
    }

    fn builder(&self) -> Result<DatasetBuilder> {
        if self.is_sparse() {
            DatasetBuilder::sparse(self.columns)
        } else {
            DatasetBuilder::new(self.columns)
        }
    }
}

pub(super) fn outside(thing: &str, count: usize) -> Error {
    let remedy = format!("choose {thing}s from 0 to {}", count - 1);
    Error::new(ErrorKind::Shape, format!("the table has only {}", counted(count, thing)), remedy)
}
