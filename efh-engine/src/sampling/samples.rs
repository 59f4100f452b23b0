//! `Model::sample`, which chooses between exact draws and chains.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use super::clamp::{Clamp, Clamps};
use super::{Chains, Sampling, conditional};
use crate::annealing::{Ais, Annealer};
use crate::batch::{CHUNK, Purpose};
use crate::data::{Dataset, DatasetBuilder};
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::model::{Model, stored};
use crate::progress::Task;
use crate::source::{Schema, Source};

/// Below this R̂, chains differ by less than a tenth of the variance within one.
const CONVERGED: f64 = 1.05;
const CHAINS: usize = 100;
const MOST_CHAINS: usize = 1000;
const ANNEALING_STEPS: usize = 1000;

/// Draws from a model's joint distribution.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Samples {
    /// The visible rows, with the model's column names and labels.
    pub visible: Dataset,
    /// The hidden values that go with each row.
    pub hidden: DMatrix<f64>,
    /// The rows are exact and independent draws, rather than states of chains.
    pub is_exact: bool,
    /// The largest split-R̂ of a visible statistic, over every sweep from the middle of the burn-in on. It is
    /// near 1 when the chains in each mode agree, infinite with fewer than four such sweeps, and `None` for exact draws.
    pub r_hat: Option<f64>,
    /// The share of swaps accepted between each temperature and the next, from the model's on. It is empty
    /// without tempering.
    pub swap_rates: Vec<f64>,
}

impl Samples {
    /// The draws are exact, or R̂ is below 1.05. Chains that all miss the same mode pass too.
    pub fn has_converged(&self) -> bool {
        self.r_hat.is_none_or(|r_hat| r_hat < CONVERGED)
    }
}

/// Where some chains start: so many at random, or at these hidden cells, which lie in these basins.
enum Start {
    Random(usize),
    Weighed(Vec<f64>, Vec<usize>),
}

/// The cells of each layer, row after row.
#[derive(Default)]
struct Drawn {
    visible: Vec<f64>,
    hidden: Vec<f64>,
    r_hat: Option<f64>,
    swap_rates: Vec<f64>,
}

impl Drawn {
    fn keep(&mut self, chains: &Chains<'_>) {
        self.visible.extend_from_slice(chains.visible());
        self.hidden.extend_from_slice(chains.hidden());
    }

    fn agrees(&self) -> bool {
        self.r_hat.is_none_or(|r_hat| r_hat < CONVERGED)
    }
}

impl Model {
    pub fn sample(&self, count: usize, sampling: &Sampling) -> Result<Samples> {
        self.spec.finite_z.require("a sample")?;
        self.expect_room("samples", count)?;
        self.expect_room("chains", sampling.chains.unwrap_or(CHAINS))?;
        self.expect_room("temperatures", sampling.temperatures)?;
        require(sampling.thinning > 0, "the thinning", 0, "use 1 to keep every sweep")?;
        let clamps = self.clamps(sampling)?;
        let exact = if sampling.gibbs { None } else { self.draw_layer(count, &clamps, sampling.seed)? };
        let mut drawn = Drawn::default();
        if let Some((side, cells)) = exact {
            let mut chains = Chains::new(self, count.min(CHUNK), 1, clamps, sampling.seed)?;
            for cells in cells.chunks(CHUNK * self.columns(side)) {
                chains.start(side, cells)?;
                drawn.keep(&chains);
            }
        } else if let Some(reservoir) = self.reservoir.as_ref().filter(|_| sampling.held.is_empty()) {
            drawn = self.run_from(reservoir, count, sampling)?;
        } else {
            // R̂ needs several chains to see a mode that one of them misses, even for a single sample.
            let chains = sampling.chains.unwrap_or(CHAINS).min(count.max(8));
            drawn = self.run_chains(count, sampling, Start::Random(chains))?;
            if sampling.held.is_empty() {
                drawn = stored!(&self.parameters, own => self.weigh_modes(own, drawn, (count, chains), sampling))?;
            }
        }
        let Drawn { visible, hidden, r_hat, swap_rates } = drawn;
        let hidden_columns = self.columns(Side::Hidden);
        let visible =
            self.schema.with_spare_labels(self.layout(Side::Visible)).finish(self.table(&visible, count)?)?;
        let hidden = DMatrix::from_row_slice(count, hidden_columns, &hidden[..count * hidden_columns]);
        Ok(Samples { visible, hidden, is_exact: r_hat.is_none(), r_hat, swap_rates })
    }

    fn clamps(&self, sampling: &Sampling) -> Result<Clamps> {
        let clamp = |side| Clamp::new(self, side, &sampling.held);
        Ok((clamp(Side::Visible)?, clamp(Side::Hidden)?))
    }

    /// At most `count` visible rows.
    fn table(&self, cells: &[f64], count: usize) -> Result<DatasetBuilder> {
        let mut builder = DatasetBuilder::new(self.columns(Side::Visible))?;
        cells.chunks_exact(self.columns(Side::Visible)).take(count).try_for_each(|row| builder.push(row))?;
        Ok(builder)
    }

    fn run_chains(&self, count: usize, sampling: &Sampling, start: Start) -> Result<Drawn> {
        let (cells, basins) = match start {
            Start::Random(chains) => (None, vec![0; chains]),
            Start::Weighed(cells, basins) => (Some(cells), basins),
        };
        let mut chains =
            Chains::new(self, basins.len(), sampling.temperatures, self.clamps(sampling)?, sampling.seed)?;
        chains.start_at_random()?;
        cells.map_or(Ok(()), |cells| chains.start(Side::Hidden, &cells))?;
        let (rounds, unwatched, mut drawn) =
            (count.div_ceil(basins.len()), sampling.burn_in / 2, Drawn::default());
        chains.sweeps(unwatched)?;
        let first = sampling.burn_in - unwatched;
        chains.watch(sampling.thinning.saturating_mul(rounds - 1).saturating_add(first), &basins);
        for round in 0..rounds {
            chains.sweeps(if round == 0 { first } else { sampling.thinning })?;
            drawn.keep(&chains);
        }
        (drawn.r_hat, drawn.swap_rates) = chains.finish();
        Ok(drawn)
    }

    /// Chains stay in the modes that they start in. Unless those of a `pilot` run agree and there is one mode, they are
    /// run again from annealed states, which have each mode's share.
    fn weigh_modes<T: Float>(
        &self,
        parameters: &Parameters<T>,
        pilot: Drawn,
        (count, chains): (usize, usize),
        sampling: &Sampling,
    ) -> Result<Drawn> {
        let rows = self.table(&pilot.visible, MOST_CHAINS)?.finish()?;
        let sketch = self.sketch(&Source::for_training(&rows, &Schema::default(), &parameters.visible)?)?;
        let annealer = Annealer::new(parameters, &sketch, self.chosen_total()?);
        if pilot.agrees() && annealer.has_one_mode() {
            return Ok(pilot);
        }
        let _part_of_sampling = Task::hidden();
        let anneal = |chains: usize, ais: Ais, sampling: &Sampling| {
            let population = annealer.run(&ais.chains(chains.max(CHAINS)).seed(sampling.seed))?;
            let (cells, basins) = annealer.resample(&population, chains, sampling.seed);
            self.run_chains(count, sampling, Start::Weighed(cells, basins))
        };
        let drawn = anneal(chains, Ais::default().first_steps(ANNEALING_STEPS), sampling)?;
        if drawn.agrees() || sampling.chains.is_some() || count <= chains {
            return Ok(drawn);
        }
        // Each chain then keeps to a part of its basin, and only their number makes the parts' shares right.
        anneal(count.min(MOST_CHAINS), Ais::default().steps(ANNEALING_STEPS), &for_many(sampling))
    }

    /// Its states are draws already, and chains need not meet, so R̂ compares each only with itself.
    fn run_from(&self, reservoir: &[f64], count: usize, sampling: &Sampling) -> Result<Drawn> {
        let mut states = Vec::from_iter(reservoir.chunks_exact(self.columns(Side::Hidden)));
        states.shuffle(&mut Purpose::Resampling.stream(sampling.seed, 1, 0));
        let chains = sampling.chains.unwrap_or(states.len()).min(count.max(8));
        let cells = states.into_iter().cycle().take(chains).flatten().copied().collect();
        let sampling =
            if sampling.chains.is_none() && chains > CHAINS { &for_many(sampling) } else { sampling };
        self.run_chains(count, sampling, Start::Weighed(cells, (0..chains).collect()))
    }

    /// Exact draws of one layer from its marginal, if either allows them.
    fn draw_layer(&self, count: usize, clamps: &Clamps, seed: u64) -> Result<Option<(Side, Vec<f64>)>> {
        let (parameters, total) = (self.parameters.converted(), self.chosen_total()?);
        let mut stream = Purpose::Sampling.stream(seed, 1, 0);
        if !matches!(clamps, (None, None)) {
            return conditional::draw(&parameters, clamps, total, count, &mut stream);
        }
        let Ok(mut summation) = Summation::new(&parameters, MOST_REPEATED_TERMS) else {
            return Ok(None);
        };
        let mut cells = vec![0.0; count * self.columns(summation.side())];
        summation.total = total;
        summation.draw(&parameters, &mut stream, &mut cells)?;
        Ok(Some((summation.side(), cells)))
    }
}

/// Many chains that begin as draws need less of a burn-in.
fn for_many(sampling: &Sampling) -> Sampling {
    sampling.clone().burn_in(sampling.burn_in.div_ceil(5))
}
