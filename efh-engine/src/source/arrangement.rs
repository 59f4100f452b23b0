//! Which of a table's columns belong to which block, where their order does not say.

use efh_runtime::contract::{Interval, Order, Support};
use efh_runtime::units::{Block, Layout, Unit};

use super::translation::Takes;
use crate::data::Dataset;

pub(super) const REMEDY: &str =
    "if the columns are not in the blocks' order, list them in it with `model.set_column_names([…])`";

/// The data's column for each of the layer's, if they do not fit in order and the values leave only one other way
/// to fill the blocks. Within a block, columns keep their order.
pub(super) fn find(data: &Dataset, layout: &Layout) -> Option<Vec<usize>> {
    let suits = |column, block: &Block| {
        let widest = block.vector_units.iter().max_by_key(|unit| unit.len());
        takes(widest.unwrap_or(&layout.units[block.units.start]), data, column)
    };
    // A few bad cells are slips, to be reported, and no sign of another order.
    let mostly_suits = |column, block: &Block| {
        let support = given_support(&layout.units[block.units.start]);
        let cells = || (0..data.rows()).filter_map(|row| data.get(row, column));
        data.labels(column).is_none()
            && 2 * cells().filter(|&cell| support.holds(cell)).count() > cells().count()
    };
    let is_in_order = || {
        layout.blocks.iter().all(|block| {
            block.columns.clone().all(|column| suits(column, block) || mostly_suits(column, block))
        })
    };
    if layout.blocks.len() == 1 || data.columns() != layout.columns || is_in_order() {
        return None;
    }
    let blocks_for = |column| {
        Vec::from_iter((0..layout.blocks.len()).filter(|&block| suits(column, &layout.blocks[block])))
    };
    let mut choices = Vec::from_iter((0..layout.columns).map(blocks_for));
    // Each round settles at least one block, or none ever will be.
    for _ in &layout.blocks {
        for (index, block) in layout.blocks.iter().enumerate() {
            let [settled, possible] = [1, usize::MAX].map(|most| {
                choices.iter().filter(|blocks| blocks.len() <= most && blocks.contains(&index)).count()
            });
            for blocks in choices.iter_mut().filter(|blocks| blocks.len() > 1 && blocks.contains(&index)) {
                if settled == block.columns.len() {
                    blocks.retain(|&other| other != index);
                } else if possible == block.columns.len() {
                    *blocks = vec![index];
                }
            }
        }
    }
    let mut columns = Vec::from_iter(0..layout.columns);
    columns.sort_by_key(|&column| &choices[column]);
    let is_filled = |(index, block): (usize, &Block)| {
        columns[block.columns.clone()].iter().all(|&column| choices[column] == [index])
    };
    layout.blocks.iter().enumerate().all(is_filled).then_some(columns)
}

fn given_support(unit: &Unit) -> Support {
    if unit.family.order == Order::Bins { Support::Reals(Interval::ALL) } else { unit.cell_support() }
}

fn takes(unit: &Unit, data: &Dataset, column: usize) -> bool {
    let (support, summary) = (given_support(unit), data.summary(column));
    match (data.labels(column), Takes::of(unit)) {
        (Some(_), Takes::Categories(_)) => true,
        (Some(labels), takes) => {
            labels.iter().all(|label| takes.value_of(label).is_some_and(|value| support.holds(value)))
        }
        (None, _) => {
            let takes_fractions = support.step() == 0.0 || matches!(support, Support::List(_));
            summary.min > summary.max
                || support.holds(summary.min)
                    && support.holds(summary.max)
                    && (summary.whole || takes_fractions)
        }
    }
}
