//! The second pass: blocks, their statistics with ranges, and the live blocks of W.

mod arguments;
mod catalogue;
mod family;
mod formula;
mod sampler;
mod structure;
mod support;
pub mod vector;

use proc_macro2::TokenStream;

#[cfg(test)]
pub use catalogue::SOURCES;
pub use catalogue::built_in;
pub use efh_theory::Side;
pub use family::{Family, Statistic};
pub use formula::{Formulas, Scope};
pub use structure::{Form, Kernel};
pub use support::Support;

use crate::errors::Errors;
use crate::parse::{Declaration, FamilyDeclaration, FamilyUse, Layer};
use vector::VectorBlock;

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

impl AnyBlock {
    /// The family as the user wrote it.
    pub fn tokens(&self) -> &TokenStream {
        match self {
            Self::Scalar(block) => &block.tokens,
            Self::Vector(block) => &block.tokens,
        }
    }
}

pub struct Block {
    /// The family as the user wrote it.
    pub tokens: TokenStream,
    pub family: Family,
}

pub fn build(declaration: &Declaration, errors: &mut Errors) -> Model {
    let built_in = catalogue::built_in();
    let mut blocks = |layer: &Layer, side: Side| {
        let uses = layer
            .blocks
            .iter()
            .filter(|block| !block.has_broken_family())
            .filter_map(|block| block.family.as_ref());
        uses.filter_map(|written| errors.keep(block(&built_in, written, side, Arguments::Constant))).collect()
    };
    Model {
        visible: blocks(&declaration.visible, Side::Visible),
        hidden: blocks(&declaration.hidden, Side::Hidden),
        is_mixture: matches!(&declaration.hidden.blocks[..], [only] if crate::parse::blocks::is_one_category(only)),
    }
}

pub fn block(
    built_in: &[FamilyDeclaration],
    written: &FamilyUse,
    side: Side,
    arguments: Arguments,
) -> syn::Result<AnyBlock> {
    if let Some(family) = vector::find(written) {
        return Ok(AnyBlock::Vector(VectorBlock::new(family, written, side)?.into()));
    }
    let (declaration, name) = catalogue::find(built_in, written)?;
    let mut family = match arguments {
        Arguments::Constant => Family::new(declaration, name, &written.constants)?,
        Arguments::Any => Family::with_any_arguments(declaration, name, &written.constants)?,
    };
    family.is_own = written.declaration.is_some();
    written.couple.iter().try_for_each(|couple| family.couple(couple, side))?;
    Ok(AnyBlock::Scalar(Block { tokens: written.tokens.clone(), family }.into()))
}

/// What a family's arguments may be.
#[derive(Clone, Copy)]
pub enum Arguments {
    Constant,
    /// Also a program's own expressions, whose values are known only at run time.
    Any,
}
