//! The macros of efh. Each hands its tokens to `efh-compiler`.

use efh_compiler::expand;
use proc_macro::TokenStream;

/// Declares a harmonium. The struct names the model, or is a record: one visible row, with a
/// `#[unit(Family)]` on each field in place of `visible`.
///
/// | Option | Value |
/// | --- | --- |
/// | `visible`, `hidden` | A block, or a tuple of blocks |
/// | `improper` | None. It allows a pair whose Z is not shown to be finite, which then has no likelihood |
/// | `crate` | The path of `efh`, where it has another name |
///
/// A block is a family, sized at run time, or `[family; size]` with any constant expression as its size.
/// A family may take arguments: `Gaussian(2 stats)` chooses among its declarations, and `couple = all` or
/// `couple = [x, x * x]` chooses the statistics that W touches. A bare name is a built-in family, and a path
/// such as `self::Rayleigh` is one that [`family!`] declares.
#[proc_macro_attribute]
pub fn harmonium(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(options.into(), item.into()).into()
}

/// Makes an enum's variants the categories of a record's field.
///
/// A label is its variant's name, or the text in `#[category(label = "…")]`. Where `efh` has another name,
/// the enum takes `#[category(crate = path)]`.
#[proc_macro_derive(Category, attributes(category))]
pub fn derive_category(item: TokenStream) -> TokenStream {
    expand::category(item.into()).into()
}

/// Declares a harmonium from the [`#[harmonium(…)]`](macro@harmonium) attribute below it.
#[proc_macro_derive(Harmonium, attributes(harmonium, unit))]
pub fn derive_harmonium(item: TokenStream) -> TokenStream {
    expand::derive(item.into()).into()
}

/// Declares an exponential family, p(x) = r(x) exp(η·f(x) − A(η)), for models to name by its path.
///
/// ```text
/// efh::family! {
///     pub Rayleigh {
///         support: x in positive,
///         statistics: { a: x * x }, // natural parameter: statistic
///         log_base: ln(x),
///         domain: a < 0,
///         log_partition: -ln(-2 * a),
///         sample: sqrt(ln(uniform()) / a),
///     }
/// }
/// ```
///
/// It defines a unit struct, whose `verify()` checks each line numerically. Where `efh` has another name,
/// `crate = path,` goes first. The manual's `family-syntax.md` has the whole language.
#[proc_macro]
pub fn family(declaration: TokenStream) -> TokenStream {
    expand::family(declaration.into()).into()
}

/// Compiles one family for a model that is assembled at run time. It gives a `Result<CompiledFamily>`.
///
/// The family is written as in [`macro@harmonium`], such as `Gaussian(2 stats)` or `self::Rayleigh`. An argument
/// may also be any expression of a number type, as in `Binomial(trials)`. The result is an error if its value
/// does not suit the family. Where `efh` has another name, `crate = path` follows.
#[proc_macro]
pub fn compiled_family(family: TokenStream) -> TokenStream {
    expand::compiled_family(family.into()).into()
}

/// Goes on compiling a model, with the declaration that a family's macro has handed back.
#[doc(hidden)]
#[proc_macro]
pub fn resume(state: TokenStream) -> TokenStream {
    expand::resume(state.into()).into()
}

/// The contents of `efh::families`.
#[doc(hidden)]
#[proc_macro]
pub fn built_in_families(_: TokenStream) -> TokenStream {
    expand::built_in_families().into()
}
