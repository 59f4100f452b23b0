//! A layer: `Gaussian(2 stats)`, `[Bernoulli; 8]`, or a tuple of such blocks.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprArray, Ident, LitInt, Path, Token};

use super::FamilyDeclaration;
use super::limits::within_limits;
use super::tokens::{split_at_commas, without_parentheses};
use crate::errors::{Errors, refuse};

pub struct Layer {
    pub blocks: Vec<Block>,
}

pub struct Block {
    /// `None` after a mistake that has been reported.
    pub family: Option<FamilyUse>,
    pub size: Size,
}

pub enum Size {
    AtRunTime,
    Fixed(Box<Expr>),
}

/// A family's name and arguments.
pub struct FamilyUse {
    pub tokens: TokenStream,
    pub name: Ident,
    /// The path of a user's family. A bare name is built in.
    pub path: Option<Path>,
    /// What the macro at that path has handed back.
    pub declaration: Option<FamilyDeclaration>,
    /// The number in `3 stats`, and both tokens.
    pub statistics: Option<(usize, TokenStream)>,
    pub constants: Vec<Expr>,
    pub couple: Option<Couple>,
    /// It was written as `Mixture`, so its categories are components and their number is one size.
    pub counts_components: bool,
}

pub enum Couple {
    All,
    Listed(ExprArray),
}

impl Layer {
    /// Stands for a layer that could not be read.
    pub fn unknown() -> Self {
        Self { blocks: vec![Block { family: None, size: Size::AtRunTime }] }
    }

    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let pieces = match sole_group(&tokens, Delimiter::Parenthesis) {
            Some(tuple) => split_at_commas(tuple.stream()),
            None => vec![tokens.clone()],
        };
        if pieces.is_empty() {
            errors.add(tokens, "a layer needs at least one block: write a family, such as `Bernoulli`");
            return Self::unknown();
        }
        Self { blocks: pieces.into_iter().map(|piece| Block::parse(piece, errors)).collect() }
    }
}

impl Block {
    pub fn counts_components(&self) -> bool {
        self.family.as_ref().is_some_and(|family| family.counts_components)
    }

    /// Its family is a user's, and has a mistake that `family!` has reported.
    pub fn has_broken_family(&self) -> bool {
        self.family.as_ref().is_some_and(|family| family.path.is_some() && family.declaration.is_none())
    }

    fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let Some(array) = sole_group(&tokens, Delimiter::Bracket) else {
            return Self { family: errors.keep(FamilyUse::parse(tokens)), size: Size::AtRunTime };
        };
        let mut inside = array.stream().into_iter();
        let is_semicolon =
            |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ';');
        let family: TokenStream = inside.by_ref().take_while(|token| !is_semicolon(token)).collect();
        match syn::parse2::<Expr>(inside.collect()) {
            Ok(size) if !family.is_empty() => Self {
                family: errors.keep(FamilyUse::parse(family)),
                size: Size::Fixed(Box::new(without_parentheses(&size).clone())),
            },
            _ => {
                let forms =
                    "write `[Bernoulli; 16]` for a fixed size, or `(Gaussian, Bernoulli)` for several blocks";
                errors.add(array, format!("expected a family, `;` and a size: {forms}"));
                Self { family: None, size: Size::Fixed(syn::parse_quote!(1)) }
            }
        }
    }
}

impl FamilyUse {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        within_limits(&tokens)?;
        let parts =
            |input: ParseStream| Ok((input.call(Path::parse_mod_style)?, input.parse::<Option<Group>>()?));
        let (path, arguments) = match parts.parse2(tokens.clone()) {
            Ok((path, None)) => (path, TokenStream::new()),
            Ok((path, Some(group))) if group.delimiter() == Delimiter::Parenthesis => (path, group.stream()),
            _ => {
                return refuse(
                    tokens,
                    "expected a family's name, such as `Bernoulli` or `Gaussian(2 stats)`",
                );
            }
        };
        let name = path.segments[path.segments.len() - 1].ident.clone();
        let path = path.get_ident().is_none().then_some(path);
        let mut family = Self {
            tokens,
            name,
            path,
            declaration: None,
            statistics: None,
            constants: Vec::new(),
            couple: None,
            counts_components: false,
        };
        for argument in split_at_commas(arguments) {
            family.argument(argument)?;
        }
        Ok(family)
    }

    fn argument(&mut self, tokens: TokenStream) -> syn::Result<()> {
        let count = |input: ParseStream| Ok((input.parse::<LitInt>()?, input.parse::<Ident>()?));
        let option = |input: ParseStream| {
            Ok((input.parse::<Ident>()?, input.parse::<Token![=]>()?, input.parse::<TokenStream>()?))
        };
        let repeated = if let Ok((number, word)) = count.parse2(tokens.clone()) {
            if word != "stats" && word != "stat" {
                return refuse(&word, format!("unknown word `{word}`: write `{number} stats`"));
            }
            self.statistics.replace((number.base10_parse().unwrap_or(usize::MAX), tokens.clone())).is_some()
        } else if let Ok((key, _, value)) = option.parse2(tokens.clone()) {
            let forms = "write `couple = all`, or list statistics as in `couple = [x, x * x]`";
            if key != "couple" {
                return refuse(&key, format!("unknown argument `{key}`: {forms}"));
            }
            let couple = match syn::parse2(value) {
                Ok(Expr::Path(word)) if word.path.is_ident("all") => Couple::All,
                Ok(Expr::Array(list)) if !list.elems.is_empty() => Couple::Listed(list),
                _ => return refuse(tokens, format!("expected the statistics that W touches: {forms}")),
            };
            self.couple.replace(couple).is_some()
        } else if let Ok(constant) = syn::parse2(tokens.clone()) {
            self.constants.push(constant);
            false
        } else {
            return refuse(
                tokens,
                "expected an argument such as `2 stats` or `couple = all`, with commas between",
            );
        };
        if repeated { refuse(tokens, "this argument is given twice: remove one") } else { Ok(()) }
    }
}

fn sole_group(tokens: &TokenStream, delimiter: Delimiter) -> Option<Group> {
    syn::parse2::<Group>(tokens.clone()).ok().filter(|group| group.delimiter() == delimiter)
}
