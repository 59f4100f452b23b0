//! The moments of the hybrid joint: the data's marginal times the model's posterior.

use crate::contract::{Harmonium, Side};
use crate::state::{CHUNK, Factors, Pair, Parameters, Source, Sums};

/// The workspace for summing over rows of data in `f64`.
pub(crate) struct Hybrid {
    pub pair: Pair<f64>,
    /// How many rows of `pair` the last chunk filled.
    pub filled: usize,
    /// The total and the scaled weight of each of the last rows, in a model that is conditional on them.
    pub totals: Vec<(f64, f64)>,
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

    /// Adds `scale` times the weighted moments of each row, and returns the weighted sum of the rows'
    /// log-marginals but for log Z.
    pub fn add_moments<H: Harmonium>(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: impl Iterator<Item = usize>,
        scale: f64,
        sums: &mut Sums,
    ) -> f64 {
        let mut total = 0.0;
        self.totals.clear();
        let (mut left, mut chunk) = (rows.peekable(), [0; CHUNK]);
        while left.peek().is_some() {
            let rows = 0..chunk.iter_mut().zip(&mut left).map(|(place, row)| *place = row).count();
            let picked = chunk[rows.clone()].iter().copied();
            let values = &mut self.values[rows.clone()];
            let statistics = self.pair.visible.statistics.view_mut(rows.clone());
            source.read::<H::Visible, _>(&parameters.visible, picked.clone(), &mut self.cells, statistics);
            source.log_bases::<H::Visible, _>(&parameters.visible, picked.clone(), &mut self.cells, values);
            self.pair.add_log_marginals::<H>(parameters, Side::Visible, values);
            for (value, row) in values.iter_mut().zip(picked) {
                total += source.weight(row) * *value;
                *value = source.weight(row) * scale;
            }
            self.pair.take_means::<H>(parameters, Side::Hidden, rows.clone());

            self.filled = rows.len();
            let Pair { visible, hidden } = &self.pair;
            if let Some(position) = parameters.visible.layout.total {
                self.totals.extend(
                    visible
                        .statistics
                        .view(rows.clone())
                        .iter()
                        .map(|row| row[position])
                        .zip(values.iter().copied()),
                );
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
