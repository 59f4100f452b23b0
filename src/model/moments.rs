//! The exact gradient, and the moments that it is made of.

use efh_engine::{Dataset, Gradient, Input, Moments};
use efh_runtime::{Float, Result};

use super::Model;

impl<H, T: Float> Model<H, T> {
    /// The exact gradient of the mean log-likelihood of the rows, computed in `f64`.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn gradient(&self, rows: &(impl Input + ?Sized)) -> Result<Gradient> {
        self.engine.gradient(&rows)
    }

    /// The same into an earlier gradient of a model of this shape, without allocating.
    ///
    /// # Errors
    /// Also if `gradient` came from a model of another shape. After any error its values mean nothing.
    pub fn gradient_into(&self, rows: &(impl Input + ?Sized), gradient: &mut Gradient) -> Result<()> {
        self.engine.gradient_into(&rows, gradient)
    }

    /// The moments of the hybrid joint: the data's marginal times this model's posterior.
    ///
    /// # Errors
    /// The data does not suit the model, or has missing cells that cannot be summed over exactly.
    pub fn hybrid_moments(&self, data: &Dataset) -> Result<Moments> {
        self.engine.hybrid_moments(data)
    }

    /// The model's own moments, which are the gradient of log Z.
    ///
    /// # Errors
    /// As for [`log_z`](Self::log_z).
    pub fn moments(&self) -> Result<Moments> {
        self.engine.moments()
    }

    /// −⟨log p(x)⟩ over the data: the negated [`log_likelihood`](Self::log_likelihood).
    ///
    /// # Errors
    /// As for that.
    pub fn marginal_cross_entropy(&self, data: &Dataset) -> Result<f64> {
        self.engine.marginal_cross_entropy(data)
    }

    /// −⟨log p(x, h)⟩ under a joint with these moments, which may come from another model of this shape. It
    /// is what EM's M-step minimises. p is taken relative to the base measures, which hold no parameter.
    ///
    /// # Errors
    /// The moments are those of another shape of model, or as for [`log_z`](Self::log_z).
    pub fn joint_cross_entropy(&self, moments: &Moments) -> Result<f64> {
        self.engine.joint_cross_entropy(moments)
    }
}
