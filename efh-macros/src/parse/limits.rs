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

#[derive(Default)]
struct Meter {
    size: usize,
    lets: HashMap<String, usize>,
}

impl Meter {
    fn measure(&mut self, tokens: TokenStream, nesting: usize, around: usize) -> syn::Result<()> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_separator =
            |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if ",;".contains(punct.as_char()));
        for formula in tokens.split(is_separator) {
            if let Some(excess) = formula.get(LONGEST_FORMULA - around) {
                let remedy = "name its parts with `let`";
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
            {
                self.lets.insert(name.to_string(), self.size - before);
            }
        }
        Ok(())
    }

    fn count(&mut self, token: &TokenTree, nesting: usize, around: usize) -> syn::Result<()> {
        match token {
            TokenTree::Group(_) if nesting == DEEPEST_NESTING => {
                let remedy = "name the inner parts with `let`";
                return refuse(token, format!("brackets nest at most {DEEPEST_NESTING} deep: {remedy}"));
            }
            TokenTree::Group(group) => self.measure(group.stream(), nesting + 1, around)?,
            TokenTree::Ident(name) => self.size += self.lets.get(&name.to_string()).unwrap_or(&1),
            _ => self.size += 1,
        }
        if self.size > LARGEST_SIZE {
            let limit = format!("with every `let` written out, a family has at most {LARGEST_SIZE} tokens");
            return refuse(token, format!("{limit}: simplify its formulas"));
        }
        Ok(())
    }
}
