//! The moments of the hybrid joint: the data's marginal times the model's posterior.

use crate::Result;
use crate::contract::{Harmonium, Side};
use crate::missing::{Inference, Job, StateSums};
use crate::numeric::Float;
use crate::state::{CHUNK, Factors, Pair, Parameters, Source, Sums};

/// The workspace for summing over rows of data in `f64`.
pub(crate) struct Hybrid {
    pub pair: Pair<f64>,
    /// How many rows of `pair` the last chunk filled.
    pub filled: usize,
    /// The total and the scaled weight of each of the last rows, where Z depends on the total.
    pub totals: Vec<(f64, f64)>,
    factors: Factors<f64>,
    cells: Vec<f64>,
    values: Vec<f64>,
    /// Made when the first incomplete row is met.
    incomplete: Option<Box<StateSums>>,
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
            incomplete: None,
        }
    }

    /// Refuses incomplete rows that cannot be summed over exactly. Only a source that passes may be added.
    pub fn expect_exact<H: Harmonium, T: Float>(
        parameters: &Parameters<T>,
        source: &Source<'_>,
    ) -> Result<()> {
        Job::of(parameters, source, None).route::<H>(Inference::Exact).map(drop)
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
        let scaling_total =
            parameters.visible.layout.total.filter(|_| parameters.visible.layout.total_scales_lambda);
        let (mut left, mut chunk) = (rows.peekable(), [0; CHUNK]);
        let (mut gapped, mut prepared) = ([0; CHUNK], false);
        while left.peek().is_some() {
            let (mut complete, mut incomplete) = (0, 0);
            for row in left.by_ref().take(CHUNK) {
                if source.is_incomplete(row, &mut self.cells) {
                    (gapped[incomplete], incomplete) = (row, incomplete + 1);
                } else {
                    (chunk[complete], complete) = (row, complete + 1);
                }
            }
            self.filled = complete + incomplete;
            for (place, &row) in (complete..).zip(&gapped[..incomplete]) {
                let states = self.incomplete.get_or_insert_with(|| Box::new(StateSums::new(parameters)));
                if !std::mem::replace(&mut prepared, true) {
                    states.posterior.prepare::<H>(parameters);
                }
                source.read_cells(row, &mut self.cells);
                let weight = source.weight(row);
                total += weight * states.add::<H>(parameters, &self.cells, weight * scale, sums);
                self.pair.hidden.statistics.row_mut(place).copy_from_slice(&states.posterior.hidden_mean);
                if let Some(position) = scaling_total {
                    self.totals.push((states.posterior.gaps.observed[position], weight * scale));
                }
            }
            if complete == 0 {
                continue;
            }
            let rows = 0..complete;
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

            let Pair { visible, hidden } = &self.pair;
            if let Some(position) = scaling_total {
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
        if let (Some(states), true) = (&mut self.incomplete, prepared) {
            states.flush(sums);
        }
        total
    }
}
