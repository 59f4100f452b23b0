//! log Z by AIS (Neal, 2001), and the likelihood that rests on it.

use std::hash::{DefaultHasher, Hasher};

use super::bound::Search;
use super::path::Path;
use super::results::{Average, Evidence};
use super::{Ais, Estimate, LogZ};
use crate::contract::{Harmonium, Side};
use crate::exact::require_proper;
use crate::numeric::Float;
use crate::state::{Input, Parameters};
use crate::{Data, Dataset, Error, ErrorKind, Model, Result};

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Estimates log Z by annealed importance sampling, from independent units with the base rates of
    /// `train`. The estimate of Z is unbiased, so log Z tends to be low and a likelihood optimistic.
    ///
    /// # Errors
    /// The model is improper or lacks a total that it needs, a setting is out of range, the rows do not suit
    /// the model, or a chain leaves the numbers of the model's precision.
    pub fn anneal(&self, train: &Dataset, ais: &Ais) -> Result<LogZ> {
        self.expect_annealable(ais)?;
        let (total, train) = (self.chosen_total()?, self.source(Side::Visible, train.raw())?);
        let mut path = Path::new::<H>(&self.parameters, &train, ais)?;
        let (chains, offset) = (ais.chains as f64, self.exponent_offset());
        let Average { log_mean, effective_size } = Average::of(&path.forwards::<H>(total, offset)?);
        let evidence = Evidence {
            value: path.base_log_z::<H>(total) + log_mean + offset,
            // The weights' relative standard error is that of their mean's logarithm.
            standard_error: ((chains / effective_size - 1.0).max(0.0) / (chains - 1.0)).sqrt(),
            effective_size,
            chains: ais.chains,
            bound: Search::run::<H, _>(&self.parameters, total, &path.pair.visible.statistics, &train)
                + offset,
        };
        Ok(LogZ {
            value: evidence.value,
            standard_error: evidence.standard_error,
            effective_sample_size: effective_size,
            is_exact: false,
            warnings: evidence.warnings(),
            total,
            fingerprint: fingerprint::<H, _>(&self.parameters),
        })
    }

    /// The exact [`log_z`](Self::log_z) where it is within that method's limit, and else the estimate of
    /// [`anneal`](Self::anneal). The result says which.
    ///
    /// # Errors
    /// As for [`anneal`](Self::anneal).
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
                fingerprint: fingerprint::<H, _>(&self.parameters),
            }),
        }
    }

    /// The mean log-likelihood of `test`, with the error and the warnings of `log_z`.
    ///
    /// # Errors
    /// `log_z` was found for other parameters or another total than a row's, or as for
    /// [`free_energies`](Self::free_energies).
    pub fn log_likelihood_given(&self, test: &impl Data, log_z: &LogZ) -> Result<Estimate> {
        if log_z.fingerprint != fingerprint::<H, _>(&self.parameters) {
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
        let (source, layout) = (self.source(Side::Visible, test.raw())?, &self.parameters.visible.layout);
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
        require_proper::<H>("a likelihood")?;
        ais.check()?;
        self.expect_room("chains", ais.chains)
    }
}

fn fingerprint<H: Harmonium, T: Float>(parameters: &Parameters<T>) -> u64 {
    let (Parameters { visible, hidden }, mut hasher) = (parameters, DefaultHasher::new());
    hasher.write(H::EXPLANATION.as_bytes());
    [visible, hidden].iter().for_each(|half| hasher.write_usize(half.layout.columns));
    let values = visible.bias.iter().chain(&hidden.bias).chain(parameters.w().values());
    let values = values.map(|value| value.to_f64()).chain(visible.origin.iter().copied());
    values.for_each(|value| hasher.write_u64(value.to_bits()));
    hasher.finish()
}
