//! Work on raw tokens, before syn sees them.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Expr;

/// Removes the invisible groups that `macro_rules!` leaves. rustc ignores them in a macro's output, so
/// those that hold an operator become real parentheses.
pub fn make_groups_visible(tokens: TokenStream) -> TokenStream {
    let convert = |token| {
        let TokenTree::Group(group) = token else { return TokenStream::from(token) };
        let inner = make_groups_visible(group.stream());
        let delimiter = match group.delimiter() {
            Delimiter::None => match syn::parse2(inner.clone()) {
                Ok(Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Range(_)) => {
                    Delimiter::Parenthesis
                }
                _ => return inner,
            },
            visible => visible,
        };
        let mut converted = Group::new(delimiter, inner);
        converted.set_span(group.span());
        TokenTree::from(converted).into()
    };
    tokens.into_iter().map(convert).collect()
}

/// The pieces between commas, so that a mistake in one leaves the others readable.
pub fn split_at_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let pieces = tokens.split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','));
    pieces.filter(|piece| !piece.is_empty()).map(|piece| piece.iter().cloned().collect()).collect()
}

/// Whether the identifier `name` occurs anywhere in `tokens`.
pub fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident.to_string().trim_start_matches("r#") == name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

pub fn without_parentheses(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => without_parentheses(&inner.expr),
        Expr::Group(inner) => without_parentheses(&inner.expr),
        _ => expression,
    }
}
