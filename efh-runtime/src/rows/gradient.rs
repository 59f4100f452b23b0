//! A sum of gradients, and a step along it.

use std::fmt;

use super::{RowModel, State};
use crate::constraints::{JointPrecision, SignedBlock, Violation};
use crate::contract::{Constraint, Side};
use crate::error::require;
use crate::matrix::add_scaled;
use crate::numeric::Float;
use crate::parameters::{Parameters, Sums};
use crate::row_functions::RowFunctions;
use crate::{Error, ErrorKind, Harmonium, Result};

/// How often a step is halved before it counts as hopeless.
const HALVINGS: u32 = 30;

/// A weighted sum of states' statistics, in the shape of the parameters.
///
/// With a positive weight on rows of data, and as much negative weight on draws from the model, it estimates the
/// gradient of the log-likelihood.
pub struct Gradient<H: Harmonium, T: Float = f32> {
    sums: Sums<H::Storage<T>>,
    is_empty: bool,
    /// Room for trying a step. It has the origins that the sums are about.
    trial: Parameters<H::Storage<T>>,
    joint: Option<JointPrecision>,
}

impl<H: Harmonium, T: Float> Gradient<H, T> {
    /// Every entry, in the order of [`RowModel::parameters`].
    pub fn values(&self) -> Vec<f64> {
        let mut sums = self.sums.clone();
        sums.restore_origins(&self.trial.visible);
        sums.values(&self.trial).map(Float::to_f64).collect()
    }

    /// Sets every entry to zero.
    pub fn clear(&mut self) {
        self.sums.clear();
        self.is_empty = true;
    }

    pub(super) fn suits(&self, parameters: &Parameters<H::Storage<T>>) -> bool {
        self.trial.has_layout_of(parameters)
    }

    fn align(&mut self, parameters: &Parameters<H::Storage<T>>) -> Result<()> {
        if !self.suits(parameters) {
            let cause = "the gradient belongs to a model of another shape";
            return Err(Error::new(ErrorKind::Shape, cause, "make a new one with `gradient`"));
        }
        if self.is_empty {
            self.trial.visible.origin.copy_from_slice(&parameters.visible.origin);
        } else if self.trial.visible.origin != parameters.visible.origin {
            let cause = "the gradient holds sums for parameters that have been replaced";
            return Err(Error::new(ErrorKind::Setting, cause, "`clear` it after `set_parameters`"));
        }
        Ok(())
    }
}

impl<H: Harmonium, T: Float> fmt::Debug for Gradient<H, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Gradient").finish_non_exhaustive()
    }
}

impl<H: Harmonium, T: Float> RowModel<H, T> {
    /// A gradient of zeros.
    pub fn gradient(&self) -> Gradient<H, T> {
        let is_joint = self.parameters.finite_z.constraints.contains(&Constraint::JointPrecision);
        Gradient {
            sums: Sums::new(&self.parameters),
            is_empty: true,
            trial: self.parameters.clone(),
            joint: is_joint.then(|| JointPrecision::new(&self.parameters)),
        }
    }

    /// Adds `weight` times the state's statistics f, g and f gᵀ. For visible values and the hidden means given
    /// them, those are the gradient of −[`free_energy`](Self::free_energy).
    ///
    /// # Errors
    /// The weight is not finite, a layer holds nothing, or the state or the gradient is of another shape of model.
    pub fn add_gradient(
        &self,
        state: &mut State<H, T>,
        weight: f64,
        gradient: &mut Gradient<H, T>,
    ) -> Result<()> {
        require(weight.is_finite(), "the weight", weight, "use a finite number")?;
        state.align(&self.parameters)?;
        gradient.align(&self.parameters)?;
        let (f, g) = (&state.filled(Side::Visible)?.statistics, &state.filled(Side::Hidden)?.statistics);
        H::Functions::add_gradient(&self.parameters, f, g, Float::from_f64(weight), &mut gradient.sums);
        (gradient.sums.mass, gradient.is_empty) = (gradient.sums.mass + weight, false);
        Ok(())
    }

    /// Adds `rate` times the gradient to the parameters, and clears the gradient. A step that would break a
    /// constraint is halved until it does not, and a weight that must keep its sign stops at zero.
    ///
    /// Where `set_parameters` or `fit` gave a Gaussian column a mean, the step is that for the column less its mean.
    /// So adding a constant to the data and to the mean changes nothing else.
    ///
    /// # Errors
    /// The rate or the gradient is not finite, or no step is short enough. The model then stays as it was.
    pub fn ascend(&mut self, gradient: &mut Gradient<H, T>, rate: f64) -> Result<()> {
        require(rate >= 0.0 && rate.is_finite(), "the learning rate", rate, "use a positive number")?;
        gradient.align(&self.parameters)?;
        let Gradient { sums, trial, joint, .. } = gradient;
        let mut outcome = Ok(());
        for halvings in 0..=HALVINGS {
            let rate = rate / f64::from(1 << halvings);
            trial.copy_from(&self.parameters);
            add_scaled(&mut trial.visible.bias, Float::from_f64(rate), &sums.visible);
            add_scaled(&mut trial.hidden.bias, Float::from_f64(rate), &sums.hidden);
            for (i, j) in self.parameters.weight_positions() {
                let weight = self.parameters.w().get(i, j).to_f64() + rate * sums.cross.get(i, j).to_f64();
                trial.set_weight(Side::Visible, i, j, weight);
            }
            keep_form(trial);
            match Violation::find(trial, joint.as_mut()) {
                Some(violation) if halvings == HALVINGS => outcome = Err(violation.error(trial)),
                Some(_) => {}
                None => {
                    std::mem::swap(&mut self.parameters, trial);
                    self.offset.take();
                    break;
                }
            }
        }
        gradient.clear();
        outcome.map_err(|error| {
            let cause = format!(
                "no step along the gradient is valid ({}), and the model is as it was",
                error.cause()
            );
            Error::new(ErrorKind::Diverged, cause, "use a smaller learning rate, or rescale the data")
        })
    }
}

/// Stops weights at the zero that they may not cross, and normalises a mixture of counts.
pub(super) fn keep_form<T: Float>(parameters: &mut Parameters<T>) {
    let finite_z = parameters.finite_z.clone();
    for constraint in &finite_z.constraints {
        let Some(block) = SignedBlock::of(parameters, constraint) else { continue };
        for (i, j) in block.entries() {
            if block.forbids(parameters, (i, j)) {
                parameters.set_weight(Side::Visible, i, j, 0.0);
            }
        }
    }
    parameters.normalise_counts();
}
