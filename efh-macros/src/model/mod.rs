//! The second pass: blocks, their statistics with ranges, and the live blocks of W.

mod catalogue;
mod family;
mod formula;
mod sampler;
mod structure;
mod support;

use proc_macro2::TokenStream;

#[cfg(test)]
pub use catalogue::SOURCES;
pub use catalogue::built_in;
pub use family::{Family, Statistic};
pub use formula::{Formulas, Scope};
pub use structure::{Form, Kernel};
pub use support::Support;

use crate::errors::Errors;
use crate::parse::{Declaration, Layer};
use crate::vector::{self, VectorBlock};

/// The blocks that have no mistake in them. W is the product of the two layers' coupled statistics.
pub struct Model {
    pub visible: Vec<AnyBlock>,
    pub hidden: Vec<AnyBlock>,
    /// The declaration fixes the hidden layer as one categorical unit.
    pub is_mixture: bool,
}

/// A block of either form. `S` is what the current pass knows about a block of scalar units.
pub enum AnyBlock<S = Block> {
    Scalar(Box<S>),
    Vector(Box<VectorBlock>),
}

impl<S> AnyBlock<S> {
    /// The block, if it is conditional on the row's total.
    pub fn with_total(&self) -> Option<&VectorBlock> {
        match self {
            Self::Vector(block) if block.has_total() => Some(block),
            _ => None,
        }
    }
}

pub struct Block {
    /// The family as the user wrote it.
    pub tokens: TokenStream,
    pub family: Family,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Visible,
    Hidden,
}

impl Side {
    /// The first of two things for the visible side, and the second for the hidden one.
    pub fn pick<T>(self, visible: T, hidden: T) -> T {
        if self == Self::Visible { visible } else { hidden }
    }

    /// The letter for a unit's value.
    pub fn variable(self) -> &'static str {
        self.pick("x", "h")
    }
}

pub fn build(declaration: &Declaration, errors: &mut Errors) -> Model {
    let built_in = catalogue::built_in();
    let mut blocks = |layer: &Layer, side: Side| {
        let uses = layer
            .blocks
            .iter()
            .filter(|block| !block.has_broken_family())
            .filter_map(|block| block.family.as_ref());
        uses.filter_map(|written| {
            if let Some(family) = vector::find(written) {
                return Some(AnyBlock::Vector(errors.keep(VectorBlock::new(family, written, side))?.into()));
            }
            let family = catalogue::find(&built_in, written).and_then(|(declaration, name)| {
                let mut family = Family::new(declaration, name, &written.constants)?;
                written.couple.iter().try_for_each(|couple| family.couple(couple, side))?;
                Ok(family)
            });
            Some(AnyBlock::Scalar(
                Block { tokens: written.tokens.clone(), family: errors.keep(family)? }.into(),
            ))
        })
        .collect()
    };
    Model {
        visible: blocks(&declaration.visible, Side::Visible),
        hidden: blocks(&declaration.hidden, Side::Hidden),
        is_mixture: matches!(&declaration.hidden.blocks[..], [only] if vector::is_one_category(only)),
    }
}
