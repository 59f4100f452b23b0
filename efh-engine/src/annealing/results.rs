//! Estimates, with what is known about their quality.

use std::fmt;

use efh_runtime::numeric::log_sum_exp;

/// With fewer effective samples than this, or than half the chains, the standard error is itself unsure.
const FEW_SAMPLES: f64 = 10.0;
/// A standard error above this many nats is reported.
const LARGE_ERROR: f64 = 0.3;

/// A reason to distrust an estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// A few chains carry nearly all the weight, so the true error may be well above the standard error.
    FewEffectiveSamples,
    /// The standard error is above 0.3 nats.
    LargeError,
    /// log Z is proven to be at least `bound`, and the estimate is below that by more than its error allows.
    /// No result carries this: it is the cause of an error.
    #[non_exhaustive]
    BelowLowerBound {
        /// The proven bound on log Z.
        bound: f64,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FewEffectiveSamples => write!(formatter, "few effective samples: use more steps"),
            Self::LargeError => write!(formatter, "the error is large: use more steps or chains"),
            Self::BelowLowerBound { bound } => {
                write!(formatter, "log Z is proven to be at least {bound:.4}: the chains missed a mode")
            }
        }
    }
}

/// log Z, exact or estimated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogZ {
    /// On the scale of `log_z`.
    pub value: f64,
    /// The error that the spread of the chains' weights implies; 0 if the value is exact.
    pub standard_error: f64,
    /// (Σ w)² / Σ w² over the chains' weights; infinite if the value is exact.
    pub effective_sample_size: f64,
    /// The value is a sum or a closed form, and not an estimate.
    pub is_exact: bool,
    /// The reasons to distrust the value.
    pub warnings: Vec<Warning>,
    /// The total that the value is conditional on, or 0.
    pub(super) total: f64,
    /// A hash of the parameters that the value belongs to.
    pub(super) fingerprint: u64,
}

impl fmt::Display for LogZ {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, Self { value, standard_error, .. }) = (formatter.precision().unwrap_or(4), self);
        if self.is_exact {
            return write!(formatter, "{value:.digits$} (exact)");
        }
        let samples = self.effective_sample_size;
        write!(
            formatter,
            "{value:.digits$} ± {standard_error:.digits$} (AIS, {samples:.0} effective samples)"
        )?;
        write_warnings(&self.warnings, formatter)
    }
}

/// A mean log-likelihood, in nats a row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean over the rows, by their weights.
    pub mean: f64,
    /// The error from the chains, for these rows; 0 if the mean is exact.
    pub standard_error: f64,
    /// The effective number of chains behind the mean; infinite if it is exact.
    pub effective_sample_size: f64,
    /// The mean rests on no estimate.
    pub is_exact: bool,
    /// The reasons to distrust the mean.
    pub warnings: Vec<Warning>,
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, Self { mean, standard_error, .. }) = (formatter.precision().unwrap_or(4), self);
        if self.is_exact {
            return write!(formatter, "{mean:.digits$} nats a row (exact)");
        }
        write!(formatter, "{mean:.digits$} ± {standard_error:.digits$} nats a row (an estimate)")?;
        write_warnings(&self.warnings, formatter)
    }
}

fn write_warnings(warnings: &[Warning], formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    warnings.iter().try_for_each(|warning| write!(formatter, "; warning: {warning}"))
}

/// The mean of some importance weights.
pub(super) struct Average {
    pub log_mean: f64,
    pub effective_size: f64,
}

impl Average {
    pub fn of(log_weights: &[f64]) -> Self {
        let log_sum = log_sum_exp(log_weights);
        let squares: f64 = log_weights.iter().map(|weight| (2.0 * (weight - log_sum)).exp()).sum();
        Self { log_mean: log_sum - (log_weights.len() as f64).ln(), effective_size: squares.recip() }
    }
}

/// What is known about an estimate of log Z.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub value: f64,
    pub standard_error: f64,
    pub effective_size: f64,
    pub chains: usize,
}

impl Evidence {
    /// From weights that average to Z. Their relative standard error is that of their mean's logarithm.
    pub fn of(log_weights: &[f64]) -> Self {
        let (Average { log_mean, effective_size }, chains) =
            (Average::of(log_weights), log_weights.len() as f64);
        let standard_error = ((chains / effective_size - 1.0).max(0.0) / (chains - 1.0)).sqrt();
        Self { value: log_mean, standard_error, effective_size, chains: log_weights.len() }
    }

    pub fn warnings(&self) -> Vec<Warning> {
        [
            (self.effective_size < FEW_SAMPLES.min(self.chains as f64 / 2.0), Warning::FewEffectiveSamples),
            (self.standard_error > LARGE_ERROR, Warning::LargeError),
        ]
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
        .collect()
    }
}
