//! CD-k, PCD and parallel tempering: the model's moments come from short or persistent Gibbs chains.

use efh_runtime::Result;
use efh_runtime::error::require;

use super::contrast::{Chaining, Contrast};
use super::settings::{Settings, shared_setters};
use super::{Callback, Mode, Report, Trainer, epochs};
use crate::feed::Feed;
use crate::missing::{Inference, Job};
use crate::model::{Model, stored};

/// The updates that a run makes at least, by default.
const DEFAULT_UPDATES: usize = 10_000;

/// Persistent contrastive divergence (Tieleman, 2008): the chains go on from one update to the next.
///
/// It follows the likelihood more closely than [`Cd`], and is the trainer to try first.
#[derive(Clone, Debug)]
pub struct Pcd {
    settings: Settings,
}

/// Contrastive divergence (Hinton, 2002): each update starts its chains at the batch's rows.
#[derive(Clone, Debug)]
pub struct Cd {
    settings: Settings,
}

/// Parallel tempering (Desjardins and others, 2010): each persistent chain swaps states with copies of itself
/// that run on models ever closer to independent units, and so crosses between modes.
///
/// The [`Report`] has the swap rates. If one is near 0, use more temperatures.
#[derive(Clone, Debug)]
pub struct Tempered {
    settings: Settings,
}

/// Gives a trainer with persistent chains their setters.
macro_rules! chain_setters {
    ($trainer:ty) => {
        impl $trainer {
            /// The number of chains, at each temperature if there are several. By default as many as a batch
            /// has rows, and at least 32.
            #[must_use]
            pub fn chains(mut self, chains: usize) -> Self {
                self.settings.chains = Some(chains);
                self
            }

            /// Whether each update also offers each of the model's chains a Metropolis–Hastings jump to the
            /// posterior of a row of the batch; true by default. It costs about one sweep, and lets chains
            /// cross between distant clusters.
            #[must_use]
            pub fn jumps(mut self, jumps: bool) -> Self {
                self.settings.jumps = jumps;
                self
            }
        }
    };
}

/// Makes a trainer of a type with `new(sweeps)`.
macro_rules! trainer {
    ($trainer:ty, sweeps: $sweeps:literal, persists: $persists:literal) => {
        shared_setters!($trainer);

        impl Default for $trainer {
            fn default() -> Self {
                Self::new($sweeps)
            }
        }

        impl Trainer for $trainer {
            type Report = Report;

            fn train(
                &self,
                model: &mut Model,
                feed: &Feed<'_>,
                mode: Mode,
                callback: Callback<'_, Report>,
            ) -> Result<Report> {
                train(model, (feed, mode), &self.settings, $persists, callback)
            }
        }
    };
}

trainer!(Pcd, sweeps: 5, persists: true);
trainer!(Cd, sweeps: 1, persists: false);
trainer!(Tempered, sweeps: 1, persists: true);
chain_setters!(Pcd);
chain_setters!(Tempered);

impl Pcd {
    /// PCD-k, with `sweeps` Gibbs sweeps for each update. The default is 5.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings { sweeps, ..Settings::default() } }
    }
}

impl Cd {
    /// CD-k, with `sweeps` Gibbs sweeps for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings { sweeps, ..Settings::default() } }
    }
}

impl Tempered {
    /// With `sweeps` Gibbs sweeps of every temperature for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings { sweeps, temperatures: Some(10), ..Settings::default() } }
    }

    /// The number of temperatures, the model's included: at least 2, and 10 by default.
    #[must_use]
    pub fn temperatures(mut self, temperatures: usize) -> Self {
        self.settings.temperatures = Some(temperatures);
        self
    }
}

/// Unless the chains persist, each update starts them at its rows.
fn train(
    model: &mut Model,
    (feed, mode): (&Feed<'_>, Mode),
    settings: &Settings,
    persists: bool,
    callback: Callback<'_, Report>,
) -> Result<Report> {
    let Settings { sweeps, temperatures, seed, .. } = *settings;
    require(
        temperatures.is_none_or(|count| count > 1),
        "the number of temperatures",
        temperatures.unwrap_or(1),
        "use at least 2, or `Pcd`",
    )?;
    if persists {
        model.spec.finite_z.require("a persistent chain")?;
    }
    stored!(&model.parameters, own => own.expect_chains_can_train())?;
    require(sweeps > 0, "the number of sweeps", 0, "use at least 1")?;
    // With `partial_fit`, the chains must not depend on the size of a chunk.
    let rows = feed.census.counted;
    let batch_size = if mode == Mode::Partial { 32 } else { (rows / 40).clamp(32, 100) };
    let plan = settings.plan((rows, mode), model.weight_count(), batch_size, DEFAULT_UPDATES)?;
    let full_batch =
        if mode == Mode::Partial { settings.batch_size.unwrap_or(batch_size) } else { plan.batch_size };
    let chains = if persists { settings.chains.unwrap_or(full_batch.max(32)) } else { plan.batch_size };
    let temperatures = temperatures.unwrap_or(1);
    model.expect_room("rows in a batch", plan.batch_size)?;
    model.expect_room("chains", chains.saturating_mul(temperatures))?;
    let job = stored!(&model.parameters, own => Job::new(own, feed.gapped))
        .in_training(plan.epochs, rows.div_ceil(plan.batch_size));
    let chaining =
        Chaining { chains, sweeps, temperatures, persists, jumps: persists && settings.jumps, seed };
    // The automatic choice depends on the number of epochs, which may have grown.
    let run = model.run.saved().filter(|_| mode == Mode::Resume && model.inference == Inference::Automatic);
    let was_exact = run.is_some_and(|run| run.expect_settings(&[("inference", "exact".into())]).is_ok());
    let route = job.route(if was_exact { Inference::Exact } else { model.inference })?;
    stored!(&model.parameters, own => {
        let estimator = Contrast::new(own, plan.batch_size, chaining, route);
        epochs::run(model, (feed, mode), (settings, plan), estimator, callback)
    })
}
