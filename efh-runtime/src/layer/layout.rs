//! Where each statistic of a layer lies in a row.
//!
//! A row holds the coupled statistics first, so that W covers a prefix and nothing else. Within a block,
//! each statistic of all its units is one run, padded to whole vectors. Padding is zero in states and in
//! W, and a valid parameter in biases, so that loops need no remainder.

use std::ops::Range;

use crate::contract::{Family, Form, Interval, Kernel, Statistic};
use crate::numeric::{Float, padded};

/// The most free statistics that a family may have.
pub const MAX_STATISTICS: usize = 8;

/// A run of units of one family.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub(crate) family: &'static Family,
    pub(crate) columns: Range<usize>,
    pub(crate) units: Range<usize>,
    /// The positions of each statistic, without padding.
    pub(crate) runs: Vec<Range<usize>>,
}

/// One unit: the columns that it fills and the positions of its statistics.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub(crate) block: usize,
    pub(crate) family: &'static Family,
    pub(crate) columns: Range<usize>,
    pub(crate) parts: Vec<Range<usize>>,
}

impl Unit {
    /// The number of natural parameters.
    pub(crate) fn len(&self) -> usize {
        self.parts.iter().map(Range::len).sum()
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.parts.iter().cloned().flatten()
    }

    /// Each position with the statistic that it belongs to.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, &'static Statistic)> + '_ {
        let parts = self.parts.iter().zip(self.family.statistics);
        parts.flat_map(|(part, statistic)| part.clone().map(move |position| (position, statistic)))
    }

    /// The positions and the description of the statistic of this form.
    pub(crate) fn part(&self, form: Form) -> Option<(Range<usize>, &'static Statistic)> {
        self.parts.iter().cloned().zip(self.family.statistics).find(|(_, statistic)| statistic.form == form)
    }

    /// Copies the unit's entries out of a row, to the front of `buffer`.
    pub(crate) fn gather<'b, T: Float>(&self, row: &[T], buffer: &'b mut [f64]) -> &'b mut [f64] {
        for (value, position) in buffer.iter_mut().zip(self.positions()) {
            *value = row[position].to_f64();
        }
        &mut buffer[..self.len()]
    }

    pub(crate) fn scatter<T: Float>(&self, values: &[f64], row: &mut [T]) {
        for (&value, position) in values.iter().zip(self.positions()) {
            row[position] = T::from_f64(value);
        }
    }
}

/// The blocks and units of a layer whose sizes are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub(crate) blocks: Vec<Block>,
    pub(crate) units: Vec<Unit>,
    pub(crate) columns: usize,
    /// The width of the prefix that W covers.
    pub(crate) coupled: usize,
    pub(crate) width: usize,
    /// The most parameters that one unit has.
    pub(crate) largest_unit: usize,
    /// The coupled positions, in the order that users see.
    pub(crate) coupled_order: Vec<usize>,
    pub(crate) kernel: Kernel,
}

impl Layout {
    pub(crate) fn new(sizes: &[(&'static Family, usize)]) -> Self {
        let (mut blocks, mut columns) = (Vec::new(), 0);
        for &(family, count) in sizes {
            let range = columns..columns + count;
            let runs = vec![0..count; family.statistics.len()];
            blocks.push(Block { family, columns: range.clone(), units: range, runs });
            columns += count;
        }
        let coupled = place_runs(&mut blocks, true, 0);
        let width = place_runs(&mut blocks, false, coupled);
        let mut units = Vec::with_capacity(columns);
        for (index, block) in blocks.iter().enumerate() {
            units.extend(block.columns.clone().enumerate().map(|(offset, column)| Unit {
                block: index,
                family: block.family,
                columns: column..column + 1,
                parts: block.runs.iter().map(|run| run.start + offset..run.start + offset + 1).collect(),
            }));
        }
        let largest_unit = units.iter().map(Unit::len).max().unwrap_or(0);
        let kernel = blocks.iter().map(|block| block.family.kernel).max().unwrap_or(Kernel::Dense);
        let coupled_order =
            units.iter().flat_map(Unit::positions).filter(|&position| position < coupled).collect();
        Self { blocks, units, columns, coupled, width, largest_unit, coupled_order, kernel }
    }

    /// Every position, in the order that users see: unit by unit.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.units.iter().flat_map(Unit::positions)
    }

    /// A row of cells is already its row of statistics.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(&*self.blocks, [block] if matches!(block.family.statistics, [only] if only.form == Form::Identity))
    }

    /// Parameters well inside every domain, padding included.
    pub(crate) fn neutral_bias<T: Float>(&self) -> Vec<T> {
        let mut bias = vec![T::ZERO; self.width];
        for block in &self.blocks {
            for (run, statistic) in block.runs.iter().zip(block.family.statistics) {
                bias[run.start..padded(run.end)].fill(T::from_f64(statistic.neutral_parameter()));
            }
        }
        bias
    }
}

/// Lays the runs that are, or are not, coupled end to end from `start`, and returns where they end.
fn place_runs(blocks: &mut [Block], coupled: bool, mut start: usize) -> usize {
    for block in blocks {
        for (run, statistic) in block.runs.iter_mut().zip(block.family.statistics) {
            if statistic.coupled == coupled {
                *run = start..start + run.len();
                start = padded(run.end);
            }
        }
    }
    start
}

impl Statistic {
    pub(crate) fn neutral_parameter(&self) -> f64 {
        // Half a step from its bound, the parameter of x² gives a variance of 1.
        let step = if self.form == Form::Square { 0.5 } else { 1.0 };
        let Interval(low, high) = self.domain;
        match (low.is_finite(), high.is_finite()) {
            (false, false) => 0.0,
            (true, false) => low + step,
            (false, true) => high - step,
            (true, true) => low.midpoint(high),
        }
    }
}
