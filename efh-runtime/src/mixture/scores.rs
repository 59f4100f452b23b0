//! A mixture's log-probabilities for a whole data set, by the pass that its E-step makes.

use nalgebra::DVector;

use super::lanes::{Exponents, Formulas, Pass};
use crate::contract::{Harmonium, Side};
use crate::data::Dataset;
use crate::model::{Model, too_large};
use crate::numeric::Float;
use crate::state::{Input, Parameters, Source, work_for_a_row};
use crate::{Result, threads};

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The log-probability of each row, unless the model or the data needs an `Evaluator`.
    pub(crate) fn mixture_log_probabilities(&self, data: &Dataset) -> Result<Option<DVector<f64>>> {
        if !Exponents::suit(&self.parameters.visible.layout, &self.parameters.hidden.layout) {
            return Ok(None);
        }
        let source = self.source(Side::Visible, data.raw())?;
        if source.has_gaps() || data.is_sparse() && source.listed(&self.parameters.visible.layout).is_some() {
            return Ok(None);
        }
        let log_z = self.log_z_about_origins(0.0)?;
        scores(&self.parameters.converted(), Formulas::of::<H::Visible>(), &source, log_z).map(Some)
    }
}

fn scores(
    parameters: &Parameters<f64>,
    formulas: Formulas,
    source: &Source<'_>,
    log_z: f64,
) -> Result<DVector<f64>> {
    let (half, mut exponents) = (&parameters.visible, Exponents::new(parameters, formulas));
    exponents.set(parameters);
    let count = threads::worth(source.rows().saturating_mul(work_for_a_row(parameters)));
    let workspace = |_| (Pass::new(&exponents.features, &half.layout, exponents.components()), Vec::new());
    let mut workspaces: Vec<_> = (0..count).map(workspace).collect();
    let (mut scores, size) = (DVector::zeros(source.rows()), workspaces[0].0.capacity());
    let chunks = scores.as_mut_slice().chunks_mut(size).enumerate();
    threads::for_each_with(&mut workspaces, chunks, |(pass, rows), (chunk, out)| {
        rows.clear();
        rows.extend((chunk * size..).take(out.len()));
        let marginals = pass.score(&exponents, half, source, rows);
        out.iter_mut().zip(marginals).for_each(|(out, marginal)| *out = marginal - log_z);
    });
    match scores.as_slice().iter().position(|score| !score.is_finite()) {
        Some(row) => Err(too_large::<f64>("a result").at_row(row)),
        None => Ok(scores),
    }
}
