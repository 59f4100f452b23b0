//! CD-k and PCD: the model's moments come from short or persistent Gibbs chains.

use super::ascent::Slope;
use super::epochs::{self, Estimator};
use super::jumps::Jumps;
use super::settings::{Settings, require, shared_setters};
use super::tempered::Replicas;
use super::{Callback, Report, Trainer};
use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::data::Dataset;
use crate::exact::require_proper;
use crate::kernels::{PanelMut, Rows, View};
use crate::missing::{Completer, Job};
use crate::model::{Model, Storage};
use crate::numeric::{Draws, Float, Stream};
use crate::state::{Factors, Pair, Parameters, Purpose, Source, streams};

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

shared_setters!(Pcd);
shared_setters!(Cd);

impl Pcd {
    /// PCD-k, with `sweeps` Gibbs sweeps for each update. The default is 5.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings::default(), sweeps, chains: None, jumps: true }
    }

    /// The number of chains; by default as many as a batch has rows, and at least 32.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains: Some(chains), ..self }
    }

    /// Whether each update also offers every chain a Metropolis–Hastings jump to the posterior of a row of
    /// the batch; true by default. It costs about one sweep, and lets chains cross between distant clusters.
    #[must_use]
    pub fn jumps(self, jumps: bool) -> Self {
        Self { jumps, ..self }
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
        data: &Dataset,
        callback: Callback<'_, Report, H, T>,
    ) -> Result<Report> {
        train(
            model,
            data,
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
        data: &Dataset,
        callback: Callback<'_, Report, H, T>,
    ) -> Result<Report> {
        train(model, data, &self.settings, self.sweeps, Start::AtData, callback)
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
    data: &Dataset,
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
    let batch_size = (data.counted_rows() / 40).clamp(32, 100);
    let plan = settings.plan(data.counted_rows(), model.parameters.weights(), batch_size, DEFAULT_UPDATES)?;
    let (chains, temperatures) = match start {
        Start::Persistent { chains, temperatures, .. } => {
            (chains.unwrap_or(plan.batch_size.max(32)), temperatures)
        }
        Start::AtData => (plan.batch_size, 1),
    };
    model.expect_room("rows in a batch", plan.batch_size)?;
    model.expect_room("chains", chains.saturating_mul(temperatures))?;
    let Parameters { visible, hidden } = &model.parameters;
    let rows = plan.batch_size + chains;
    let source = Source::for_training(data, &model.schema, visible)?;
    let job = Job::of(&model.parameters, &source, None);
    let job = job.in_training(plan.epochs, source.counted().div_ceil(plan.batch_size));
    let estimator = Contrast {
        completer: job.route::<H>(model.inference)?.map(|route| Completer::new(&model.parameters, route)),
        epoch: 0,
        pair: Pair::new(rows, &model.parameters),
        factors: Factors::new(rows, &visible.layout, &hidden.layout, visible.layout.kernel),
        persistent: (start != Start::AtData).then(|| Rows::new(chains, hidden.layout.width)),
        replicas: (temperatures > 1)
            .then(|| Replicas::new::<H>(&model.parameters, temperatures, chains, sweeps)),
        // A row's posterior is for its own total, and so no proposal for a chain with another.
        jumps: (matches!(start, Start::Persistent { jumps: true, .. }) && visible.layout.total.is_none())
            .then(|| Jumps::new(&model.parameters, plan.batch_size, chains)),
        streams: streams(Purpose::Training, settings.seed, chains),
        weights: Vec::with_capacity(rows),
        cells: vec![0.0; visible.layout.columns],
        data_rows: 0,
        sweeps: if temperatures > 1 { 1 } else { sweeps },
        seed: settings.seed,
    };
    epochs::run::<H, T, Storage<H, T>>(model, data, (settings, plan), estimator, callback)
}

/// A batch's rows followed by the chains, so that one product gives the difference of their moments.
struct Contrast<T: Float> {
    pair: Pair<T>,
    factors: Factors<T>,
    /// The chains' hidden states between updates.
    persistent: Option<Rows<T>>,
    replicas: Option<Replicas<T>>,
    jumps: Option<Jumps<T>>,
    /// There is one if any row has a missing cell.
    completer: Option<Completer>,
    epoch: usize,
    streams: Vec<Stream>,
    weights: Vec<f64>,
    cells: Vec<f64>,
    data_rows: usize,
    sweeps: usize,
    seed: u64,
}

impl<T: Float> Contrast<T> {
    /// Sets the first visible rows, with missing cells drawn from their posterior.
    fn load<H: Harmonium>(&mut self, parameters: &Parameters<T>, source: &Source<'_>, rows: &[usize]) {
        let mut statistics = self.pair.visible.statistics.view_mut(0..rows.len());
        source.read::<H::Visible, T>(
            &parameters.visible,
            rows.iter().copied(),
            &mut self.cells,
            statistics.reborrow(),
        );
        if let Some(completer) = &mut self.completer {
            completer.fill::<H, T>(parameters, source, rows, (self.seed, self.epoch), statistics);
        }
    }
}

impl<T: Float> Estimator<T> for Contrast<T> {
    fn begin_epoch<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        epoch: usize,
    ) {
        self.epoch = epoch;
        for (chain, stream) in self.streams.iter_mut().enumerate() {
            *stream = Purpose::Training.stream(self.seed, epoch, chain);
        }
        self.replicas.iter_mut().for_each(|replicas| replicas.reseed(self.seed, epoch));
        // No batch was seen yet, so the chains start at random rows.
        if let Some(mut states) = self.persistent.take_if(|_| self.data_rows == 0) {
            let chains = 0..states.rows();
            let picked =
                self.streams.iter_mut().map(|stream| rows[(stream.uniform() * rows.len() as f64) as usize]);
            let picked: Vec<_> = picked.collect();
            self.load::<H>(parameters, source, &picked);
            self.pair.resample::<H>(parameters, Side::Hidden, chains.clone(), &mut self.streams, None);
            states.values_mut().copy_from_slice(self.pair.hidden.statistics.view(chains).values);
            self.replicas.iter_mut().for_each(|replicas| replicas.start(&states));
            self.persistent = Some(states);
        }
    }

    fn estimate<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>> {
        self.load::<H>(parameters, source, rows);
        let Self { pair, streams, .. } = self;
        let data = 0..rows.len();
        let chains = data.end..data.end + self.persistent.as_ref().map_or(data.len(), Rows::rows);
        pair.condition(parameters, Side::Hidden, data.clone());
        let (posteriors, states) =
            (pair.hidden.eta.view(data.clone()), pair.hidden.statistics.view_mut(chains.clone()));
        match &mut self.persistent {
            Some(persistent) => {
                if let Some(jumps) = &mut self.jumps {
                    jumps.offer::<H>(parameters, posteriors, persistent, streams);
                }
                if let Some(replicas) = &mut self.replicas {
                    replicas.advance::<H>(parameters, persistent);
                }
                states.values.copy_from_slice(persistent.values());
            }
            None => parameters.hidden.draws::<H::Hidden>(posteriors, streams, states, None),
        }
        pair.resample::<H>(parameters, Side::Visible, chains.clone(), streams, None);
        for _ in 1..self.sweeps {
            pair.resample::<H>(parameters, Side::Hidden, chains.clone(), streams, None);
            pair.resample::<H>(parameters, Side::Visible, chains.clone(), streams, None);
        }
        pair.condition(parameters, Side::Hidden, chains.clone());
        pair.take_means::<H>(parameters, Side::Hidden, 0..chains.end);
        if let Some(persistent) = &mut self.persistent {
            let states = persistent.view_mut(0..chains.len());
            parameters.hidden.draws::<H::Hidden>(pair.hidden.eta.view(chains.clone()), streams, states, None);
        }
        self.data_rows = data.len();
        self.weights.clear();
        self.weights.extend(rows.iter().map(|&row| source.weight(row) * gain / data.len() as f64));
        // Both sides get the same mass, counted in words where rows have totals.
        let size = |row| {
            parameters
                .visible
                .layout
                .total
                .map_or(1.0, |total| pair.visible.statistics.row(row)[total].to_f64())
        };
        if self.persistent.is_some() {
            let mass: f64 = data.clone().map(|row| self.weights[row] * size(row)).sum();
            self.weights.resize(chains.end, -mass / chains.clone().map(size).sum::<f64>().max(1.0));
        } else {
            data.clone().for_each(|row| self.weights.push(-self.weights[row]));
        }
        let all = 0..chains.end;
        self.factors.set(
            pair.visible.statistics.view(all.clone()),
            pair.hidden.statistics.view(all),
            &self.weights,
        );
        Ok(None)
    }

    fn end_epoch(&mut self, report: &mut Report) {
        self.replicas.iter_mut().for_each(|replicas| replicas.ladder.take_swap_rates(&mut report.swap_rates));
    }
}

impl<T: Float> Slope<T> for Contrast<T> {
    fn biases(&self) -> (&[T], &[T]) {
        (&self.factors.visible, &self.factors.hidden)
    }

    fn add_cross(&mut self, panel: PanelMut<'_, T>) {
        self.factors.add_cross(self.pair.visible.statistics.view(0..self.weights.len()), panel);
    }

    fn hidden_means(&self) -> View<'_, T> {
        self.pair.hidden.statistics.view(0..self.data_rows)
    }
}
