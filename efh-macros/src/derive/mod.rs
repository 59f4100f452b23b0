//! The fourth pass: means, covariances and draws follow from each family's log-partition.

mod family;
mod finite_support;
mod program;

pub use family::Derived;
pub use program::{Operator, Program, Step};

use crate::check::Constraint;
use crate::errors::Errors;
use crate::model::{Block, Model, Side};

pub struct DerivedModel {
    pub visible: Vec<Derived>,
    pub hidden: Vec<Derived>,
    pub constraints: Vec<Constraint>,
}

/// Leaves out a block that lacks a formula, which the checks have reported.
pub fn model(model: Model, constraints: Vec<Constraint>, errors: &mut Errors) -> DerivedModel {
    let mut layer = |blocks: Vec<Block>, side| {
        blocks.into_iter().filter_map(|block| Derived::new(block, side, errors)).collect()
    };
    DerivedModel {
        visible: layer(model.visible, Side::Visible),
        hidden: layer(model.hidden, Side::Hidden),
        constraints,
    }
}
