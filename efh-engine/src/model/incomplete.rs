//! A model's choice of inference, and the score that may rest on it.

use std::fmt;
use std::sync::Arc;

use efh_runtime::contract::Side;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use super::Model;
use super::evaluator::scorer;
use crate::data::Dataset;
use crate::missing::{Inference, MOST_SWEEPS, Posterior, Route, add_probabilities};
use crate::modes::Modes;
use crate::source::{Input, Source};

/// The log-likelihood of each row's observed cells, in nats.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// One for each row.
    pub rows: nalgebra::DVector<f64>,
    /// Their mean, by the rows' weights.
    pub mean: f64,
    /// False if chains estimated the scores of the incomplete rows.
    pub is_exact: bool,
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let note = if self.is_exact { "" } else { " (an estimate, from chains)" };
        write!(formatter, "{:.*} nats a row{note}", formatter.precision().unwrap_or(4), self.mean)
    }
}

impl Model {
    pub fn set_inference(&mut self, inference: Inference) -> Result<()> {
        if let Inference::Chains { sweeps, .. } = inference
            && !(1..=MOST_SWEEPS).contains(&sweeps)
        {
            let remedy = format!("use from 1 to {MOST_SWEEPS}");
            return Err(Error::new(ErrorKind::Setting, format!("the number of sweeps is {sweeps}"), remedy));
        }
        self.inference = inference;
        Ok(())
    }

    pub fn score(&self, data: &Dataset) -> Result<Score> {
        let (rows, is_exact) = self.log_marginals(&self.source(Side::Visible, data.raw())?, true)?;
        Ok(Score { mean: data.mean_of(rows.as_slice()), rows, is_exact })
    }

    /// Each row's log-probability, or its negated free energy if not `normalised`, and whether all are exact.
    pub(crate) fn log_marginals(
        &self,
        source: &Source<'_>,
        normalised: bool,
    ) -> Result<(nalgebra::DVector<f64>, bool)> {
        let mut rows = nalgebra::DVector::zeros(source.rows());
        let route = scorer!(self.evaluator(), own => own.log_marginals(Side::Visible, source, self.inference, normalised, rows.as_mut_slice()))?;
        Ok((rows, route.is_none_or(Route::is_exact)))
    }
}

/// A model in `f64`, with the workspace for its incomplete rows.
pub(super) struct Incomplete {
    pub parameters: Parameters<f64>,
    pub posterior: Posterior,
    cells: Vec<f64>,
}

impl Incomplete {
    /// An incomplete row costs at least as much as this many products with W.
    pub const PRODUCTS: usize = 12;

    pub fn new(model: &Model, route: Route) -> Self {
        let parameters = model.parameters.converted();
        let modes =
            || model.modes.get_or_init(|| Arc::new(Modes::of((&parameters, &parameters), 1.0, &[]))).clone();
        let mut posterior = Posterior::new(&parameters, route, &modes);
        posterior.prepare(&parameters);
        Self { cells: vec![0.0; parameters.visible.layout.columns], parameters, posterior }
    }

    /// Those of each value of a missing cell of the last row.
    pub fn probabilities(&self, column: usize) -> Vec<f64> {
        let (layer, unit) = (&self.parameters.visible, self.parameters.visible.layout.unit_of(column));
        let mut shares = vec![0.0; unit.states().unwrap_or(0)];
        add_probabilities(&self.posterior, unit, layer, &mut shares);
        shares
    }

    /// Finds the row's posterior, unless the row is complete.
    pub fn infer(&mut self, source: &Source<'_>, row: usize) -> bool {
        let incomplete = source.is_incomplete(row, &mut self.cells);
        if incomplete {
            self.posterior.infer(&self.parameters, &self.cells);
        }
        incomplete
    }
}
