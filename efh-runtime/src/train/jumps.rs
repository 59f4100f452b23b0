//! A Metropolis–Hastings move that lets persistent chains cross between distant modes.
//!
//! Gibbs chains stay in one cluster once the clusters are far apart, and training then sees the wrong
//! weight on each. The move proposes a hidden state from the posterior of a random row of the batch. That
//! proposal is a mixture whose density is known, and it is accepted against the hidden marginal, so the
//! model's distribution is left exactly invariant.

use crate::contract::{Harmonium, Kernel, Side};
use crate::exact::log_sum_exp;
use crate::kernels::{Nonzeros, Panels, Rows, View, multiply};
use crate::numeric::{Draws, Float, Stream, padded};
use crate::state::{Pair, Parameters};

/// The most rows in the proposal, which bounds its cost for each chain.
const MOST_ROWS: usize = 64;

pub(super) struct Jumps<T: Float> {
    /// The chains' states, followed by their proposals.
    pair: Pair<T>,
    /// λ̂ of each row of the batch, as a column.
    posteriors: Panels<T>,
    exponents: Rows<T>,
    /// ln of each state's marginal over its density under the proposal.
    ratios: Vec<f64>,
    no_nonzeros: Nonzeros<T>,
}

impl<T: Float> Jumps<T> {
    pub fn new(parameters: &Parameters<T>, batch_size: usize, chains: usize) -> Self {
        let rows = padded(batch_size.min(MOST_ROWS));
        Self {
            pair: Pair::new(2 * chains, parameters),
            posteriors: Panels::new(parameters.hidden.layout.width, rows),
            exponents: Rows::new(2 * chains, rows),
            ratios: vec![0.0; 2 * chains],
            no_nonzeros: Nonzeros::for_batch(1, 0, Kernel::Dense),
        }
    }

    /// Offers each of the hidden `states` a jump. `posteriors` holds λ̂ for the batch's rows.
    pub fn offer<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        posteriors: View<'_, T>,
        states: &mut Rows<T>,
        streams: &mut [Stream],
    ) {
        let (chains, rows) = (states.rows(), posteriors.rows().min(MOST_ROWS));
        let hidden = &mut self.pair.hidden;
        hidden.statistics.view_mut(0..chains).values.copy_from_slice(states.values());
        for (chain, stream) in streams.iter_mut().enumerate() {
            let row = (stream.uniform() * rows as f64) as usize;
            hidden.eta.row_mut(chains + chain).copy_from_slice(posteriors.row(row));
        }
        self.pair.take_draws::<H>(parameters, Side::Hidden, chains..2 * chains, streams, None);
        self.ratios.fill(0.0);
        self.pair.add_log_marginals::<H>(parameters, Side::Hidden, &mut self.ratios);

        let mut partitions = [0.0; MOST_ROWS];
        parameters.hidden.add_log_partitions::<H::Hidden>(posteriors, &mut partitions[..rows]);
        for (row, eta) in posteriors.iter().take(rows).enumerate() {
            eta.iter().enumerate().for_each(|(position, &eta)| self.posteriors.set(position, row, eta));
        }
        let all = self.pair.hidden.statistics.view(0..2 * chains);
        self.exponents.values_mut().fill(T::ZERO);
        multiply(
            all,
            Kernel::Dense,
            &self.posteriors,
            &mut self.no_nonzeros,
            self.exponents.view_mut(0..2 * chains),
        );
        for (state, ratio) in self.ratios.iter_mut().enumerate() {
            let (exponents, mut terms) = (self.exponents.row(state), partitions);
            terms[..rows]
                .iter_mut()
                .zip(exponents)
                .for_each(|(term, exponent)| *term = exponent.to_f64() - *term);
            *ratio -= log_sum_exp(&terms[..rows]);
        }
        for (chain, stream) in streams.iter_mut().enumerate() {
            if stream.uniform().ln() < self.ratios[chains + chain] - self.ratios[chain] {
                states.row_mut(chain).copy_from_slice(all.row(chains + chain));
            }
        }
    }
}
