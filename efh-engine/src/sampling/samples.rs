//! `Model::sample`, which chooses between exact draws and chains.

use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

use super::clamp::{Clamp, Clamps, held_cells};
use super::starts::Starts;
use super::{Chains, Sampling, conditional};
use crate::annealing::{Ais, Annealer, LogZ};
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
    /// [`estimate_log_z`](Self::estimate_log_z), with drawn rows in place of the training data.
    pub fn estimate_own_log_z(&self) -> Result<LogZ> {
        const DRAWN_ROWS: usize = 1000;
        self.estimate_log_z(&self.sample(DRAWN_ROWS, &Sampling::default())?.visible, &Ais::default())
    }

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
        } else {
            // R̂ needs several chains to see a mode that one of them misses, even for a single sample.
            let chains = |usual: usize| sampling.chains.unwrap_or(usual).min(count.max(8));
            drawn = match &self.reservoir {
                _ if clamps.1.is_some() => self.run_chains(count, sampling, chains(CHAINS), None)?,
                Some(cells) => {
                    // They are draws already, and need not meet, so R̂ compares each only with itself.
                    let basins = Vec::from_iter(0..cells.len() / self.columns(Side::Hidden));
                    self.run_chains(
                        count,
                        sampling,
                        chains(basins.len()),
                        Some(Starts { cells: cells.to_vec(), basins }),
                    )?
                }
                None => {
                    stored!(&self.parameters, own => self.weigh_modes(own, (count, chains(CHAINS)), sampling))?
                }
            };
        }
        let Drawn { mut visible, hidden, r_hat, swap_rates } = drawn;
        self.draw_numbers(&mut visible, sampling)?;
        let hidden_columns = self.columns(Side::Hidden);
        let visible =
            self.schema.with_spare_labels(self.layout(Side::Visible)).finish(self.table(&visible, count)?)?;
        let hidden = DMatrix::from_row_slice(count, hidden_columns, &hidden[..count * hidden_columns]);
        Ok(Samples { visible, hidden, is_exact: r_hat.is_none(), r_hat, swap_rates })
    }

    /// Turns each bin into a draw from it, or into the number that it was clamped by.
    fn draw_numbers(&self, visible: &mut [f64], sampling: &Sampling) -> Result<()> {
        let (layout, mut stream) =
            (self.layout(Side::Visible), Purpose::WithinBins.stream(sampling.seed, 0, 0));
        let mut held = held_cells(&self.schema, layout, Side::Visible, &sampling.held)?;
        held.retain(|(column, _)| self.schema.bins.contains_key(column) && !self.schema.takes_codes);
        for cells in visible.chunks_exact_mut(layout.columns) {
            self.schema.draw_numbers(cells, &mut stream);
            held.iter().for_each(|&(column, number)| cells[column] = number);
        }
        Ok(())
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

    /// So many `chains` start at random, or from some `starts` as far as those suit the clamps.
    fn run_chains(
        &self,
        count: usize,
        sampling: &Sampling,
        chains: usize,
        starts: Option<Starts>,
    ) -> Result<Drawn> {
        let (clamps, total) = (self.clamps(sampling)?, self.chosen_total()?);
        let starts = starts.map(|starts| {
            let weigh = |clamp| starts.log_weights(&self.parameters.converted(), clamp, total);
            starts.pick(
                &clamps.0.as_ref().map_or_else(|| vec![0.0; starts.basins.len()], weigh),
                chains,
                sampling.seed,
            )
        });
        // Many chains that begin as draws need less of a burn-in.
        let burn_in =
            sampling.burn_in.div_ceil(if sampling.chains.is_none() && chains > CHAINS { 5 } else { 1 });
        let (cells, basins) =
            starts.map_or((None, vec![0; chains]), |starts| (Some(starts.cells), starts.basins));
        let mut chains = Chains::new(self, chains, sampling.temperatures, clamps, sampling.seed)?;
        chains.start_at_random()?;
        cells.map_or(Ok(()), |cells| chains.start(Side::Hidden, &cells))?;
        let (rounds, unwatched, mut drawn) = (count.div_ceil(basins.len()), burn_in / 2, Drawn::default());
        chains.sweeps(unwatched)?;
        let first = burn_in - unwatched;
        chains.watch(sampling.thinning.saturating_mul(rounds - 1).saturating_add(first), &basins);
        for round in 0..rounds {
            chains.sweeps(if round == 0 { first } else { sampling.thinning })?;
            drawn.keep(&chains);
        }
        (drawn.r_hat, drawn.swap_rates) = chains.finish();
        Ok(drawn)
    }

    /// Chains stay in the modes that they start in. Unless those of a pilot run agree and there is one mode, they are
    /// run again from annealed states, which have each mode's share.
    fn weigh_modes<T: Float>(
        &self,
        parameters: &Parameters<T>,
        (count, chains): (usize, usize),
        sampling: &Sampling,
    ) -> Result<Drawn> {
        let (is_clamped, free) =
            (!sampling.held.is_empty(), Sampling { held: Vec::new(), ..sampling.clone() });
        let pilot = self.run_chains(if is_clamped { chains } else { count }, &free, chains, None)?;
        let rows = self.table(&pilot.visible, MOST_CHAINS)?.finish()?;
        let sketch = self.sketch(&Source::for_training(&rows, &Schema::default(), &parameters.visible)?)?;
        let annealer = Annealer::new(parameters, &sketch, self.chosen_total()?);
        if pilot.agrees() && annealer.has_one_mode() {
            return if is_clamped { self.run_chains(count, sampling, chains, None) } else { Ok(pilot) };
        }
        let _part_of_sampling = Task::hidden();
        let ais = Ais::default().first_steps(ANNEALING_STEPS).seed(sampling.seed);
        let anneal = |chains: usize| -> Result<_> {
            let states = if is_clamped { chains.max(MOST_CHAINS / 2) } else { chains };
            let population = annealer.run(&ais.clone().chains(states.max(CHAINS)))?;
            let (cells, basins) = annealer.resample(&population, states, sampling.seed);
            Ok((
                self.run_chains(count, sampling, chains, Some(Starts { cells, basins }))?,
                population.has_few_effective_states(),
            ))
        };
        let (mut drawn, mut is_thin) = anneal(chains)?;
        // Each chain then keeps to a part of its basin, and only their number makes the parts' shares right.
        if !drawn.agrees() && sampling.chains.is_none() && count > chains {
            (drawn, is_thin) = anneal(count.min(MOST_CHAINS))?;
        }
        if is_thin && !drawn.agrees() {
            let cause = "the chains do not mix, and annealing leaves too few of them with any weight to give each mode its share";
            return Err(Error::new(
                ErrorKind::Diverged,
                cause,
                "use more chains, temperatures or a longer burn-in",
            ));
        }
        Ok(drawn)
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
