//! Gibbs chains whose observed cells stay as they are.

use super::Gaps;
use crate::contract::{Harmonium, Side};
use crate::kernels::ViewMut;
use crate::numeric::Stream;
use crate::state::{Pair, Parameters};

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
    pub fn start<H: Harmonium>(&mut self, parameters: &Parameters<f64>, rows: &[Gaps]) {
        let chains = 0..self.streams.len();
        for (chain, gaps) in chains.clone().zip(rows.iter().cycle()) {
            self.pair.visible.statistics.row_mut(chain).copy_from_slice(&gaps.observed);
        }
        self.pair.condition(parameters, Side::Hidden, chains.clone());
        // Part of a row is no state, so the constraints do not keep its λ̂ in the domain.
        for eta in self.pair.hidden.eta.view_mut(chains.clone()).iter_mut() {
            for (position, statistic) in parameters.hidden.layout.units.iter().flat_map(|unit| unit.entries())
            {
                if !statistic.domain.holds_strictly(eta[position]) {
                    eta[position] = statistic.neutral_parameter();
                }
            }
        }
        self.pair.take_draws::<H>(parameters, Side::Hidden, chains, &mut self.streams, None);
    }

    /// Draws the missing cells. `cells` gets those of the units with nothing observed.
    pub fn complete<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        rows: &[Gaps],
        cells: Option<ViewMut<'_, f64>>,
    ) {
        self.pair.resample::<H>(parameters, Side::Visible, 0..self.streams.len(), &mut self.streams, cells);
        let visible = &mut self.pair.visible;
        for (chain, (stream, gaps)) in self.streams.iter_mut().zip(rows.iter().cycle()).enumerate() {
            let (eta, statistics) = (visible.eta.row(chain), visible.statistics.row_mut(chain));
            gaps.clamp(&parameters.visible.layout, eta, Some(stream), statistics);
        }
    }

    /// Draws the missing cells, then the hidden layer.
    pub fn sweep<H: Harmonium>(&mut self, parameters: &Parameters<f64>, rows: &[Gaps]) {
        self.complete::<H>(parameters, rows, None);
        self.pair.resample::<H>(parameters, Side::Hidden, 0..self.streams.len(), &mut self.streams, None);
    }
}
