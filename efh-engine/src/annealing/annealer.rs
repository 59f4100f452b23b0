//! log Z and weighted draws of one model: from the data's pieces, checked against chains from its modes.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, View, ViewMut};
use efh_runtime::numeric::{Draws, Float, log_sum_exp};
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use rand::seq::SliceRandom;

use super::base::Base;
use super::basins::Basins;
use super::path::Path;
use super::results::Evidence;
use super::{Ais, Sketch, Warning};
use crate::batch::{CHUNK, Pair, Purpose, row_work, systematic};
use crate::modes::Modes;
use crate::threads;

/// Unless the program chose the steps, a standard error above this has the run made again, with more work.
const GOOD_ERROR: f64 = 0.1;
/// The steps and the chains of those runs, as multiples of the first one's: while more steps help, and once they do not.
const LONGER: [[usize; 2]; 2] = [[3, 1], [9, 1]];
const WIDER: [[usize; 2]; 2] = [[1, 10], [1, 30]];
/// A longer run has helped if it leaves no more than this share of the error.
const HELPED: f64 = 0.75;
/// The statistics of a row past which there is no room for so many chains.
const WIDEST: usize = 1 << 14;

pub(crate) struct Annealer<'m, T: Float> {
    model: &'m Parameters<T>,
    pub(super) wide: Parameters<f64>,
    sketch: &'m Sketch,
    pub(super) base: Base,
    pub(super) total: f64,
    /// What takes a log Z from the origins to the scale of `log_z`.
    pub(super) offset: f64,
}

/// Visible states whose weights average to Z.
pub(crate) struct Population<T: Float> {
    pub states: Rows<T>,
    pub log_weights: Vec<f64>,
    /// The basin that each lies in.
    pub basins: Vec<usize>,

    pub(super) evidence: Evidence,
}

impl<'m, T: Float> Annealer<'m, T> {
    pub fn new(model: &'m Parameters<T>, sketch: &'m Sketch, total: f64) -> Self {
        let wide = model.converted::<f64>();
        Self { model, offset: wide.exponent_offset(), base: Base::of(sketch, &wide), wide, sketch, total }
    }

    /// Each `run` of one seed has streams of its own.
    pub(super) fn path(&self, base: &Base, ais: &Ais, run: usize) -> Path<'m, T> {
        let streams = (0..ais.chains).map(|chain| Purpose::Annealing.stream(ais.seed, run, chain)).collect();
        Path::new((self.model, &self.wide), base, streams, ais.steps)
    }

    /// Visible states from all over the model, and where so many `sweeps` take them.
    pub fn drift(&self, ais: &Ais, sweeps: usize) -> Result<[Rows<f64>; 2]> {
        let mut path = self.path(&self.base, ais, 1);
        path.forwards(self.total, 0.0)?;
        let before = path.pair.visible.statistics.converted();
        self.sweep(&mut path, Side::Hidden, sweeps);
        Ok([before, path.pair.visible.statistics.converted()])
    }

    /// Where so many sweeps take chains that start from these hidden cells.
    pub fn onwards(&self, cells: &[f64], ais: &Ais, sweeps: usize) -> Population<T> {
        let (mut path, log_weights) = (self.path(&self.base, ais, 2), vec![0.0; ais.chains]);
        path.pair.set_states(self.model, Side::Hidden, cells, &mut log_weights.clone());
        self.sweep(&mut path, Side::Visible, sweeps);
        Population::of(path, log_weights)
    }

    fn sweep(&self, path: &mut Path<'m, T>, first: Side, sweeps: usize) {
        let (model, chains) = (self.model, path.streams.len());
        let groups = path.pair.slice(0..chains).split(CHUNK).zip(path.streams.chunks_mut(CHUNK));
        threads::for_each(
            threads::worth(row_work(model).saturating_mul(chains * sweeps)),
            groups,
            |(mut rows, streams)| {
                (0..sweeps).for_each(|_| rows.sweep(model, first, streams, &mut ()));
            },
        );
    }

    pub(super) fn forwards(&self, mut path: Path<'m, T>) -> Result<Population<T>> {
        let base = path.base_log_z(&self.wide, self.total) + self.offset;
        let log_weights =
            Vec::from_iter(path.forwards(self.total, base)?.into_iter().map(|weight| base + weight));
        Ok(Population::of(path, log_weights))
    }

    /// The search starts from the data's rows and from these visible `states` too.
    pub fn modes(&self, states: &[&Rows<T>]) -> Modes {
        let states = Vec::from_iter(states.iter().map(|states| states.converted()));
        let starts = states.iter().chain([&self.sketch.rows]).map(|rows| rows.view(0..rows.rows()));
        Modes::of((self.model, &self.wide), self.total, &Vec::from_iter(starts))
    }

    /// Whether only one mode matters, as far as a search from the data's rows can tell.
    pub fn has_one_mode(&self) -> bool {
        Basins::<T>::candidates(&self.modes(&[]), f64::NEG_INFINITY).len() < 2
    }

    pub fn run(&self, ais: &Ais) -> Result<Population<T>> {
        let (population, modes) = self.run_unchecked(ais)?;
        self.expect_above(&modes, &population.evidence).map(|()| population)
    }

    pub fn run_unchecked(&self, ais: &Ais) -> Result<(Population<T>, Modes)> {
        let plain = self.forwards(self.path(&self.base, ais, 0))?;
        let modes = self.modes(&[&plain.states]);
        let corrected = |plain: Population<T>, ais: &Ais| -> Result<_> {
            Ok(Basins::of(self, &modes, plain.evidence.value, ais)?.correct(&plain))
        };
        let may_widen =
            ais.adds_chains && self.model.visible.layout.width + self.model.hidden.layout.width <= WIDEST;
        let (mut found, mut longer, mut wider, mut helps) =
            (corrected(plain, ais)?, LONGER.iter(), WIDER.iter(), true);
        while ais.is_automatic && found.evidence.standard_error > GOOD_ERROR {
            // Where a chain's weight depends on the mode that it ends in, only more chains help.
            let next = if helps || !may_widen { longer.next() } else { wider.next() };
            let Some([steps, chains]) = next else { break };
            let ais = Ais { steps: steps * ais.steps, chains: chains * ais.chains, ..*ais };
            let again = corrected(self.forwards(self.path(&self.base, &ais, 0))?, &ais)?;
            helps = *chains == 1 && again.evidence.standard_error < HELPED * found.evidence.standard_error;
            found = again;
        }
        Ok((found, modes))
    }

    pub(super) fn expect_above(&self, modes: &Modes, evidence: &Evidence) -> Result<()> {
        // The bound is tight for independent units, where rounding is the only error.
        let (bound, Evidence { value, standard_error, .. }) = (modes.bound() + self.offset, evidence);
        if value + 4.0 * standard_error + 0.01 + 1e-6 * value.abs() >= bound {
            return Ok(());
        }
        let cause =
            format!("annealing gives a log Z of {value:.4}, but {}", Warning::BelowLowerBound { bound });
        Err(Error::new(ErrorKind::Diverged, cause, "use more steps and chains"))
    }

    /// The hidden cells and the basins of `count` rows, drawn about the states in proportion to their weights.
    pub fn resample(&self, population: &Population<T>, count: usize, seed: u64) -> (Vec<f64>, Vec<usize>) {
        let (layer, mut pair) = (&self.model.hidden, Pair::new(count, self.model));
        let mut streams = Vec::from_iter((0..count).map(|row| Purpose::Resampling.stream(seed, 0, row)));
        let (mut picked, mut cells) =
            (population.pick(count, streams[0].uniform()), vec![0.0; count * layer.layout.columns]);
        picked.shuffle(&mut streams[0]);
        for (row, &state) in picked.iter().enumerate() {
            pair.visible.statistics.row_mut(row).copy_from_slice(population.states.row(state));
        }
        pair.condition(self.model, Side::Hidden, 0..count);

        let wanted = ViewMut { values: &mut cells[..], stride: layer.layout.columns };
        layer.draws(
            pair.hidden.eta.view(0..count),
            &mut streams,
            pair.hidden.statistics.view_mut(0..count),
            Some(wanted),
        );
        layer.finish_cells(&mut cells);
        (cells, picked.into_iter().map(|state| population.basins[state]).collect())
    }
}

impl<T: Float> Population<T> {
    fn of(path: Path<'_, T>, log_weights: Vec<f64>) -> Self {
        let (states, basins) = (path.pair.visible.statistics, vec![0; log_weights.len()]);
        Self { states, basins, evidence: Evidence::of(&log_weights), log_weights }
    }
    pub(super) fn view(&self) -> View<'_, T> {
        self.states.view(0..self.log_weights.len())
    }

    pub fn has_few_effective_states(&self) -> bool {
        self.evidence.warnings().contains(&Warning::FewEffectiveSamples)
    }

    /// Each basin gets its share to within one state.
    fn pick(&self, count: usize, phase: f64) -> Vec<usize> {
        let (mut order, log_sum) = (Vec::from_iter(0..self.basins.len()), log_sum_exp(&self.log_weights));
        order.sort_by_key(|&state| self.basins[state]);
        let shares = Vec::from_iter(order.iter().map(|&state| (self.log_weights[state] - log_sum).exp()));
        systematic(&shares, count, phase).into_iter().map(|place| order[place]).collect()
    }
}
