//! Parallel tempering: copies of each chain on rungs that lead from the model to independent units.
//!
//! Rung β has the natural parameters β·model + (1 − β)·independent. Valid parameters are a convex set, so
//! every rung keeps every constraint. The independent model has W = 0, neutral values for the coupled hidden
//! biases, and the visible biases that the model gives at the mean of that hidden layer. Biases taken at the
//! model's own means would favour its heaviest mode, by a factor exponential in the modes' distance.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, ViewMut, dot};
use efh_runtime::numeric::{Draws, Float, Stream};
use efh_runtime::parameters::Parameters;

use super::clamp::{Clamp, add_log_sums};
use crate::batch::{Pair, PairSlice, Steering};
use crate::checkpoint::Archive;
use crate::kernels::blend;

/// It works on a [`Pair`] that holds one rung after another, the model's first.
pub(crate) struct Ladder<T: Float> {
    chains: usize,
    rungs: usize,
    /// The independent model's biases, as its one row of shifted parameters.
    independent: Pair<T>,
    neutral: Vec<T>,
    /// θ̂ of each state on its partner's rung.
    crossed: Rows<T>,
    /// ln of each state's marginal on its own rung and on its partner's, and λ·g under the model.
    sums: [Vec<f64>; 3],
    /// The sweeps so far, whose parity says which rungs are paired.
    sweeps: usize,
    /// The swaps accepted and offered between each rung and the next.
    swaps: Vec<(u64, u64)>,
}

impl<T: Float> Ladder<T> {
    /// There are at least two `rungs`.
    pub fn new(parameters: &Parameters<T>, rungs: usize, chains: usize) -> Self {
        let mut ladder = Self {
            chains,
            rungs,
            independent: Pair::new(1, parameters),
            neutral: parameters.hidden.layout.neutral_bias(),
            crossed: Rows::new(rungs * chains, parameters.visible.layout.width),
            sums: [(); 3].map(|()| vec![0.0; rungs * chains]),
            sweeps: 0,
            swaps: vec![(0, 0); rungs - 1],
        };
        ladder.follow(parameters);
        ladder
    }

    /// Finds the independent model. It must be called whenever the parameters have changed.
    pub fn follow(&mut self, parameters: &Parameters<T>) {
        let (lambda, coupled) = (self.independent.hidden.eta.row_mut(0), parameters.hidden.layout.coupled);
        lambda.copy_from_slice(&parameters.hidden.bias);
        lambda[..coupled].copy_from_slice(&self.neutral[..coupled]);
        self.independent.take_means(parameters, Side::Hidden, 0..1);
        self.independent.condition_on_means(parameters, Side::Visible, 0..1);
    }

    /// Shifts the parameters of `side` on every rung. For the visible side, neighbouring rungs first offer to
    /// swap their hidden states, with the visible units that `clamp` leaves free summed out.
    pub fn condition_clamped(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        pair: &mut PairSlice<T>,
        streams: &mut [Stream],
        clamp: Option<&Clamp>,
    ) {
        let rows = 0..self.rungs * self.chains;
        pair.condition(parameters, side);
        if side == Side::Visible {
            self.crossed.values_mut().copy_from_slice(pair.visible.eta.values);
        }
        let positions = parameters.layers(side).0.layout.statistics();
        let independent = &self.independent.batch(side).eta.row(0)[positions];
        for row in rows {
            blend(pair.batch_mut(side).eta.view_mut(row..row + 1), independent, self.beta(row));
            if side == Side::Visible {
                let beta = self.beta(self.partner(row));
                blend(self.crossed.view_mut(row..row + 1), independent, beta);
            }
        }
        if side == Side::Visible {
            self.swap(parameters, pair, streams, clamp);
        }
    }

    /// Saves or restores its counts. The swaps of a run's `others` count as its own.
    pub fn exchange<'a>(
        &mut self,
        others: impl Iterator<Item = &'a mut Self>,
        archive: &mut Archive<'_>,
    ) -> Result<()> {
        archive.count("ladder.sweeps", &mut self.sweeps)?;
        for other in others {
            self.take_swaps_of(other);
            other.sweeps = self.sweeps;
        }
        archive.table("ladder.swaps", &[self.swaps.len(), 2], |entries| {
            for (index, count) in
                self.swaps.iter_mut().flat_map(|(accepted, offered)| [accepted, offered]).enumerate()
            {
                let mut number = *count as f64;
                entries.trade(index, &mut number);
                *count = (number as u64).min(u64::MAX / 2);
            }
        })
    }

    /// Counts the swaps of a ladder with other chains as its own.
    pub fn take_swaps_of(&mut self, other: &mut Self) {
        for (own, other) in self.swaps.iter_mut().zip(&mut other.swaps) {
            let (accepted, offered) = std::mem::take(other);
            *own = (own.0 + accepted, own.1 + offered);
        }
    }

    /// Writes the share of swaps that each pair of rungs accepted since the last call.
    pub fn take_swap_rates(&mut self, rates: &mut Vec<f64>) {
        rates.resize(self.swaps.len(), 0.0);
        for (rate, swaps) in rates.iter_mut().zip(&mut self.swaps).filter(|(_, swaps)| swaps.1 > 0) {
            *rate = swaps.0 as f64 / swaps.1 as f64;
            *swaps = (0, 0);
        }
    }

    fn swap(
        &mut self,
        parameters: &Parameters<T>,
        pair: &mut PairSlice<T>,
        streams: &mut [Stream],
        clamp: Option<&Clamp>,
    ) {
        let rows = 0..self.rungs * self.chains;
        self.sums.iter_mut().for_each(|sums| sums.fill(0.0));
        let [own, crossed, biases] = &mut self.sums;
        add_log_sums::<T>(&parameters.visible, clamp, pair.visible.eta.as_view(), own);
        add_log_sums::<T>(&parameters.visible, clamp, self.crossed.view(rows.clone()), crossed);
        parameters.hidden.add_bias_terms(pair.hidden.statistics.as_view(), biases);
        let independent = &self.independent.hidden.eta.row(0)[parameters.hidden.layout.statistics()];
        for cold in rows {
            let hot = self.partner(cold);
            if hot <= cold {
                continue;
            }
            let ([own, crossed, biases], step) = (&self.sums, self.beta(hot) - self.beta(cold));
            let excess = |row: usize| biases[row] - dot(independent, pair.hidden.statistics.row(row));
            let gain =
                crossed[cold] - own[cold] + crossed[hot] - own[hot] + step * (excess(cold) - excess(hot));
            let swaps = &mut self.swaps[cold / self.chains];
            swaps.1 += 1;
            if streams[cold].uniform().ln() < gain {
                swaps.0 += 1;
                swap_ends(pair.hidden.statistics.view_mut(cold..hot + 1));
                pair.visible.eta.row_mut(cold).copy_from_slice(self.crossed.row(hot));
                pair.visible.eta.row_mut(hot).copy_from_slice(self.crossed.row(cold));
            }
        }
        self.sweeps += 1;
    }

    fn beta(&self, row: usize) -> f64 {
        1.0 - (row / self.chains) as f64 / (self.rungs - 1) as f64
    }

    /// The row that this one may swap with, or itself. Even and odd pairs take turns, which carries a state
    /// along the ladder faster than a random choice does (Okabe and others, 2001).
    fn partner(&self, row: usize) -> usize {
        let (rung, chain) = (row / self.chains, row % self.chains);
        match (rung + chain + self.sweeps).is_multiple_of(2) {
            true if rung + 1 < self.rungs => row + self.chains,
            false if rung > 0 => row - self.chains,
            _ => row,
        }
    }
}

fn swap_ends<T>(mut rows: ViewMut<'_, T>) {
    let mut rows = rows.iter_mut();
    if let (Some(first), Some(last)) = (rows.next(), rows.next_back()) {
        first.swap_with_slice(last);
    }
}

impl<T: Float> Steering<T> for Ladder<T> {
    fn condition(
        &mut self,
        rows: &mut PairSlice<T>,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
    ) {
        self.condition_clamped(parameters, side, rows, streams, None);
    }
}
