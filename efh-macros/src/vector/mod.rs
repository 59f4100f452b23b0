//! The vector form, in which the block families of `families/blocks/` are declared.
//!
//! A declaration has the parts of a scalar one, but its variable, parameter and term are vectors. A formula
//! sees them through *reductions*, such as `logsumexp(eta)`, and is otherwise a scalar expression. Where the
//! result is a vector, the formula gives one entry, and a vector's bare name stands for the same entry of it.

mod family;
mod formula;
mod primitives;

use proc_macro2::TokenStream;

pub use family::{VectorFamily, VectorSupport};
pub use formula::{Input, Vector};

use crate::errors::refuse;
use crate::model::Side;
use crate::parse::{Block, Couple, FamilyDeclaration, FamilyUse, without_parentheses};

const SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/blocks.rs"));

pub struct VectorBlock {
    /// The family as the user wrote it.
    pub tokens: TokenStream,
    pub side: Side,
    pub family: VectorFamily,
}

fn declarations() -> impl Iterator<Item = FamilyDeclaration> {
    SOURCES.iter().map(|source| syn::parse_str(source).unwrap_or_else(|error| panic!("{error} in\n{source}")))
}

pub fn names() -> impl Iterator<Item = String> {
    declarations().map(|declaration| declaration.name.to_string())
}

/// The block family that `written` names, if it names one.
pub fn find(written: &FamilyUse) -> Option<VectorFamily> {
    let declaration =
        declarations().find(|declaration| written.path.is_none() && declaration.name == written.name)?;
    Some(VectorFamily::new(&declaration).unwrap_or_else(|error| panic!("{error} in `{}`", declaration.name)))
}

/// How a block gives the number of categories in its columns.
pub enum Categories<'a> {
    /// Its columns are not categories.
    None,
    Each(&'a syn::Expr),
    /// `new` takes a list.
    Listed,
}

pub fn categories(block: &Block) -> Categories<'_> {
    let has_categories = |written: &&FamilyUse| {
        find(written).is_some_and(|family| family.support == VectorSupport::Categories)
    };
    match block.family.as_ref().filter(has_categories) {
        Some(written) => written
            .constants
            .first()
            .map_or(Categories::Listed, |count| Categories::Each(without_parentheses(count))),
        None => Categories::None,
    }
}

impl VectorBlock {
    pub fn new(family: VectorFamily, written: &FamilyUse, side: Side) -> syn::Result<Self> {
        let name = &family.name;
        let (arguments, spellings) = match family.support {
            VectorSupport::Categories => (1, format!("`{name}(3)` for three categories, or `{name}`")),
            VectorSupport::Counts => (0, format!("`[{name}; 100]` for 100 columns, or `{name}`")),
        };
        if let Some((_, tokens)) = &written.statistics {
            return refuse(tokens, format!("`{name}` has no form with `{tokens}`: write {spellings}"));
        }
        if let Some(extra) = written.constants.get(arguments) {
            return refuse(extra, format!("`{name}` takes no such argument: write {spellings}"));
        }
        if let Some(Couple::Listed(list)) = &written.couple {
            let is_own = |listed: &syn::Expr| matches!(listed, syn::Expr::Path(name) if name.path.is_ident("x") || name.path.is_ident(side.variable()));
            if list.elems.len() > 1 || !list.elems.iter().all(is_own) {
                return refuse(list, format!("the only statistic of `{name}` is `x`: remove `couple`"));
            }
        }
        Ok(Self { tokens: written.tokens.clone(), side, family })
    }

    /// Whether the unit is conditional on the row's total.
    pub fn has_total(&self) -> bool {
        self.family.support == VectorSupport::Counts
    }
}
