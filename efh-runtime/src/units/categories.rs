//! Units with few categories, with lanes across the units of all rows.
//!
//! Their statistic is one-hot, so every such unit is the softmax of its parameters.

use super::{Block, Unit};
use crate::contract::Support;
use crate::matrix::{View, ViewMut};
use crate::numeric::{Draws, Float, Level, Stream, of_precision};
use crate::primitives::small_softmax::{LONGEST, SmallSoftmax, WIDTH};

impl Unit {
    /// Whether the functions here cover this unit. They pass over the others.
    #[inline]
    pub(super) fn has_few_categories(&self) -> bool {
        self.parts[0].len() <= LONGEST && matches!(self.family.support, Support::Categories)
    }
}

/// What is wanted of each row.
pub enum Job<'a, T> {
    AddLogPartitions(&'a mut [f64]),
    Means(ViewMut<'a, T>),
    /// The statistics, and perhaps the cells.
    Draws(&'a mut [Stream], ViewMut<'a, T>, Option<ViewMut<'a, f64>>),
}

type Run<T> = fn(&Block, View<'_, T>, Job<'_, T>);

// A static is compiled in this crate, and not again with each model.
static SINGLE: Run<f32> = run_in;
static DOUBLE: Run<f64> = run_in;

pub fn run<T: Float>(block: &Block, eta: View<'_, T>, job: Job<'_, T>) {
    if block.family.support == Support::Categories {
        of_precision::<Run<T>>(&SINGLE, &DOUBLE)(block, eta, job);
    }
}

/// Writes the one-hot statistics of a row of cells.
pub fn encode<T: Float>(block: &Block, cells: &[f64], statistics: &mut [T]) {
    statistics[block.runs[0].clone()].fill(T::ZERO);
    for (unit, &code) in block.vector_units.iter().zip(&cells[block.columns.clone()]) {
        // A missing cell has no category.
        if let Some(statistic) =
            statistics[unit.parts[0].clone()].get_mut(code as u32 as usize).filter(|_| code >= 0.0)
        {
            *statistic = T::ONE;
        }
    }
}

fn run_in<T: Float>(block: &Block, eta: View<'_, T>, mut job: Job<'_, T>) {
    let rows = match &job {
        Job::AddLogPartitions(sums) => sums.len(),
        Job::Means(means) => means.rows(),
        Job::Draws(streams, statistics, _) => streams.len().min(statistics.rows()),
    };
    let Some(first) = block.vector_units.first() else { return };
    let (mut softmax, mut places, mut filled) = (SmallSoftmax::EMPTY, [(0, first); WIDTH], 0);
    for (row, eta) in eta.iter().take(rows).enumerate() {
        if let Job::Draws(_, statistics, _) = &mut job {
            statistics.row_mut(row)[block.runs[0].clone()].fill(T::ZERO);
        }
        for unit in block.vector_units.iter().filter(|unit| unit.parts[0].len() <= LONGEST) {
            softmax.push(&eta[unit.parts[0].clone()]);
            (places[filled], filled) = ((row, unit), (filled + 1) % WIDTH);
            if filled == 0 {
                job.finish(&mut softmax, &places);
            }
        }
    }
    if filled > 0 {
        job.finish(&mut softmax, &places[..filled]);
    }
}

impl<T: Float> Job<'_, T> {
    /// For the units in the lanes, each with its row.
    fn finish(&mut self, softmax: &mut SmallSoftmax<T>, places: &[(usize, &Unit)]) {
        let (level, lanes) = (Level::best(), places.iter().copied().enumerate());
        softmax.compute(level);
        match self {
            Self::AddLogPartitions(sums) => {
                lanes.for_each(|(lane, (row, _))| sums[row] += softmax.log_sum(lane))
            }
            Self::Means(means) => lanes.for_each(|(lane, (row, unit))| {
                softmax.write_shares(lane, &mut means.row_mut(row)[unit.parts[0].clone()])
            }),
            Self::Draws(streams, statistics, cells) => {
                let mut chosen = [T::ONE; WIDTH];
                lanes.clone().for_each(|(lane, (row, _))| chosen[lane] = T::from_f64(streams[row].uniform()));
                softmax.choose(level, &mut chosen);
                for (lane, (row, unit)) in lanes {
                    let (drawn, code) =
                        (&mut statistics.row_mut(row)[unit.parts[0].clone()], chosen[lane].to_f64());
                    if code.is_nan() {
                        drawn.fill(chosen[lane]);
                    } else {
                        drawn[code as u32 as usize] = T::ONE;
                    }
                    cells.iter_mut().for_each(|cells| cells.row_mut(row)[unit.columns.start] = code);
                }
            }
        }
        softmax.clear();
    }
}
