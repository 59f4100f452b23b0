//! The exact gradient of the mean log-likelihood: hybrid moments − model moments.

use nalgebra::{DMatrix, DVector};

use super::Model;
use super::evaluator::too_large;
use super::natural::{coupled_matrix, in_unit_order};
use crate::contract::{Harmonium, Side};
use crate::exact::{Difference, Hybrid, MOST_TERMS};
use crate::numeric::Float;
use crate::state::{Input, Parameters, Picked};
use crate::{Error, ErrorKind, Result};

/// The exact gradient of the mean log-likelihood in θ, λ and W, with the workspace to compute it again.
pub struct Gradient {
    parameters: Parameters<f64>,
    difference: Difference,
    log_likelihood: f64,
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The exact gradient of the mean log-likelihood of the rows, computed in `f64`.
    ///
    /// # Errors
    /// As for [`log_likelihood`](Self::log_likelihood).
    pub fn gradient(&self, rows: &(impl Input + ?Sized)) -> Result<Gradient> {
        let parameters = self.parameters.converted();
        let totals = self.source(Side::Visible, rows.raw())?.distinct_totals(&parameters.visible.layout);
        let mut gradient = Gradient {
            difference: Difference::new::<H>(&parameters, MOST_TERMS / totals)?,
            parameters,
            log_likelihood: f64::NAN,
        };
        self.gradient_into(rows, &mut gradient)?;
        Ok(gradient)
    }

    /// The same into an earlier gradient of a model of this shape, without allocating.
    ///
    /// # Errors
    /// Also if `gradient` came from a model of another shape. After any error its values mean nothing.
    pub fn gradient_into(&self, rows: &(impl Input + ?Sized), gradient: &mut Gradient) -> Result<()> {
        let Gradient { parameters, difference, log_likelihood } = gradient;
        if !parameters.has_layout_of(&self.parameters) {
            let cause = "the gradient belongs to a model of another shape";
            return Err(Error::new(ErrorKind::Shape, cause, "make a new one with `gradient`"));
        }
        let source = self.source(Side::Visible, rows.raw())?;
        Hybrid::expect_exact::<H, _>(parameters, &source)?;
        parameters.copy_from(&self.parameters);
        *log_likelihood = difference.compute::<H>(parameters, &source, Picked::Counted, 1.0)?;
        if !log_likelihood.is_finite() {
            return Err(too_large::<f64>("the gradient"));
        }
        difference.sums.restore_origins(&parameters.visible);
        Ok(())
    }
}

impl Gradient {
    /// The gradient in θ, laid out as [`Model::theta`].
    pub fn theta(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.visible.layout, &self.difference.sums.visible)
    }

    /// The gradient in λ, laid out as [`Model::lambda`].
    pub fn lambda(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.hidden.layout, &self.difference.sums.hidden)
    }

    /// The gradient in W, laid out as [`Model::w`].
    pub fn w(&self) -> DMatrix<f64> {
        coupled_matrix(&self.parameters.visible.layout, &self.parameters.hidden.layout, |i, j| {
            self.difference.sums.cross.get(i, j)
        })
    }

    /// Every entry without allocating: θ's, then λ's, then W's row by row.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        let (visible, hidden) = (&self.parameters.visible.layout, &self.parameters.hidden.layout);
        let w = visible.coupled_order.iter().flat_map(|&i| hidden.coupled_order.iter().map(move |&j| (i, j)));
        let theta = visible.positions().map(|position| self.difference.sums.visible[position]);
        theta
            .chain(hidden.positions().map(|position| self.difference.sums.hidden[position]))
            .chain(w.map(|(i, j)| self.difference.sums.cross.get(i, j)))
    }

    /// The mean log-likelihood, of which this is the gradient.
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }
}

impl std::fmt::Debug for Gradient {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Gradient")
            .field("log_likelihood", &self.log_likelihood)
            .finish_non_exhaustive()
    }
}
