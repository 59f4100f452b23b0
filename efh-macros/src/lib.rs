//! The compiler behind `#[harmonium]`.
//!
//! Its passes are `parse`, `model`, `check`, `derive` and `emit`. Formulas live in `algebra`.

mod algebra;
mod check;
mod derive;
mod emit;
mod errors;
mod expand;
mod model;
mod parse;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

/// Declares a harmonium. The struct only names the model.
///
/// | Option | Value |
/// | --- | --- |
/// | `visible`, `hidden` | A block, or a tuple of blocks |
/// | `crate` | The path of `efh`, where it has another name |
///
/// A block is a family, sized at run time, or `[family; size]` with any constant expression as its size.
/// A family may take arguments: `Gaussian(2 stats)` chooses among its declarations, and `couple = all` or
/// `couple = [x, x * x]` chooses the statistics that W touches.
#[proc_macro_attribute]
pub fn harmonium(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(options.into(), item.into()).into()
}

/// Declares a harmonium from the [`#[harmonium(…)]`](macro@harmonium) attribute below it.
#[proc_macro_derive(Harmonium, attributes(harmonium))]
pub fn derive_harmonium(item: TokenStream) -> TokenStream {
    expand::derive(item.into()).into()
}
