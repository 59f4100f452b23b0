//! The hotter copies of persistent chains.

use std::ops::Range;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::Parameters;

use super::contrast::Chaining;
use crate::batch::{Pair, Purpose, streams};
use crate::checkpoint::Entries;
use crate::sampling::Ladder;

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
    pub fn new(parameters: &Parameters<T>, chaining: Chaining, own: Range<usize>) -> Self {
        let rungs = chaining.temperatures;
        Self {
            ladder: Ladder::new(parameters, rungs, own.len()),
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
    pub fn advance(&mut self, parameters: &Parameters<T>, states: ViewMut<'_, T>) {
        let (Self { ladder, pair, streams, chaining, .. }, cold) = (self, 0..states.rows());
        ladder.follow(parameters);
        pair.hidden.statistics.view_mut(cold.clone()).values.copy_from_slice(states.values);
        (0..chaining.sweeps)
            .for_each(|_| pair.slice(0..streams.len()).sweep(parameters, Side::Visible, streams, ladder));
        states.values.copy_from_slice(pair.hidden.statistics.view(cold).values);
    }
}
