//! An incomplete row's posterior, as a weighted set of hidden states. It depends on no other row.

use std::ops::Range;
use std::sync::Arc;

use efh_runtime::contract::Side;
use efh_runtime::matrix::{add_scaled, dot, with_scratch};
use efh_runtime::numeric::{Draws, Stream, log_sum_exp};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

use super::normal::Normal;
use super::sampler::{CHAINS, Sampler};
use super::states::States;
use super::{Gaps, Route};
use crate::batch::Pair;
use crate::modes::Modes;
use crate::source::hash_cells;

pub(crate) struct Posterior {
    pub route: Route,
    pub gaps: Gaps,
    /// E[g] given the observed cells.
    pub hidden_mean: Vec<f64>,
    states: States,
    log_bases: Vec<f64>,
    normal: Option<Normal>,
    sampler: Option<Box<Sampler>>,
    row: Pair<f64>,
    cells: Vec<f64>,
    /// ln p(the observed cells) + log Z, which chains only estimate.
    pub log_marginal: f64,
}

impl Posterior {
    /// `modes` is asked only on a route of chains.
    pub fn new(parameters: &Parameters<f64>, route: Route, modes: &dyn Fn() -> Arc<Modes>) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        let (normal, sampler) = match route {
            Route::Finite => (false, None),
            Route::Normal => (true, None),
            Route::Chains { sweeps, integrates, .. } => {
                (integrates, Some(Box::new(Sampler::new(parameters, modes(), sweeps))))
            }
        };
        let listed = if route == Route::Finite {
            hidden.states().unwrap_or(0.0) as usize
        } else {
            2 * hidden.columns * usize::from(normal)
        };
        Self {
            route,
            gaps: Gaps::new(visible),
            hidden_mean: vec![0.0; hidden.width],
            states: States::new(listed.max(sampler.as_ref().map_or(0, |sampler| sampler.room())), parameters),
            log_bases: vec![0.0; listed],
            normal: normal.then(|| Normal::new(hidden)),
            sampler,
            row: Pair::new(1, parameters),
            cells: vec![0.0; hidden.columns],
            log_marginal: 0.0,
        }
    }

    /// The most states that a row can have.
    pub fn room(&self) -> usize {
        self.states.room()
    }

    /// Tabulates what all rows share. It must be called whenever the parameters have changed.
    pub fn prepare(&mut self, parameters: &Parameters<f64>) {
        if self.route == Route::Finite {
            for state in 0..self.room() {
                parameters.hidden.layout.write_state(state, &mut self.cells);
                self.set_state(parameters, state);
            }
            self.states.tabulate(parameters, 0..self.room(), 0..parameters.visible.layout.units.len());
        }
    }

    /// Finds the posterior of `cells`, which themselves name the streams of any chains.
    pub fn infer(&mut self, parameters: &Parameters<f64>, cells: &[f64]) {
        self.infer_with(parameters, cells, &mut |seed| (seed, hash_cells(cells) as usize, CHAINS));
    }

    /// Writes the g of one draw from the posterior of `cells`.
    pub fn draw(&mut self, parameters: &Parameters<f64>, cells: &[f64], stream: &mut Stream, g: &mut [f64]) {
        self.infer_with(parameters, cells, &mut |_| (stream.uniform().to_bits(), 0, 1));
        if let Some(normal) = self.normal.as_ref().filter(|_| self.is_integrated(&parameters.visible.layout))
        {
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

    /// Whether the posterior of the present gaps is Gaussian, and taken as such.
    pub fn is_integrated(&self, layout: &Layout) -> bool {
        let mut units = self.gaps.missing.iter().chain(&self.gaps.partial).map(|&index| &layout.units[index]);
        self.normal.is_some() && units.all(|unit| unit.family.quadratic && unit.family.is_normal())
    }

    /// A state's g.
    pub fn hidden(&self, state: usize) -> &[f64] {
        self.states.pair.hidden.statistics.row(state)
    }

    /// A state's θ̂.
    pub fn eta(&self, state: usize) -> &[f64] {
        self.states.pair.visible.eta.row(state)
    }

    /// The states that have any weight.
    pub fn weighted_states(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.states.weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0)
    }

    /// Adds `scale` times E[f] given a state and the observed cells.
    pub fn add_completed(&self, layout: &Layout, state: usize, scale: f64, sums: &mut [f64]) {
        with_scratch(layout.width, |completed| {
            self.states.complete(layout, &self.gaps, state, completed);
            add_scaled(sums, scale, completed);
        });
    }

    /// Adds E[f] given the observed cells.
    pub fn add_visible_mean(&self, layout: &Layout, sums: &mut [f64]) {
        self.weighted_states().for_each(|(state, weight)| self.add_completed(layout, state, weight, sums));
    }

    /// `chains` takes the route's seed to the seed, the key and the fewest of any chains.
    fn infer_with(
        &mut self,
        parameters: &Parameters<f64>,
        cells: &[f64],
        chains: &mut dyn FnMut(u64) -> (u64, usize, usize),
    ) {
        self.gaps.set(&parameters.visible, cells);
        self.hidden_mean.fill(0.0);
        let is_integrated = self.is_integrated(&parameters.visible.layout);
        let log_sum = match (&mut self.sampler, self.route) {
            _ if is_integrated => self.integrate(parameters),
            (Some(sampler), Route::Chains { seed, .. }) => {
                let sum = sampler.run(
                    parameters,
                    &self.gaps,
                    chains(seed),
                    &mut self.states,
                    &mut self.hidden_mean,
                );
                self.log_marginal = self.gaps.log_base + sum;
                return;
            }
            _ => self.sum(parameters),
        };
        let mut sum = [self.gaps.log_base + log_sum];
        parameters.visible.add_bias_terms(self.row.visible.statistics.view(0..1), &mut sum);
        self.log_marginal = sum[0];
        for (state, &weight) in self.states.weights.iter().enumerate().filter(|(_, weight)| **weight != 0.0) {
            add_scaled(&mut self.hidden_mean, weight, self.states.pair.hidden.statistics.row(state));
        }
        if let Some(total) = parameters.hidden.layout.total {
            self.hidden_mean[total] = self.row.hidden.eta.row(0)[total];
        }
    }

    /// Returns ln of the sum over the hidden layer.
    fn sum(&mut self, parameters: &Parameters<f64>) -> f64 {
        self.observe(parameters);
        for state in 0..self.room() {
            self.states.weights[state] = self.exponent(parameters, state);
        }
        let log_sum = log_sum_exp(&self.states.weights);
        self.states.weights.iter_mut().for_each(|weight| *weight = (*weight - log_sum).exp());
        log_sum
    }

    /// Returns ln of the integral over the hidden layer.
    fn integrate(&mut self, parameters: &Parameters<f64>) -> f64 {
        let Parameters { visible, hidden, .. } = parameters;
        self.states.pair.hidden.statistics.row_mut(0).fill(0.0);
        self.tabulate(parameters, 0..1);
        self.states.complete(&visible.layout, &self.gaps, 0, self.row.visible.statistics.row_mut(0));
        self.row.condition_on_means(parameters, Side::Hidden, 0..1);
        self.row.take_means(parameters, Side::Hidden, 0..1);
        let normal = self.normal.as_mut().expect("the caller has asked");
        normal.solve(parameters, &self.gaps, self.row.hidden.statistics.row(0));
        let volume = normal.log_volume();

        self.set_point(parameters, 0, 0.0);
        self.tabulate(parameters, 0..1);
        self.observe(parameters);
        let log_sum = self.exponent(parameters, 0) + volume;
        // The points ±√n along each axis have, with equal weights, the moments up to the third.
        let (radius, count) = ((hidden.layout.columns as f64).sqrt(), 2 * hidden.layout.columns);
        for state in 0..count {
            self.set_point(parameters, state, if state.is_multiple_of(2) { radius } else { -radius });
        }
        self.tabulate(parameters, 0..count);
        self.states.weights.clear();
        self.states.weights.resize(count, 1.0 / count as f64);
        log_sum
    }

    fn set_point(&mut self, parameters: &Parameters<f64>, state: usize, distance: f64) {
        self.cells.fill(0.0);
        self.cells[state / 2] = distance;
        self.normal.iter().for_each(|normal| normal.colour(&parameters.hidden.origin, &mut self.cells));
        self.set_state(parameters, state);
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
            + self.states.missing_part(&parameters.visible.layout, &self.gaps, state)
    }

    fn set_state(&mut self, parameters: &Parameters<f64>, state: usize) {
        parameters.hidden.encode(&self.cells, self.states.pair.hidden.statistics.row_mut(state));
        self.log_bases[state] = parameters.hidden.log_base(&self.cells);
    }

    fn tabulate(&mut self, parameters: &Parameters<f64>, states: Range<usize>) {
        self.states.tabulate(parameters, states, self.gaps.missing.iter().copied());
    }
}
