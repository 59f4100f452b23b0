//! The memory in which a chunk of states is weighed.

use crate::contract::{Harmonium, Side};
use crate::kernels::Segment;
use crate::state::{CHUNK, Factors, Pair, Parameters, Sums};

/// What a sum is over.
#[derive(Clone, Copy)]
pub(super) struct Summand<'a> {
    pub parameters: &'a Parameters<f64>,
    pub side: Side,
    pub total: f64,
    /// The model's formulas. As pointers, they let the loops around them be compiled once.
    weigh: fn(Summand<'_>, &mut Workspace, usize),
}

/// Sets the first rows of a side to their conditional means.
pub(super) type TakeMeans = fn(&mut Pair<f64>, &Parameters<f64>, Side, std::ops::Range<usize>);

impl<'a> Summand<'a> {
    pub fn new<H: Harmonium>(parameters: &'a Parameters<f64>, side: Side, total: f64) -> Self {
        let weigh = |Summand { parameters, side, total, .. }: Summand<'_>, space: &mut Workspace, rows| {
            let weights = &mut space.weights[..rows];
            space.pair.set_states::<H>(parameters, side, &space.cells, weights);
            space.pair.set_totals(parameters, 0..rows, total);
            space.pair.add_log_marginals::<H>(parameters, side, weights);
        };
        Self { parameters, side, total, weigh }
    }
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
            cells: vec![0.0; CHUNK * parameters.halves(side).0.layout.columns],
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
        let columns = summand.parameters.halves(summand.side).0.layout.columns;
        states.zip(self.cells.chunks_exact_mut(columns)).for_each(|(number, cells)| write(number, cells));
        (summand.weigh)(summand, self, self.rows);
        &mut self.weights[..self.rows]
    }

    /// Adds the moments of the last states, with the weights that were left in place of their log-marginals.
    pub fn add_moments(&mut self, summand: Summand<'_>, take_means: TakeMeans, sums: &mut Sums) {
        take_means(&mut self.pair, summand.parameters, summand.side.other(), 0..self.rows);
        let [visible, hidden] =
            [&self.pair.visible, &self.pair.hidden].map(|batch| batch.statistics.view(0..self.rows));
        sums.add(&mut self.factors, visible, hidden, &self.weights[..self.rows]);
    }
}
