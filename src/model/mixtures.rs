//! What mixtures and factor models have, beyond what every harmonium has.

use efh_engine::nalgebra::DMatrix;
use efh_engine::{Component, Dataset, FactorAnalysis};
use efh_runtime::{Float, Result};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// p(component given row), with a row for each row of data.
    ///
    /// # Errors
    /// The model is no mixture, or the data does not suit it.
    pub fn responsibilities(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.engine.responsibilities(data)
    }

    /// The most likely component of each row.
    ///
    /// # Errors
    /// As for [`responsibilities`](Self::responsibilities).
    pub fn predict(&self, data: &Dataset) -> Result<Vec<usize>> {
        self.engine.predict(data)
    }

    /// A mixture's components.
    ///
    /// # Errors
    /// The model is no mixture.
    pub fn components(&self) -> Result<Vec<Component>> {
        self.engine.components()
    }

    /// The mixture with these components. EM continues from them.
    ///
    /// # Errors
    /// In the cases of [`set_components`](Self::set_components), which is the form that keeps the model.
    pub fn with_components(mut self, components: &[Component]) -> Result<Self> {
        self.set_components(components).map(|()| self)
    }

    /// Replaces a mixture's components. Terms that are not given keep their values.
    ///
    /// # Errors
    /// The model is no mixture, their number is not the model's, a weight is not positive, or a term or a
    /// covariance is not one that the declaration allows. The model then stays as it was.
    pub fn set_components(&mut self, components: &[Component]) -> Result<()> {
        self.engine.set_components(components)
    }

    /// The model's means, loadings and noise variances.
    ///
    /// # Errors
    /// A layer is not quadratic.
    pub fn factor_analysis(&self) -> Result<FactorAnalysis> {
        self.engine.factor_analysis()
    }

    /// E[z | x] for each row: the factors that go with the loadings. [`transform`](Self::transform) gives the
    /// same in the hidden layer's own coordinates.
    ///
    /// # Errors
    /// A layer is not quadratic, or the data does not suit the model.
    pub fn factor_scores(&self, data: &crate::Dataset) -> Result<DMatrix<f64>> {
        self.engine.factor_scores(data)
    }
}
