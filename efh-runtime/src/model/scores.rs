//! Scores, features and reconstructions of a whole data set.

use nalgebra::{DMatrix, DVector};

use super::Model;
use super::workers::Out;
use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::data::{Data, Dataset, Supply};
use crate::numeric::Float;
use crate::state::Input;

/// Each method fails if the data's columns are not the layer's, a value is outside its column's support,
/// or a result is too large for the model's precision. [`Evaluator`](super::Evaluator) has the same
/// operations without allocation.
#[allow(clippy::missing_errors_doc)]
impl<H: Harmonium, T: Float> Model<H, T> {
    /// The exact log Z, by summing over the finite layer with fewer states, or in closed form when both
    /// layers are quadratic. It is computed in `f64`, once for each set of parameters.
    ///
    /// # Errors
    /// There is no such way, or the sum has more than 2³⁴ terms (states times the other
    /// layer's statistics). Either is refused at once.
    pub fn log_z(&self) -> Result<f64> {
        Ok(self.log_z_about_origins(self.chosen_total()?)? + self.exponent_offset())
    }

    /// The exact mean log-likelihood, in nats a row.
    ///
    /// # Errors
    /// As for [`log_z`](Self::log_z) and [`free_energies`](Self::free_energies).
    pub fn log_likelihood(&self, data: &impl Data) -> Result<f64> {
        Ok(self.log_likelihood_and_weight(data.supply())?.0)
    }

    pub(crate) fn log_likelihood_and_weight(&self, rows: Supply<'_>) -> Result<(f64, f64)> {
        rows.mean(&|data| Ok(data.mean_of(self.log_probabilities(Side::Visible, data)?.as_slice())))
    }

    /// The exact log-probability of each row of `side`, with the other layer summed out.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn log_probabilities(&self, side: Side, rows: &Dataset) -> Result<DVector<f64>> {
        if side == Side::Visible
            && let Some(scores) = self.mixture_log_probabilities(rows)?
        {
            return Ok(scores);
        }
        vector(rows, |scores| self.evaluator().log_probabilities(side, rows, scores))
    }

    /// The free energy of each row: −(log p(x) + log Z). Low is likely, and no log Z is needed.
    ///
    /// # Errors
    /// The rows do not suit the model, a result is too large for its precision, or missing cells cannot be
    /// summed out exactly.
    pub fn free_energies(&self, data: &Dataset) -> Result<DVector<f64>> {
        vector(data, |energies| self.evaluator().free_energies(data, energies))
    }

    /// The energy of each pair of a visible and a hidden row: −(log p(x, h) + log Z).
    ///
    /// # Errors
    /// The rows are incomplete, do not suit their layers or differ in number, or a result is too large.
    pub fn energies(&self, visible: &Dataset, hidden: &Dataset) -> Result<DVector<f64>> {
        vector(visible, |energies| self.evaluator().energies(visible, hidden, energies))
    }

    /// The mean over the rows of Σᵢ log p(xᵢ given the other columns), exactly. It needs no log Z.
    ///
    /// # Errors
    /// A visible unit has infinitely many values, or the rows do not suit the model.
    pub fn pseudo_likelihood(&self, data: &impl Data) -> Result<f64> {
        let scores =
            |data: &Dataset| vector(data, |scores| self.evaluator().pseudo_likelihoods(data, scores));
        Ok(data.supply().mean(&|data| Ok(data.mean_of(scores(data)?.as_slice())))?.0)
    }

    /// The number of features, which is the number of columns of W.
    pub fn feature_count(&self) -> usize {
        self.parameters.hidden.layout.coupled_order.len()
    }

    /// A row of features for each row of data: the conditional means of the coupled hidden statistics.
    ///
    /// # Errors
    /// The rows do not suit the model, or a result is too large for its precision.
    pub fn transform(&self, data: &Dataset) -> Result<DMatrix<T>> {
        let source = self.source(Side::Visible, data.raw())?;
        matrix(data, self.feature_count(), |out| self.evaluator().write_features(&source, out))
    }

    /// The means of all the [`statistics`](Self::statistics) of `side`, given rows of the other layer.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn conditional_means(&self, side: Side, given: &Dataset) -> Result<DMatrix<f64>> {
        let width = self.parameters.halves(side).0.layout.positions().count();
        let source = self.source(side.other(), given.raw())?;
        matrix(given, width, |out| self.evaluator().write_means(side, &source, out))
    }

    /// Each row's mean-field reconstruction: the visible layer's expected values, given the row's features.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn reconstruct(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        let source = self.source(Side::Visible, data.raw())?;
        matrix(data, self.columns(Side::Visible), |out| self.evaluator().write_reconstructions(&source, out))
    }
}

fn vector(data: &Dataset, fill: impl FnOnce(&mut [f64]) -> Result<()>) -> Result<DVector<f64>> {
    let mut values = DVector::zeros(data.rows());
    fill(values.as_mut_slice())?;
    Ok(values)
}

fn matrix<V: Float>(
    data: &Dataset,
    width: usize,
    fill: impl FnOnce(Out<'_, V>) -> Result<()>,
) -> Result<DMatrix<V>> {
    let mut values = vec![V::ZERO; data.rows() * width];
    fill(Out::ColumnMajor(&mut values))?;
    Ok(DMatrix::from_vec(data.rows(), width, values))
}
