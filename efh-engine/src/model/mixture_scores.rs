//! A mixture's log-probabilities for a whole data set, by the pass that its E-step makes.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::parameters::Parameters;
use nalgebra::DVector;

use super::Model;
use super::evaluator::scorer;
use super::workers::Out;
use crate::batch::moments_work;
use crate::lanes::{Exponents, Pass};
use crate::missing::Inference;
use crate::source::Source;
use crate::threads;

impl Model {
    /// The log-probability of each visible row.
    pub(crate) fn visible_log_probabilities(&self, source: &Source<'_>) -> Result<DVector<f64>> {
        let (visible, mut found) = (self.layout(Side::Visible), DVector::zeros(source.rows()));
        if Exponents::suit(visible, self.layout(Side::Hidden)) && !source.has_gaps() && !source.lists(visible)
        {
            return scores(&self.parameters.converted(), source, self.log_z_about_origins(0.0)?);
        }
        scorer!(self.evaluator(), own => own.log_marginals(Side::Visible, source, Inference::Exact, true, found.as_mut_slice()))?;
        Ok(found)
    }

    /// A mixture's p(component given row), one row after another.
    pub(crate) fn responsibilities_of(&self, source: &Source<'_>) -> Result<Vec<f64>> {
        let mut shares = vec![0.0; source.rows() * self.feature_count()];
        scorer!(self.evaluator(), own => own.write_features(source, Out::RowMajor(&mut shares)))?;
        Ok(shares)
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
    source.add_log_densities_in_bins(&layer.layout, 1.0, scores.as_mut_slice());
    match scores.as_slice().iter().position(|score| !score.is_finite()) {
        Some(row) => Err(too_large::<f64>("a result").at_row(row)),
        None => Ok(scores),
    }
}
