//! Weights between two unbounded statistics of one sign each, whose product term must never be positive.

use std::ops::Range;

use crate::contract::{Constraint, Side};
use crate::numeric::Float;
use crate::parameters::Parameters;

/// A block of W, and the sign that its weights must not have.
pub struct SignedBlock {
    pub visible: Range<usize>,
    pub hidden: Range<usize>,
    pub forbidden: f64,
}

impl SignedBlock {
    pub fn of<T: Float>(parameters: &Parameters<T>, constraint: &Constraint) -> Option<Self> {
        let &Constraint::Sign { visible, hidden, signs_agree } = constraint else { return None };
        Some(Self {
            visible: parameters.visible.block(visible.0).runs[visible.1].clone(),
            hidden: parameters.hidden.block(hidden.0).runs[hidden.1].clone(),
            forbidden: if signs_agree { 1.0 } else { -1.0 },
        })
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        self.visible.clone().flat_map(|i| self.hidden.clone().map(move |j| (i, j)))
    }

    pub fn forbids<T: Float>(&self, parameters: &Parameters<T>, (i, j): (usize, usize)) -> bool {
        parameters.weight(Side::Visible, i, j) * self.forbidden > 0.0
    }
}
