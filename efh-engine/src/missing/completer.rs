//! Completes rows by one draw from each one's posterior.

use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use super::clamped::Clamped;
use super::{Gaps, Posterior, Route};
use crate::batch::Purpose;
use crate::source::Source;

/// The rows that are completed together.
const BATCH: usize = 32;

/// Receives a row's place in the batch, and its completion.
type Visit<'v> = &'v mut dyn FnMut(usize, &[f64], &[f64]);

pub(crate) struct Completer {
    parameters: Parameters<f64>,
    /// Without it, each row gets one short chain from its observed cells, as training can afford.
    posterior: Option<Posterior>,
    sweeps: usize,
    clamped: Clamped,
    gaps: Vec<Gaps>,
    /// The place of each of the batch's rows among those that were given.
    places: [usize; BATCH],
    cells: Vec<f64>,
}

impl Completer {
    /// For training.
    pub fn new<T: Float>(parameters: &Parameters<T>, route: Route) -> Self {
        let parameters = parameters.converted();
        let posterior = route.is_exact().then(|| Posterior::new(&parameters, route, &Default::default));
        Self::with(parameters, posterior, route)
    }

    pub fn with(parameters: Parameters<f64>, posterior: Option<Posterior>, route: Route) -> Self {
        Self {
            posterior,
            sweeps: if let Route::Chains { sweeps, .. } = route { sweeps } else { 0 },
            clamped: Clamped::new(BATCH, &parameters),
            gaps: (0..BATCH).map(|_| Gaps::new(&parameters.visible.layout)).collect(),
            places: [0; BATCH],
            cells: vec![0.0; BATCH * parameters.visible.layout.columns],
            parameters,
        }
    }

    /// Overwrites the statistics of those of `rows` that are incomplete. A `round` has draws of its own.
    pub fn fill<T: Float>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        (seed, round): (u64, usize),
        mut statistics: ViewMut<'_, T>,
    ) {
        self.parameters.copy_from(parameters);
        self.draw(source, rows, (seed, round), &mut |place, drawn, _| {
            statistics.row_mut(place).iter_mut().zip(drawn).for_each(|(own, &x)| *own = T::from_f64(x));
        });
    }

    /// Visits the place, the statistics and the cells of each incomplete one of `rows`, once completed.
    pub fn draw(
        &mut self,
        source: &Source<'_>,
        rows: &[usize],
        (seed, round): (u64, usize),
        visit: Visit<'_>,
    ) {
        let (columns, mut prepared) = (self.parameters.visible.layout.columns, false);
        for (place, &row) in rows.iter().enumerate() {
            let (cells, chain) = (&mut self.cells[..columns], self.clamped.streams.len());
            if !source.is_incomplete(row, cells) {
                continue;
            }
            let mut stream = Purpose::Completion.stream(seed, round, row);
            self.gaps[chain].set(&self.parameters.visible, cells);
            if let Some(posterior) = &mut self.posterior {
                if !std::mem::replace(&mut prepared, true) {
                    posterior.prepare(&self.parameters);
                }

                let hidden = self.clamped.pair.hidden.statistics.row_mut(chain);
                posterior.draw(&self.parameters, cells, &mut stream, hidden);
            }
            self.places[chain] = place;
            self.clamped.streams.push(stream);
            if chain + 1 == BATCH {
                self.finish_batch(visit);
            }
        }
        if !self.clamped.streams.is_empty() {
            self.finish_batch(visit);
        }
    }

    fn finish_batch(&mut self, visit: Visit<'_>) {
        let Self { parameters, clamped, .. } = self;
        let (gaps, layout) = (&self.gaps[..clamped.streams.len()], &parameters.visible.layout);
        if self.posterior.is_none() {
            clamped.start(parameters, gaps);
            (1..self.sweeps).for_each(|_| clamped.sweep(parameters, gaps));
        }
        let values = &mut self.cells[..gaps.len() * layout.columns];
        clamped.complete(parameters, gaps, values);
        for (chain, (cells, gaps)) in values.chunks_exact_mut(layout.columns).zip(gaps).enumerate() {
            let statistics = clamped.pair.visible.statistics.row(chain);
            for unit in gaps.partial.iter().map(|&index| &layout.units[index]) {
                cells[unit.columns.clone()].copy_from_slice(&statistics[unit.parts[0].clone()]);
            }
            parameters.visible.finish_cells(cells);
            cells.iter_mut().zip(&gaps.cells).filter(|(_, x)| !x.is_nan()).for_each(|(cell, &x)| *cell = x);
            visit(self.places[chain], statistics, cells);
        }
        clamped.streams.clear();
    }
}
