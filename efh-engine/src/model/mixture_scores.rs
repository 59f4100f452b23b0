//! A mixture's log-probabilities for a whole data set, by the pass that its E-step makes.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::parameters::Parameters;
use nalgebra::DVector;

use super::Model;
use crate::batch::moments_work;
use crate::data::Dataset;
use crate::lanes::{Exponents, Pass};
use crate::source::{Input, Source};
use crate::threads;

impl Model {
    /// The log-probability of each row, unless the model or the data needs an `Evaluator`.
    pub(super) fn mixture_log_probabilities(&self, data: &Dataset) -> Result<Option<DVector<f64>>> {
        if !Exponents::suit(self.layout(Side::Visible), self.layout(Side::Hidden)) {
            return Ok(None);
        }
        let source = self.source(Side::Visible, data.raw())?;
        if source.has_gaps() || data.is_sparse() && source.listed(self.layout(Side::Visible)).is_some() {
            return Ok(None);
        }
        let log_z = self.log_z_about_origins(0.0)?;
        scores(&self.parameters.converted(), &source, log_z).map(Some)
    }
}

fn scores(parameters: &Parameters<f64>, source: &Source<'_>, log_z: f64) -> Result<DVector<f64>> {
    let (layer, mut exponents) = (&parameters.visible, Exponents::new(parameters));
    exponents.set(parameters);
    let count = threads::worth(source.rows().saturating_mul(moments_work(parameters)));
    let workspace = |_| (Pass::new(&exponents.features, &layer.layout, exponents.components()), Vec::new());
    let mut workspaces: Vec<_> = (0..count).map(workspace).collect();
    let (mut scores, size) = (DVector::zeros(source.rows()), workspaces[0].0.capacity());
    let chunks = scores.as_mut_slice().chunks_mut(size).enumerate();
    threads::for_each_with(&mut workspaces, chunks, |(pass, rows), (chunk, out)| {
        rows.clear();
        rows.extend((chunk * size..).take(out.len()));
        let marginals = pass.score(&exponents, layer, source, rows);
        out.iter_mut().zip(marginals).for_each(|(out, marginal)| *out = marginal - log_z);
    });
    match scores.as_slice().iter().position(|score| !score.is_finite()) {
        Some(row) => Err(too_large::<f64>("a result").at_row(row)),
        None => Ok(scores),
    }
}
