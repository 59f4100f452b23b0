//! The built-in families whose statistics are vectors, as far as the sizes of a block depend on them.

use quote::ToTokens;

use super::{Block, FamilyDeclaration, FamilyUse, Size, without_parentheses};

const SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/blocks.rs"));

fn parse(source: &&str) -> FamilyDeclaration {
    syn::parse_str(source).unwrap_or_else(|error| panic!("{error} in\n{source}"))
}

/// The declaration that `written` names, if it names one of these.
pub fn declaration(written: &FamilyUse) -> Option<FamilyDeclaration> {
    let name = written.name.to_string();
    SOURCES
        .iter()
        .filter(|source| source.contains(&name))
        .map(parse)
        .find(|declaration| written.path.is_none() && declaration.name == written.name)
}

pub fn names() -> impl Iterator<Item = String> {
    SOURCES.iter().map(parse).map(|declaration| declaration.name.to_string())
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
        declaration(written).is_some_and(|family| {
            matches!(
                &*family.support.to_token_stream().to_string(),
                "categories" | "ordered_categories" | "bins"
            )
        })
    };
    match block.family.as_ref().filter(has_categories) {
        Some(written) => written
            .constants
            .first()
            .map_or(Categories::Listed, |count| Categories::Each(without_parentheses(count))),
        None => Categories::None,
    }
}

/// Whether the block is one categorical unit, whatever `new` is given.
pub fn is_one_category(block: &Block) -> bool {
    let is_one = |size: &syn::Expr| {
        syn::parse2::<syn::LitInt>(size.to_token_stream()).is_ok_and(|size| size.base10_digits() == "1")
    };
    !matches!(categories(block), Categories::None) && matches!(&block.size, Size::Fixed(size) if is_one(size))
}
