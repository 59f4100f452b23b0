//! The conditions that keep conditionals valid and Z finite, and whether parameters meet them.

mod check;
mod definite;

mod precision;
mod signs;

pub use check::{Violation, check, settle};
pub use definite::Definite;
pub use precision::JointPrecision;
pub use signs::SignedBlock;

use crate::contract::{Interval, Side, Support};
use crate::numeric::Float;
use crate::parameters::Parameters;

/// Which end of a parameter's values.
#[derive(Clone, Copy)]
pub enum End {
    Lower,
    Upper,
}

impl End {
    pub fn of(self, Interval(low, high): Interval) -> f64 {
        if let Self::Lower = self { low } else { high }
    }

    pub fn sign(self) -> f64 {
        match self {
            Self::Lower => -1.0,
            Self::Upper => 1.0,
        }
    }
}

/// The shifted parameter at `position` in the other layer's state that pushes it furthest to `end`.
pub fn worst<T: Float>(parameters: &Parameters<T>, side: Side, position: usize, end: End) -> f64 {
    let (own, other) = parameters.layers(side);
    let mut furthest = 0.0;
    // Without a finite Z no state is the worst, and shifted parameters are confined to their domains instead.
    if position < own.layout.coupled && own.layout.confined.is_empty() {
        for block in &other.layout.blocks {
            if block.family.support == Support::Categories {
                for unit in &block.vector_units {
                    let weights = unit.positions().map(|j| end.sign() * parameters.weight(side, position, j));
                    furthest += weights.fold(f64::NEG_INFINITY, f64::max);
                }
                continue;
            }
            for (run, statistic) in block.runs.iter().zip(&block.family.statistics).filter(|(_, s)| s.coupled)
            {
                for weight in run.clone().map(|j| end.sign() * parameters.weight(side, position, j)) {
                    if weight != 0.0 {
                        furthest += weight * if weight > 0.0 { statistic.range.1 } else { statistic.range.0 };
                    }
                }
            }
        }
    }
    own.bias[position].to_f64() + end.sign() * furthest
}
