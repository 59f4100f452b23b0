//! Σᵢ log p(xᵢ given the other columns), from the free energy of every row that differs in one cell.

use efh_runtime::contract::Side;
use efh_runtime::matrix::Rows;
use efh_runtime::numeric::{Float, log_sum_exp};
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};

use super::scorer::{Pass, Scorer};
use super::workers::{Out, fill};
use crate::batch::{CHUNK, Pair};
use crate::kernels::{Nonzeros, multiply_sparse};
use crate::missing::Inference;
use crate::source::Raw;

/// Trying every value of every unit costs at least as much as this many products with W, or one for each unit.
const PRODUCTS: usize = 16;

/// The workspace for trying other values of one unit in a chunk of rows.
pub(super) struct Alternatives<T: Float> {
    changes: Nonzeros<T>,
    eta: Rows<T>,
    statistics: Vec<f64>,
}

impl<T: Float> Alternatives<T> {
    pub fn new(parameters: &Parameters<T>) -> Self {
        let largest = parameters.visible.layout.largest_unit;
        Self {
            changes: Nonzeros::with_capacity(CHUNK, CHUNK * largest),
            eta: Rows::new(CHUNK, parameters.hidden.layout.width),
            statistics: vec![0.0; largest],
        }
    }
}

impl<T: Float> Scorer<'_, T> {
    pub fn pseudo_likelihoods(&mut self, rows: Raw<'_>, scores: &mut [f64]) -> Result<()> {
        let (source, parameters) = (self.source(Side::Visible, rows)?, self.parameters);
        let units = &parameters.visible.layout.units;
        if let Some(unit) = units.iter().find(|unit| unit.states().is_none()) {
            return Err(Error::new(
                ErrorKind::Unavailable,
                format!(
                    "the pseudo-likelihood sums over each unit's values, and {} has infinitely many",
                    unit.family.name
                ),
                "use the log-likelihood or the free energy",
            ));
        }
        source.expect_observed(
            0..parameters.visible.layout.columns,
            "the pseudo-likelihood needs whole rows",
        )?;
        let (workers, _) = self.plan(&source, Inference::Exact, Pass::Dense(units.len().min(PRODUCTS)))?;
        for worker in &mut *workers {
            worker.alternatives.get_or_insert_with(|| Alternatives::new(parameters));
        }
        fill(workers, source.rows(), 1, Out::RowMajor(scores), &|worker, rows, scores| {
            let (places, mut own) =
                (worker.load(parameters, Side::Visible, &source, rows.clone()), [0.0; CHUNK]);
            worker.condition(parameters, Side::Hidden, places.clone());
            parameters.hidden.add_log_partitions(worker.pair.hidden.eta.view(places.clone()), &mut own);
            worker.log_bases(parameters, Side::Visible, &source, rows, scores);
            let work = worker.alternatives.get_or_insert_with(|| Alternatives::new(parameters));
            for unit in units {
                let mut totals = [f64::NEG_INFINITY; CHUNK];
                for state in 0..unit.states().unwrap_or(0) {
                    let gains = gains(parameters, &worker.pair, unit, unit.state(state), places.len(), work);
                    places
                        .clone()
                        .for_each(|row| totals[row] = log_sum_exp(&[totals[row], gains[row] - own[row]]));
                }
                scores.iter_mut().zip(totals).for_each(|(score, total)| *score -= total);
            }
        })?;
        source.add_log_densities_in_bins(&parameters.visible.layout, 1.0, scores);
        Ok(())
    }
}

/// ln r + θ·(f − the row's f) + Σ B(λ̂) for each loaded row, with the unit set to `cell`.
fn gains<T: Float>(
    Parameters { visible, hidden, .. }: &Parameters<T>,
    pair: &Pair<T>,
    unit: &Unit,
    cell: f64,
    rows: usize,
    work: &mut Alternatives<T>,
) -> [f64; CHUNK] {
    let mut gains = [unit.family.log_base(&[cell]); CHUNK];
    unit.statistics(&[cell], &mut work.statistics);
    work.changes.clear();
    for (row, gain) in gains[..rows].iter_mut().enumerate() {
        for (position, statistic) in unit.positions().zip(&work.statistics) {
            let own = pair.visible.statistics.row(row)[position].to_f64();
            // A cell that stands for a mean is set against its mirror image, as in scikit-learn.
            let change = if unit.family.takes_means() { cell * (1.0 - 2.0 * own) } else { statistic - own };
            *gain += change * visible.bias[position].to_f64();
            if change != 0.0 && position < visible.layout.coupled {
                work.changes.push(position as u32, Float::from_f64(change));
            }
        }
        work.changes.end_row();
        work.eta.row_mut(row).copy_from_slice(pair.hidden.eta.row(row));
    }
    multiply_sparse(&work.changes, &hidden.incoming, work.eta.view_mut(0..rows));
    hidden.add_log_partitions(work.eta.view(0..rows), &mut gains);
    gains
}
