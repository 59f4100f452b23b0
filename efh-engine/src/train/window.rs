//! A layer cut into parts, so that each part of W can stay in one core's cache.

use std::ops::Range;

use efh_runtime::contract::Support;
use efh_runtime::matrix::Tile;
use efh_runtime::numeric::{LANES, padded};
use efh_runtime::units::{Block, Layout, Segment};

/// Adjacent units of a layer, at the positions that they have in the whole.
#[derive(Clone, Debug)]
pub struct Window {
    /// The blocks, or parts of them.
    pub blocks: Vec<Block>,
    /// The whole vectors that hold its coupled statistics. The first and the last may hold a neighbour's too.
    pub coupled: Range<usize>,
    pub segments: Vec<Segment>,
}

impl Window {
    /// So many parts of about equal width, unless the units do not allow that.
    pub fn cut(layout: &Layout, count: usize) -> Option<Vec<Self>> {
        let tile = Tile::<f32>::ROWS;
        let cut = |part: usize| {
            if part == count { usize::MAX } else { (part * layout.coupled / count + tile / 2) / tile * tile }
        };
        let window = |own: Range<usize>| {
            let blocks = Vec::from_iter(layout.blocks.iter().filter_map(|block| part(block, layout, &own)));
            let runs =
                || blocks.iter().flat_map(|block| &block.runs).filter(|run| run.start < layout.coupled);
            let coupled =
                runs().map(|run| run.start).min()? / LANES * LANES..padded(runs().map(|run| run.end).max()?);
            let segments = layout.segments.iter().filter_map(|segment| segment.within(&coupled)).collect();
            (2 * count * coupled.len() <= 3 * layout.coupled).then_some(Self { blocks, coupled, segments })
        };
        (0..count).map(|part| window(cut(part)..cut(part + 1))).collect()
    }

    /// The positions of every statistic, coupled or not.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.blocks.iter().flat_map(|block| &block.runs).cloned()
    }
}

/// The units of a block whose first coupled position is among these. Only single runs of numbers or categories are cut.
fn part(block: &Block, layout: &Layout, positions: &Range<usize>) -> Option<Block> {
    let coupled = Vec::from_iter(block.runs.iter().enumerate().filter(|(_, run)| run.start < layout.coupled));
    let is_scalar = !block.family.support.has_vectors();
    let (&[(statistic, _)], true) = (&coupled[..], is_scalar || block.family.support == Support::Categories)
    else {
        return positions.contains(&coupled.first().map_or(0, |(_, run)| run.start)).then(|| block.clone());
    };
    let all = &layout.units[block.units.clone()];
    let [start, end] = [positions.start, positions.end]
        .map(|at| all.partition_point(|unit| unit.parts[statistic].start < at));
    let (first, last) = all[start..end].first().zip(all[start..end].last())?;
    Some(Block {
        columns: first.columns.start..last.columns.end,
        units: block.units.start + start..block.units.start + end,
        runs: first.parts.iter().zip(&last.parts).map(|(first, last)| first.start..last.end).collect(),
        vector_units: if is_scalar { Vec::new() } else { all[start..end].to_vec() },
        family: block.family.clone(),
        total: block.total,
    })
}
