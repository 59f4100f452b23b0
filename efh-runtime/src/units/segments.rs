//! Stretches of a row whose entries suit one kernel.

use std::ops::Range;

use crate::contract::Kernel;

/// Below this length, a stretch costs more to start than its own kernel saves.
const SHORTEST: usize = 16;

/// Positions in a row, which start on a whole vector, and what the compiler knows of their entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub positions: Range<usize>,
    pub kernel: Kernel,
}

impl Segment {
    /// A row of any length, of which nothing is known.
    pub const ANY: &[Self] = &[Self { positions: 0..usize::MAX, kernel: Kernel::Dense }];

    #[inline]
    pub fn within(&self, window: &Range<usize>) -> Option<Self> {
        let positions = self.positions.start.max(window.start)..self.positions.end.min(window.end);
        (!positions.is_empty()).then_some(Self { positions, ..*self })
    }

    /// Joins ascending stretches, and the zeros that pad them, wherever one kernel serves both as well.
    pub fn joined(stretches: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut segments = Vec::<Self>::new();
        for Self { positions, kernel } in stretches {
            let is_short = positions.len() < SHORTEST;
            let kernel = if is_short && kernel == Kernel::Signs { Kernel::Dense } else { kernel };
            match segments.last_mut().filter(|last| last.kernel != Kernel::Signs && kernel != Kernel::Signs) {
                Some(last) if last.kernel == kernel || is_short && last.positions.len() < SHORTEST => {
                    *last = Self {
                        positions: last.positions.start..positions.end,
                        kernel: kernel.max(last.kernel),
                    };
                }
                _ => segments.push(Self { positions, kernel }),
            }
        }
        segments
    }
}
