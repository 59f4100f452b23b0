//! Training with persistent chains that have hotter copies.

use std::ops::Range;

use super::contrast::Chaining;
use super::contrastive::{Start, chain_setters, train};
use super::settings::{Settings, require, shared_setters};
use super::{Callback, Mode, Report, Trainer};
use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::kernels::{View, ViewMut};
use crate::model::Model;
use crate::numeric::{Float, Stream};
use crate::sampling::Ladder;
use crate::saved::Entries;
use crate::state::{Feed, Pair, Parameters, Purpose, streams};

/// Parallel tempering (Desjardins and others, 2010): each persistent chain swaps states with copies of itself
/// that run on models ever closer to independent units, and so crosses between modes.
///
/// The [`Report`] has the swap rates. If one is near 0, use more temperatures.
#[derive(Clone, Debug)]
pub struct Tempered {
    settings: Settings,
    sweeps: usize,
    temperatures: usize,
    chains: Option<usize>,
    jumps: bool,
}

shared_setters!(Tempered);
chain_setters!(Tempered);

impl Tempered {
    /// With `sweeps` Gibbs sweeps of every temperature for each update. The default is 1.
    pub fn new(sweeps: usize) -> Self {
        Self { settings: Settings::default(), sweeps, temperatures: 10, chains: None, jumps: true }
    }

    /// The number of temperatures, the model's included: at least 2, and 10 by default.
    #[must_use]
    pub fn temperatures(self, temperatures: usize) -> Self {
        Self { temperatures, ..self }
    }
}

impl Default for Tempered {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Trainer for Tempered {
    type Report = Report;

    fn train<H: Harmonium, T: Float>(
        &self,
        model: &mut Model<H, T>,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Report, H, T>,
    ) -> Result<Report> {
        let Self { chains, jumps, temperatures, .. } = *self;
        require(temperatures > 1, "the number of temperatures", temperatures, "use at least 2, or `Pcd`")?;
        let start = Start::Persistent { chains, jumps, temperatures };
        train(model, (feed, mode), &self.settings, self.sweeps, start, callback)
    }
}

/// Some of the persistent chains, on every rung.
pub(super) struct Replicas<T: Float> {
    pub ladder: Ladder<T>,
    pair: Pair<T>,
    streams: Vec<Stream>,
    chaining: Chaining,
    /// The numbers of these chains.
    own: Range<usize>,
}

impl<T: Float> Replicas<T> {
    pub fn new<H: Harmonium>(parameters: &Parameters<T>, chaining: Chaining, own: Range<usize>) -> Self {
        let rungs = chaining.temperatures;
        Self {
            ladder: Ladder::new::<H>(parameters, rungs, own.len()),
            pair: Pair::new(rungs * own.len(), parameters),
            streams: streams(Purpose::Training, 0, rungs * own.len()),
            chaining,
            own,
        }
    }

    pub fn reseed(&mut self, seed: u64, round: usize) {
        let Chaining { chains, temperatures, .. } = self.chaining;
        // The trainer's own chains have the lower numbers.
        let numbers =
            (temperatures..).flat_map(|rung| self.own.clone().map(move |chain| rung * chains + chain));
        for (stream, number) in self.streams.iter_mut().zip(numbers) {
            *stream = Purpose::Training.stream(seed, round, number);
        }
    }

    /// Starts every rung at these hidden states, so that the copies of a chain share its total.
    pub fn start(&mut self, states: View<'_, T>) {
        let rungs = self.pair.hidden.statistics.values_mut().chunks_exact_mut(states.values.len());
        rungs.for_each(|rung| rung.copy_from_slice(states.values));
    }

    /// Trades the hidden states of the hotter rungs, in a table of temperatures, chains and `positions`.
    pub fn trade(&mut self, entries: &mut Entries<T>, positions: &[usize]) {
        for rung in 1..self.chaining.temperatures {
            for (place, chain) in self.own.clone().enumerate() {
                let state = self.pair.hidden.statistics.row_mut(rung * self.own.len() + place);
                entries.trade_row((rung * self.chaining.chains + chain) * positions.len(), positions, state);
            }
        }
    }

    /// Sweeps the ladder, with `states` as the hidden states on the model's rung.
    pub fn advance<H: Harmonium>(&mut self, parameters: &Parameters<T>, states: ViewMut<'_, T>) {
        let (Self { ladder, pair, streams, chaining, .. }, cold) = (self, 0..states.rows());
        ladder.follow::<H>(parameters);
        pair.hidden.statistics.view_mut(cold.clone()).values.copy_from_slice(states.values);
        for side in (0..chaining.sweeps).flat_map(|_| [Side::Visible, Side::Hidden]) {
            ladder.condition::<H>(parameters, side, pair, streams, None);
            pair.take_draws::<H>(parameters, side, 0..streams.len(), streams, None);
        }
        states.values.copy_from_slice(pair.hidden.statistics.view(cold).values);
    }
}
