//! An incomplete row's posterior from chains that start in each of its modes, and are weighed by the mass there.
//!
//! Chib's identity gives that mass. For the mean completion y of a chain, p(observed, y) is the mass of its mode times
//! the mean of p(y given h) over the mode. Divided by the sum of that mean over all chains, to which other modes add
//! next to nothing, it is the chain's part of the mass, however many chains share the mode or cross to another.

use std::slice;
use std::sync::Arc;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, add_scaled, dot, with_scratch};
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::parameters::Parameters;

use super::Gaps;
use super::clamped::{Clamped, condition_on_observed};
use super::states::States;
use crate::batch::{Pair, Purpose};
use crate::modes::{MOST_MODES, Modes, Summit, keep_distinct};

/// The chains that share a row whose means are wanted, and the most if it has more modes.
pub(super) const CHAINS: usize = 8;
const MOST_CHAINS: usize = 24;
/// The most states kept of all chains, evenly spaced over the second half of each.
const MOST_KEPT: usize = 2048;
/// The mean-field steps from each of the model's modes to the row's.
const CLIMBS: usize = 5;
/// A mode whose bound is this many nats below the highest has no mass to speak of.
const DEPTH: f64 = 15.0;

pub(super) struct Sampler {
    modes: Arc<Modes>,
    sweeps: usize,
    clamped: Clamped,
    /// For each start, and later for each chain: a completion, and the hidden layer given it.
    completions: Pair<f64>,
    starts: Vec<usize>,
    /// Each chain's mean of E[g] given its visible states.
    hidden_means: Rows<f64>,
}

impl Sampler {
    pub fn new(parameters: &Parameters<f64>, modes: Arc<Modes>, sweeps: usize) -> Self {
        Self {
            modes,
            sweeps,
            clamped: Clamped::new(MOST_CHAINS, parameters),
            completions: Pair::new(MOST_MODES + 1, parameters),
            starts: Vec::with_capacity(MOST_MODES + 1),
            hidden_means: Rows::new(MOST_CHAINS, parameters.hidden.layout.width),
        }
    }

    /// The states that it needs room for.
    pub fn room(&self) -> usize {
        (MOST_CHAINS * self.sweeps.div_ceil(2)).clamp(MOST_MODES + 1, MOST_KEPT)
    }

    /// Fills `states` and adds to `hidden_mean`, from at least `fewest` chains whose streams `key` names. Returns
    /// ln p(observed) + log Z, but for ln r.
    pub fn run(
        &mut self,
        parameters: &Parameters<f64>,
        gaps: &Gaps,
        (seed, key, fewest): (u64, usize, usize),
        states: &mut States,
        hidden_mean: &mut [f64],
    ) -> f64 {
        self.find_starts(parameters, gaps, states);
        let chains = self.starts.len().max(fewest);
        self.clamped.streams.clear();
        self.clamped.streams.extend((0..chains).map(|chain| Purpose::Inference.stream(seed, key, chain)));
        let count = self.sample(parameters, gaps, states);

        let (layout, masses) = (&parameters.visible.layout, &mut [0.0; MOST_CHAINS][..chains]);
        with_scratch(layout.width, |completed| {
            self.completions.visible.statistics.view_mut(0..chains).values.fill(0.0);
            for state in 0..count {
                states.complete(layout, gaps, state, completed);
                add_scaled(
                    self.completions.visible.statistics.row_mut(state % chains),
                    chains as f64 / count as f64,
                    completed,
                );
            }
        });
        self.weigh(parameters, gaps, states, |_| 0..count, masses);
        let total = log_sum_exp(masses);
        let share = |chain: usize| {
            if parameters.finite_z.is_proper { (masses[chain] - total).exp() } else { 1.0 / chains as f64 }
        };
        let each = (count / chains) as f64;
        states.weights.clear();
        states.weights.extend((0..count).map(|state| share(state % chains) / each));
        (0..chains)
            .for_each(|chain| add_scaled(hidden_mean, share(chain) / each, self.hidden_means.row(chain)));
        total + each.ln()
    }

    /// Climbs from the observed cells alone and from each of the model's modes, and lists the summits that matter.
    fn find_starts(&mut self, parameters: &Parameters<f64>, gaps: &Gaps, states: &mut States) {
        let (layout, rows) = (&parameters.visible.layout, 0..1 + self.modes.0.len());
        let Self { completions, starts, .. } = self;
        condition_on_observed(completions, parameters, slice::from_ref(gaps), 1);
        starts.clear();
        starts.push(0);
        if self.modes.0.is_empty() {
            return;
        }
        completions.take_means(parameters, Side::Hidden, 0..1);
        (1..)
            .zip(&self.modes.0)
            .for_each(|(row, mode)| completions.hidden.statistics.row_mut(row).copy_from_slice(&mode.means));
        for _ in 0..CLIMBS {
            states
                .pair
                .hidden
                .statistics
                .view_mut(rows.clone())
                .values
                .copy_from_slice(completions.hidden.statistics.view(rows.clone()).values);
            completions.condition_on_means(parameters, Side::Visible, rows.clone());
            completions.take_means(parameters, Side::Visible, rows.clone());
            for row in rows.clone() {
                gaps.clamp(
                    layout,
                    completions.visible.eta.row(row),
                    None,
                    completions.visible.statistics.row_mut(row),
                );
            }
            completions.condition_on_means(parameters, Side::Hidden, rows.clone());
            completions.take_means(parameters, Side::Hidden, rows.clone());
        }
        // With a distribution's mean for its one state, the identity is the mean-field bound.
        states.tabulate(parameters, rows.clone(), gaps.missing.iter().copied());
        let heights = &mut [0.0; MOST_MODES + 1][rows.clone()];
        self.weigh(parameters, gaps, states, |row| row..row + 1, heights);
        let hidden = &self.completions.hidden;
        self.starts.extend(1..rows.end);
        let summit = |row: usize| Summit {
            height: heights[row],
            eta: hidden.eta.row(row),
            means: hidden.statistics.row(row),
        };
        keep_distinct(&mut self.starts, &summit, MOST_CHAINS, DEPTH);
        if self.starts.is_empty() {
            self.starts.push(0);
        }
    }

    /// Runs the chains from the starts in turn, and returns the number of states that it has kept, chain after chain.
    fn sample(&mut self, parameters: &Parameters<f64>, gaps: &Gaps, states: &mut States) -> usize {
        let (clamped, rows) = (&mut self.clamped, slice::from_ref(gaps));
        let chains = clamped.streams.len();
        for (chain, &start) in (0..chains).zip(self.starts.iter().cycle()) {
            clamped.pair.hidden.eta.row_mut(chain).copy_from_slice(self.completions.hidden.eta.row(start));
        }
        clamped.pair.take_draws(parameters, Side::Hidden, 0..chains, &mut clamped.streams);
        let kept = self.sweeps.div_ceil(2).min(states.room() / chains);
        let spacing = self.sweeps.div_ceil(2) / kept;
        (0..self.sweeps - kept * spacing).for_each(|_| clamped.sweep(parameters, rows));
        self.hidden_means.values_mut().fill(0.0);
        for first in (0..kept).map(|round| round * chains) {
            (0..spacing).for_each(|_| clamped.sweep(parameters, rows));
            let hidden = &clamped.pair.hidden;
            // Conditional means vary less than the draws do.
            let mut own = states.pair.hidden.statistics.view_mut(first..first + chains);
            parameters.hidden.means(hidden.eta.view(0..chains), own.reborrow());
            add_scaled(self.hidden_means.view_mut(0..chains).values, 1.0, own.values);
            own.values.copy_from_slice(hidden.statistics.view(0..chains).values);
        }
        states.tabulate(parameters, 0..kept * chains, gaps.missing.iter().copied());
        kept * chains
    }

    /// For each of the first completions y, writes ln p(observed, y) less ln Σ p(y given h) over `among` its states.
    fn weigh(
        &mut self,
        parameters: &Parameters<f64>,
        gaps: &Gaps,
        states: &States,
        among: impl Fn(usize) -> std::ops::Range<usize>,
        masses: &mut [f64],
    ) {
        let (layout, rows) = (&parameters.visible.layout, 0..masses.len());
        self.completions.condition_on_means(parameters, Side::Hidden, rows.clone());
        self.completions.add_conditioned_marginals(parameters, Side::Visible, masses);
        let count = among(rows.end - 1).end;
        with_scratch(layout.width + 2 * count, |scratch| {
            let (change, rest) = scratch.split_at_mut(layout.width);
            let (parts, ordinates) = rest.split_at_mut(count);
            parts
                .iter_mut()
                .enumerate()
                .for_each(|(state, part)| *part = states.missing_part(layout, gaps, state));
            for (row, mass) in masses.iter_mut().enumerate() {
                change.copy_from_slice(self.completions.visible.statistics.row(row));
                add_scaled(change, -1.0, &gaps.observed);
                for state in among(row) {
                    ordinates[state] =
                        dot(&states.pair.visible.eta.row(state)[layout.statistics()], change) - parts[state];
                }
                *mass -= log_sum_exp(&ordinates[among(row)]);
            }
        });
    }
}
