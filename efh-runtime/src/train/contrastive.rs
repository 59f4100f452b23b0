//! CD-k and PCD: the model's moments come from short or persistent Gibbs chains.

use super::contrast::{Chaining, Contrast};
use super::settings::{Settings, require, shared_setters};
use super::{Callback, Mode, Report, Trainer, epochs};
use crate::Result;
use crate::contract::Harmonium;
use crate::exact::require_proper;
use crate::missing::{Inference, Job};
use crate::model::{Model, Storage};
use crate::numeric::Float;
use crate::state::Feed;

/// The updates that a run makes at least, by default.
const DEFAULT_UPDATES: usize = 10_000;

/// Persistent contrastive divergence (Tieleman, 2008): the chains go on from one update to the next.
///
/// It follows the likelihood more closely than [`Cd`], and is the trainer to try first.
#[derive(Clone, Debug)]
pub struct Pcd {
    settings: Settings,
    sweeps: usize,
    chains: Option<usize>,
    jumps: bool,
}

/// Contrastive divergence (Hinton, 2002): each update starts its chains at the batch's rows.
#[derive(Clone, Debug)]
pub struct Cd {
    settings: Settings,
    sweeps: usize,
}

/// Gives a trainer with persistent chains their setters.
macro_rules! chain_setters {
    ($trainer:ty) => {
        impl $trainer {
            /// The number of chains, at each temperature if there are several. By default as many as a batch
            /// has rows, and at least 32.
            #[must_use]
            pub fn chains(self, chains: usize) -> Self {
                Self { chains: Some(chains), ..self }
            }

            /// Whether each update also offers each of the model's chains a Metropolis–Hastings jump to the
            /// posterior of a row of the batch; true by default. It costs about one sweep, and lets chains
            /// cross between distant clusters.
            #[must_use]
            pub fn jumps(self, jumps: bool) -> Self {
                Self { jumps, ..self }
            }
        }
    };
}
pub(super) use chain_setters;

chain_setters!(Pcd);
shared_setters!(Pcd);
shared_setters!(Cd);

impl Pcd {
    /// PCD-k, with `sweeps` Gibbs sweeps for each update. The default is 5.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings::default(), sweeps, chains: None, jumps: true }
    }
}

impl Default for Pcd {
    fn default() -> Self {
        Self::new(5)
    }
}

impl Cd {
    /// CD-k, with `sweeps` Gibbs sweeps for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings::default(), sweeps }
    }
}

impl Default for Cd {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Trainer for Pcd {
    type Report = Report;

    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Report, H, T>,
    ) -> Result<Report> {
        train(
            model,
            (feed, mode),
            &self.settings,
            self.sweeps,
            Start::Persistent { chains: self.chains, jumps: self.jumps, temperatures: 1 },
            callback,
        )
    }
}

impl Trainer for Cd {
    type Report = Report;

    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Report, H, T>,
    ) -> Result<Report> {
        train(model, (feed, mode), &self.settings, self.sweeps, Start::AtData, callback)
    }
}

/// Where an update's chains start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    AtData,
    Persistent { chains: Option<usize>, jumps: bool, temperatures: usize },
}

pub(super) fn train<H: Harmonium, T: Float>(
    model: &mut Model<H, T>,
    (feed, mode): (&Feed<'_>, Mode),
    settings: &Settings,
    sweeps: usize,
    start: Start,
    callback: Callback<'_, Report, H, T>,
) -> Result<Report> {
    if start != Start::AtData {
        require_proper::<H>("a persistent chain")?;
    }
    if model.parameters.mixed_counts().is_some() {
        let cause = "a mixture of counts has a λ for each total, which chains do not learn";
        return Err(crate::Error::new(crate::ErrorKind::Unavailable, cause, "train it with `Em` or `Exact`"));
    }
    require(sweeps > 0, "the number of sweeps", 0, "use at least 1")?;
    // With `partial_fit`, the chains must not depend on the size of a chunk.
    let rows = feed.census.counted;
    let batch_size = if mode == Mode::Partial { 32 } else { (rows / 40).clamp(32, 100) };
    let plan = settings.plan((rows, mode), model.parameters.weights(), batch_size, DEFAULT_UPDATES)?;
    let full_batch =
        if mode == Mode::Partial { settings.batch_size.unwrap_or(batch_size) } else { plan.batch_size };
    let (chains, jumps, temperatures) = match start {
        Start::Persistent { chains, jumps, temperatures } => {
            (chains.unwrap_or(full_batch.max(32)), jumps, temperatures)
        }
        Start::AtData => (plan.batch_size, false, 1),
    };
    model.expect_room("rows in a batch", plan.batch_size)?;
    model.expect_room("chains", chains.saturating_mul(temperatures))?;
    let job =
        Job::new(&model.parameters, feed.gapped).in_training(plan.epochs, rows.div_ceil(plan.batch_size));
    let chaining = Chaining {
        chains,
        sweeps,
        temperatures,
        persists: start != Start::AtData,
        jumps,
        seed: settings.seed,
    };
    // The automatic choice depends on the number of epochs, which may have grown.
    let run = model.run.saved().filter(|_| mode == Mode::Resume && model.inference == Inference::Automatic);
    let was_exact = run.is_some_and(|run| run.expect_settings(&[("inference", "exact".into())]).is_ok());
    let route = job.route::<H>(if was_exact { Inference::Exact } else { model.inference })?;
    let estimator = Contrast::new::<H>(&model.parameters, plan.batch_size, chaining, route);
    epochs::run::<H, T, Storage<H, T>>(model, (feed, mode), (settings, plan), estimator, callback)
}
