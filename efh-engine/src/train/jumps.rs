//! A Metropolis–Hastings move that lets persistent chains cross between distant modes.
//!
//! Gibbs chains stay in one cluster once the clusters are far apart, and training then sees the wrong
//! weight on each. The move proposes a hidden state from the posterior of a random row of the batch. That
//! proposal is a mixture whose density is known, and it is accepted against the hidden marginal, so the
//! model's distribution is left exactly invariant.
//!
//! A state that no row uses is never proposed so, and could take all the mass unseen. A second move therefore turns over
//! some of the units that Gibbs sweeps cannot.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Panels, Rows, View, ViewMut, add_scaled, dot};
use efh_runtime::numeric::{Draws, Float, Stream, log_sum_exp, padded};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Segment;

use super::switches::Turn;
use crate::batch::{Coupling, Pair, conditional};
use crate::kernels::multiply;

/// The most rows in the proposal, which bounds its cost for each chain.
const MOST_ROWS: usize = 64;

/// The log-odds past which a unit hardly ever changes.
const STUCK: f64 = 4.0;
/// How many such units a move turns over on average, unless that is more than half of them.
const FLIPS: f64 = 3.0;

/// Room for a proposal.
pub(super) struct Posteriors<T: Float> {
    columns: Panels<T>,
    turns: Vec<Turn>,
    stuck: Vec<Turn>,
}

/// The mixture of the posteriors of a batch's first rows.
pub(super) struct Proposal<'a, T: Float> {
    /// λ̂ of each row.
    rows: View<'a, T>,
    /// The same as columns.
    columns: &'a Panels<T>,
    partitions: [f64; MOST_ROWS],
    /// The units that none of the rows leaves in doubt.
    stuck: &'a [Turn],
}

impl<T: Float> Posteriors<T> {
    pub fn new(parameters: &Parameters<T>, batch_size: usize) -> Self {
        let (layout, rows) = (&parameters.hidden.layout, padded(batch_size.min(MOST_ROWS)));
        Self { columns: Panels::new(layout.width, rows), turns: Turn::all(layout), stuck: Turn::all(layout) }
    }

    /// `batch` holds λ̂ for the batch's rows.
    pub fn propose<'a>(&'a mut self, parameters: &Parameters<T>, batch: View<'a, T>) -> Proposal<'a, T> {
        let (rows, mut partitions) = (batch.bands(MOST_ROWS).next().unwrap_or(batch), [0.0; MOST_ROWS]);
        conditional::add_log_partitions(&parameters.hidden, rows, &mut partitions[..rows.rows()]);
        for panel in self.columns.panels_mut() {
            for (column, eta) in rows.iter().skip(panel.first_column).take(panel.width).enumerate() {
                // A chain keeps its own total, which is no part of a state.
                let eta = &eta[parameters.hidden.layout.statistics()];
                panel.values.chunks_exact_mut(panel.width).zip(eta).for_each(|(row, &eta)| row[column] = eta);
            }
        }
        let is_stuck = |turn: &&Turn| rows.iter().all(|eta| turn.certainty(eta) > STUCK);
        self.stuck.clear();
        self.stuck.extend(self.turns.iter().filter(is_stuck).cloned());
        Proposal { rows, columns: &self.columns, partitions, stuck: &self.stuck }
    }
}

/// The distribution of some chains.
#[derive(Clone, Copy)]
pub(super) struct Target<'a, T: Float> {
    pub coupling: Coupling<'a, T>,
    /// What each chain's covariates add to θ, and to λ.
    pub shifts: Option<[View<'a, T>; 2]>,
}

pub(super) struct Jumps<T: Float> {
    /// The chains' states, followed by their proposals.
    pair: Pair<T>,
    exponents: Rows<T>,
    /// ln of each state's marginal over its density under the proposal.
    ratios: Vec<f64>,
    /// ln of the marginal alone.
    marginals: Vec<f64>,
}

impl<T: Float> Jumps<T> {
    pub fn new(parameters: &Parameters<T>, posteriors: &Posteriors<T>, chains: usize) -> Self {
        Self {
            pair: Pair::new(2 * chains, parameters),
            exponents: Rows::new(2 * chains, posteriors.columns.columns()),
            ratios: vec![0.0; 2 * chains],
            marginals: vec![0.0; 2 * chains],
        }
    }

    /// Offers each of the hidden `states` a jump.
    pub fn offer(
        &mut self,
        target: Target<'_, T>,
        proposal: &Proposal<'_, T>,
        mut states: ViewMut<'_, T>,
        streams: &mut [Stream],
    ) {
        let (chains, rows, parameters) = (states.rows(), proposal.rows.rows(), target.coupling.parameters);
        let hidden = &mut self.pair.hidden;
        hidden.statistics.view_mut(0..chains).values.copy_from_slice(states.values);
        for (chain, stream) in streams[..chains].iter_mut().enumerate() {
            let row = (stream.uniform() * rows as f64) as usize;
            let eta = hidden.eta.row_mut(chains + chain);
            eta.copy_from_slice(proposal.rows.row(row));
            if let Some(total) = parameters.hidden.layout.total {
                eta[total] = states.row_mut(chain)[total];
            }
        }
        self.pair.take_draws(parameters, Side::Hidden, chains..2 * chains, streams);
        self.ratios.fill(0.0);
        target.add_log_marginals(&mut self.pair, &mut self.ratios[..2 * chains]);
        self.marginals.copy_from_slice(&self.ratios);

        let all = self.pair.hidden.statistics.view(0..2 * chains);
        self.exponents.values_mut().fill(T::ZERO);
        multiply(all, Segment::ANY, proposal.columns, self.exponents.view_mut(0..2 * chains));
        for (state, ratio) in self.ratios[..2 * chains].iter_mut().enumerate() {
            let (exponents, mut terms) = (self.exponents.row(state), proposal.partitions);
            terms[..rows]
                .iter_mut()
                .zip(exponents)
                .for_each(|(term, exponent)| *term = exponent.to_f64() - *term);
            *ratio -= log_sum_exp(&terms[..rows]);
        }
        for (chain, stream) in streams[..chains].iter_mut().enumerate() {
            if stream.uniform().ln() < self.ratios[chains + chain] - self.ratios[chain] {
                states.row_mut(chain).copy_from_slice(all.row(chains + chain));
                self.marginals[chain] = self.marginals[chains + chain];
            }
        }
        if !proposal.stuck.is_empty() {
            self.flip(target, proposal.stuck, states, &mut streams[..chains]);
        }
    }

    fn flip(
        &mut self,
        target: Target<'_, T>,
        stuck: &[Turn],
        mut states: ViewMut<'_, T>,
        streams: &mut [Stream],
    ) {
        let (chance, flipped) = ((FLIPS / stuck.len() as f64).min(0.5), &mut self.ratios[..streams.len()]);
        for (chain, (stream, marginal)) in streams.iter_mut().zip(&mut *flipped).enumerate() {
            let state = self.pair.hidden.statistics.row_mut(chain);
            state.copy_from_slice(states.row_mut(chain));
            *marginal = 0.0;
            for turn in stuck {
                if stream.uniform() < chance {
                    *marginal += turn.apply(&target.coupling.parameters.hidden.layout, state, stream);
                }
            }
        }
        target.add_log_marginals(&mut self.pair, flipped);
        for (chain, stream) in streams.iter_mut().enumerate() {
            if stream.uniform().ln() < flipped[chain] - self.marginals[chain] {
                states.row_mut(chain).copy_from_slice(self.pair.hidden.statistics.row(chain));
            }
        }
    }
}

impl<T: Float> Target<'_, T> {
    /// The first hidden states of `pair` belong to the chains in turn, again and again.
    fn add_log_marginals(self, pair: &mut Pair<T>, sums: &mut [f64]) {
        let (Parameters { visible, hidden, .. }, rows) = (self.coupling.parameters, 0..sums.len());
        pair.slice(rows.clone()).condition_by(self.coupling, Side::Visible);
        if let Some([theta, lambda]) = self.shifts {
            for (row, sum) in sums.iter_mut().enumerate() {
                add_scaled(pair.visible.eta.row_mut(row), T::ONE, theta.row(row % theta.rows()));
                *sum += dot(lambda.row(row % lambda.rows()), pair.hidden.statistics.row(row));
            }
        }
        hidden.add_bias_terms(pair.hidden.statistics.view(rows.clone()), sums);
        conditional::add_log_partitions(visible, pair.visible.eta.view(rows), sums);
    }
}
