//! The implementation of `Harmonium`, and the module of formulas that it names.

use proc_macro2::{Group, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{DeriveInput, Expr};

use super::structure::variant;
use super::{explanation, functions, record};
use crate::check::{Constraint, MOST_RUN_TIME_SIZES, argument};
use crate::derive::DerivedModel;
use crate::parse::blocks::{Categories, categories};
use crate::parse::{Declaration, Layer, Size, mentions};

pub fn harmonium(target: &DeriveInput, declaration: &Declaration, model: &DerivedModel) -> TokenStream {
    let (runtime, runtime_from_module) = runtime(declaration);
    let module = module_name(target, declaration);
    let lines = explanation::lines(&target.ident.unraw().to_string(), model, declaration.improper);
    let (text, functions) = (raw_string(&lines.join("\n")), functions::items(model, declaration.improper));
    let items = quote!(pub const EXPLANATION: &str = #text; use #runtime_from_module::codegen::*;);
    let functions = located_at(target.ident.span(), functions);
    let [visible_sizes, hidden_sizes] =
        [&declaration.visible, &declaration.hidden].map(|layer| sizes(layer, &runtime));
    let constraints: Vec<_> =
        model.constraints.iter().filter_map(|&each| constraint(each, &runtime)).collect();
    let constraints = (!constraints.is_empty())
        .then(|| quote!(const CONSTRAINTS: &'static [#runtime::codegen::Constraint] = &[#(#constraints),*];));
    let improper = declaration.improper.then(|| {
        quote!(
            const IS_PROPER: bool = false;
        )
    });

    let fields = declaration.record.as_ref().map(|record| record::fields(record, &runtime));
    let implementation = implementation(
        target,
        declaration,
        Some(model),
        [quote!(#module::Visible), quote!(#module::Hidden), quote!(#module::Functions)],
        [visible_sizes, hidden_sizes],
        quote! {
                    #fields
                    #constraints
                    #improper
                    const EXPLANATION: &'static str = #module::EXPLANATION;
        },
    );

    // rustc evaluates an associated constant only where it is used, and a size of zero should not wait for
    // that. The mention also keeps the struct, which is never constructed, from counting as dead code.
    let evaluate_sizes = target.generics.params.is_empty().then(|| {
        let name = &target.ident;
        quote! {
            let _ = <#name as #runtime::Harmonium>::VISIBLE;
            let _ = <#name as #runtime::Harmonium>::HIDDEN;
        }
    });
    quote! {
        const _: () = {
            mod #module {
                #items
                #functions
            }
            // Only rustdoc sees this copy, so `cargo expand` shows the explanation once.
            #[cfg_attr(doc, doc = #text)]
            #implementation
            #evaluate_sizes
        };
    }
}

/// Lints on layout read the source under a span, and misfire on an attribute of several lines.
pub(super) fn located_at(place: Span, tokens: TokenStream) -> TokenStream {
    let relocate = |mut token| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), located_at(place, group.stream())).into();
        }
        token.set_span(Span::call_site().located_at(place));
        token
    };
    tokens.into_iter().map(relocate).collect()
}

/// Unlike `Literal::string`, this keeps real line breaks and leaves the hat of θ̂ unescaped.
fn raw_string(text: &str) -> Literal {
    let mut fence = String::new();
    while text.contains(&format!("\"{fence}")) {
        fence.push('#');
    }
    format!("r{fence}\"{text}\"{fence}").parse().expect("the fence is longer than any in the text")
}

/// Stands in after an error, so that uses of the model add no errors of their own.
pub fn stub(target: &DeriveInput, declaration: &Declaration) -> TokenStream {
    let rest = quote!(
        const EXPLANATION: &'static str = "";
    );
    implementation(
        target,
        declaration,
        None,
        [quote!(()), quote!(()), quote!(())],
        [quote!(), quote!()],
        rest,
    )
}

fn implementation(
    target: &DeriveInput,
    declaration: &Declaration,
    model: Option<&DerivedModel>,
    [visible, hidden, functions]: [TokenStream; 3],
    [visible_sizes, hidden_sizes]: [TokenStream; 2],
    rest: TokenStream,
) -> TokenStream {
    let (runtime, _) = runtime(declaration);
    let (name, text) = (&target.ident, target.ident.unraw().to_string());
    let mut generics = target.generics.clone();
    if generics.params.len() > generics.const_params().count() {
        generics.make_where_clause().predicates.push(syn::parse_quote!(Self: 'static));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let precision = unused_name("T", "T", &quote!(#parameters #runtime));
    let storage = if model.is_some_and(DerivedModel::needs_f64) {
        quote!(::core::primitive::f64)
    } else {
        quote!(#precision)
    };
    let kinds = declaration.blocks().filter_map(argument).take(MOST_RUN_TIME_SIZES).map(variant);
    let counts = kinds.map(|kind| quote!(#runtime::codegen::#kind));
    let record = declaration
        .record
        .as_ref()
        .map(|record| record::implementation(target, &generics, record, model, &runtime));
    quote! {
        impl #parameters #runtime::Harmonium for #name #arguments #bounds {
            type Visible = #visible;
            type Hidden = #hidden;
            type Functions = #functions;
            type Sizes = (#(#counts,)*);
            type Storage<#precision: #runtime::codegen::Float> = #storage;
            const NAME: &'static str = #text;
            const VISIBLE: &'static [#runtime::codegen::Size] = &[#visible_sizes];
            const HIDDEN: &'static [#runtime::codegen::Size] = &[#hidden_sizes];

            #rest
        }
        #record
    }
}

fn runtime(declaration: &Declaration) -> (TokenStream, TokenStream) {
    runtime_paths(declaration.runtime.as_ref())
}

/// The runtime's path from beside the struct, and from one module further in.
pub fn runtime_paths(path: Option<&syn::Path>) -> (TokenStream, TokenStream) {
    let Some(path) = path else { return (quote!(::efh), quote!(::efh)) };
    let rest = path.segments.iter().skip(1);
    match &*path.segments[0].ident.to_string() {
        "self" => (quote!(#path), quote!(super #(::#rest)*)),
        "super" => (quote!(#path), quote!(super::#path)),
        first if path.leading_colon.is_some() || first == "crate" || first == "$crate" => {
            (quote!(#path), quote!(#path))
        }
        _ => (quote!(::#path), quote!(::#path)),
    }
}

/// Item names have no hygiene, so the module must not hide a name that the user's own tokens need.
fn module_name(target: &DeriveInput, declaration: &Declaration) -> Ident {
    let (sizes, name, generics) = (fixed_sizes(declaration), &target.ident, &target.generics);
    let types = declaration.record.iter().flat_map(|record| &record.fields).map(|field| &field.ty);
    unused_name("derived", "_formulas", &quote!(#name #generics #(#sizes)* #(#types)*))
}

pub(super) fn unused_name(wanted: &str, suffix: &str, tokens: &TokenStream) -> Ident {
    let mut name = wanted.to_owned();
    while mentions(tokens.clone(), &name) {
        name += suffix;
    }
    format_ident!("{name}")
}

/// The numbers of columns and of categories that the declaration gives.
fn fixed_sizes(declaration: &Declaration) -> impl Iterator<Item = &Expr> {
    declaration.blocks().flat_map(|block| {
        let columns = if let Size::Fixed(size) = &block.size { Some(&**size) } else { None };
        let categories = if let Categories::Each(count) = categories(block) { Some(count) } else { None };
        columns.into_iter().chain(categories)
    })
}

fn sizes(layer: &Layer, runtime: &TokenStream) -> TokenStream {
    let sizes = layer.blocks.iter().map(|block| {
        let columns = match &block.size {
            Size::AtRunTime => quote!(#runtime::codegen::Size::AT_RUN_TIME),
            Size::Fixed(size) => {
                let columns = positive(size, "a block needs at least one unit: write a size from 1 up");
                quote!(#runtime::codegen::Size::fixed(#columns))
            }
        };
        let Categories::Each(count) = categories(block) else { return columns };
        let needs = if block.counts_components() {
            "a mixture needs at least one component"
        } else {
            "a column needs at least one category"
        };
        let count = positive(count, &format!("{needs}: write a number from 1 up"));
        quote!(#columns.categories(#count))
    });
    quote!(#(#sizes),*)
}

/// A constant expression that rustc refuses if it is 0. The checks have judged literals.
fn positive(size: &Expr, message: &str) -> TokenStream {
    match size {
        Expr::Lit(literal) => literal.to_token_stream(),
        _ => quote_spanned!(size.span()=> ::core::num::NonZeroUsize::new(#size).expect(#message).get()),
    }
}

/// The runtime keeps every parameter inside its domain in the worst state without being told.
fn constraint(constraint: Constraint, runtime: &TokenStream) -> Option<TokenStream> {
    match constraint {
        Constraint::WorstState { .. } => None,
        Constraint::JointPrecision => Some(quote!(#runtime::codegen::Constraint::JointPrecision)),
        Constraint::Sign { visible, hidden, signs_agree } => {
            let [a, b, c, d] = [visible.0, visible.1, hidden.0, hidden.1].map(Literal::usize_unsuffixed);
            Some(
                quote!(#runtime::codegen::Constraint::Sign { visible: (#a, #b), hidden: (#c, #d), signs_agree: #signs_agree }),
            )
        }
    }
}
