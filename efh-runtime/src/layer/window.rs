//! A layer cut in two, so that each half of W can stay in one core's cache.

use std::ops::Range;

use super::{Block, Layout};
use crate::kernels::Segment;

/// Adjacent units of a layer, at the positions that they have in the whole.
#[derive(Clone, Debug)]
pub struct Window {
    /// The blocks, or parts of them, each with its number in the layer.
    pub blocks: Vec<(usize, Block)>,
    pub coupled: Range<usize>,
    pub segments: Vec<Segment>,
}

impl Layout {
    /// The units before the coupled position `cut`, and the rest, unless some unit has a foot on each side.
    pub(crate) fn windows(&self, cut: usize) -> Option<[Window; 2]> {
        let mut blocks = [Vec::new(), Vec::new()];
        for (index, block) in self.blocks.iter().enumerate() {
            let coupled: Vec<_> = block.runs.iter().filter(|run| run.start < self.coupled).collect();
            match coupled[..] {
                _ if coupled.iter().all(|run| run.end <= cut) => blocks[0].push((index, block.clone())),
                _ if coupled.iter().all(|run| run.start >= cut) => blocks[1].push((index, block.clone())),
                [run] if !block.family.support.has_vectors() => {
                    blocks[0].push((index, block.part(0..cut - run.start)));
                    blocks[1].push((index, block.part(cut - run.start..run.len())));
                }
                _ => return None,
            }
        }
        let window = |blocks, coupled: Range<usize>| {
            let segments = self.segments.iter().filter_map(|segment| segment.within(&coupled)).collect();
            Window { blocks, coupled, segments }
        };
        let [before, after] = blocks;
        Some([window(before, 0..cut), window(after, cut..self.coupled)])
    }
}

impl Window {
    /// The positions of every statistic, coupled or not, with their padding.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let runs = self.blocks.iter().flat_map(|(_, block)| &block.runs);
        runs.map(|run| run.start..crate::numeric::padded(run.end))
    }
}

impl Block {
    /// Some of a block of scalar units.
    fn part(&self, units: Range<usize>) -> Self {
        let of = |whole: &Range<usize>| whole.start + units.start..whole.start + units.end;
        Self {
            columns: of(&self.columns),
            units: of(&self.units),
            runs: self.runs.iter().map(of).collect(),
            ..self.clone()
        }
    }
}
