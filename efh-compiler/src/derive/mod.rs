//! The fourth pass: means, covariances and draws follow from each family's log-partition.

mod family;
mod finite_support;
mod placement;
mod program;

pub use family::Derived;
pub use placement::{Place, Region, places};
pub use program::{Operator, Program, Step};

use crate::check::Constraint;
use crate::errors::Errors;
use crate::model::{AnyBlock, Model, Side};

pub struct DerivedModel {
    pub visible: Vec<AnyBlock<Derived>>,
    pub hidden: Vec<AnyBlock<Derived>>,
    pub constraints: Vec<Constraint>,
    pub is_mixture: bool,
}

impl DerivedModel {
    pub fn has_total(&self) -> bool {
        self.visible.iter().any(|block| block.with_total().is_some())
    }

    pub fn needs_f64(&self) -> bool {
        let has_origin = |block: &AnyBlock<Derived>| match block {
            AnyBlock::Scalar(block) => block.family.has_origin(),
            AnyBlock::Vector(block) => block.family.is_normal(),
        };
        efh_theory::needs_f64(
            self.is_mixture,
            self.has_total(),
            self.visible.iter().any(has_origin),
            &self.constraints,
        )
    }
}

/// Leaves out a block that lacks a formula, which the checks have reported.
pub fn model(model: Model, constraints: Vec<Constraint>, errors: &mut Errors) -> DerivedModel {
    let mut layer = |blocks: Vec<AnyBlock>, side| {
        blocks.into_iter().filter_map(|each| block(each, side, errors)).collect()
    };
    DerivedModel {
        visible: layer(model.visible, Side::Visible),
        hidden: layer(model.hidden, Side::Hidden),
        constraints,
        is_mixture: model.is_mixture,
    }
}

pub fn block(block: AnyBlock, side: Side, errors: &mut Errors) -> Option<AnyBlock<Derived>> {
    Some(match block {
        AnyBlock::Scalar(block) => AnyBlock::Scalar(Derived::new(*block, side, errors)?.into()),
        AnyBlock::Vector(block) => AnyBlock::Vector(block),
    })
}
