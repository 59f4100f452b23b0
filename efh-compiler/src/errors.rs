//! Collects every mistake in a declaration, and words the remedies.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    /// The value, or `None` with the error kept.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn messages(&self) -> Vec<String> {
        self.0.iter().map(ToString::to_string).collect()
    }

    pub fn into_compile_errors(self) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).collect()
    }
}

pub fn refuse<T>(tokens: impl ToTokens, message: impl Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}

/// The known name that `written` is most likely a misspelling of.
pub fn closest<'a>(written: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let distance = |name: &str| strsim::damerau_levenshtein(&written.to_lowercase(), &name.to_lowercase());
    known
        .iter()
        .map(AsRef::as_ref)
        .filter(|name| 3 * distance(name) <= name.len())
        .min_by_key(|name| distance(name))
}

/// The message for a name that is none of the `known` ones.
pub fn unknown(kind: &str, written: &str, known: &[impl AsRef<str>]) -> String {
    match closest(written, known) {
        Some(name) => format!("unknown {kind} `{written}`: did you mean `{name}`?"),
        None if known.is_empty() => format!("unknown {kind} `{written}`: write a number"),
        None => format!("unknown {kind} `{written}`: write {}", one_of(known)),
    }
}

/// "`a`, `b` or `c`".
pub fn one_of(choices: &[impl AsRef<str>]) -> String {
    let quoted: Vec<String> = choices.iter().map(|choice| format!("`{}`", choice.as_ref())).collect();
    match quoted.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => quoted.concat(),
    }
}
