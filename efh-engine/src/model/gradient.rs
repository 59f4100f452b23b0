//! The exact gradient of the mean log-likelihood: hybrid moments − model moments.

use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::MOST_TERMS;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::natural::{coupled_matrix, in_unit_order};
use super::{Model, stored};
use crate::exact::{Difference, Hybrid};
use crate::source::{Input, Picked};

/// The exact gradient of the mean log-likelihood in θ, λ and W, with the workspace to compute it again.
pub struct Gradient {
    parameters: Parameters<f64>,
    difference: Difference,
    log_likelihood: f64,
}

impl Model {
    pub fn gradient(&self, rows: &dyn Input) -> Result<Gradient> {
        let parameters = self.parameters.converted();
        let totals = self.source(Side::Visible, rows.raw())?.distinct_totals(&parameters.visible.layout);
        let mut gradient = Gradient {
            difference: Difference::new(&parameters, MOST_TERMS / totals)?,
            parameters,
            log_likelihood: f64::NAN,
        };
        self.gradient_into(rows, &mut gradient)?;
        Ok(gradient)
    }

    pub fn gradient_into(&self, rows: &dyn Input, gradient: &mut Gradient) -> Result<()> {
        let Gradient { parameters, difference, log_likelihood } = gradient;
        if !stored!(&self.parameters, own => own.has_layout_of(parameters)) {
            let cause = "the gradient belongs to a model of another shape";
            return Err(Error::new(ErrorKind::Shape, cause, "make a new one with `gradient`"));
        }
        let source = self.source(Side::Visible, rows.raw())?;
        Hybrid::expect_exact(parameters, &source)?;
        stored!(&self.parameters, own => parameters.copy_from(own));
        *log_likelihood = difference.compute(parameters, &source, Picked::Counted, 1.0)?;
        if !log_likelihood.is_finite() {
            return Err(too_large::<f64>("the gradient"));
        }
        difference.sums.restore_origins(&parameters.visible);
        Ok(())
    }
}

impl Gradient {
    /// The gradient in θ, laid out as `Model::theta`.
    pub fn theta(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.visible.layout, &self.difference.sums.visible)
    }

    /// The gradient in λ, laid out as `Model::lambda`.
    pub fn lambda(&self) -> DVector<f64> {
        in_unit_order(&self.parameters.hidden.layout, &self.difference.sums.hidden)
    }

    /// The gradient in W, laid out as `Model::w`.
    pub fn w(&self) -> DMatrix<f64> {
        coupled_matrix(&self.parameters.visible.layout, &self.parameters.hidden.layout, |i, j| {
            self.difference.sums.cross.get(i, j)
        })
    }

    /// Every entry without allocating: θ's, then λ's, then W's row by row.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.difference.sums.values(&self.parameters)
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
