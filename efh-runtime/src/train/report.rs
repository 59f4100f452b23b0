//! What training tells its caller.

use std::fmt;
use std::ops::ControlFlow;

use super::Sealed;
use crate::Result;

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
    pub validation: Option<super::Validation>,
    /// The share of the epoch's swaps accepted between each temperature and the next, from the model's on.
    /// Only [`Tempered`](super::Tempered) has them.
    pub swap_rates: Vec<f64>,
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

/// What a callback returns: `()` to go on, a [`ControlFlow`] to choose, or a [`Result`] of either.
pub trait Verdict: Sealed {
    #[doc(hidden)]
    fn flow(self) -> Result<ControlFlow<()>>;
}

impl Sealed for () {}
impl Verdict for () {
    fn flow(self) -> Result<ControlFlow<()>> {
        Ok(ControlFlow::Continue(()))
    }
}

impl Sealed for ControlFlow<()> {}
impl Verdict for ControlFlow<()> {
    fn flow(self) -> Result<Self> {
        Ok(self)
    }
}

impl<V: Verdict> Sealed for Result<V> {}
impl<V: Verdict> Verdict for Result<V> {
    fn flow(self) -> Result<ControlFlow<()>> {
        self?.flow()
    }
}
