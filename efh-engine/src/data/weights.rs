//! A weight for each row.

use std::sync::Arc;

use efh_runtime::error::{counted, shown};
use efh_runtime::{Error, ErrorKind, Result};

use super::{ColumnKey, Dataset};

#[derive(Clone)]
pub(super) struct Weights {
    values: Arc<[f64]>,
    positive: usize,
    /// The mean of the positive ones.
    mean: f64,
}

impl Dataset {
    /// Gives each row a weight: the number of times that it counts, in training and in mean scores. A row
    /// of weight zero is as good as absent.
    ///
    /// # Errors
    /// The number of weights is not the number of rows, one is negative or not finite, or all are zero.
    pub fn with_weights(
        mut self,
        weights: impl IntoIterator<Item: std::borrow::Borrow<f64>>,
    ) -> Result<Self> {
        let given = weights.into_iter().take(self.rows + 1);
        let values: Arc<[f64]> = given.map(|weight| *std::borrow::Borrow::borrow(&weight)).collect();
        if values.len() != self.rows {
            let cause = format!("the weights are not as many as the data's {}", counted(self.rows, "row"));
            return Err(Error::new(ErrorKind::Shape, cause, "give one weight for each row"));
        }
        if let Some(row) = values.iter().position(|weight| !(*weight >= 0.0 && weight.is_finite())) {
            let cause = format!("the weight is {}", shown(values[row]));
            return Err(Error::new(ErrorKind::Value, cause, "use zero or a positive number").at_row(row));
        }
        let (total, positive) =
            (values.iter().sum::<f64>(), values.iter().filter(|&&weight| weight > 0.0).count());
        if !total.is_normal() {
            let cause = match positive {
                0 => "the weights are all zero".into(),
                _ => format!("the weights add up to {}", shown(total)),
            };
            return Err(Error::new(
                ErrorKind::Value,
                cause,
                "give some row a positive weight of ordinary size",
            ));
        }
        self.weights = Some(Weights { values, positive, mean: total / positive as f64 });
        Ok(self)
    }

    /// The rows' weights, if they were given any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| &*weights.values)
    }

    /// A row's weight, which is 1 if there are none.
    #[doc(hidden)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    /// The same rows, each counting once.
    #[must_use]
    pub fn without_weights(&self) -> Self {
        Self { weights: None, ..self.clone() }
    }

    /// Moves the weights into a last column of this name, so that a file can hold them.
    ///
    /// # Errors
    /// The rows have no weights.
    pub fn weights_to_column(&self, name: &str) -> Result<Self> {
        let none =
            || Error::new(ErrorKind::Unavailable, "the rows have no weights", "use the table as it is");
        let weights = self.weights().ok_or_else(none)?;
        self.with_last_column(name, &|row| weights[row])
    }

    /// Takes a column out of the table, and makes its numbers the rows' weights.
    ///
    /// # Errors
    /// There is no such column or no other, it holds text, or as for [`with_weights`](Self::with_weights).
    pub fn weights_from_column(&self, column: impl ColumnKey) -> Result<Self> {
        let column = column.find(self.names(), self.columns)?;
        if self.labels(column).is_some() {
            let error = Error::new(ErrorKind::Value, "the column holds text", "choose a column of numbers");
            return Err(error.at_column(column, self.header.name(column)));
        }
        let weights = (0..self.rows).map(|row| self.get(row, column).unwrap_or(f64::NAN));
        self.select_columns((0..self.columns).filter(|&other| other != column))?.with_weights(weights)
    }

    /// The rows whose weight is not zero.
    pub(crate) fn counted_rows(&self) -> usize {
        self.weights.as_ref().map_or(self.rows, |weights| weights.positive)
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows as f64, |weights| weights.mean * weights.positive as f64)
    }

    /// A row's weight over the mean of the counted rows' weights.
    pub(crate) fn relative_weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights.values[row] / weights.mean)
    }

    /// The weighted mean of a score for each row. A row of weight zero may score anything.
    pub(crate) fn mean_of(&self, scores: &[f64]) -> f64 {
        let weighted = scores.iter().enumerate().map(|(row, score)| (self.relative_weight(row), score));
        weighted.filter(|(weight, _)| *weight > 0.0).map(|(weight, score)| weight * score).sum::<f64>()
            / self.counted_rows() as f64
    }
}
