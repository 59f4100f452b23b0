//! `Model::sample`, which chooses between exact draws and chains.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;
use nalgebra::DMatrix;

use super::clamp::{Clamp, Clamps};
use super::{Chains, Sampling, conditional};
use crate::batch::{CHUNK, Purpose};
use crate::data::{Dataset, DatasetBuilder};
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::model::Model;

/// Below this R̂, chains differ by less than a tenth of the variance within one.
const CONVERGED: f64 = 1.05;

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
    /// near 1 when the chains agree, infinite with fewer than four such sweeps, and `None` for exact draws.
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

impl Model {
    pub fn sample(&self, count: usize, sampling: &Sampling) -> Result<Samples> {
        self.spec.finite_z.require("a sample")?;
        self.expect_room("samples", count)?;
        self.expect_room("chains", sampling.chains)?;
        self.expect_room("temperatures", sampling.temperatures)?;
        require(sampling.thinning > 0, "the thinning", 0, "use 1 to keep every sweep")?;
        let clamp = |side| Clamp::new(self, side, &sampling.held);
        let clamps = (clamp(Side::Visible)?, clamp(Side::Hidden)?);
        let (mut visible, mut hidden) = (Vec::new(), Vec::new());
        let mut keep = |chains: &Chains<'_>| {
            visible.extend_from_slice(chains.visible());
            hidden.extend_from_slice(chains.hidden());
        };

        let exact = if sampling.gibbs { None } else { self.draw_layer(count, &clamps, sampling.seed)? };
        let (r_hat, swap_rates) = if let Some((side, cells)) = exact {
            let mut chains = Chains::new(self, count.min(CHUNK), 1, clamps, sampling.seed)?;
            for cells in cells.chunks(CHUNK * self.columns(side)) {
                chains.start(side, cells)?;
                keep(&chains);
            }
            (None, Vec::new())
        } else {
            // R̂ needs several chains to see a mode that one of them misses, even for a single sample.
            let (running, rounds) = (sampling.chains.min(count.max(8)), count.div_ceil(sampling.chains));
            let mut chains = Chains::new(self, running, sampling.temperatures, clamps, sampling.seed)?;
            chains.start_at_random()?;
            let unwatched = sampling.burn_in / 2;
            chains.sweeps(unwatched)?;
            let first = sampling.burn_in - unwatched;
            chains.watch(sampling.thinning.saturating_mul(rounds - 1).saturating_add(first));
            for round in 0..rounds {
                chains.sweeps(if round == 0 { first } else { sampling.thinning })?;
                keep(&chains);
            }
            chains.finish()
        };
        let (columns, hidden_columns) = (self.columns(Side::Visible), self.columns(Side::Hidden));
        let mut builder = DatasetBuilder::new(columns)?;
        visible.chunks_exact(columns).take(count).try_for_each(|row| builder.push(row))?;
        let visible = self.schema.with_spare_labels(self.layout(Side::Visible)).finish(builder)?;
        let hidden = DMatrix::from_row_slice(count, hidden_columns, &hidden[..count * hidden_columns]);
        Ok(Samples { visible, hidden, is_exact: r_hat.is_none(), r_hat, swap_rates })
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
