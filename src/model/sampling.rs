//! Samples and Gibbs chains.

use std::fmt;
use std::marker::PhantomData;

use efh_engine::{Input, Samples, Sampling, internals};
use efh_runtime::{Float, Result, Side};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// Draws rows: exactly for a model that [`Exact`](crate::Exact) can train, and else by chains. With
    /// clamped cells they are exact if the free hidden states can be listed, or no visible cell is free.
    ///
    /// # Errors
    /// A count is zero or past the limit, a clamp does not suit its column, a drawn value is too large
    /// for the model's precision, or neither the chains nor annealing can give each mode its share.
    pub fn sample(&self, count: usize, sampling: &Sampling) -> Result<Samples> {
        self.engine.sample(count, sampling)
    }

    /// Gibbs chains that start from random hidden states, with the visible layer drawn from them.
    ///
    /// # Errors
    /// `count` is zero or past the limit, or a drawn value is too large for the model's precision.
    pub fn chains(&self, count: usize, seed: u64) -> Result<Chains<'_, H, T>> {
        self.engine.chains(count, seed).map(Chains::of)
    }

    /// A chain for each given row of `side`, with the other layer drawn from its conditional.
    ///
    /// # Errors
    /// The rows do not suit the layer, or a drawn value is too large for the model's precision.
    pub fn chains_from(
        &self,
        side: Side,
        rows: &(impl Input + ?Sized),
        seed: u64,
    ) -> Result<Chains<'_, H, T>> {
        self.engine.chains_from(side, &rows, seed).map(Chains::of)
    }
}

/// Independent Gibbs chains of a model. Many chains are shared between threads. A sweep does not allocate.
pub struct Chains<'m, H, T: Float = f32> {
    engine: internals::Chains<'m>,
    declaration: PhantomData<fn() -> (H, T)>,
}

impl<'m, H, T: Float> Chains<'m, H, T> {
    fn of(engine: internals::Chains<'m>) -> Self {
        Self { engine, declaration: PhantomData }
    }

    /// Draws the visible layer given the hidden one, then the hidden layer given the visible one.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweep(&mut self) -> Result<()> {
        self.engine.sweep()
    }

    /// Makes the same draws as `count` calls of [`sweep`](Self::sweep), in less time.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweeps(&mut self, count: usize) -> Result<()> {
        self.engine.sweeps(count)
    }

    /// Makes `sweeps` sweeps, and returns the mean of each visible value over them, one chain after another.
    ///
    /// # Errors
    /// `sweeps` is zero, or a drawn value or a sum of them is too large.
    pub fn mean_visible(&mut self, sweeps: usize) -> Result<Vec<f64>> {
        self.engine.mean_visible(sweeps)
    }

    /// The number of sweeps that every chain has made.
    pub fn sweep_count(&self) -> u64 {
        self.engine.sweep_count()
    }

    /// The visible values, one chain after another.
    pub fn visible(&self) -> &[f64] {
        self.engine.visible()
    }

    /// The hidden values, one chain after another.
    pub fn hidden(&self) -> &[f64] {
        self.engine.hidden()
    }
}

impl<H, T: Float> fmt::Debug for Chains<'_, H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.fmt(formatter)
    }
}
