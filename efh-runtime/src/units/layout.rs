//! Where each statistic of a layer lies in a row.
//!
//! A row holds the coupled statistics first, so that W covers a prefix and nothing else. Within a block,
//! each statistic of all its units is one run, padded to whole vectors. Padding is zero in states and in
//! W, and a valid parameter in biases, so that loops need no remainder.

use std::ops::Range;

use super::{CompiledFamily, Segment};
use crate::contract::{Family, Form, Interval, Statistic, Support};
use crate::numeric::{Float, padded};

/// A run of units of one family.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub family: CompiledFamily,
    pub columns: Range<usize>,
    pub units: Range<usize>,
    /// The positions of each statistic, without padding.
    pub runs: Vec<Range<usize>>,
    /// The units, if their statistics are vectors. Scalar units need only the runs.
    pub vector_units: Vec<Unit>,
    /// The position of the total, if this is the block that is conditional on one.
    pub total: Option<usize>,
}

/// The size of a block, which a number or a list of numbers converts into.
#[derive(Clone, Debug)]
pub enum Extent {
    /// Its number of columns.
    Columns(usize),
    /// The number of categories in each column.
    Categories(Vec<usize>),
}

impl From<usize> for Extent {
    fn from(columns: usize) -> Self {
        Self::Columns(columns)
    }
}

impl From<Vec<usize>> for Extent {
    fn from(counts: Vec<usize>) -> Self {
        Self::Categories(counts)
    }
}

impl From<&[usize]> for Extent {
    fn from(counts: &[usize]) -> Self {
        Self::Categories(counts.into())
    }
}

impl<const N: usize> From<[usize; N]> for Extent {
    fn from(counts: [usize; N]) -> Self {
        Self::Categories(counts.into())
    }
}

impl Extent {
    /// For each unit, its columns and the length of its first statistic.
    fn units(&self, family: &Family) -> Vec<(usize, usize)> {
        match self {
            Self::Categories(counts) => counts.iter().map(|&count| (1, count)).collect(),
            &Self::Columns(count) if family.support.spans_columns() => vec![(count, count)],
            &Self::Columns(count) => vec![(1, 1); count],
        }
    }
}

/// One unit: the columns that it fills and the positions of its statistics.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub block: usize,
    pub family: CompiledFamily,
    pub columns: Range<usize>,
    pub parts: Vec<Range<usize>>,
}

impl Unit {
    /// The number of natural parameters.
    #[expect(clippy::len_without_is_empty, reason = "no unit is empty")]
    pub fn len(&self) -> usize {
        self.parts.iter().map(Range::len).sum()
    }

    pub fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.parts.iter().cloned().flatten()
    }

    /// Each position with the statistic that it belongs to.
    pub fn entries(&self) -> impl Iterator<Item = (usize, &Statistic)> + '_ {
        let parts = self.parts.iter().zip(&self.family.statistics);
        parts.flat_map(|(part, statistic)| part.clone().map(move |position| (position, statistic)))
    }

    /// The positions and the description of the statistic of this form.
    pub fn part(&self, form: Form) -> Option<(Range<usize>, &Statistic)> {
        self.parts.iter().cloned().zip(&self.family.statistics).find(|(_, statistic)| statistic.form == form)
    }

    /// Copies the unit's entries out of a row, to the front of `buffer`.
    pub fn gather<'b, T: Float>(&self, row: &[T], buffer: &'b mut [f64]) -> &'b mut [f64] {
        for (value, position) in buffer.iter_mut().zip(self.positions()) {
            *value = row[position].to_f64();
        }
        &mut buffer[..self.len()]
    }

    pub fn scatter<T: Float>(&self, values: &[f64], row: &mut [T]) {
        for (&value, position) in values.iter().zip(self.positions()) {
            row[position] = T::from_f64(value);
        }
    }
}

/// The blocks and units of a layer whose sizes are known.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub blocks: Vec<Block>,
    pub units: Vec<Unit>,
    pub columns: usize,
    /// The width of the prefix that W covers.
    pub coupled: usize,
    pub width: usize,
    /// Where rows of both layers carry the visible row's total, in a model that is conditional on one. It
    /// passes from states to shifted parameters and back, so each chain keeps its own.
    pub total: Option<usize>,
    /// The total multiplies the coupled hidden biases, as it does unless the model is a mixture.
    pub total_scales_lambda: bool,
    /// In a model whose Z may be infinite, the runs of shifted parameters that could leave their domains, each
    /// with the closed interval that it is held in.
    pub confined: Vec<(Range<usize>, Interval)>,
    /// The most parameters that one unit has.
    pub largest_unit: usize,
    /// The coupled positions, in the order that users see.
    pub coupled_order: Vec<usize>,
    /// The kernels that suit the coupled statistics of a state.
    pub segments: Vec<Segment>,
}

impl Layout {
    pub fn new(sizes: &[(CompiledFamily, Extent)], carries_total: bool) -> Self {
        let (mut blocks, mut units, mut columns) = (Vec::new(), Vec::<Unit>::new(), 0);
        for (block, (family, extent)) in sizes.iter().enumerate() {
            let (first_column, first_unit) = (columns, units.len());
            let mut runs = vec![0..0; family.statistics.len()];
            for (count, length) in extent.units(family) {
                let parts = runs.iter_mut().zip(&family.statistics).map(|(run, statistic)| {
                    let length = statistic.form.length(length);
                    run.end += length;
                    run.end - length..run.end
                });
                units.push(Unit {
                    block,
                    family: family.clone(),
                    columns: columns..columns + count,
                    parts: parts.collect(),
                });
                columns += count;
            }
            let (columns, units) = (first_column..columns, first_unit..units.len());
            blocks.push(Block {
                family: family.clone(),
                columns,
                units,
                runs,
                vector_units: Vec::new(),
                total: None,
            });
        }
        let coupled = place_runs(&mut blocks, true, 0);
        let end = place_runs(&mut blocks, false, coupled);
        let (total, width) = if carries_total { (Some(end), padded(end + 1)) } else { (None, end) };
        for block in &mut blocks {
            for (part, run) in
                units[block.units.clone()].iter_mut().flat_map(|unit| unit.parts.iter_mut().zip(&block.runs))
            {
                *part = run.start + part.start..run.start + part.end;
            }
            if block.family.support.has_vectors() {
                block.vector_units = units[block.units.clone()].to_vec();
            }
            block.total = total.filter(|_| block.family.support == Support::Counts);
        }
        let largest_unit = units.iter().map(Unit::len).max().unwrap_or(0);
        let segments = Segment::joined(blocks.iter().flat_map(|block| {
            let runs = block.runs.iter().filter(|run| run.start < coupled);
            runs.map(|run| Segment { positions: run.clone(), kernel: block.family.kernel })
        }));
        let coupled_order =
            units.iter().flat_map(Unit::positions).filter(|&position| position < coupled).collect();
        Self {
            blocks,
            units,
            columns,
            coupled,
            width,
            total,
            total_scales_lambda: carries_total,
            confined: Vec::new(),
            largest_unit,
            coupled_order,
            segments,
        }
    }

    /// Holds shifted parameters inside their domains, where no constraint on W can.
    pub fn confine(&mut self) {
        let inset = |bound: f64| if bound.is_finite() { 1e-4 * bound.abs().max(1e-4) } else { 0.0 };
        for (run, statistic) in
            self.blocks.iter().flat_map(|block| block.runs.iter().zip(&block.family.statistics))
        {
            let Interval(low, high) = statistic.domain;
            if statistic.coupled && statistic.domain != Interval::ALL {
                self.confined.push((run.clone(), Interval(low + inset(low), high - inset(high))));
            }
        }
    }

    /// The unit that fills a column.
    pub fn unit_of(&self, column: usize) -> &Unit {
        &self.units[self.units.partition_point(|unit| unit.columns.end <= column)]
    }

    pub fn confines(&self, position: usize) -> bool {
        self.confined.iter().any(|(run, _)| run.contains(&position))
    }

    /// The units that are measured from an origin. A total multiplies λ, which then cannot absorb one.
    pub fn units_with_origins(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.has_origin() && !self.total_scales_lambda)
    }

    /// The positions that hold statistics or padding, and not the total.
    pub fn statistics(&self) -> Range<usize> {
        0..self.total.unwrap_or(self.width)
    }

    /// The positions whose bias the total multiplies: the coupled ones of the layer opposite the counts.
    pub fn scaled_by_total(&self) -> Range<usize> {
        let opposite = self.total_scales_lambda && self.blocks.iter().all(|block| block.total.is_none());
        0..if opposite { self.coupled } else { 0 }
    }

    /// Every unit is Gaussian given the other layer, with only its x coupled.
    pub fn is_quadratic(&self) -> bool {
        self.blocks.iter().all(|block| block.family.quadratic && block.family.is_normal())
    }

    /// The layer is one categorical unit. As the hidden layer, it makes the model a mixture.
    pub fn is_one_category(&self) -> bool {
        matches!(&*self.units, [only] if only.family.support == Support::Categories)
    }

    /// Every position, in the order that users see: unit by unit.
    pub fn positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.units.iter().flat_map(Unit::positions)
    }

    /// A row of cells is already its row of statistics.
    #[inline]
    pub fn is_plain(&self) -> bool {
        let is_identity =
            |family: &Family| matches!(&family.statistics[..], [only] if only.form == Form::Identity);
        matches!(&*self.blocks, [block] if is_identity(&block.family) && !block.family.support.has_vectors())
    }

    /// The statistics are the cells, all of them coupled, and at most a total besides.
    #[inline]
    pub fn is_linear(&self) -> bool {
        let is_cells = |family: &Family| {
            family.support != Support::Categories
                && matches!(&family.statistics[..], [only] if only.form == Form::Identity && only.coupled)
        };
        matches!(&*self.blocks, [block] if is_cells(&block.family))
    }

    /// r(x) is 1 in every state.
    pub fn has_flat_base(&self) -> bool {
        self.blocks.iter().all(|Block { family, .. }| match family.support {
            Support::List(values) => values.iter().all(|&x| family.log_base(&[x]) == 0.0),
            support => support == Support::Categories,
        })
    }

    /// Parameters well inside every domain, padding included.
    pub fn neutral_bias<T: Float>(&self) -> Vec<T> {
        let mut bias = vec![T::ZERO; self.width];
        for block in &self.blocks {
            for (run, statistic) in block.runs.iter().zip(&block.family.statistics) {
                bias[run.start..padded(run.end)].fill(T::from_f64(statistic.neutral_parameter()));
            }
            for unit in &block.vector_units {
                unit.products(|position, i, j| bias[position] = T::from_f64(if i == j { -0.5 } else { 0.0 }));
            }
        }
        bias
    }
}

/// Lays the runs that are, or are not, coupled end to end from `start`, and returns where they end.
fn place_runs(blocks: &mut [Block], coupled: bool, mut start: usize) -> usize {
    for block in blocks {
        for (run, statistic) in block.runs.iter_mut().zip(&block.family.statistics) {
            if statistic.coupled == coupled {
                *run = start..start + run.len();
                start = padded(run.end);
            }
        }
    }
    start
}

impl Statistic {
    pub fn neutral_parameter(&self) -> f64 {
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
