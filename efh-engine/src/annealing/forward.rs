//! log Z by AIS (Neal, 2001), and the likelihood that rests on it.

use std::hash::{DefaultHasher, Hasher};

use efh_runtime::contract::Side;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use super::bound::Search;
use super::path::Path;
use super::results::{Average, Evidence};
use super::{Ais, Estimate, LogZ};
use crate::data::{Data, Dataset};
use crate::model::{Model, stored};
use crate::source::{Input, Source};

impl Model {
    pub fn anneal(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.expect_annealable(ais)?;
        let (total, train) = (self.chosen_total()?, self.source(Side::Visible, train.raw())?);
        stored!(&self.parameters, own => self.anneal_in(own, (total, &train), ais))
    }

    fn anneal_in<T: Float>(
        &self,
        parameters: &Parameters<T>,
        (total, train): (f64, &Source<'_>),
        ais: &Ais,
    ) -> Result<LogZ> {
        let mut path = Path::new(parameters, train, ais)?;
        let (chains, offset) = (ais.chains as f64, self.parameters.exponent_offset());
        let Average { log_mean, effective_size } = Average::of(&path.forwards(total, offset)?);
        let evidence = Evidence {
            value: path.base_log_z(total) + log_mean + offset,
            // The weights' relative standard error is that of their mean's logarithm.
            standard_error: ((chains / effective_size - 1.0).max(0.0) / (chains - 1.0)).sqrt(),
            effective_size,
            chains: ais.chains,
            bound: Search::run(parameters, total, &path.pair.visible.statistics, train) + offset,
        };
        Ok(LogZ {
            value: evidence.value,
            standard_error: evidence.standard_error,
            effective_sample_size: effective_size,
            is_exact: false,
            warnings: evidence.warnings(),
            total,
            fingerprint: stored!(&self.parameters, own => fingerprint(own, self.explain())),
        })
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

    pub fn log_likelihood_given(&self, test: &dyn Data, log_z: &LogZ) -> Result<Estimate> {
        if log_z.fingerprint != stored!(&self.parameters, own => fingerprint(own, self.explain())) {
            let remedy = "call `estimate_log_z` on the model as it is now";
            return Err(Error::new(ErrorKind::Setting, "this log Z belongs to other parameters", remedy));
        }
        let (energy, _) = test.supply().mean(&|chunk| self.mean_free_energy(chunk, log_z))?;
        Ok(Estimate {
            mean: -energy - log_z.value,
            standard_error: log_z.standard_error,
            effective_sample_size: log_z.effective_sample_size,
            is_exact: log_z.is_exact,
            warnings: log_z.warnings.clone(),
        })
    }

    /// Only of rows that have the total of `log_z`.
    fn mean_free_energy(&self, test: &Dataset, log_z: &LogZ) -> Result<f64> {
        let (source, layout) = (self.source(Side::Visible, test.raw())?, self.layout(Side::Visible));
        if layout.total.is_some()
            && let Some(total) = source.totals(layout).find(|&total| total != log_z.total)
        {
            let cause = format!("a row's total is {total}, and this log Z is for {}", log_z.total);
            let remedy = "score the rows of each total with its own log Z, or use `reverse_anneal`";
            return Err(Error::new(ErrorKind::Value, cause, remedy));
        }
        Ok(test.mean_of(self.free_energies(test)?.as_slice()))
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
