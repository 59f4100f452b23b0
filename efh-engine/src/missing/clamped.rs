//! Gibbs chains whose observed cells stay as they are.

use efh_runtime::contract::Side;
use efh_runtime::numeric::Stream;
use efh_runtime::parameters::Parameters;

use super::Gaps;
use crate::batch::{BatchSlice, Pair, PairSlice, Steering};

/// As many chains as there are `streams`. They take the given rows in turn, so all can share one.
pub(super) struct Clamped {
    pub pair: Pair<f64>,
    pub streams: Vec<Stream>,
}

impl Clamped {
    pub fn new(chains: usize, parameters: &Parameters<f64>) -> Self {
        Self { pair: Pair::new(chains, parameters), streams: Vec::with_capacity(chains) }
    }

    /// Draws the hidden layer from the observed cells alone.
    pub fn start(&mut self, parameters: &Parameters<f64>, rows: &[Gaps]) {
        let chains = 0..self.streams.len();
        condition_on_observed(&mut self.pair, parameters, rows, chains.end);
        self.pair.take_draws(parameters, Side::Hidden, chains, &mut self.streams);
    }

    /// Draws the missing cells. `cells` gets those of the units with nothing observed.
    pub fn complete(&mut self, parameters: &Parameters<f64>, mut rows: &[Gaps], cells: &mut [f64]) {
        self.pair.slice(0..self.streams.len()).resample(
            parameters,
            Side::Visible,
            &mut self.streams,
            cells,
            &mut rows,
        );
    }

    /// Draws the missing cells, then the hidden layer.
    pub fn sweep(&mut self, parameters: &Parameters<f64>, mut rows: &[Gaps]) {
        self.pair.slice(0..self.streams.len()).sweep(parameters, Side::Visible, &mut self.streams, &mut rows);
    }
}

/// Shifts the hidden parameters of the first `count` rows by the observed cells alone.
pub(super) fn condition_on_observed(
    pair: &mut Pair<f64>,
    parameters: &Parameters<f64>,
    rows: &[Gaps],
    count: usize,
) {
    for (row, gaps) in (0..count).zip(rows.iter().cycle()) {
        pair.visible.statistics.row_mut(row).copy_from_slice(&gaps.observed);
    }
    pair.condition(parameters, Side::Hidden, 0..count);
    // Part of a row is no state, so the constraints do not keep its λ̂ in the domain.
    for eta in pair.hidden.eta.view_mut(0..count).iter_mut() {
        for (position, statistic) in parameters.hidden.layout.units.iter().flat_map(|unit| unit.entries()) {
            if !statistic.domain.holds_strictly(eta[position]) {
                eta[position] = statistic.neutral_parameter();
            }
        }
    }
}

impl Steering<f64> for &[Gaps] {
    fn hold(
        &mut self,
        rows: &mut PairSlice<f64>,
        parameters: &Parameters<f64>,
        side: Side,
        streams: &mut [Stream],
        _: &mut [f64],
    ) {
        let BatchSlice { eta, statistics } = &mut rows.visible;
        for (chain, (stream, gaps)) in
            streams.iter_mut().zip(self.iter().cycle()).enumerate().filter(|_| side == Side::Visible)
        {
            gaps.clamp(&parameters.visible.layout, eta.row(chain), Some(stream), statistics.row_mut(chain));
        }
    }
}
