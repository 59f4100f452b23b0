//! A model of some columns given others.

use std::fmt;
use std::marker::PhantomData;

use efh_engine::nalgebra::{DMatrix, DVector};
use efh_engine::{
    ConditionalTrainer, Covariates, Data, Dataset, Imputation, MaximumLikelihood, RatioTest, Sampling,
    Summary, internals,
};
use efh_runtime::{Float, Result};

use super::Model;

/// A [`Model`] whose biases are shifted by [`Covariates`]. [`Model::given`] makes one.
///
/// Its rows have the covariates beside the model's own columns, all with names.
pub struct Conditional<H, T: Float = f32> {
    pub(crate) engine: internals::Conditional,
    declaration: PhantomData<fn() -> (H, T)>,
}

impl<H, T: Float> Model<H, T> {
    /// This model given some covariates. Its first `fit` takes every other column as the model's, unless those have names already.
    pub fn given(self, covariates: &Covariates) -> Conditional<H, T> {
        Conditional::of(internals::Conditional::new(self.engine, covariates))
    }

    /// [`Conditional::summary`], for a model without covariates.
    ///
    /// # Errors
    /// The same.
    pub fn summary(&self, data: &Dataset) -> Result<Summary> {
        internals::Conditional::plain(&self.engine).summary(data)
    }

    /// [`Conditional::bootstrap`], likewise.
    ///
    /// # Errors
    /// The same.
    pub fn bootstrap(&self, data: &Dataset, refits: usize, seed: u64) -> Result<Summary> {
        internals::Conditional::plain(&self.engine).bootstrap(data, refits, seed)
    }

    /// [`Conditional::ratio_test`], likewise.
    ///
    /// # Errors
    /// The same.
    pub fn ratio_test(
        &self,
        larger: &Self,
        data: &Dataset,
        draws: usize,
        trainer: &MaximumLikelihood,
    ) -> Result<RatioTest> {
        let [smaller, larger] = [self, larger].map(|model| internals::Conditional::plain(&model.engine));
        smaller.ratio_test(&larger, data, draws, trainer)
    }
}

impl<H, T: Float> Conditional<H, T> {
    pub(crate) fn of(engine: internals::Conditional) -> Self {
        Self { engine, declaration: PhantomData }
    }

    /// Trains on a [`Dataset`] or a stream of [`Chunks`](crate::Chunks). After an error the model is as it was.
    ///
    /// # Errors
    /// A covariate is absent, constant, collinear with others or missing in a row; an exposure is not positive; the trainer
    /// does not suit the model; or as for [`Model::fit`].
    pub fn fit<M: ConditionalTrainer>(&mut self, data: &impl Data, trainer: &M) -> Result<M::Report> {
        self.engine.fit(data, trainer)
    }

    /// The plain model for the covariates of one row, which can do all that a model can.
    ///
    /// # Errors
    /// The model is not fitted, the row lacks a covariate or has a new label, or its covariates take a parameter out of its domain.
    pub fn at(&self, data: &Dataset, row: usize) -> Result<Model<H, T>> {
        self.engine.at(data, row).map(Model::of)
    }

    /// Each row's log-probability given its covariates.
    ///
    /// # Errors
    /// As for [`at`](Self::at) and [`Model::log_probabilities`].
    pub fn log_probabilities(&self, data: &Dataset) -> Result<DVector<f64>> {
        self.engine.log_probabilities(data)
    }

    /// Their mean.
    ///
    /// # Errors
    /// The same.
    pub fn log_likelihood(&self, data: &impl Data) -> Result<f64> {
        self.engine.log_likelihood(data)
    }

    /// Each row's hidden means. In a mixture they are the probabilities of its components.
    ///
    /// # Errors
    /// As for [`at`](Self::at) and [`Model::transform`].
    pub fn transform(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.engine.transform(data)
    }

    /// The data with the gaps in the model's columns filled. A row that has only its covariates gets a prediction.
    ///
    /// # Errors
    /// As for [`at`](Self::at) and [`Model::impute`].
    pub fn impute(&self, data: &Dataset, imputation: Imputation) -> Result<Dataset> {
        self.engine.impute(data, imputation)
    }

    /// A draw of the model's columns for each row of `covariates`, in their order.
    ///
    /// # Errors
    /// As for [`at`](Self::at) and [`Model::sample`].
    pub fn sample(&self, covariates: &Dataset, sampling: &Sampling) -> Result<Dataset> {
        self.engine.sample(covariates, sampling)
    }

    /// The parameters with their errors from the observed information, the criteria, and the checks of the fit.
    ///
    /// # Errors
    /// [`MaximumLikelihood`] has not brought the model to a maximum for these rows.
    pub fn summary(&self, data: &Dataset) -> Result<Summary> {
        self.engine.summary(data)
    }

    /// The same with errors and percentile intervals from so many refits to resampled rows, on all the threads. Each starts
    /// from this model, and its components are matched to this one's.
    ///
    /// # Errors
    /// The same, or there are fewer than 2 refits.
    pub fn bootstrap(&self, data: &Dataset, refits: usize, seed: u64) -> Result<Summary> {
        self.engine.bootstrap(data, refits, seed)
    }

    /// Tests this model against a `larger` one. It draws so many data sets from this one, and fits both to each with the `trainer`.
    ///
    /// # Errors
    /// As for [`summary`](Self::summary), the models differ in more than their hidden layers, or the rows' weights are not counts.
    pub fn ratio_test(
        &self,
        larger: &Self,
        data: &Dataset,
        draws: usize,
        trainer: &MaximumLikelihood,
    ) -> Result<RatioTest> {
        self.engine.ratio_test(&larger.engine, data, draws, trainer)
    }

    /// The free parameters as one vector, for a method of your own. Their order and scales are not specified.
    ///
    /// # Errors
    /// The model is not fitted, or is too large for [`MaximumLikelihood`].
    pub fn coordinates(&self) -> Result<DVector<f64>> {
        self.engine.coordinates()
    }

    /// Sets them.
    ///
    /// # Errors
    /// The same, they are not as many, or they break a constraint.
    pub fn set_coordinates(&mut self, values: &DVector<f64>) -> Result<()> {
        self.engine.set_coordinates(values)
    }

    /// The gradient of the total log-likelihood in the [`coordinates`](Self::coordinates), and the observed information,
    /// which is minus its Hessian.
    ///
    /// # Errors
    /// As for `coordinates` and [`log_probabilities`](Self::log_probabilities).
    pub fn derivatives(&self, data: &Dataset) -> Result<(DVector<f64>, DMatrix<f64>)> {
        self.engine.derivatives(data)
    }

    /// The model's mathematics, and after it what the covariates add.
    pub fn explain(&self) -> String {
        self.engine.explain()
    }
}

impl<H, T: Float> Clone for Conditional<H, T> {
    fn clone(&self) -> Self {
        Self::of(self.engine.clone())
    }
}

impl<H, T: Float> fmt::Debug for Conditional<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}, given covariates", self.engine.model)
    }
}
