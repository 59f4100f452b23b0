//! The memory in which a chunk of states is weighed.

use efh_runtime::contract::Side;
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::Segment;

use crate::batch::{CHUNK, Factors, Pair};

/// What a sum is over.
#[derive(Clone, Copy)]
pub(super) struct Summand<'a> {
    pub parameters: &'a Parameters<f64>,
    pub side: Side,
    pub total: f64,
}

pub(super) struct Workspace {
    pair: Pair<f64>,
    factors: Factors<f64>,
    cells: Vec<f64>,
    weights: Vec<f64>,
    rows: usize,
}

impl Workspace {
    pub fn new(parameters: &Parameters<f64>, side: Side) -> Self {
        let (visible, hidden) = (&*parameters.visible.layout, &*parameters.hidden.layout);
        Self {
            pair: Pair::new(CHUNK, parameters),
            factors: Factors::new(CHUNK, visible, hidden, side.order(&*visible.segments, Segment::ANY).0),
            cells: vec![0.0; CHUNK * parameters.layers(side).0.layout.columns],
            weights: vec![0.0; CHUNK],
            rows: 0,
        }
    }

    /// The unnormalised log-marginals of up to [`CHUNK`] states, whose cells `write` gives.
    pub fn weigh(
        &mut self,
        summand: Summand<'_>,
        states: std::ops::Range<usize>,
        write: &dyn Fn(usize, &mut [f64]),
    ) -> &mut [f64] {
        self.rows = states.len();
        let columns = summand.parameters.layers(summand.side).0.layout.columns;
        states.zip(self.cells.chunks_exact_mut(columns)).for_each(|(number, cells)| write(number, cells));
        let (Summand { parameters, side, total }, weights) = (summand, &mut self.weights[..self.rows]);
        self.pair.set_states(parameters, side, &self.cells, weights);
        self.pair.set_totals(parameters, 0..self.rows, total);
        self.pair.add_log_marginals(parameters, side, weights);
        weights
    }

    /// Adds the moments of the last states, with the weights that were left in place of their log-marginals.
    pub fn add_moments(&mut self, summand: Summand<'_>, sums: &mut Sums) {
        self.pair.take_means(summand.parameters, summand.side.other(), 0..self.rows);
        let [visible, hidden] =
            [&self.pair.visible, &self.pair.hidden].map(|batch| batch.statistics.view(0..self.rows));
        self.factors.add_to(sums, visible, hidden, &self.weights[..self.rows]);
    }
}
