//! log Z by AIS (Neal, 2001), and the likelihood that rests on it.

use std::hash::{DefaultHasher, Hasher};

use efh_runtime::contract::Side;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DVector;

use super::annealer::Population;
use super::results::Evidence;
use super::{Ais, Annealer, Estimate, LogZ, Sketch};
use crate::data::{Data, Dataset};
use crate::model::{Model, stored};
use crate::source::{Input, Source};

impl Model {
    pub fn anneal(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.expect_annealable(ais)?;
        let (train, total) = (self.source(Side::Visible, train.raw())?, self.chosen_total()?);
        let sketch = self.sketch(&train)?;
        let evidence =
            stored!(&self.parameters, own => Annealer::new(own, &sketch, total).run(ais)?.evidence);
        Ok(self.estimated_log_z(evidence, total))
    }

    pub(crate) fn sketch(&self, train: &Source<'_>) -> Result<Sketch> {
        stored!(&self.parameters, own => Sketch::of(own, train))
    }

    /// A mean log-likelihood to compare models by. Where annealing is proven wrong, the bound stands for log Z.
    pub(crate) fn rough_log_likelihood(&self, test: &dyn Data, sketch: &Sketch, ais: &Ais) -> Result<f64> {
        let evidence = stored!(&self.parameters, own => {
            let annealer = Annealer::new(own, sketch, 0.0);
            let (Population { evidence, .. }, modes) = annealer.run_unchecked(ais)?;
            Evidence { value: evidence.value.max(modes.bound() + annealer.offset), ..evidence }
        });
        Ok(self.log_likelihood_given(test, &self.estimated_log_z(evidence, 0.0))?.mean)
    }

    fn estimated_log_z(&self, evidence: Evidence, total: f64) -> LogZ {
        LogZ {
            value: evidence.value,
            standard_error: evidence.standard_error,
            effective_sample_size: evidence.effective_size,
            is_exact: false,
            warnings: evidence.warnings(),
            total,
            fingerprint: stored!(&self.parameters, own => fingerprint(own, self.explain())),
        }
    }

    pub fn estimate_log_z(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.expect_annealable(ais)?;
        self.source(Side::Visible, train.raw())?;
        match self.log_z() {
            Err(error) if matches!(error.kind(), ErrorKind::Limit | ErrorKind::Unavailable) => {
                self.anneal(train, ais)
            }
            exact => Ok(LogZ {
                value: exact?,
                standard_error: 0.0,
                effective_sample_size: f64::INFINITY,
                is_exact: true,
                warnings: Vec::new(),
                total: self.chosen_total()?,
                fingerprint: stored!(&self.parameters, own => fingerprint(own, self.explain())),
            }),
        }
    }

    /// Each row's log-probability plus log Z, with gaps inferred as [`log_likelihood_given`](Self::log_likelihood_given) does.
    pub fn unnormalised_log_probabilities(&self, rows: &Dataset) -> Result<DVector<f64>> {
        self.log_marginals(&self.source(Side::Visible, rows.raw())?, false).map(|(scores, _)| scores)
    }

    pub fn log_likelihood_given(&self, test: &dyn Data, log_z: &LogZ) -> Result<Estimate> {
        if log_z.fingerprint != stored!(&self.parameters, own => fingerprint(own, self.explain())) {
            let remedy = "call `estimate_log_z` on the model as it is now";
            return Err(Error::new(ErrorKind::Setting, "this log Z belongs to other parameters", remedy));
        }
        let is_exact = std::cell::Cell::new(log_z.is_exact);
        let (mean, _) = test.supply().mean(&|chunk| {
            let (mean, is_summed) = self.mean_log_marginal(chunk, log_z)?;
            is_exact.set(is_exact.get() && is_summed);
            Ok(mean)
        })?;
        Ok(Estimate {
            mean: mean - log_z.value,
            standard_error: log_z.standard_error,
            effective_sample_size: log_z.effective_sample_size,
            is_exact: is_exact.get(),
            warnings: log_z.warnings.clone(),
        })
    }

    /// The negated mean free energy of rows that have the total of `log_z`, and whether it is exact.
    fn mean_log_marginal(&self, test: &Dataset, log_z: &LogZ) -> Result<(f64, bool)> {
        let (source, layout) = (self.source(Side::Visible, test.raw())?, self.layout(Side::Visible));
        if layout.total.is_some()
            && let Some(total) = source.totals(layout).find(|&total| total != log_z.total)
        {
            let cause = format!("a row's total is {total}, and this log Z is for {}", log_z.total);
            let remedy = "score the rows of each total with its own log Z, or use `reverse_anneal`";
            return Err(Error::new(ErrorKind::Value, cause, remedy));
        }
        self.log_marginals(&source, false).map(|(rows, is_exact)| (test.mean_of(rows.as_slice()), is_exact))
    }

    pub(super) fn expect_annealable(&self, ais: &Ais) -> Result<()> {
        self.spec.finite_z.require("a likelihood")?;
        ais.check()?;
        self.expect_room("chains", ais.chains)
    }
}

fn fingerprint<T: Float>(parameters: &Parameters<T>, explanation: &str) -> u64 {
    let (Parameters { visible, hidden, .. }, mut hasher) = (parameters, DefaultHasher::new());
    hasher.write(explanation.as_bytes());
    [visible, hidden].iter().for_each(|layer| hasher.write_usize(layer.layout.columns));
    let values = visible.bias.iter().chain(&hidden.bias).chain(parameters.w().values());
    let values = values.map(|value| value.to_f64()).chain(visible.origin.iter().copied());
    values.for_each(|value| hasher.write_u64(value.to_bits()));
    hasher.finish()
}
