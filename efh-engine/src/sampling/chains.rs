//! Gibbs chains.

use std::sync::atomic::{AtomicBool, Ordering};

use efh_runtime::contract::Side;
use efh_runtime::error::{require, too_large};
use efh_runtime::matrix::are_finite;
use efh_runtime::numeric::{Float, Precise};
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

use super::clamp::Clamps;
use super::convergence::Convergence;
use super::group::Group;
use super::shared::Shared;
use crate::batch::row_work;
use crate::model::{Model, Stored};
use crate::source::{Input, Presentation};
use crate::threads;
use crate::threads::runs;

/// The most values that a set of chains or samples may hold.
const MOST_VALUES: usize = 1 << 30;

/// The most chains in a group, and the fewest that are cut in two.
const LARGEST_GROUP: usize = 32;
const TWO_GROUPS: usize = 12;

/// What every group is to do.
#[derive(Clone, Copy)]
enum Step<'a> {
    Sweeps(usize),
    StartAtRandom {
        total: f64,
    },
    /// Sets a side of the first chains to these rows.
    Start {
        side: Side,
        cells: &'a [f64],
        total: f64,
    },
}

/// What `efh::Chains` holds. The methods are documented there.
#[doc(hidden)]
pub struct Chains<'m> {
    model: &'m Model,
    groups: Precise<Groups<'m, f32>, Groups<'m, f64>>,
    visible: Vec<f64>,
    hidden: Vec<f64>,
    /// How a program sees the visible cells.
    presentation: Presentation,
}

struct Groups<'m, T: Float> {
    shared: Shared<'m, T>,
    /// The cuts depend on the number of chains alone.
    each: Vec<Group<T>>,
    /// The multiply–adds of one sweep.
    work: usize,
}

/// `groups!(&chains.groups, own => body)` compiles the body for each precision.
macro_rules! groups {
    ($groups:expr, $own:pat => $body:expr) => {
        match $groups {
            Precise::Single($own) => $body,
            Precise::Double($own) => $body,
        }
    };
}

impl std::fmt::Debug for Chains<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Chains");
        fields.field("model", self.model).field("sweep_count", &self.sweep_count()).finish_non_exhaustive()
    }
}

impl<'m> Chains<'m> {
    /// Each chain has a copy on every one of the `rungs`.
    pub(super) fn new(
        model: &'m Model,
        count: usize,
        rungs: usize,
        clamps: Clamps,
        seed: u64,
    ) -> Result<Self> {
        model.expect_room("chains", count.saturating_mul(rungs))?;
        Ok(Self {
            model,
            groups: match &model.parameters {
                Stored::Single(own) => Precise::Single(Groups::new(own, count, rungs, clamps, seed)),
                Stored::Double(own) => Precise::Double(Groups::new(own, count, rungs, clamps, seed)),
            },
            visible: vec![0.0; count * model.columns(Side::Visible)],
            hidden: vec![0.0; count * model.columns(Side::Hidden)],
            presentation: Presentation::default(),
        })
    }

    pub fn sweep(&mut self) -> Result<()> {
        self.sweeps(1)
    }

    pub fn sweeps(&mut self, count: usize) -> Result<()> {
        self.each(Step::Sweeps(count))
    }

    pub fn mean_visible(&mut self, sweeps: usize) -> Result<Vec<f64>> {
        require(sweeps > 0, "the number of sweeps", 0, "a mean needs at least one")?;
        let mut means = if self.presentation.is_plain() {
            self.sum_in_groups(sweeps)?
        } else {
            self.sum_as_shown(sweeps)?
        };
        means.iter_mut().for_each(|sum| *sum /= sweeps as f64);
        if are_finite(&means) { Ok(means) } else { Err(too_large::<f64>("a sum of drawn values")) }
    }

    fn sum_in_groups(&mut self, sweeps: usize) -> Result<Vec<f64>> {
        let columns = self.model.columns(Side::Visible);
        groups!(&mut self.groups, own => own.each.iter_mut().for_each(|group| group.sums = vec![0.0; group.chains() * columns]));
        let outcome = self.sweeps(sweeps);
        let sums = groups!(&mut self.groups, own => own.each.iter_mut().flat_map(|group| std::mem::take(&mut group.sums)).collect());
        outcome.map(|()| sums)
    }

    /// The mean of labels that are numbers does not follow from that of their codes.
    fn sum_as_shown(&mut self, sweeps: usize) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.visible.len()];
        for _ in 0..sweeps {
            self.sweep()?;
            sums.iter_mut().zip(&self.visible).for_each(|(sum, cell)| *sum += cell);
        }
        Ok(sums)
    }

    pub fn sweep_count(&self) -> u64 {
        groups!(&self.groups, own => own.each.iter().map(|group| group.sweeps).min().unwrap_or(0))
    }

    pub fn visible(&self) -> &[f64] {
        &self.visible
    }

    pub fn hidden(&self) -> &[f64] {
        &self.hidden
    }

    /// Draws the hidden layer from neutral parameters, and the visible one from that.
    pub(super) fn start_at_random(&mut self) -> Result<()> {
        let total = self.model.chosen_total()?;
        self.each(Step::StartAtRandom { total })
    }

    /// Sets `side` of the first chains to the given rows, and draws the other layer from them.
    pub(super) fn start(&mut self, side: Side, cells: &[f64]) -> Result<()> {
        let total = if side == Side::Hidden { self.model.chosen_total()? } else { 0.0 };
        self.each(Step::Start { side, cells, total })
    }

    /// Gathers R̂ over the next `sweeps` sweeps, for chains in these `basins`.
    pub(super) fn watch(&mut self, sweeps: usize, mut basins: &[usize]) {
        let positions = || self.model.layout(Side::Visible).positions().collect();
        groups!(&mut self.groups, own => for group in &mut own.each {
            group.convergence = basins.split_off(..group.chains()).map(|own| Convergence::new(positions(), own, sweeps));
        });
    }

    /// R̂ if it was gathered, and the rates of swaps.
    pub(super) fn finish(self) -> (Option<f64>, Vec<f64>) {
        groups!(self.groups, own => own.finish())
    }

    fn each(&mut self, step: Step<'_>) -> Result<()> {
        let outcome = groups!(&mut self.groups, own => own.take(step, &mut self.visible, &mut self.hidden));
        self.presentation.show(&mut self.visible, self.model.columns(Side::Visible));
        outcome
    }
}

impl<'m, T: Float> Groups<'m, T> {
    fn new(parameters: &'m Parameters<T>, count: usize, rungs: usize, clamps: Clamps, seed: u64) -> Self {
        let groups = if count < TWO_GROUPS { 1 } else { count.div_ceil(LARGEST_GROUP).next_multiple_of(2) };
        let size = count.div_ceil(groups);
        Self {
            shared: Shared::new(parameters, clamps, size),
            each: runs(0..count, size).map(|own| Group::new(parameters, own, count, rungs, seed)).collect(),
            work: (count * rungs).saturating_mul(row_work(parameters)),
        }
    }

    fn finish(mut self) -> (Option<f64>, Vec<f64>) {
        let watched = self.each.iter_mut().filter_map(|group| group.convergence.take());
        let r_hat = watched.reduce(Convergence::joined).map(|convergence| convergence.r_hat());
        let (mut ladders, mut rates) = (self.each.into_iter().filter_map(|group| group.ladder), Vec::new());
        if let Some(mut first) = ladders.next() {
            ladders.for_each(|mut ladder| first.take_swaps_of(&mut ladder));
            first.take_swap_rates(&mut rates);
        }
        (r_hat, rates)
    }

    /// Does the step on every group, and collects the cells.
    fn take(&mut self, step: Step<'_>, visible: &mut [f64], hidden: &mut [f64]) -> Result<()> {
        let Self { shared, each, work } = self;
        let (size, overflowed) = (each[0].chains(), AtomicBool::new(false));
        let work = work.saturating_mul(if let Step::Sweeps(count) = step { count } else { 1 });
        let threads = if each.len() == 1 { 1 } else { threads::worth(work).min(each.len()) };
        let span = |side| size * shared.parameters.layers(side).0.layout.columns;
        let cells = visible.chunks_mut(span(Side::Visible)).zip(hidden.chunks_mut(span(Side::Hidden)));
        threads::for_each(
            threads,
            each.iter_mut().zip(cells).enumerate(),
            |(index, (group, (visible, hidden)))| {
                let outcome = match step {
                    Step::Sweeps(count) => group.run(shared, count),
                    Step::StartAtRandom { total } => group.start_at_random(shared, total),
                    Step::Start { side, cells, total } => group.start(
                        shared,
                        side,
                        cells.chunks(span(side)).nth(index).unwrap_or_default(),
                        total,
                    ),
                };
                overflowed.fetch_or(outcome.is_err(), Ordering::Relaxed);
                visible.copy_from_slice(&group.visible[..visible.len()]);
                hidden.copy_from_slice(&group.hidden[..hidden.len()]);
            },
        );
        if overflowed.into_inner() { Err(too_large::<T>("a drawn value")) } else { Ok(()) }
    }
}

impl Model {
    pub fn chains(&self, count: usize, seed: u64) -> Result<Chains<'_>> {
        let mut chains =
            Chains { presentation: self.presentation(), ..Chains::new(self, count, 1, (None, None), seed)? };
        chains.start_at_random()?;
        Ok(chains)
    }

    pub fn chains_from(&self, side: Side, rows: &dyn Input, seed: u64) -> Result<Chains<'_>> {
        let source = self.source(side, rows.raw())?;
        source.expect_observed(0..self.columns(side), "a chain starts from a whole row")?;
        let mut chains = Chains {
            presentation: self.presentation(),
            ..Chains::new(self, source.rows(), 1, (None, None), seed)?
        };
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
        let most = MOST_VALUES / (self.layout(Side::Visible).width + self.layout(Side::Hidden).width + 64);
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
