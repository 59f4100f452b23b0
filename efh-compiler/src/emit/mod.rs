//! The last pass: straight-line code, with each formula in a doc attribute above it.

mod code;
mod compiled;
mod explanation;
mod family;
mod functions;
mod harmonium;
mod names;
mod own_family;
mod part;
mod record;
mod structure;
mod vector;
mod vector_notation;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

pub use compiled::compiled_family;
pub use explanation::lines as explanation;
pub use harmonium::{harmonium, runtime_paths, stub};
pub use own_family::{family_macro, family_struct};

use crate::derive::Derived;
use crate::model::AnyBlock;

/// The two sides of an equals sign.
type Equation = (String, String);

/// A block's family as the item `name`, and the runtime's loops for it with its number of statistics.
fn block_item(block: &AnyBlock<Derived>, name: &Ident) -> (TokenStream, TokenStream, Literal) {
    let (item, driver, count) = match block {
        AnyBlock::Scalar(block) => {
            (family::implementation(block, name), quote!(Scalars), block.statistics.len())
        }
        AnyBlock::Vector(block) => {
            (vector::implementation(block, name), quote!(Vectors), block.family.statistics.len())
        }
    };
    (item, driver, Literal::usize_unsuffixed(count))
}

/// A doc attribute for each line.
fn docs(lines: impl IntoIterator<Item = impl AsRef<str>>) -> TokenStream {
    let lines = Vec::from_iter(lines);
    let lines = lines
        .iter()
        .flat_map(|line| line.as_ref().lines())
        .map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// Lines of the form `left = right`, with their equals signs under one another.
fn equations(rows: impl IntoIterator<Item = Equation>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |text: &str| text.chars().filter(|&letter| letter != names::HAT).count();
    let widest = rows.iter().map(|row| width(&row.0)).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("{left}{} = {right}", " ".repeat(widest - width(left)))).collect()
}
