//! Which values of a row are kept in a strip, and how they come from its cells.

use std::ops::Range;

use efh_runtime::contract::{Form, Support};
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::LANES;
use efh_runtime::numeric::Level;
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Block, Layout};

use crate::kernels::strips;

/// The longest x whose products are features.
const LONGEST_EXPANDED: usize = 10;

/// An x xᵀ that is not written out.
pub(super) struct Square {
    pub columns: Range<usize>,
    /// The features that hold x.
    pub features: Range<usize>,
    pub positions: Range<usize>,
}

/// The statistics that each component has its own parameters for, or those that all of them share.
#[derive(Default)]
pub(super) struct Part {
    pub features: Range<usize>,
    pub squares: Vec<Square>,
}

/// Feature 0 is the constant 1, and belongs to `own`.
pub(crate) struct Features {
    pub(super) own: Part,
    pub(super) shared: Part,
    /// The position of each feature among the statistics.
    pub(super) positions: Vec<Option<usize>>,
    /// The columns that are features as they stand, but for the origin, and those features.
    cells: Vec<(usize, usize)>,
    products: Vec<[usize; 3]>,
    /// The blocks that need their family's formulas, and the positions and features that those fill.
    encoded_blocks: Vec<usize>,
    encoded: Vec<(usize, usize)>,
}

impl Features {
    /// The positions from `coupled` on are shared.
    pub fn new(layout: &Layout, coupled: usize) -> Self {
        let long = || {
            let units = layout.units.iter().filter(|unit| unit.columns.len() > LONGEST_EXPANDED);
            units.filter_map(|unit| Some((unit, unit.part(Form::Outer)?.0)))
        };
        let runs = layout.blocks.iter().flat_map(|block| &block.runs).cloned();
        let mut kept: Vec<usize> = runs.flatten().collect();
        long().for_each(|(_, products)| kept.retain(|position| !products.contains(position)));
        kept.sort_unstable();
        let feature = |position| 1 + kept.partition_point(|&other| other < position);
        let mut this = Self {
            own: Part { features: 0..feature(coupled), ..Part::default() },
            shared: Part { features: feature(coupled)..1 + kept.len(), ..Part::default() },
            positions: [None].into_iter().chain(kept.iter().copied().map(Some)).collect(),
            cells: Vec::new(),
            products: Vec::new(),
            encoded_blocks: Vec::new(),
            encoded: Vec::new(),
        };
        for (unit, positions) in long() {
            let part = if positions.start < coupled { &mut this.own } else { &mut this.shared };
            let features = feature(unit.linear().start)..feature(unit.linear().end);
            part.squares.push(Square { columns: unit.columns.clone(), features, positions });
        }
        for (index, block) in layout.blocks.iter().enumerate() {
            if !is_made_of_products(block) {
                this.encoded_blocks.push(index);
                let positions = block.runs.iter().cloned().flatten();
                this.encoded.extend(positions.map(|position| (position, feature(position))));
                continue;
            }
            for unit in &layout.units[block.units.clone()] {
                let x = feature(unit.linear().start);
                this.cells.extend(unit.columns.clone().zip(x..));
                if unit.columns.len() <= LONGEST_EXPANDED {
                    unit.products(|position, i, j| this.products.push([x + i, x + j, feature(position)]));
                }
            }
        }
        this
    }

    pub(super) fn has_squares(&self) -> bool {
        !(self.own.squares.is_empty() && self.shared.squares.is_empty())
    }

    /// Writes all but the constant, for whole strips of `cells`. `statistics` is scratch for one row.
    pub(super) fn write(
        &self,
        layer: &Layer<f64>,
        cells: View<'_, f64>,
        statistics: &mut [f64],
        mut out: ViewMut<'_, f64>,
    ) {
        for (values, strip) in cells.values.chunks_exact(LANES * cells.stride).zip(out.iter_mut()) {
            let strip = strip.as_chunks_mut::<LANES>().0;
            let rows: [_; LANES] = std::array::from_fn(|lane| View { values, ..cells }.row(lane));
            for &(column, feature) in &self.cells {
                let origin = layer.origin[column];
                strip[feature] = std::array::from_fn(|lane| rows[lane][column] - origin);
            }
            if self.encoded.is_empty() {
                continue;
            }
            for (lane, cells) in rows.into_iter().enumerate() {
                for &index in &self.encoded_blocks {
                    layer.block(index).encode(cells, &layer.origin, statistics);
                }
                for &(position, feature) in &self.encoded {
                    strip[feature][lane] = statistics[position];
                }
            }
        }
        strips::set_products(Level::best(), &self.products, out);
    }
}

/// The block's statistics are x, and perhaps its squares or all its products.
fn is_made_of_products(block: &Block) -> bool {
    let forms = || block.family.statistics.iter().map(|statistic| statistic.form);
    !matches!(block.family.support, Support::Categories | Support::Counts)
        && forms().filter(|&form| form == Form::Identity).count() == 1
        && forms().all(|form| matches!(form, Form::Identity | Form::Square | Form::Outer))
}
