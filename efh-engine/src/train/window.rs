//! A layer cut in two, so that each half of W can stay in one core's cache.

use std::ops::Range;

use efh_runtime::numeric::padded;
use efh_runtime::units::{Block, Layout, Segment};

/// Adjacent units of a layer, at the positions that they have in the whole.
#[derive(Clone, Debug)]
pub struct Window {
    /// The blocks, or parts of them.
    pub blocks: Vec<Block>,
    pub coupled: Range<usize>,
    pub segments: Vec<Segment>,
}

impl Window {
    /// The units before the coupled position `cut`, and the rest, unless some unit has a foot on each side.
    pub fn pair(layout: &Layout, cut: usize) -> Option<[Self; 2]> {
        let mut blocks = [Vec::new(), Vec::new()];
        for block in &layout.blocks {
            let coupled: Vec<_> = block.runs.iter().filter(|run| run.start < layout.coupled).collect();
            match coupled[..] {
                _ if coupled.iter().all(|run| run.end <= cut) => blocks[0].push(block.clone()),
                _ if coupled.iter().all(|run| run.start >= cut) => blocks[1].push(block.clone()),
                [run] if !block.family.support.has_vectors() => {
                    blocks[0].push(part(block, 0..cut - run.start));
                    blocks[1].push(part(block, cut - run.start..run.len()));
                }
                _ => return None,
            }
        }
        let window = |blocks, coupled: Range<usize>| {
            let segments = layout.segments.iter().filter_map(|segment| segment.within(&coupled)).collect();
            Self { blocks, coupled, segments }
        };
        let [before, after] = blocks;
        Some([window(before, 0..cut), window(after, cut..layout.coupled)])
    }

    /// The positions of every statistic, coupled or not, with their padding.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let runs = self.blocks.iter().flat_map(|block| &block.runs);
        runs.map(|run| run.start..padded(run.end))
    }
}

/// Some of a block of scalar units.
fn part(block: &Block, units: Range<usize>) -> Block {
    let of = |whole: &Range<usize>| whole.start + units.start..whole.start + units.end;
    Block {
        columns: of(&block.columns),
        units: of(&block.units),
        runs: block.runs.iter().map(of).collect(),
        ..block.clone()
    }
}
