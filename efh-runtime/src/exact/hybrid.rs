//! The moments of the hybrid joint: the data's marginal times the model's posterior.

use crate::contract::{Harmonium, Side};
use crate::state::{CHUNK, Factors, Pair, Parameters, Source, Sums, chunks};

/// The workspace for summing over rows of data in `f64`.
pub(crate) struct Hybrid {
    pub pair: Pair<f64>,
    /// How many rows of `pair` the last chunk filled.
    pub filled: usize,
    /// The totals of the last rows, in a model that is conditional on them.
    pub totals: Vec<f64>,
    factors: Factors<f64>,
    cells: Vec<f64>,
    values: Vec<f64>,
}

impl Hybrid {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let (visible, hidden) = (&parameters.visible.layout, &parameters.hidden.layout);
        Self {
            pair: Pair::new(CHUNK, parameters),
            filled: 0,
            totals: Vec::new(),
            factors: Factors::new(CHUNK, visible, hidden, visible.kernel),
            cells: vec![0.0; visible.columns],
            values: vec![0.0; CHUNK],
        }
    }

    /// Adds `scale` times the moments of each row, and returns the rows' summed log-marginals but for log Z.
    pub fn add_moments<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        (count, row_at): (usize, impl Fn(usize) -> usize),
        scale: f64,
        sums: &mut Sums,
    ) -> f64 {
        let mut total = 0.0;
        self.totals.clear();
        for chunk in chunks(count, CHUNK) {
            let (rows, picked) = (0..chunk.len(), chunk.map(&row_at));
            let values = &mut self.values[rows.clone()];
            let statistics = self.pair.visible.statistics.view_mut(rows.clone());
            source.read::<H::Visible, _>(&parameters.visible, picked.clone(), &mut self.cells, statistics);
            source.log_bases::<H::Visible, _>(&parameters.visible, picked, &mut self.cells, values);
            self.pair.add_log_marginals::<H>(parameters, Side::Visible, values);
            total += values.iter().sum::<f64>();
            self.pair.take_means::<H>(parameters, Side::Hidden, rows.clone());
            values.fill(scale);
            self.filled = rows.len();
            let Pair { visible, hidden } = &self.pair;
            if let Some(position) = parameters.visible.layout.total {
                self.totals.extend(visible.statistics.view(rows.clone()).iter().map(|row| row[position]));
            }
            sums.add(
                &mut self.factors,
                visible.statistics.view(rows.clone()),
                hidden.statistics.view(rows),
                values,
            );
        }
        total
    }
}
