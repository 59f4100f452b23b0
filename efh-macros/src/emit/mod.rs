//! The last pass: straight-line code, with each formula in a doc attribute above it.

mod code;
mod explanation;
mod family;
mod harmonium;
mod names;
mod own_family;
mod part;
mod record;
mod structure;
mod vector;
mod vector_notation;

use proc_macro2::TokenStream;
use quote::quote;

pub use harmonium::{harmonium, runtime_paths, stub};
pub use own_family::{family_macro, family_struct};

/// The two sides of an equals sign.
type Equation = (String, String);

/// A doc attribute for each line.
fn docs(lines: impl IntoIterator<Item = impl AsRef<str>>) -> TokenStream {
    let lines = lines.into_iter().map(|line| format!(" {}", line.as_ref()).trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// Lines of the form `left = right`, with their equals signs under one another.
fn equations(rows: impl IntoIterator<Item = Equation>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |text: &str| text.chars().filter(|&letter| letter != names::HAT).count();
    let widest = rows.iter().map(|row| width(&row.0)).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("{left}{} = {right}", " ".repeat(widest - width(left)))).collect()
}
