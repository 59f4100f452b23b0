//! A look at a fixed few rows after each epoch.

use efh_runtime::contract::Side;
use efh_runtime::matrix::Rows;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use crate::batch::{CHUNK, Pair};
use crate::missing::{Completer, Gaps, Route};
use crate::source::Source;

pub(super) struct Monitor<'a, T: Float> {
    source: &'a Source<'a>,
    picked: Vec<usize>,
    /// Draws the missing cells from each epoch's own model, so that a resumed run reports the same.
    completer: Option<Completer>,
    rows: Rows<T>,
    /// For each row, the positions that depend on no missing cell.
    known: Vec<Vec<bool>>,
    /// Each coupled statistic's summed squared deviation over the rows.
    variations: Vec<f64>,
    pair: Pair<T>,
}

impl<'a, T: Float> Monitor<'a, T> {
    pub fn new(parameters: &Parameters<T>, source: &'a Source<'a>) -> Self {
        let (layer, count) = (&parameters.visible, source.counted().min(CHUNK));
        let mut rows = Rows::new(count, layer.layout.width);
        let picked: Vec<_> = source.counted_rows().step_by(source.counted() / count).take(count).collect();
        let mut cells = vec![0.0; layer.layout.columns];
        source.read::<T>(layer, picked.iter().copied(), &mut cells, rows.view_mut(0..count));
        let mut known = vec![vec![true; layer.layout.width]; count];
        let mut completer = source
            .has_gaps()
            .then(|| Completer::new(parameters, Route::Chains { seed: 0, sweeps: 2, integrates: false }));
        if let Some(completer) = &mut completer {
            // Missing cells count towards no error.
            completer.fill::<T>(parameters, source, &picked, (0, 0), rows.view_mut(0..count));
            let (layer, mut gaps) = (layer.converted(), Gaps::new(&layer.layout));
            for (known, &row) in known.iter_mut().zip(&picked) {
                source.read_cells(row, &mut cells);
                gaps.set(&layer, &cells);
                known.clone_from(&gaps.known);
            }
        }
        let variation = |position: usize| {
            let values =
                || (0..count).filter(|&row| known[row][position]).map(|row| rows.row(row)[position].to_f64());
            let mean = values().sum::<f64>() / values().count() as f64;
            values().map(|value| (value - mean).powi(2)).sum()
        };
        let variations = (0..layer.layout.coupled).map(variation).collect();
        Self { source, picked, completer, rows, known, variations, pair: Pair::new(count, parameters) }
    }

    /// The share of the variance that reconstructions leave unexplained, unless a row's score is not finite.
    pub fn reconstruction_error(&mut self, parameters: &Parameters<T>) -> Option<f64> {
        let rows = 0..self.rows.rows();
        if let Some(completer) = &mut self.completer {
            completer.fill::<T>(
                parameters,
                self.source,
                &self.picked,
                (0, 0),
                self.rows.view_mut(rows.clone()),
            );
        }
        self.pair.visible.statistics.values_mut().copy_from_slice(self.rows.values());
        let mut scores = [0.0; CHUNK];
        self.pair.add_log_marginals(parameters, Side::Visible, &mut scores[rows.clone()]);
        self.pair.take_means(parameters, Side::Hidden, rows.clone());
        self.pair.condition_on_means(parameters, Side::Visible, rows.clone());
        self.pair.take_means(parameters, Side::Visible, rows.clone());
        let mut error = 0.0;
        for row in rows {
            let pairs = self
                .rows
                .row(row)
                .iter()
                .zip(self.pair.visible.statistics.row(row))
                .take(self.variations.len());
            let pairs = pairs.zip(&self.known[row]).filter_map(|(pair, known)| known.then_some(pair));
            error += pairs.map(|(&given, &rebuilt)| (given - rebuilt).to_f64().powi(2)).sum::<f64>();
        }
        let variation: f64 = self.variations.iter().sum();
        let finite = error.is_finite() && scores.iter().all(|score| score.is_finite());
        finite.then_some(if variation > 0.0 { error / variation } else { 0.0 })
    }
}
