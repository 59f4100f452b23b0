//! Bounds on a declaration, judged on its tokens so that no later pass overflows the stack or takes long.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};

use crate::errors::refuse;

const DEEPEST_NESTING: usize = 32;
/// Tokens between two separators, together with those of the formulas around them.
const LONGEST_FORMULA: usize = 256;
/// Tokens in all, with every name that `let` gives written out.
const LARGEST_SIZE: usize = 65_536;

pub fn within_limits(tokens: &TokenStream) -> syn::Result<()> {
    Meter::default().measure(tokens.clone(), 0, 0)
}

/// The same for a struct, an enum or a model's options, which may be of any size.
pub fn item_within_limits(tokens: &TokenStream) -> syn::Result<()> {
    Meter { is_item: true, ..Meter::default() }.measure(tokens.clone(), 0, 0)
}

#[derive(Default)]
struct Meter {
    is_item: bool,
    size: usize,
    lets: HashMap<String, usize>,
}

impl Meter {
    fn measure(&mut self, tokens: TokenStream, nesting: usize, around: usize) -> syn::Result<()> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        // An item may have any number of attributes, and each line of its docs is one.
        let separators = if self.is_item { ",;#" } else { ",;" };
        let is_separator = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if separators.contains(punct.as_char()));
        for formula in tokens.split(is_separator) {
            if let Some(excess) = formula.get(LONGEST_FORMULA - around) {
                let remedy = self.remedy();
                return refuse(
                    excess,
                    format!("a formula chains at most {LONGEST_FORMULA} tokens: {remedy}"),
                );
            }
            let before = self.size;
            for token in formula {
                self.count(token, nesting, around + formula.len())?;
            }
            if let [TokenTree::Ident(keyword), TokenTree::Ident(name), ..] = formula
                && keyword == "let"
                && !self.is_item
            {
                self.lets.insert(name.to_string(), self.size - before);
            }
        }
        Ok(())
    }

    fn remedy(&self) -> &'static str {
        if self.is_item { "name its parts with `const` or `type`" } else { "name its parts with `let`" }
    }

    fn count(&mut self, token: &TokenTree, nesting: usize, around: usize) -> syn::Result<()> {
        match token {
            TokenTree::Group(_) if nesting == DEEPEST_NESTING => {
                let remedy = self.remedy();
                return refuse(token, format!("brackets nest at most {DEEPEST_NESTING} deep: {remedy}"));
            }
            TokenTree::Group(group) => self.measure(group.stream(), nesting + 1, around)?,
            TokenTree::Ident(name) => self.size += self.lets.get(&name.to_string()).unwrap_or(&1),
            _ => self.size += 1,
        }
        if self.size > LARGEST_SIZE && !self.is_item {
            let limit = format!("with every `let` written out, a family has at most {LARGEST_SIZE} tokens");
            return refuse(token, format!("{limit}: simplify its formulas"));
        }
        Ok(())
    }
}
