//! What training tells its caller.

use std::fmt;

use efh_runtime::Result;

use super::Validation;
use crate::checkpoint::Archive;
use crate::progress::NamedScore;

pub(super) const RECONSTRUCTION: &str = "reconstruction error";

/// The state of gradient training at the end of an epoch.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The epochs done.
    pub epoch: usize,
    /// The epochs planned.
    pub epochs: usize,
    /// The updates made so far.
    pub updates: usize,
    /// The rows used so far.
    pub rows: usize,
    /// The learning rate of the last update.
    pub learning_rate: f64,
    /// The share of the coupled statistics' variance that a mean-field reconstruction leaves unexplained,
    /// on up to 96 evenly spaced rows. It shows progress, but it is not what training optimises.
    pub reconstruction_error: f64,
    /// The mean log-likelihood of the epoch's rows, each as it was met. Only [`Exact`](super::Exact) has it.
    pub log_likelihood: Option<f64>,
    /// The score on the rows given to `early_stopping`.
    pub validation: Option<Validation>,
    /// The share of the epoch's swaps accepted between each temperature and the next, from the model's on.
    /// Only [`Tempered`](super::Tempered) has them.
    pub swap_rates: Vec<f64>,
}

impl Report {
    /// The most telling score that there is so far.
    pub(super) fn named_score(&self) -> Option<NamedScore> {
        let validation = self.validation.map(|score| ("validation", score.value()));
        let exact = self.log_likelihood.map(|score| ("log-likelihood", score));
        validation.or(exact).or((self.epoch > 0).then_some((RECONSTRUCTION, self.reconstruction_error)))
    }

    /// `clone_from` without an allocation.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.swap_rates.clone_from(&other.swap_rates);
        *self = Self { swap_rates: std::mem::take(&mut self.swap_rates), ..*other };
    }

    pub(super) fn exchange(&mut self, prefix: &str, archive: &mut Archive<'_>) -> Result<()> {
        let name = |field: &str| format!("{prefix}{field}");
        archive.count(&name("epoch"), &mut self.epoch)?;
        archive.count(&name("epochs"), &mut self.epochs)?;
        archive.count(&name("updates"), &mut self.updates)?;
        archive.count(&name("rows"), &mut self.rows)?;
        archive.number(&name("learning_rate"), &mut self.learning_rate)?;
        archive.number(&name("reconstruction_error"), &mut self.reconstruction_error)?;
        archive.optional(&name("log_likelihood"), &mut self.log_likelihood)?;
        let kinds = [
            ("validation_log_likelihood", Validation::LogLikelihood as fn(f64) -> Validation),
            ("validation_estimated_log_likelihood", Validation::EstimatedLogLikelihood),
            ("validation_pseudo_likelihood", Validation::PseudoLikelihood),
            ("validation_reconstruction", Validation::Reconstruction),
        ];
        for (field, kind) in kinds {
            let own = self.validation.filter(|&score| score == kind(score.value()));
            let mut value = own.map(Validation::value);
            archive.optional(&name(field), &mut value)?;
            self.validation = value.map(kind).or(self.validation);
        }
        archive.list(&name("swap_rates"), &mut self.swap_rates)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "epoch {}/{}: reconstruction error {:.4}",
            self.epoch, self.epochs, self.reconstruction_error
        )?;
        if let Some(lowest) = self.swap_rates.iter().copied().reduce(f64::min) {
            write!(formatter, ", lowest swap rate {lowest:.2}")?;
        }
        self.validation.map_or(Ok(()), |score| write!(formatter, ", validation {:.4}", score.value()))?;
        self.log_likelihood.map_or(Ok(()), |score| write!(formatter, ", log-likelihood {score:.4}"))
    }
}
