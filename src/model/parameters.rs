//! θ, λ and W, and the same in each family's usual terms.

use efh_engine::nalgebra::{DMatrix, DVector};
use efh_engine::{ColumnKey, StatisticLabel, Terms};
use efh_runtime::{Float, Result, Side};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// What each entry of θ, or of λ, belongs to: the free statistics of each unit in turn.
    pub fn statistics(&self, side: Side) -> Vec<StatisticLabel> {
        self.engine.statistics(side)
    }

    /// One visible column's rows of [`w`](Self::w): a row for each category of a categorical column, and
    /// otherwise one for each coupled statistic, products with other columns included.
    ///
    /// # Errors
    /// The model has no column of this name or index.
    pub fn weights_of(&self, column: impl ColumnKey) -> Result<DMatrix<f64>> {
        self.engine.weights_of(&column)
    }

    /// θ, with an entry for each of the visible [`statistics`](Self::statistics).
    pub fn theta(&self) -> DVector<f64> {
        self.engine.theta()
    }

    /// λ, with an entry for each of the hidden [`statistics`](Self::statistics).
    pub fn lambda(&self) -> DVector<f64> {
        self.engine.lambda()
    }

    /// W, with a row for each coupled visible statistic and a column for each coupled hidden one.
    pub fn w(&self) -> DMatrix<f64> {
        self.engine.w()
    }

    /// The parameter −A of each constant statistic in the layer, in column order.
    pub fn constant_parameters(&self, side: Side) -> DVector<f64> {
        self.engine.constant_parameters(side)
    }

    /// All the parameters in the families' usual terms.
    pub fn terms(&self) -> Terms {
        self.engine.terms()
    }

    /// The model with these terms. `fit` continues from them.
    ///
    /// # Errors
    /// In the cases of [`set_terms`](Self::set_terms), which is the form that keeps the model.
    pub fn with_terms(mut self, terms: &Terms) -> Result<Self> {
        self.set_terms(terms).map(|()| self)
    }

    /// Replaces the terms that are given. Where two describe one parameter, the later wins.
    ///
    /// # Errors
    /// A name is unknown, a shape is wrong, a value is not one that the family has, or a constraint fails.
    /// The model then stays as it was.
    pub fn set_terms(&mut self, terms: &Terms) -> Result<()> {
        self.engine.set_terms(terms)
    }

    /// The model with these parameters, laid out as [`theta`](Self::theta), [`lambda`](Self::lambda) and
    /// [`w`](Self::w) return them. `fit` continues from them.
    ///
    /// # Errors
    /// In the cases of [`set_parameters`](Self::set_parameters), which is the form that keeps the model.
    pub fn with_parameters(
        mut self,
        theta: &DVector<f64>,
        lambda: &DVector<f64>,
        w: &DMatrix<f64>,
    ) -> Result<Self> {
        self.set_parameters(theta, lambda, w).map(|()| self)
    }

    /// Replaces θ, λ and W.
    ///
    /// # Errors
    /// A shape is wrong, a value is not finite, or a constraint fails. The model then stays as it was.
    pub fn set_parameters(
        &mut self,
        theta: &DVector<f64>,
        lambda: &DVector<f64>,
        w: &DMatrix<f64>,
    ) -> Result<()> {
        self.engine.set_parameters(theta, lambda, w)
    }
}
