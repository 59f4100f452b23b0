//! Gibbs chains.

use std::sync::atomic::{AtomicBool, Ordering};

use super::clamp::Clamps;
use super::convergence::Convergence;
use super::group::{Group, Overflow, Shared};
use crate::contract::{Harmonium, Side};
use crate::model::{Model, Storage, too_large};
use crate::numeric::Float;
use crate::state::{Input, chunks};
use crate::train::require;
use crate::{Error, ErrorKind, Result, threads};

/// The most values that a set of chains or samples may hold.
const MOST_VALUES: usize = 1 << 30;

/// The most chains in a group, and the fewest that are cut in two.
const LARGEST_GROUP: usize = 32;
const TWO_GROUPS: usize = 12;

/// Work on a group, which is given its first chain's number.
type Step<'s, T> = &'s (dyn Fn(&mut Group<T>, &Shared<T>, usize) -> Result<(), Overflow> + Sync);

/// Independent Gibbs chains of a model. Many chains are shared between threads. A sweep does not allocate.
pub struct Chains<'m, H: Harmonium, T: Float = f32> {
    model: &'m Model<H, T>,
    shared: Shared<'m, Storage<H, T>>,
    /// The cuts depend on the number of chains alone.
    groups: Vec<Group<Storage<H, T>>>,
    /// The multiply–adds of one sweep.
    work: usize,
    visible: Vec<f64>,
    hidden: Vec<f64>,
}

impl<H: Harmonium, T: Float> std::fmt::Debug for Chains<'_, H, T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Chains");
        fields.field("model", self.model).field("sweep_count", &self.sweep_count()).finish_non_exhaustive()
    }
}

impl<'m, H: Harmonium, T: Float> Chains<'m, H, T> {
    /// Each chain has a copy on every one of the `rungs`.
    pub(super) fn new(
        model: &'m Model<H, T>,
        count: usize,
        rungs: usize,
        clamps: Clamps,
        seed: u64,
    ) -> Result<Self> {
        let (parameters, rows) = (&model.parameters, count.saturating_mul(rungs));
        model.expect_room("chains", rows)?;
        let groups = if count < TWO_GROUPS { 1 } else { count.div_ceil(LARGEST_GROUP).next_multiple_of(2) };
        let size = count.div_ceil(groups);
        Ok(Self {
            model,
            shared: Shared::new::<H>(parameters, clamps, size),
            groups: chunks(count, size)
                .map(|own| Group::new::<H>(parameters, own, count, rungs, seed))
                .collect(),
            work: rows.saturating_mul(parameters.row_work()),
            visible: vec![0.0; count * model.columns(Side::Visible)],
            hidden: vec![0.0; count * model.columns(Side::Hidden)],
        })
    }

    /// Draws the visible layer given the hidden one, then the hidden layer given the visible one.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweep(&mut self) -> Result<()> {
        self.sweeps(1)
    }

    /// Makes the same draws as `count` calls of [`sweep`](Self::sweep), in less time.
    ///
    /// # Errors
    /// A drawn value is too large for the model's precision.
    pub fn sweeps(&mut self, count: usize) -> Result<()> {
        self.each(count, &|group, shared, _| group.run::<H>(shared, count))
    }

    /// Makes `sweeps` sweeps, and returns the mean of each visible value over them, one chain after another.
    ///
    /// # Errors
    /// `sweeps` is zero, or a drawn value or a sum of them is too large.
    pub fn mean_visible(&mut self, sweeps: usize) -> Result<Vec<f64>> {
        require(sweeps > 0, "the number of sweeps", 0, "a mean needs at least one")?;
        let columns = self.model.columns(Side::Visible);
        self.groups.iter_mut().for_each(|group| group.sums = vec![0.0; group.chains() * columns]);
        let outcome = self.sweeps(sweeps);
        let sums = self.groups.iter_mut().flat_map(|group| std::mem::take(&mut group.sums));
        let means: Vec<f64> = sums.map(|sum| sum / sweeps as f64).collect();
        outcome?;
        let is_finite = means.iter().all(|mean| mean.is_finite());
        if is_finite { Ok(means) } else { Err(too_large::<f64>("a sum of drawn values")) }
    }

    /// The number of sweeps that every chain has made.
    pub fn sweep_count(&self) -> u64 {
        self.groups.iter().map(|group| group.sweeps).min().unwrap_or(0)
    }

    /// The visible values, one chain after another.
    pub fn visible(&self) -> &[f64] {
        &self.visible
    }

    /// The hidden values, one chain after another.
    pub fn hidden(&self) -> &[f64] {
        &self.hidden
    }

    /// Draws the hidden layer from neutral parameters, and the visible one from that.
    pub(super) fn start_at_random(&mut self) -> Result<()> {
        let total = self.model.chosen_total()?;
        self.each(1, &|group, shared, _| group.start_at_random::<H>(shared, total))
    }

    /// Sets `side` of the first chains to the given rows, and draws the other layer from them.
    pub(super) fn start(&mut self, side: Side, cells: &[f64]) -> Result<()> {
        let total = if side == Side::Hidden { self.model.chosen_total()? } else { 0.0 };
        let columns = self.model.columns(side);
        self.each(1, &|group, shared, first| {
            let place = |chain: usize| cells.len().min(chain * columns);
            group.start::<H>(shared, side, &cells[place(first)..place(first + group.chains())], total)
        })
    }

    /// Gathers R̂ over the next `sweeps` sweeps.
    pub(super) fn watch(&mut self, sweeps: usize) {
        let positions = || self.model.parameters.visible.layout.positions().collect();
        for group in &mut self.groups {
            group.convergence = Some(Convergence::new(positions(), group.chains(), sweeps));
        }
    }

    /// R̂ if it was gathered, and the rates of swaps.
    pub(super) fn finish(mut self) -> (Option<f64>, Vec<f64>) {
        let watched = self.groups.iter_mut().filter_map(|group| group.convergence.take());
        let r_hat = watched.reduce(Convergence::joined).map(|convergence| convergence.r_hat());
        let (mut ladders, mut rates) = (self.groups.into_iter().filter_map(|group| group.ladder), Vec::new());
        if let Some(mut first) = ladders.next() {
            ladders.for_each(|mut ladder| first.take_swaps_of(&mut ladder));
            first.take_swap_rates(&mut rates);
        }
        (r_hat, rates)
    }

    /// Does a step that is worth `sweeps` sweeps on every group, and collects the cells.
    fn each(&mut self, sweeps: usize, step: Step<'_, Storage<H, T>>) -> Result<()> {
        let cells = [&mut self.visible[..], &mut self.hidden[..]];
        for_groups(&self.shared, &mut self.groups, cells, self.work.saturating_mul(sweeps), step)
    }
}

fn for_groups<T: Float>(
    shared: &Shared<T>,
    groups: &mut [Group<T>],
    [visible, hidden]: [&mut [f64]; 2],
    work: usize,
    step: Step<'_, T>,
) -> Result<()> {
    let (size, overflowed) = (groups[0].chains(), AtomicBool::new(false));
    let threads = if groups.len() == 1 { 1 } else { threads::worth(work).min(groups.len()) };
    let visible = visible.chunks_mut(size * shared.parameters.visible.layout.columns);
    let hidden = hidden.chunks_mut(size * shared.parameters.hidden.layout.columns);
    let pieces = groups.iter_mut().zip(visible).zip(hidden).enumerate();
    threads::for_each(threads, pieces, |(index, ((group, visible), hidden))| {
        if step(group, shared, index * size).is_err() {
            overflowed.store(true, Ordering::Relaxed);
        }
        visible.copy_from_slice(&group.visible[..visible.len()]);
        hidden.copy_from_slice(&group.hidden[..hidden.len()]);
    });
    if overflowed.into_inner() { Err(too_large::<T>("a drawn value")) } else { Ok(()) }
}

impl<H: Harmonium, T: Float> Model<H, T> {
    /// Gibbs chains that start from random hidden states, with the visible layer drawn from them.
    ///
    /// # Errors
    /// `count` is zero or past the limit, or a drawn value is too large for the model's precision.
    pub fn chains(&self, count: usize, seed: u64) -> Result<Chains<'_, H, T>> {
        let mut chains = Chains::new(self, count, 1, (None, None), seed)?;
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
        let mut chains = Chains::new(self, source.rows(), 1, (None, None), seed)?;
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
                    format!("the number of {what} is {count}, and this model can hold {most} at once");
                Err(Error::new(ErrorKind::Limit, cause, "ask for fewer"))
            }
            _ => Ok(()),
        }
    }
}
