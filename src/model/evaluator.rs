//! The operations on rows that write into the caller's buffers.

use std::fmt;
use std::marker::PhantomData;

use efh_engine::{Input, internals};
use efh_runtime::{Float, Result, Side};

use super::Model;

/// A model with the workspace for scoring, so that a call like an earlier one does not allocate.
///
/// Every method takes a [`Dataset`](crate::Dataset) or a row-major slice, and fills a row-major buffer of
/// exactly the right length. A row gives the same bits alone as in any batch. In a declared model, the features,
/// means, reconstruction and free energy of one dense row come from the functions that the macro emitted. A call with
/// much work is shared between threads, and a small one stays on the caller's.
///
/// # Errors
/// Each method fails if the buffer's length is wrong, a value is outside its column's support, or a result
/// is too large for the model's precision.
pub struct Evaluator<'m, H, T: Float = f32> {
    engine: internals::Evaluator<'m>,
    declaration: PhantomData<fn() -> (H, T)>,
}

impl<H, T: Float> Model<H, T> {
    /// The batch operations for an inner loop.
    pub fn evaluator(&self) -> Evaluator<'_, H, T> {
        Evaluator { engine: self.engine.evaluator(), declaration: PhantomData }
    }
}

impl<H, T: Float> Evaluator<'_, H, T> {
    /// The features of each row: the conditional means of the coupled hidden statistics, one for each
    /// column of W.
    pub fn transform(&mut self, rows: &(impl Input + ?Sized), features: &mut [T]) -> Result<()> {
        self.engine.transform(&rows, T::precise(features))
    }

    /// The means of all the [`statistics`](Model::statistics) of `side`, given rows of the other layer.
    pub fn conditional_means(
        &mut self,
        side: Side,
        given: &(impl Input + ?Sized),
        means: &mut [f64],
    ) -> Result<()> {
        self.engine.conditional_means(side, &given, means)
    }

    /// Each row's mean-field reconstruction: the visible layer's expected values, given the row's features.
    pub fn reconstruct(&mut self, rows: &(impl Input + ?Sized), cells: &mut [f64]) -> Result<()> {
        self.engine.reconstruct(&rows, cells)
    }

    /// The free energy of each row: −(log p(x) + log Z). Low is likely.
    pub fn free_energies(&mut self, rows: &(impl Input + ?Sized), energies: &mut [f64]) -> Result<()> {
        self.engine.free_energies(&rows, energies)
    }

    /// The exact log-probability of each row of `side`, with the other layer summed out.
    ///
    /// The first call on a model computes [`log_z`](Model::log_z), and fails where that does.
    pub fn log_probabilities(
        &mut self,
        side: Side,
        rows: &(impl Input + ?Sized),
        scores: &mut [f64],
    ) -> Result<()> {
        self.engine.log_probabilities(side, &rows, scores)
    }

    /// The energy of each pair of rows: −(log p(x, h) + log Z). Low is likely.
    pub fn energies(
        &mut self,
        visible: &(impl Input + ?Sized),
        hidden: &(impl Input + ?Sized),
        energies: &mut [f64],
    ) -> Result<()> {
        self.engine.energies(&visible, &hidden, energies)
    }

    /// Each row's Σᵢ log p(xᵢ given the other columns), exactly.
    ///
    /// # Errors
    /// Also if a visible unit has infinitely many values.
    pub fn pseudo_likelihoods(&mut self, rows: &(impl Input + ?Sized), scores: &mut [f64]) -> Result<()> {
        self.engine.pseudo_likelihoods(&rows, scores)
    }
}

impl<H, T: Float> fmt::Debug for Evaluator<'_, H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.fmt(formatter)
    }
}
