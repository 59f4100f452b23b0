//! Likelihoods, features and reconstructions, exact and estimated.

use efh_engine::nalgebra::{DMatrix, DVector};
use efh_engine::{Ais, Data, Dataset, Estimate, Input, LogZ};
use efh_runtime::{Float, Result, Side};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// The exact log Z, by summing over the finite layer with fewer states, or in closed form when both
    /// layers are quadratic. It is computed in `f64`, once for each set of parameters.
    ///
    /// # Errors
    /// There is no such way, or the sum has more than 2³⁴ terms (states times the other
    /// layer's statistics). Either is refused at once.
    pub fn log_z(&self) -> Result<f64> {
        self.engine.log_z()
    }

    /// The exact mean log-likelihood, in nats a row.
    ///
    /// # Errors
    /// As for [`log_z`](Self::log_z) and [`free_energies`](Self::free_energies).
    pub fn log_likelihood(&self, data: &impl Data) -> Result<f64> {
        self.engine.log_likelihood(data)
    }

    /// The exact log-probability of each row of `side`, with the other layer summed out.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn log_probabilities(&self, side: Side, rows: &Dataset) -> Result<DVector<f64>> {
        self.engine.log_probabilities(side, rows)
    }

    /// The free energy of each row: −(log p(x) + log Z). Low is likely, and no log Z is needed.
    ///
    /// # Errors
    /// The rows do not suit the model, a result is too large for its precision, or missing cells cannot be
    /// summed out exactly.
    pub fn free_energies(&self, data: &Dataset) -> Result<DVector<f64>> {
        self.engine.free_energies(data)
    }

    /// The energy of each pair of a visible and a hidden row: −(log p(x, h) + log Z).
    ///
    /// # Errors
    /// The rows are incomplete, do not suit their layers or differ in number, or a result is too large.
    pub fn energies(&self, visible: &Dataset, hidden: &Dataset) -> Result<DVector<f64>> {
        self.engine.energies(visible, hidden)
    }

    /// The mean over the rows of Σᵢ log p(xᵢ given the other columns), exactly. It needs no log Z.
    ///
    /// # Errors
    /// A visible unit has infinitely many values, or the rows do not suit the model.
    pub fn pseudo_likelihood(&self, data: &impl Data) -> Result<f64> {
        self.engine.pseudo_likelihood(data)
    }

    /// The number of features, which is the number of columns of W.
    pub fn feature_count(&self) -> usize {
        self.engine.feature_count()
    }

    /// A row of features for each row of data: the conditional means of the coupled hidden statistics.
    ///
    /// # Errors
    /// The rows do not suit the model, or a result is too large for its precision.
    pub fn transform(&self, data: &Dataset) -> Result<DMatrix<T>> {
        let mut features = vec![T::ZERO; data.rows() * self.feature_count()];
        self.engine.transform(data, T::precise(&mut features))?;
        Ok(DMatrix::from_vec(data.rows(), self.feature_count(), features))
    }

    /// The covariance of each unit's [`statistics`](Self::statistics) in `side`, given one row of the other
    /// layer. The units are then independent of each other. It is computed in `f64`.
    ///
    /// # Errors
    /// `given` is not exactly one row that suits the other layer, or a result is too large for `f64`.
    pub fn conditional_covariances(
        &self,
        side: Side,
        given: &(impl Input + ?Sized),
    ) -> Result<Vec<DMatrix<f64>>> {
        self.engine.conditional_covariances(side, &given)
    }

    /// The effective coupling of each two coupled visible statistics, in the order of the rows of W: W C Wᵀ, where C is
    /// the hidden statistics' conditional covariance, averaged over `data`. It is the mean curvature of log p(x).
    ///
    /// # Errors
    /// A row is incomplete or does not suit the model, or there are more than 32,768 such statistics.
    pub fn couplings(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.engine.couplings(data)
    }

    /// Estimates log Z by annealed importance sampling, from independent units for each part of `train` and for each of
    /// the model's modes. log Z tends to be low, and a likelihood optimistic.
    ///
    /// # Errors
    /// The model is improper or lacks a total that it needs, a setting is out of range, the rows do not suit
    /// the model, a chain leaves the numbers of the model's precision, or the estimate is below a proven bound.
    pub fn anneal(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.engine.anneal(train, ais)
    }

    /// Estimates the mean log-likelihood of `test` by reverse annealing, from evenly spaced test rows to
    /// the parts of `train`. It tends to be low where [`anneal`](Self::anneal) makes it high.
    ///
    /// The free energies of all the test rows are a control variate: the chains estimate only log Z. In a
    /// model that is conditional on a total, each chain keeps its row's.
    ///
    /// # Errors
    /// A test row is incomplete, or as for [`anneal`](Self::anneal).
    pub fn reverse_anneal(&self, train: &Dataset, test: &Dataset, ais: &Ais) -> Result<Estimate> {
        self.engine.reverse_anneal(train, test, ais)
    }

    /// The number of parameters that change the distribution: none for a constant statistic, one fewer than
    /// its categories for a categorical unit, and none for where a normal hidden layer lies or how it is turned.
    pub fn free_parameters(&self) -> usize {
        self.engine.free_parameters()
    }

    /// Akaike's criterion, 2 (free parameters − log-likelihood of all rows). Low is good.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn aic(&self, data: &impl Data) -> Result<f64> {
        self.engine.aic(data)
    }

    /// The Bayesian criterion, free parameters × ln(rows) − 2 × log-likelihood of all rows. Low is good.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn bic(&self, data: &impl Data) -> Result<f64> {
        self.engine.bic(data)
    }

    /// The means of all the [`statistics`](Self::statistics) of `side`, given rows of the other layer.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn conditional_means(&self, side: Side, given: &Dataset) -> Result<DMatrix<f64>> {
        self.engine.conditional_means(side, given)
    }

    /// Each row's mean-field reconstruction: the visible layer's expected values, given the row's features.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn reconstruct(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.engine.reconstruct(data)
    }

    /// The exact [`log_z`](Self::log_z) where it is within that method's limit, and else the estimate of
    /// [`anneal`](Self::anneal). The result says which.
    ///
    /// # Errors
    /// As for [`anneal`](Self::anneal).
    pub fn estimate_log_z(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.engine.estimate_log_z(train, ais)
    }

    /// The mean log-likelihood of `test`, with the error and the warnings of `log_z`.
    ///
    /// # Errors
    /// `log_z` was found for other parameters or another total than a row's, or as for
    /// [`transform`](Self::transform).
    pub fn log_likelihood_given(&self, test: &impl Data, log_z: &LogZ) -> Result<Estimate> {
        self.engine.log_likelihood_given(test, log_z)
    }
}
