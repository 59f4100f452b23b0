//! The second pass: blocks, their statistics with ranges, and the live blocks of W.

mod catalogue;
mod family;
mod formula;
mod structure;
mod support;

use proc_macro2::TokenStream;

pub use catalogue::built_in;
pub use family::{Family, Statistic};
#[cfg(test)]
pub use formula::{Formulas, Scope};
pub use structure::Form;
#[cfg(test)]
pub use structure::Kernel;
pub use support::Support;

use crate::errors::Errors;
use crate::parse::{Declaration, Layer};

/// The blocks that have no mistake in them. W is the product of the two layers' coupled statistics.
pub struct Model {
    pub visible: Vec<Block>,
    pub hidden: Vec<Block>,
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
            let family = catalogue::find(&built_in, written).and_then(|(declaration, name)| {
                let mut family = Family::new(declaration, name, &written.constants)?;
                written.couple.iter().try_for_each(|couple| family.couple(couple, side))?;
                Ok(family)
            });
            Some(Block { tokens: written.tokens.clone(), family: errors.keep(family)? })
        })
        .collect()
    };
    Model {
        visible: blocks(&declaration.visible, Side::Visible),
        hidden: blocks(&declaration.hidden, Side::Hidden),
    }
}
