//! Gibbs chains.

use super::Ladder;
use super::clamp::Clamps;
use crate::contract::{Harmonium, Side};
use crate::kernels::{View, ViewMut};
use crate::model::{Model, Storage, too_large};
use crate::numeric::{Float, Stream};
use crate::state::{Input, Pair, Purpose, on_side, streams};
use crate::{Error, ErrorKind, Result};

/// The most values that a set of chains or samples may hold.
const MOST_VALUES: usize = 1 << 30;

/// Independent Gibbs chains of a model. A sweep does not allocate.
pub struct Chains<'m, H: Harmonium, T: Float = f32> {
    model: &'m Model<H, T>,
    count: usize,
    /// With a ladder, the hotter rungs' rows follow the chains' own, here and in the buffers below.
    pair: Pair<Storage<H, T>>,
    streams: Vec<Stream>,
    visible: Vec<f64>,
    hidden: Vec<f64>,
    pub(super) ladder: Option<Ladder<Storage<H, T>>>,
    pub(super) clamps: Clamps,
}

impl<'m, H: Harmonium, T: Float> Chains<'m, H, T> {
    pub(super) fn new(model: &'m Model<H, T>, count: usize, seed: u64) -> Result<Self> {
        Self::tempered(model, count, 1, seed)
    }

    pub(super) fn tempered(model: &'m Model<H, T>, count: usize, rungs: usize, seed: u64) -> Result<Self> {
        let rows = count.saturating_mul(rungs);
        model.expect_room("chains", rows)?;
        Ok(Self {
            model,
            count,
            pair: Pair::new(rows, &model.parameters),
            streams: streams(Purpose::Sampling, seed, rows),
            visible: vec![0.0; rows * model.columns(Side::Visible)],
            hidden: vec![0.0; rows * model.columns(Side::Hidden)],
            ladder: (rungs > 1).then(|| Ladder::new::<H>(&model.parameters, rungs, count)),
            clamps: (None, None),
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
        &self.visible[..self.count * self.model.columns(Side::Visible)]
    }

    /// The hidden values, one chain after another.
    pub fn hidden(&self) -> &[f64] {
        &self.hidden[..self.count * self.model.columns(Side::Hidden)]
    }

    pub(super) fn visible_statistics(&self) -> View<'_, Storage<H, T>> {
        self.pair.visible.statistics.view(0..self.count)
    }

    fn resample(&mut self, side: Side) -> Result<()> {
        let Self { model, pair, streams, clamps, .. } = self;
        match &mut self.ladder {
            Some(ladder) => ladder.condition::<H>(&model.parameters, side, pair, streams, clamps.0.as_ref()),
            None => pair.condition(&model.parameters, side, 0..streams.len()),
        }
        self.draw(side)
    }

    fn draw(&mut self, side: Side) -> Result<()> {
        let parameters = &self.model.parameters;
        let (half, values) = (parameters.halves(side).0, side.order(&mut self.visible, &mut self.hidden).0);
        let cells = ViewMut { values, stride: half.layout.columns };
        self.pair.take_draws::<H>(parameters, side, 0..self.streams.len(), &mut self.streams, Some(cells));
        let clamp = side.order(&self.clamps.0, &self.clamps.1).0;
        clamp.iter().for_each(|clamp| clamp.hold(half, self.pair.batch_mut(side), &mut self.streams, values));
        let finite = half.finish_cells(values);
        clamp.iter().for_each(|clamp| clamp.write(values));
        if finite { Ok(()) } else { Err(too_large::<Storage<H, T>>("a drawn value")) }
    }

    /// Draws the hidden layer from neutral parameters, and the visible one from that.
    pub(super) fn start_at_random(&mut self) -> Result<()> {
        let (parameters, rows) = (&self.model.parameters, 0..self.streams.len());
        let neutral = parameters.hidden.layout.neutral_bias();
        rows.clone().for_each(|row| self.pair.hidden.eta.row_mut(row).copy_from_slice(&neutral));
        self.draw(Side::Hidden)?;
        self.pair.set_totals(parameters, rows, self.model.chosen_total()?);
        self.resample(Side::Visible)
    }

    /// Sets `side` to the given rows, and draws the other layer from them.
    pub(super) fn start(&mut self, side: Side, cells: &[f64]) -> Result<()> {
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

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Gibbs chains that start from random hidden states, with the visible layer drawn from them.
    ///
    /// # Errors
    /// `count` is zero or past the limit, or a drawn value is too large for the model's precision.
    pub fn chains(&self, count: usize, seed: u64) -> Result<Chains<'_, H, T>> {
        let mut chains = Chains::new(self, count, seed)?;
        chains.start_at_random()?;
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
