//! Gibbs chains and samples.

use nalgebra::DMatrix;

use super::evaluator::too_large;
use super::{Model, Storage};
use crate::contract::{Harmonium, Side};
use crate::data::{Dataset, DatasetBuilder};
use crate::exact::{MOST_REPEATED_TERMS, Summation, require_proper};
use crate::kernels::ViewMut;
use crate::numeric::{Float, Stream};
use crate::state::{CHUNK, Input, Pair, Purpose, on_side, streams};
use crate::{Error, ErrorKind, Result};

/// The most values that a set of chains or samples may hold.
const MOST_VALUES: usize = 1 << 30;

/// Independent Gibbs chains of a model. A sweep does not allocate.
pub struct Chains<'m, H: Harmonium, T: Float = f32> {
    model: &'m Model<H, T>,
    pair: Pair<Storage<H, T>>,
    streams: Vec<Stream>,
    visible: Vec<f64>,
    hidden: Vec<f64>,
}

impl<'m, H: Harmonium, T: Float> Chains<'m, H, T> {
    fn new(model: &'m Model<H, T>, count: usize, seed: u64) -> Result<Self> {
        model.expect_room("chains", count)?;
        Ok(Self {
            model,
            pair: Pair::new(count, &model.parameters),
            streams: streams(Purpose::Sampling, seed, count),
            visible: vec![0.0; count * model.columns(Side::Visible)],
            hidden: vec![0.0; count * model.columns(Side::Hidden)],
        })
    }

    /// Draws the visible layer given the hidden one, then the hidden layer given the visible one.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweep(&mut self) -> Result<()> {
        self.resample(Side::Visible)?;
        self.resample(Side::Hidden)
    }

    /// The visible values, one chain after another.
    pub fn visible(&self) -> &[f64] {
        &self.visible
    }

    /// The hidden values, one chain after another.
    pub fn hidden(&self) -> &[f64] {
        &self.hidden
    }

    fn resample(&mut self, side: Side) -> Result<()> {
        self.pair.condition(&self.model.parameters, side, 0..self.streams.len());
        self.draw(side)
    }

    fn draw(&mut self, side: Side) -> Result<()> {
        let parameters = &self.model.parameters;
        let (half, values) = (parameters.halves(side).0, side.order(&mut self.visible, &mut self.hidden).0);
        let cells = ViewMut { values, stride: half.layout.columns };
        self.pair.take_draws::<H>(parameters, side, 0..self.streams.len(), &mut self.streams, Some(cells));
        if half.finish_cells(values) { Ok(()) } else { Err(too_large::<Storage<H, T>>("a drawn value")) }
    }

    /// Sets `side` to the given rows, and draws the other layer from them.
    fn start(&mut self, side: Side, cells: &[f64]) -> Result<()> {
        let half = self.model.parameters.halves(side).0;
        for (row, cells) in cells.chunks_exact(half.layout.columns).enumerate() {
            on_side!(side, L => half.encode::<L<H>>(cells, self.pair.batch_mut(side).statistics.row_mut(row)));
        }
        side.order(&mut self.visible, &mut self.hidden).0[..cells.len()].copy_from_slice(cells);
        if side == Side::Hidden {
            self.pair.set_totals(&self.model.parameters, 0..self.streams.len(), self.model.chosen_total()?);
        }
        self.resample(side.other())
    }
}

/// How [`Model::sample`] draws.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    seed: u64,
    chains: usize,
    burn_in: usize,
    thinning: usize,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { seed: 0, chains: 100, burn_in: 1000, thinning: 100 }
    }
}

impl Sampling {
    /// The seed; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of chains; 100 by default.
    #[must_use]
    pub fn chains(self, chains: usize) -> Self {
        Self { chains, ..self }
    }

    /// The sweeps before a chain's first sample; 1,000 by default.
    #[must_use]
    pub fn burn_in(self, burn_in: usize) -> Self {
        Self { burn_in, ..self }
    }

    /// The sweeps between a chain's samples; 100 by default.
    #[must_use]
    pub fn thinning(self, thinning: usize) -> Self {
        Self { thinning, ..self }
    }
}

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
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Gibbs chains that start from random hidden states, with the visible layer drawn from them.
    ///
    /// # Errors
    /// `count` is zero or past the limit, or a drawn value is too large for the model's precision.
    pub fn chains(&self, count: usize, seed: u64) -> Result<Chains<'_, H, T>> {
        let mut chains = Chains::new(self, count, seed)?;
        let neutral = self.parameters.hidden.layout.neutral_bias();
        (0..count).for_each(|row| chains.pair.hidden.eta.row_mut(row).copy_from_slice(&neutral));
        chains.draw(Side::Hidden)?;
        chains.pair.set_totals(&self.parameters, 0..count, self.chosen_total()?);
        chains.resample(Side::Visible)?;
        Ok(chains)
    }

    /// A chain for each given row of `side`, with the other layer drawn from its conditional.
    ///
    /// # Errors
    /// The rows do not suit the layer, or a drawn value is too large for the model's precision.
    pub fn chains_from(
        &self,
        side: Side,
        rows: &(impl Input + ?Sized),
        seed: u64,
    ) -> Result<Chains<'_, H, T>> {
        let source = self.source(side, rows.raw())?;
        source.expect_observed(0..self.columns(side), "a chain starts from a whole row")?;
        let mut chains = Chains::new(self, source.rows(), seed)?;
        let mut cells = vec![0.0; source.rows() * self.columns(side)];
        cells
            .chunks_exact_mut(self.columns(side))
            .enumerate()
            .for_each(|(row, cells)| source.read_cells(row, cells));
        chains.start(side, &cells)?;
        Ok(chains)
    }

    /// Draws rows: exactly for a model that [`Exact`](crate::Exact) can train, and else by chains.
    ///
    /// # Errors
    /// A count is zero or past the limit, or a drawn value is too large for the model's precision.
    pub fn sample(&self, count: usize, sampling: &Sampling) -> Result<Samples> {
        require_proper::<H>("a sample")?;
        self.expect_room("samples", count)?;
        self.expect_room("chains", sampling.chains)?;
        if sampling.thinning == 0 {
            return Err(Error::new(ErrorKind::Setting, "the thinning is 0", "use 1 to keep every sweep"));
        }
        let (mut visible, mut hidden) = (Vec::new(), Vec::new());
        let mut keep = |chains: &Chains<'_, H, T>| {
            visible.extend_from_slice(chains.visible());
            hidden.extend_from_slice(chains.hidden());
        };
        let parameters = self.parameters.converted();
        let summation = Summation::new::<H>(&parameters, MOST_REPEATED_TERMS).ok();
        let is_exact = summation.is_some();
        if let Some(mut summation) = summation {
            let (side, mut chains) = (summation.side(), Chains::new(self, count.min(CHUNK), sampling.seed)?);
            let mut cells = vec![0.0; count * self.columns(side)];
            summation.total = self.chosen_total()?;
            summation.draw::<H>(
                &parameters,
                &mut Purpose::Sampling.stream(sampling.seed, 1, 0),
                &mut cells,
            )?;
            for cells in cells.chunks(CHUNK * self.columns(side)) {
                chains.start(side, cells)?;
                keep(&chains);
            }
        } else {
            let mut chains = self.chains(sampling.chains.min(count), sampling.seed)?;
            for round in 0..count.div_ceil(sampling.chains) {
                let sweeps = if round == 0 { sampling.burn_in } else { sampling.thinning };
                (0..sweeps).try_for_each(|_| chains.sweep())?;
                keep(&chains);
            }
        }
        let (columns, hidden_columns) = (self.columns(Side::Visible), self.columns(Side::Hidden));
        let mut builder = DatasetBuilder::new(columns)?;
        visible.chunks_exact(columns).take(count).try_for_each(|row| builder.push(row))?;
        let visible = self.schema.with_spare_labels(&self.parameters.visible.layout).finish(builder)?;
        let hidden = DMatrix::from_row_slice(count, hidden_columns, &hidden[..count * hidden_columns]);
        Ok(Samples { visible, hidden, is_exact })
    }

    /// Refuses a number of rows that is zero, or too many to hold.
    pub(crate) fn expect_room(&self, what: &str, count: usize) -> Result<()> {
        let most =
            MOST_VALUES / (self.parameters.visible.layout.width + self.parameters.hidden.layout.width + 64);
        match count {
            0 => Err(Error::new(
                ErrorKind::Setting,
                format!("the number of {what} is 0"),
                "ask for at least one",
            )),
            _ if count > most => {
                let cause =
                    format!("{count} {what} are more than the {most} that this model can hold at once");
                Err(Error::new(ErrorKind::Limit, cause, "ask for fewer"))
            }
            _ => Ok(()),
        }
    }
}
