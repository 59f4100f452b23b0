//! CD-k, PCD and parallel tempering: the model's moments come from short or persistent Gibbs chains.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;

use super::contrast::{Chaining, Contrast};
use super::exact::Summed;
use super::settings::{Settings, shared_setters};
use super::start::Start;
use super::{Callback, Mode, Report, Trainer, epochs, given, start};
use crate::checkpoint::Chosen;
use crate::covariates::{Conditional, ConditionalTrainer};
use crate::data::Supply;
use crate::feed::Feed;
use crate::missing::{Inference, Job, MOST_SWEEPS};
use crate::model::{Model, Stored, stored};

/// The updates that a run makes at least, by default.
pub(super) const DEFAULT_UPDATES: usize = 10_000;
/// Up to so many units in one of two quadratic layers, the closed form costs no more than chains.
const FEW_FACTORS: usize = 128;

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
                self.settings.chosen = self.settings.chosen.with("chains");
                self
            }

            /// Whether each update also offers each of the model's chains a Metropolis–Hastings jump to the
            /// posterior of a row of the batch; true by default. It costs about one sweep, and lets chains
            /// cross between distant clusters.
            #[must_use]
            pub fn jumps(mut self, jumps: bool) -> Self {
                self.settings.jumps = jumps;
                self.settings.chosen = self.settings.chosen.with("jumps");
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
                Self { settings: Settings { chosen: Chosen::default(), ..Self::new($sweeps).settings } }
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

impl ConditionalTrainer for Pcd {
    type Report = ();

    fn train_given(&self, model: &mut Conditional, feed: &Feed<'_>, rows: Supply<'_>) -> Result<()> {
        given::train(model, (feed, rows), &self.settings, true)
    }
}

impl ConditionalTrainer for Cd {
    type Report = ();

    fn train_given(&self, model: &mut Conditional, feed: &Feed<'_>, rows: Supply<'_>) -> Result<()> {
        given::train(model, (feed, rows), &self.settings, false)
    }
}

impl Pcd {
    /// PCD-k, with `sweeps` Gibbs sweeps for each update. The default is 5.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: with_sweeps(sweeps) }
    }

    /// The share of the chains that each update starts afresh at rows of its batch, as [`Cd`] does; 0 by default.
    ///
    /// Where some columns all but fix others, chains move slowly. Those from the rows then teach the fine
    /// structure, and the persistent ones keep the mass from going where no row is.
    #[must_use]
    pub fn restarts(mut self, share: f64) -> Self {
        self.settings.restarts = share;
        self.settings.chosen = self.settings.chosen.with("restarts");
        self
    }
}

impl Cd {
    /// CD-k, with `sweeps` Gibbs sweeps for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings { jumps: false, ..with_sweeps(sweeps) } }
    }
}

impl Tempered {
    /// With `sweeps` Gibbs sweeps of every temperature for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings { temperatures: Some(10), ..with_sweeps(sweeps) } }
    }

    /// The number of temperatures, the model's included: at least 2, and 10 by default.
    #[must_use]
    pub fn temperatures(mut self, temperatures: usize) -> Self {
        self.settings.temperatures = Some(temperatures);
        self.settings.chosen = self.settings.chosen.with("temperatures");
        self
    }
}

pub(super) fn default_batch_size(rows: usize) -> usize {
    (rows / 40).clamp(32, 100)
}

fn with_sweeps(sweeps: usize) -> Settings {
    Settings { sweeps, chosen: Chosen::default().with("sweeps"), ..Settings::default() }
}

/// Unless the chains persist, each update starts them at its rows.
fn train(
    model: &mut Model,
    (feed, mode): (&Feed<'_>, Mode),
    settings: &Settings,
    persists: bool,
    callback: Callback<'_, Report>,
) -> Result<Report> {
    let settings = &settings.for_call(model, feed, mode);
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
    require(
        (0.0..1.0).contains(&settings.restarts),
        "the share of restarts",
        settings.restarts,
        "use from 0 to below 1, or `Cd`",
    )?;
    // With `partial_fit`, the chains must not depend on the size of a chunk.
    let rows = feed.census.counted;
    let batch_size = if mode == Mode::Partial { 32 } else { default_batch_size(rows) };
    let plan = settings.plan((rows, mode), model.weight_count(), batch_size, DEFAULT_UPDATES)?;
    let full_batch =
        if mode == Mode::Partial { settings.batch_size.unwrap_or(batch_size) } else { plan.batch_size };
    let chains = if persists { settings.chains.unwrap_or(full_batch.max(32)) } else { plan.batch_size };
    let temperatures = temperatures.unwrap_or(1);
    model.expect_room("rows in a batch", plan.batch_size)?;
    model.expect_room("chains", chains.saturating_mul(temperatures))?;

    if persists
        && temperatures == 1
        && prefers_sums(model, mode, settings)
        && let Ok(sums) = Summed::new("Pcd", model, feed)
    {
        return epochs::run(model, (feed, mode), (settings, plan), (None, sums), callback);
    }
    let restarted = (settings.restarts * chains as f64) as usize;
    let chaining = Chaining {
        chains,
        restarted,
        sweeps,
        temperatures,
        persists,
        jumps: persists && settings.jumps,
        seed,
    };
    let route = stored!(&model.parameters, own => Job::new(own, feed.gapped))
        .in_training()
        .route(inference(model, mode))?;
    let start = Start::early(model, feed, settings)?;
    let in_f64 = start::is_in_f64(model, mode, start.as_ref());
    stored!(stored!(&model.parameters, own => Stored::of(own, in_f64)), shape => {
        let estimator = Contrast::new(&shape, plan.batch_size, chaining, route);
        drop(shape);
        epochs::run(model, (feed, mode), (settings, plan), (start, estimator), callback)
    })
}

/// Between two quadratic layers, correlated columns leave chains all but still, and the moments have a closed form.
fn prefers_sums(model: &Model, mode: Mode, settings: &Settings) -> bool {
    let has_chains =
        mode != Mode::Begin && model.run.saved().is_some_and(|run| run.tensors.contains_key("chains"));
    let layouts = Side::BOTH.map(|side| model.layout(side));
    let is_cheap = layouts.iter().all(|layout| layout.is_quadratic())
        && layouts.iter().any(|layout| layout.columns <= FEW_FACTORS);
    is_cheap && settings.jumps && !has_chains
}

/// The model's choice, or in place of the automatic one that of the run to resume.
fn inference(model: &Model, mode: Mode) -> Inference {
    let mut inference = model.inference;
    if let Some(run) = model.run.saved().filter(|_| mode == Mode::Resume && inference == Inference::Automatic)
    {
        run.fill(&Chosen::default(), "inference", &mut inference, |text| match text {
            "exact" => Some(Inference::Exact),
            _ => Some(Inference::chains(
                text.strip_suffix(" sweeps")?
                    .parse()
                    .ok()
                    .filter(|sweeps| (1..=MOST_SWEEPS).contains(sweeps))?,
                0,
            )),
        });
    }
    inference
}
