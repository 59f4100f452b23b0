//! Rows with missing cells.

use efh_engine::nalgebra::DMatrix;
use efh_engine::{ColumnKey, Dataset, Imputation, Inference, Score};
use efh_runtime::{Float, Result};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// Chooses how rows with missing cells are inferred. What is exact by name stays exact.
    ///
    /// # Errors
    /// The number of sweeps is zero or above a million.
    pub fn set_inference(&mut self, inference: Inference) -> Result<()> {
        self.engine.set_inference(inference)
    }

    /// The log-likelihood of what was observed, by the model's [`Inference`]. Complete rows are always exact.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood): it needs the exact log Z.
    pub fn score(&self, data: &Dataset) -> Result<Score> {
        self.engine.score(data)
    }

    /// The data with the missing cells of the model's columns filled in, each row from its observed cells.
    /// Observed cells, other columns, names, labels and weights stay as they are.
    ///
    /// # Errors
    /// The data does not suit the model, or the chosen [`Inference`](crate::Inference) is not available.
    pub fn impute(&self, data: &Dataset, imputation: Imputation) -> Result<Dataset> {
        self.engine.impute(data, imputation)
    }

    /// The probability of each value of a visible column, given each row's other observed cells. The values
    /// are in ascending order, or in that of [`labels`](Self::labels). What the column holds is not used, and
    /// data with names may lack it.
    ///
    /// Where a row has no other missing cell, it is exact for any hidden layer.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute). Also if the model has no such column, or it has infinitely many values.
    pub fn class_probabilities(&self, data: &Dataset, column: impl ColumnKey) -> Result<DMatrix<f64>> {
        self.engine.class_probabilities(data, &column)
    }
}
