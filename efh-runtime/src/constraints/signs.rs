//! Weights between two unbounded statistics of one sign each, whose product term must never be positive.

use std::ops::Range;

use crate::contract::{Constraint, Side};
use crate::numeric::Float;
use crate::state::Parameters;

/// A block of W, and the sign that its weights must not have.
pub(super) struct SignedBlock {
    pub visible: Range<usize>,
    pub hidden: Range<usize>,
    pub forbidden: f64,
}

impl SignedBlock {
    pub fn of<T: Float>(parameters: &Parameters<T>, constraint: &Constraint) -> Option<Self> {
        let &Constraint::Sign { visible, hidden } = constraint else { return None };
        let [visible, hidden] =
            [(Side::Visible, visible), (Side::Hidden, hidden)].map(|(side, (block, statistic))| {
                let block = &parameters.halves(side).0.layout.blocks[block];
                let sign = if block.family.statistics[statistic].range.1.is_infinite() { 1.0 } else { -1.0 };
                (block.runs[statistic].clone(), sign)
            });
        Some(Self { visible: visible.0, hidden: hidden.0, forbidden: visible.1 * hidden.1 })
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        self.visible.clone().flat_map(|i| self.hidden.clone().map(move |j| (i, j)))
    }

    pub fn forbids<T: Float>(&self, parameters: &Parameters<T>, (i, j): (usize, usize)) -> bool {
        parameters.weight(Side::Visible, i, j) * self.forbidden > 0.0
    }
}
