//! log Z and weighted draws of one model: from the data's base rates, checked against chains from its modes.

use efh_runtime::contract::Side;
use efh_runtime::matrix::{Rows, View, ViewMut};
use efh_runtime::numeric::{Draws, Float};
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use rand::seq::SliceRandom;

use super::basins::Basins;
use super::path::Path;
use super::results::{Average, Evidence};
use super::{Ais, Warning};
use crate::batch::{CHUNK, Pair, Purpose};
use crate::feed::Baseline;
use crate::modes::Modes;
use crate::source::Source;

/// Unless the program chose the steps, a standard error above this makes a run so many times as long, up to twice.
const GOOD_ERROR: f64 = 0.1;
const LONGER: usize = 3;

pub(crate) struct Annealer<'m, T: Float> {
    model: &'m Parameters<T>,
    pub(super) wide: Parameters<f64>,
    /// The biases of independent units with the data's moments.
    base: [Vec<f64>; 2],
    /// Some whole rows of the data.
    rows: Rows<T>,
    pub(super) total: f64,
    /// What takes a log Z from the origins to the scale of `log_z`.
    pub(super) offset: f64,
}

/// Visible states whose weights average to Z.
pub(crate) struct Population<T: Float> {
    pub(super) states: Rows<T>,
    pub(super) log_weights: Vec<f64>,
    /// The basin that each lies in.
    pub(super) basins: Vec<usize>,
    pub(super) evidence: Evidence,
}

impl<'m, T: Float> Annealer<'m, T> {
    pub fn new(model: &'m Parameters<T>, data: &Source<'_>, total: f64) -> Result<Self> {
        let mut base = Baseline::of::<T>(model, data)?.independent;
        base.move_origin(&model.visible.origin);
        let (layer, mut cells) = (&model.visible, vec![0.0; model.visible.layout.columns]);
        let spaced = data.counted_rows().step_by(data.counted().div_ceil(CHUNK).max(1));
        let whole = Vec::from_iter(spaced.filter(|&row| !data.is_incomplete(row, &mut cells)));
        let mut rows = Rows::new(whole.len(), layer.layout.width);
        data.read::<T>(layer, whole.iter().copied(), &mut cells, rows.view_mut(0..whole.len()));
        let (wide, base) = (model.converted::<f64>(), [base.visible.bias, base.hidden.bias]);
        Ok(Self { model, offset: wide.exponent_offset(), wide, base, rows, total })
    }

    /// From the `base` biases, or else from the data's. Each `run` of one seed has streams of its own.
    pub(super) fn path(&self, base: Option<[&[f64]; 2]>, ais: &Ais, run: usize) -> Path<'m, T> {
        let streams = (0..ais.chains).map(|chain| Purpose::Annealing.stream(ais.seed, run, chain)).collect();
        Path::new(self.model, base.unwrap_or([&self.base[0], &self.base[1]]), streams, ais.steps)
    }

    pub(super) fn forwards(&self, mut path: Path<'m, T>) -> Result<Population<T>> {
        let base = path.base_log_z(&self.wide, self.total) + self.offset;
        let log_weights =
            Vec::from_iter(path.forwards(self.total, base)?.into_iter().map(|weight| base + weight));
        Ok(Population::new(path.pair.visible.statistics, log_weights))
    }

    /// The search starts from the data's rows and from these visible `states` too.
    pub fn modes(&self, states: &Rows<T>) -> Modes {
        let starts = Vec::from_iter([states, &self.rows].map(|rows| rows.view(0..rows.rows())));
        Modes::of(&self.wide, self.total, &starts)
    }

    /// Whether only one mode matters, as far as a search from the data's rows can tell.
    pub fn has_one_mode(&self) -> bool {
        Basins::<T>::candidates(&self.modes(&Rows::new(0, self.rows.stride())), f64::NEG_INFINITY).len() < 2
    }

    pub fn run(&self, ais: &Ais) -> Result<Population<T>> {
        let (mut ais, mut plain) = (ais.clone(), self.forwards(self.path(None, ais, 0))?);
        let modes = self.modes(&plain.states);
        let basins = Basins::of(self, &modes, plain.evidence.value, &ais)?;
        for _ in 0..if ais.is_automatic { 2 } else { 0 } {
            if basins.correct(&plain).evidence.standard_error > GOOD_ERROR {
                ais.steps *= LONGER;
                plain = self.forwards(self.path(None, &ais, 0))?;
            }
        }
        let population = basins.correct(&plain);
        self.expect_above(&modes, &population.evidence).map(|()| population)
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

    /// The cells and the basins of `count` rows, drawn about the states in proportion to their weights.
    pub fn resample(&self, population: &Population<T>, count: usize, seed: u64) -> (Vec<f64>, Vec<usize>) {
        let (layer, mut pair) = (&self.model.visible, Pair::new(count, self.model));
        let mut streams = Vec::from_iter((0..count).map(|row| Purpose::Resampling.stream(seed, 0, row)));
        let (mut picked, mut cells) =
            (population.pick(count, streams[0].uniform()), vec![0.0; count * layer.layout.columns]);
        picked.shuffle(&mut streams[0]);
        for (row, &state) in picked.iter().enumerate() {
            pair.visible.statistics.row_mut(row).copy_from_slice(population.states.row(state));
        }
        pair.condition(self.model, Side::Hidden, 0..count);
        pair.take_draws(self.model, Side::Hidden, 0..count, &mut streams);
        pair.condition(self.model, Side::Visible, 0..count);
        let wanted = ViewMut { values: &mut cells[..], stride: layer.layout.columns };
        layer.draws(
            pair.visible.eta.view(0..count),
            &mut streams,
            pair.visible.statistics.view_mut(0..count),
            Some(wanted),
        );
        layer.finish_cells(&mut cells);
        (cells, picked.into_iter().map(|state| population.basins[state]).collect())
    }
}

impl<T: Float> Population<T> {
    fn new(states: Rows<T>, log_weights: Vec<f64>) -> Self {
        Self { states, basins: vec![0; log_weights.len()], evidence: Evidence::of(&log_weights), log_weights }
    }

    pub(super) fn view(&self) -> View<'_, T> {
        self.states.view(0..self.log_weights.len())
    }

    /// Systematic resampling, basin by basin. Uneven weights would leave copies of a few states, so within a basin
    /// the states then count alike.
    fn pick(&self, count: usize, phase: f64) -> Vec<usize> {
        let mut order =
            Vec::from_iter((0..self.basins.len()).filter(|&state| self.log_weights[state].is_finite()));
        order.sort_by_key(|&state| self.basins[state]);
        let mut shares = Vec::new();
        for basin in order.chunk_by(|&a, &b| self.basins[a] == self.basins[b]) {
            let own =
                Vec::from_iter(basin.iter().map(|&state| self.log_weights[state] - self.evidence.value));
            let Average { log_mean, effective_size } = Average::of(&own);
            shares.extend(own.iter().map(|&weight| {
                if 4.0 * effective_size < own.len() as f64 { log_mean } else { weight }.exp()
            }));
        }
        let (step, mut reached, mut picked) = (shares.iter().sum::<f64>() / count as f64, 0.0, Vec::new());
        for (&state, share) in order.iter().zip(shares) {
            reached += share;
            picked.resize(((reached / step + phase) as usize).clamp(picked.len(), count), state);
        }
        picked.resize(count, order[order.len() - 1]);
        picked
    }
}
