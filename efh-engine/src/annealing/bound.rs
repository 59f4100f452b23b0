//! A proven lower bound on log Z, which exposes a mode that the chains never found.
//!
//! For independent hidden units with any parameters b and means m, Jensen's inequality gives
//! log Z ≥ Σ A(θ + W m) + (λ − b)·m + Σ B(b). One hidden state is the limit of large b, and unlike a state's
//! density the bound also holds for continuous units. Alternating conditional means never lowers it.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, dot};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use crate::batch::{CHUNK, PUSHES, Pair};
use crate::source::Source;

const CLIMBS: usize = 25;
/// The share of the terms' size that is given up, so that their rounding cannot raise the bound.
const ROUNDING: f64 = 1e-9;

pub(super) struct Search {
    parameters: Parameters<f64>,
    pair: Pair<f64>,
    total: f64,
    best: f64,
}

impl Search {
    /// The best bound about the origins, from the chains' visible states, the data and the extremes.
    pub fn run<T: Float>(model: &Parameters<T>, total: f64, chains: &Rows<T>, data: &Source<'_>) -> f64 {
        let parameters = model.converted();
        let mut search =
            Self { pair: Pair::new(CHUNK, &parameters), parameters, total, best: f64::NEG_INFINITY };
        let rows = search.start_at_chains(chains);
        search.climb(rows);
        let rows = search.start_at_data(data);
        search.climb(rows);
        for push in PUSHES {
            search.pair.start_at_extremes(&search.parameters, Side::Hidden, push);
            search.climb(CHUNK);
        }
        search.best
    }

    fn start_at_chains<T: Float>(&mut self, chains: &Rows<T>) -> usize {
        let rows = chains.rows().min(CHUNK);
        let states = self.pair.visible.statistics.values_mut().iter_mut().zip(chains.values());
        states.for_each(|(wide, own)| *wide = own.to_f64());
        self.pair.condition(&self.parameters, Side::Hidden, 0..rows);
        rows
    }

    fn start_at_data(&mut self, data: &Source<'_>) -> usize {
        let layer = &self.parameters.visible;
        let (mut cells, mut rows) = (vec![0.0; layer.layout.columns], 0);
        for row in data.counted_rows().step_by(data.counted().div_ceil(CHUNK).max(1)).take(CHUNK) {
            if !data.is_incomplete(row, &mut cells) {
                let statistics = self.pair.visible.statistics.view_mut(rows..rows + 1);
                data.read::<f64>(layer, row..row + 1, &mut cells, statistics);
                rows += 1;
            }
        }
        if rows > 0 {
            self.pair.condition(&self.parameters, Side::Hidden, 0..rows);
        }
        rows
    }

    /// Climbs from the hidden parameters in the first rows, and keeps the best bound on the way.
    fn climb(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        let (parameters, pair, rows) = (&self.parameters, &mut self.pair, 0..count);
        for climb in 0..=CLIMBS {
            pair.take_means(parameters, Side::Hidden, rows.clone());
            pair.set_totals(parameters, rows.clone(), self.total);
            pair.condition_on_means(parameters, Side::Visible, rows.clone());
            // A start may carry another total.
            if climb > 0 {
                self.best = self.best.max(best_bound(parameters, pair, count));
            }
            pair.take_means(parameters, Side::Visible, rows.clone());
            pair.condition_on_means(parameters, Side::Hidden, rows.clone());
        }
    }
}

fn best_bound(parameters: &Parameters<f64>, pair: &Pair<f64>, rows: usize) -> f64 {
    let Parameters { visible, hidden, .. } = parameters;
    let mut terms = [[0.0; CHUNK]; 3];
    visible.add_log_partitions(pair.visible.eta.view(0..rows), &mut terms[0][..rows]);
    hidden.add_log_partitions(pair.hidden.eta.view(0..rows), &mut terms[1][..rows]);
    hidden.add_bias_terms(pair.hidden.statistics.view(0..rows), &mut terms[2][..rows]);
    let bound = |row: usize| {
        let own = dot(&pair.hidden.eta.row(row)[hidden.layout.statistics()], pair.hidden.statistics.row(row));
        let terms = [terms[0][row], terms[1][row], terms[2][row], -own];
        terms.iter().map(|term| term - ROUNDING * term.abs()).sum::<f64>()
    };
    (0..rows).map(bound).filter(|bound| bound.is_finite()).fold(f64::NEG_INFINITY, f64::max)
}
