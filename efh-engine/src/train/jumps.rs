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
use efh_runtime::matrix::{Panels, Rows, View, ViewMut};
use efh_runtime::numeric::{Draws, Float, Stream, log_sum_exp, padded};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Segment;

use super::switches::Switch;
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
    switches: Vec<Switch>,
    stuck: Vec<Switch>,
}

/// The mixture of the posteriors of a batch's first rows.
pub(super) struct Proposal<'a, T: Float> {
    /// λ̂ of each row.
    rows: View<'a, T>,
    /// The same as columns.
    columns: &'a Panels<T>,
    partitions: [f64; MOST_ROWS],
    /// The units that none of the rows leaves in doubt.
    stuck: &'a [Switch],
}

impl<T: Float> Posteriors<T> {
    pub fn new(parameters: &Parameters<T>, batch_size: usize) -> Self {
        let (layout, rows) = (&parameters.hidden.layout, padded(batch_size.min(MOST_ROWS)));
        Self {
            columns: Panels::new(layout.width, rows),
            switches: Switch::all(layout),
            stuck: Switch::all(layout),
        }
    }

    /// `batch` holds λ̂ for the batch's rows.
    pub fn propose<'a>(&'a mut self, parameters: &Parameters<T>, batch: View<'a, T>) -> Proposal<'a, T> {
        let (rows, mut partitions) = (batch.bands(MOST_ROWS).next().unwrap_or(batch), [0.0; MOST_ROWS]);
        conditional::add_log_partitions(&parameters.hidden, rows, &mut partitions[..rows.rows()]);
        for panel in self.columns.panels_mut() {
            for (column, eta) in rows.iter().skip(panel.first_column).take(panel.width).enumerate() {
                panel.values.chunks_exact_mut(panel.width).zip(eta).for_each(|(row, &eta)| row[column] = eta);
            }
        }
        let is_stuck = |Switch { position, statistics: [off, on], .. }: &&Switch| {
            rows.iter().all(|eta| (eta[*position].to_f64() * (on - off)).abs() > STUCK)
        };
        self.stuck.clear();
        self.stuck.extend(self.switches.iter().filter(is_stuck));
        Proposal { rows, columns: &self.columns, partitions, stuck: &self.stuck }
    }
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
        coupling: Coupling<'_, T>,
        proposal: &Proposal<'_, T>,
        mut states: ViewMut<'_, T>,
        streams: &mut [Stream],
    ) {
        let (chains, rows) = (states.rows(), proposal.rows.rows());
        let hidden = &mut self.pair.hidden;
        hidden.statistics.view_mut(0..chains).values.copy_from_slice(states.values);
        for (chain, stream) in streams[..chains].iter_mut().enumerate() {
            let row = (stream.uniform() * rows as f64) as usize;
            hidden.eta.row_mut(chains + chain).copy_from_slice(proposal.rows.row(row));
        }
        self.pair.take_draws(coupling.parameters, Side::Hidden, chains..2 * chains, streams);
        self.ratios.fill(0.0);
        add_log_marginals(&mut self.pair, coupling, &mut self.ratios);
        self.marginals.copy_from_slice(&self.ratios);

        let all = self.pair.hidden.statistics.view(0..2 * chains);
        self.exponents.values_mut().fill(T::ZERO);
        multiply(all, Segment::ANY, proposal.columns, self.exponents.view_mut(0..2 * chains));
        for (state, ratio) in self.ratios.iter_mut().enumerate() {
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
            self.flip(coupling, proposal.stuck, states, &mut streams[..chains]);
        }
    }

    fn flip(
        &mut self,
        coupling: Coupling<'_, T>,
        stuck: &[Switch],
        mut states: ViewMut<'_, T>,
        streams: &mut [Stream],
    ) {
        let (chance, flipped) = ((FLIPS / stuck.len() as f64).min(0.5), &mut self.ratios[..streams.len()]);
        for (chain, (stream, marginal)) in streams.iter_mut().zip(&mut *flipped).enumerate() {
            let state = self.pair.hidden.statistics.row_mut(chain);
            state.copy_from_slice(states.row_mut(chain));
            *marginal = 0.0;
            for Switch { position, statistics, log_bases } in
                stuck.iter().filter(|_| stream.uniform() < chance)
            {
                let to = usize::from(state[*position] == T::from_f64(statistics[0]));
                state[*position] = T::from_f64(statistics[to]);
                *marginal += log_bases[to] - log_bases[1 - to];
            }
        }
        add_log_marginals(&mut self.pair, coupling, flipped);
        for (chain, stream) in streams.iter_mut().enumerate() {
            if stream.uniform().ln() < flipped[chain] - self.marginals[chain] {
                states.row_mut(chain).copy_from_slice(self.pair.hidden.statistics.row(chain));
            }
        }
    }
}

fn add_log_marginals<T: Float>(pair: &mut Pair<T>, coupling: Coupling<'_, T>, sums: &mut [f64]) {
    pair.slice(0..sums.len()).condition_by(coupling, Side::Visible);
    coupling.parameters.hidden.add_bias_terms(pair.hidden.statistics.view(0..sums.len()), sums);
    conditional::add_log_partitions(&coupling.parameters.visible, pair.visible.eta.view(0..sums.len()), sums);
}
