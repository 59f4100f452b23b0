//! An incomplete row's posterior, as a weighted set of hidden states.

use std::ops::Range;
use std::slice;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{add_scaled, dot, with_scratch};
use efh_runtime::numeric::{Draws, Stream, log_sum_exp};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

use super::clamped::Clamped;
use super::normal::Normal;
use super::{Gaps, Route};
use crate::batch::{Pair, Purpose};
use crate::threads::runs;

/// The chains that share a row.
const CHAINS: usize = 8;
/// The most states kept of each chain, evenly spaced over its second half.
const MOST_KEPT: usize = 256;

enum Method {
    Finite,
    Normal(Normal),
    Chains { clamped: Box<Clamped>, seed: u64, sweeps: usize },
}

pub(crate) struct Posterior {
    pub route: Route,
    pub gaps: Gaps,
    /// They add up to 1.
    pub weights: Vec<f64>,
    /// E[g] given the observed cells.
    pub hidden_mean: Vec<f64>,
    /// For each state: g, θ̂, and the missing units' A′(θ̂).
    states: Pair<f64>,
    /// For each state, the missing units' A(θ̂).
    partitions: Vec<f64>,
    log_bases: Vec<f64>,
    method: Method,
    row: Pair<f64>,
    cells: Vec<f64>,
    /// ln of the sum over the hidden layer, on an exact route.
    log_sum: f64,
}

impl Posterior {
    pub fn new(parameters: &Parameters<f64>, route: Route) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let (count, method) = match route {
            Route::Finite => (hidden.states().unwrap_or(0.0) as usize, Method::Finite),
            Route::Normal => (2 * hidden.columns, Method::Normal(Normal::new(hidden))),
            Route::Chains { seed, sweeps } => (
                CHAINS * sweeps.div_ceil(2).min(MOST_KEPT),
                Method::Chains { clamped: Box::new(Clamped::new(CHAINS, parameters)), seed, sweeps },
            ),
        };
        Self {
            route,
            gaps: Gaps::new(visible),
            weights: vec![1.0 / count as f64; count],
            hidden_mean: vec![0.0; hidden.width],
            states: Pair::new(count, parameters),
            partitions: vec![0.0; count * visible.units.len()],
            log_bases: vec![0.0; count],
            method,
            row: Pair::new(1, parameters),
            cells: vec![0.0; hidden.columns],
            log_sum: 0.0,
        }
    }

    /// Tabulates what all rows share. It must be called whenever the parameters have changed.
    pub fn prepare(&mut self, parameters: &Parameters<f64>) {
        if self.route == Route::Finite {
            for state in 0..self.weights.len() {
                parameters.hidden.layout.write_state(state, &mut self.cells);
                self.set_state(parameters, state);
            }
            self.tabulate(parameters, 0..self.weights.len());
        }
    }

    /// Finds the posterior of `cells`. The number of their `row` names the chains' streams.
    pub fn infer(&mut self, parameters: &Parameters<f64>, cells: &[f64], row: usize) {
        self.gaps.set(&parameters.visible, cells);
        self.hidden_mean.fill(0.0);
        match self.route {
            Route::Finite => self.sum(parameters),
            Route::Normal => self.integrate(parameters),
            Route::Chains { .. } => return self.run_chains(parameters, row),
        }
        for (state, &weight) in self.weights.iter().enumerate() {
            add_scaled(&mut self.hidden_mean, weight, self.states.hidden.statistics.row(state));
        }
        if let Some(total) = parameters.hidden.layout.total {
            self.hidden_mean[total] = self.row.hidden.eta.row(0)[total];
        }
    }

    /// ln p(the observed cells) + log Z, which chains only estimate.
    pub fn log_marginal(&mut self, parameters: &Parameters<f64>) -> f64 {
        let (layout, mut sum) = (&parameters.visible.layout, [self.gaps.log_base]);
        if self.route.is_exact() {
            parameters.visible.add_bias_terms(self.row.visible.statistics.view(0..1), &mut sum);
            return sum[0] + self.log_sum;
        }
        // Chib's identity, p(observed) = p(observed, y) / p(y given observed), with the mean statistics as y.
        with_scratch(layout.width, |change| {
            self.add_visible_mean(layout, change);
            self.row.visible.statistics.row_mut(0).copy_from_slice(change);
            add_scaled(change, -1.0, &self.gaps.observed);
            self.row.condition_on_means(parameters, Side::Hidden, 0..1);
            parameters.visible.add_bias_terms(self.row.visible.statistics.view(0..1), &mut sum);
            parameters.hidden.add_log_partitions(self.row.hidden.eta.view(0..1), &mut sum);
            with_scratch(self.weights.len(), |ordinates| {
                for (state, ordinate) in ordinates.iter_mut().enumerate() {
                    *ordinate =
                        dot(&self.eta(state)[layout.statistics()], change) - self.missing_part(layout, state);
                }
                sum[0] - log_sum_exp(ordinates) + (ordinates.len() as f64).ln()
            })
        })
    }

    /// A state's g.
    pub fn hidden(&self, state: usize) -> &[f64] {
        self.states.hidden.statistics.row(state)
    }

    /// A state's θ̂.
    pub fn eta(&self, state: usize) -> &[f64] {
        self.states.visible.eta.row(state)
    }

    /// The states that have any weight.
    pub fn weighted_states(&self) -> impl Iterator<Item = (usize, f64)> {
        self.weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0)
    }

    /// Adds `scale` times E[f] given a state and the observed cells.
    pub fn add_completed(&self, layout: &Layout, state: usize, scale: f64, sums: &mut [f64]) {
        with_scratch(layout.width, |completed| {
            completed.copy_from_slice(self.states.visible.statistics.row(state));
            self.gaps.clamp(layout, self.eta(state), None, completed);
            add_scaled(sums, scale, completed);
        });
    }

    /// Adds E[f] given the observed cells.
    pub fn add_visible_mean(&self, layout: &Layout, sums: &mut [f64]) {
        self.weighted_states().for_each(|(state, weight)| self.add_completed(layout, state, weight, sums));
    }

    /// Writes the g of one draw.
    pub fn draw(&mut self, parameters: &Parameters<f64>, stream: &mut Stream, g: &mut [f64]) {
        if let Method::Normal(normal) = &self.method {
            self.cells.fill_with(|| stream.normal());
            normal.colour(&parameters.hidden.origin, &mut self.cells);
            return parameters.hidden.encode(&self.cells, g);
        }
        let (mut left, mut chosen) = (stream.uniform(), 0);
        for (state, weight) in self.weighted_states() {
            (chosen, left) = (state, left - weight);
            if left <= 0.0 {
                break;
            }
        }
        g.copy_from_slice(self.hidden(chosen));
    }

    fn sum(&mut self, parameters: &Parameters<f64>) {
        self.observe(parameters);
        for state in 0..self.weights.len() {
            self.weights[state] = self.exponent(parameters, state);
        }
        self.log_sum = log_sum_exp(&self.weights);
        self.weights.iter_mut().for_each(|weight| *weight = (*weight - self.log_sum).exp());
    }

    fn integrate(&mut self, parameters: &Parameters<f64>) {
        let Parameters { visible, hidden, .. } = parameters;
        self.states.hidden.statistics.row_mut(0).fill(0.0);
        self.tabulate(parameters, 0..1);
        let completed = self.row.visible.statistics.row_mut(0);
        completed.copy_from_slice(self.states.visible.statistics.row(0));
        self.gaps.clamp(&visible.layout, &visible.bias, None, completed);
        self.row.condition_on_means(parameters, Side::Hidden, 0..1);
        self.row.take_means(parameters, Side::Hidden, 0..1);
        let Method::Normal(normal) = &mut self.method else { return };
        normal.solve(parameters, &self.gaps, self.row.hidden.statistics.row(0));
        let volume = normal.log_volume();

        self.set_point(parameters, 0, 0.0);
        self.tabulate(parameters, 0..1);
        self.observe(parameters);
        self.log_sum = self.exponent(parameters, 0) + volume;
        // The points ±√n along each axis have, with equal weights, the moments up to the third.
        let radius = (hidden.layout.columns as f64).sqrt();
        for state in 0..self.weights.len() {
            self.set_point(parameters, state, if state.is_multiple_of(2) { radius } else { -radius });
        }
        self.tabulate(parameters, 0..self.weights.len());
    }

    fn set_point(&mut self, parameters: &Parameters<f64>, state: usize, distance: f64) {
        self.cells.fill(0.0);
        self.cells[state / 2] = distance;
        if let Method::Normal(normal) = &self.method {
            normal.colour(&parameters.hidden.origin, &mut self.cells);
        }
        self.set_state(parameters, state);
    }

    fn run_chains(&mut self, parameters: &Parameters<f64>, row: usize) {
        let Method::Chains { clamped, seed, sweeps } = &mut self.method else { return };
        let (gaps, count) = (slice::from_ref(&self.gaps), self.weights.len());
        clamped.streams.clear();
        clamped.streams.extend((0..CHAINS).map(|chain| Purpose::Inference.stream(*seed, row, chain)));
        clamped.start(parameters, gaps);
        let kept = count / CHAINS;
        let spacing = sweeps.div_ceil(2) / kept;
        (0..*sweeps - kept * spacing).for_each(|_| clamped.sweep(parameters, gaps));
        for states in runs(0..count, CHAINS) {
            (0..spacing).for_each(|_| clamped.sweep(parameters, gaps));
            let hidden = &clamped.pair.hidden;
            self.states.hidden.statistics.view_mut(states).values.copy_from_slice(hidden.statistics.values());
            // Conditional means vary less than the draws do.
            for chain in 0..CHAINS {
                let means = self.row.hidden.statistics.view_mut(0..1);
                parameters.hidden.means(hidden.eta.view(chain..chain + 1), means);
                add_scaled(&mut self.hidden_mean, 1.0 / count as f64, self.row.hidden.statistics.row(0));
            }
        }
        self.tabulate(parameters, 0..count);
    }

    /// Shifts λ by the observed statistics.
    fn observe(&mut self, parameters: &Parameters<f64>) {
        self.row.visible.statistics.row_mut(0).copy_from_slice(&self.gaps.observed);
        self.row.condition(parameters, Side::Hidden, 0..1);
    }

    /// ln of a state's unnormalised posterior.
    fn exponent(&self, parameters: &Parameters<f64>, state: usize) -> f64 {
        let shifted = &self.row.hidden.eta.row(0)[parameters.hidden.layout.statistics()];
        self.log_bases[state]
            + dot(shifted, self.hidden(state))
            + self.missing_part(&parameters.visible.layout, state)
    }

    fn missing_part(&self, layout: &Layout, state: usize) -> f64 {
        self.gaps.log_partition(layout, self.eta(state), &self.partitions[state * layout.units.len()..])
    }

    fn set_state(&mut self, parameters: &Parameters<f64>, state: usize) {
        parameters.hidden.encode(&self.cells, self.states.hidden.statistics.row_mut(state));
        self.log_bases[state] = parameters.hidden.log_base(&self.cells);
    }

    /// Computes θ̂, A and A′: for every unit where rows share the states, and else for the missing ones.
    fn tabulate(&mut self, parameters: &Parameters<f64>, states: Range<usize>) {
        let layout = &parameters.visible.layout;
        self.states.condition(parameters, Side::Visible, states.clone());
        let (all, some) = match self.route {
            Route::Finite => (0..layout.units.len(), &[][..]),
            _ => (0..0, &self.gaps.missing[..]),
        };
        with_scratch(2 * layout.largest_unit, |scratch| {
            let (eta, mean) = scratch.split_at_mut(layout.largest_unit);
            for state in states {
                for index in all.clone().chain(some.iter().copied()) {
                    let unit = &layout.units[index];
                    let eta = unit.gather(self.states.visible.eta.row(state), eta);
                    self.partitions[state * layout.units.len() + index] = unit.log_partition(eta);
                    unit.mean(eta, mean);
                    unit.scatter(mean, self.states.visible.statistics.row_mut(state));
                }
            }
        });
    }
}
