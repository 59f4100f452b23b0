//! The conservative likelihood of RAISE (Burda, Grosse and Salakhutdinov, 2015).

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use super::basins::Basins;
use super::results::{Average, Evidence};
use super::{Ais, Annealer, Estimate, Sketch};
use crate::batch::CHUNK;
use crate::data::Dataset;
use crate::model::{Model, stored};
use crate::progress::Task;
use crate::source::{Input, Source};

/// The run that looks for modes has so many times fewer steps.
const SHORTER: usize = 10;
/// That run shows no progress, so its steps are bounded.
const MOST_SCOUTING: usize = 10_000;

impl Model {
    pub fn reverse_anneal(&self, train: &Dataset, test: &Dataset, ais: &Ais) -> Result<Estimate> {
        self.expect_annealable(ais)?;
        stored!(&self.parameters, own => self.reverse_anneal_in(own, train, test, ais))
    }

    fn reverse_anneal_in<T: Float>(
        &self,
        parameters: &Parameters<T>,
        train: &Dataset,
        test: &Dataset,
        ais: &Ais,
    ) -> Result<Estimate> {
        let (train, source) =
            (self.source(Side::Visible, train.raw())?, self.source(Side::Visible, test.raw())?);
        let layer = &parameters.visible;
        source.expect_observed(0..layer.layout.columns, "a chain starts from a whole row")?;
        let unnormalised = -test.mean_of(self.free_energies(test)?.as_slice());

        let sketch = Sketch::of(parameters, &train)?;
        let mut annealer = Annealer::new(parameters, &sketch, 0.0);
        let mut path = annealer.path(&annealer.base, ais, 0);
        let rows = evenly_spaced(&source, (ais.chains / ais.chains_per_row).max(2));
        let chains_of = |group: usize| group * ais.chains / rows.len()..(group + 1) * ais.chains / rows.len();
        let (mut cells, mut totals) = (vec![0.0; layer.layout.columns], Vec::new());
        let states = &mut path.pair.visible.statistics;
        for (group, &row) in rows.iter().enumerate() {
            for chain in chains_of(group) {
                source.read(layer, row..row + 1, &mut cells, states.view_mut(chain..chain + 1));
            }
            totals.push(layer.layout.total.map_or(0.0, |at| states.row(chains_of(group).start)[at].to_f64()));
        }
        annealer.total = totals[0];
        // Rows that are far from the model do not lead to its modes, and a short run forwards does.
        let short = Ais {
            chains: ais.chains.min(CHUNK),
            steps: ais.steps.div_ceil(SHORTER).min(MOST_SCOUTING),
            seed: !ais.seed,
            ..*ais
        };
        let scouts = {
            let _preparation = Task::hidden();
            annealer.forwards(annealer.path(&annealer.base, &short, 1))?
        };
        let modes = annealer.modes(&[states, &scouts.states]);

        let (log_weights, mut effective_size) = (path.backwards()?, 0.0);
        let mut log_zs = Vec::new();
        for (group, &total) in totals.iter().enumerate() {
            let average = Average::of(&log_weights[chains_of(group)]);
            effective_size += average.effective_size;
            // The ratios of pieces are averaged as they stand, and the inverse of a mean is too high by its relative variance.
            let excess = if sketch.pieces.is_some() {
                Evidence::of(&log_weights[chains_of(group)]).standard_error.powi(2)
            } else {
                0.0
            };
            log_zs.push(
                path.base_log_z(&annealer.wide, total) - average.log_mean - excess.max(0.0).ln_1p()
                    + annealer.offset,
            );
        }
        let (log_z, standard_error) = match (&sketch.pieces, Evidence::of(&log_zs)) {
            // A row's chains find its cluster's mass over the base's share of it, and those ratios average to Z.
            (Some(_), Evidence { value, standard_error, .. }) => (value, standard_error),
            _ => fitted_at(&totals, &log_zs, source.mean_total(&layer.layout)),
        };
        // Each row has one effective sample however poor its weights, so only the others are evidence.
        let (chains, spare) = (ais.chains - rows.len(), effective_size - rows.len() as f64);
        let mut evidence = Evidence { value: log_z, standard_error, effective_size: spare, chains };
        // A row's chains see only its own basin. The basins and the bound are those of one total.
        let alike = Vec::from_iter(
            log_zs.iter().zip(&totals).filter(|(_, total)| **total == totals[0]).map(|own| *own.0),
        );
        let mut bounded =
            Evidence { value: if alike.len() == log_zs.len() { log_z } else { mean(&alike) }, ..evidence };
        // Their streams are not those of `anneal`, which this estimate is to check.
        let basins = Basins::of(&annealer, &modes, bounded.value, &ais.clone().seed(!ais.seed))?;
        let mut is_settled = false;
        if let Some(own) = basins.evidence().filter(|_| alike.len() == log_zs.len()) {
            let noise = 2.0 * own.standard_error.hypot(standard_error);
            let is_close = own.value - log_z > -2.0 * noise;
            // The search for these basins began from the short run too, which then has nothing to add but its noise.
            is_settled = is_close && basins.are_sharper(&own, &scouts.evidence);
            if own.value - log_z > noise || basins.are_sharper(&own, &evidence) && is_close {
                (evidence, bounded, effective_size) = (own, own, own.effective_size);
            }
        }
        // Annealing forwards errs low, so a value that is clearly below that of even a short run is wrong.
        let lead = scouts.evidence.value - evidence.value;
        if alike.len() == log_zs.len()
            && !is_settled
            && lead > 3.0 * scouts.evidence.standard_error.hypot(evidence.standard_error)
        {
            (evidence, bounded, effective_size) =
                (scouts.evidence, scouts.evidence, scouts.evidence.effective_size);
        }
        annealer.expect_above(&modes, &bounded)?;
        Ok(Estimate {
            mean: unnormalised - evidence.value,
            standard_error: evidence.standard_error,
            effective_sample_size: effective_size,
            is_exact: false,
            warnings: evidence.warnings(),
        })
    }
}

/// log Z at the total `at`, and its standard error, from a straight line through the chosen rows' values.
/// log Z grows with the total, so their plain mean would carry the chance of which rows were chosen.
fn fitted_at(totals: &[f64], log_zs: &[f64], at: f64) -> (f64, f64) {
    let (centre, level, count) = (mean(totals), mean(log_zs), totals.len() as f64);
    let pairs = || totals.iter().zip(log_zs).map(|(total, log_z)| (total - centre, log_z - level));
    let variation: f64 = pairs().map(|(total, _)| total * total).sum();
    let (slope, leverage, fitted) = match variation > 0.0 && count > 2.0 {
        true => (
            pairs().map(|(total, log_z)| total * log_z).sum::<f64>() / variation,
            (at - centre).powi(2) / variation,
            2.0,
        ),
        false => (0.0, 0.0, 1.0),
    };
    let variance =
        pairs().map(|(total, log_z)| (log_z - slope * total).powi(2)).sum::<f64>() / (count - fitted);
    (level + slope * (at - centre), (variance * (1.0 / count + leverage)).sqrt())
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The rows at the middles of `count` equal shares of the weight. A row may come more than once.
fn evenly_spaced(source: &Source<'_>, count: usize) -> Vec<usize> {
    let share = source.counted_rows().map(|row| source.weight(row)).sum::<f64>() / count as f64;
    let (mut rows, mut reached) = (Vec::with_capacity(count), 0.0);
    for row in source.counted_rows() {
        reached += source.weight(row);
        while rows.len() < count && (rows.len() as f64 + 0.5) * share <= reached {
            rows.push(row);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_log_z_that_is_linear_in_the_total_is_found_without_error() {
        let (log_z, error) = super::fitted_at(&[1.0, 2.0, 6.0], &[5.0, 7.0, 15.0], 10.0);
        assert!((log_z - 23.0).abs() < 1e-12 && error < 1e-12);
    }
}
