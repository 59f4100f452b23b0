//! A family as an item: its struct with `verify`, and the macro through which models read it.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Visibility;

use super::family;
use super::harmonium::{located_at, runtime_paths};
use crate::derive::Derived;
use crate::parse::OwnFamily;

/// `#[inline]` keeps the formulas from being compiled until a program calls `verify`.
pub fn family_struct(own: &OwnFamily, trials: &[Derived]) -> TokenStream {
    let OwnFamily { attributes, visibility, name, .. } = own;
    let (runtime, runtime_from_module) = runtime_paths(own.runtime.as_ref());
    let (mut items, mut checks) = (TokenStream::new(), Vec::new());
    for (place, trial) in trials.iter().enumerate() {
        let unit = format_ident!("Trial{place}");
        items.extend(family::implementation(trial, &unit));
        checks.push(quote!(#runtime::codegen::verify(derived::#unit)?;));
    }
    let (items, conditions) = (located_at(name.span(), items), conditions(own));
    quote! {
        #(#attributes)*
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        #visibility struct #name;

        #conditions
        impl #name {
            /// Checks each line of the declaration against sums or quadrature of the family's definition.
            ///
            /// # Errors
            ///
            /// Names the first line that is wrong, and the parameters at which it is.
            #[inline]
            pub fn verify() -> #runtime::Result<()> {
                mod derived {
                    use #runtime_from_module::codegen::*;
                    #items
                }
                #(#checks)*
                ::core::result::Result::Ok(())
            }
        }
    }
}

/// Exported macros all live at their crate's root, so each gets a name of its own and is then renamed.
pub fn family_macro(own: &OwnFamily, declaration: &TokenStream) -> TokenStream {
    let (visibility, mut name, conditions) = (&own.visibility, own.name.clone(), conditions(own));
    let mut hasher = DefaultHasher::new();
    format!("{name} {:?}", Span::call_site()).hash(&mut hasher);
    let unique = format_ident!("__efh_family_{:016x}", hasher.finish());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    name.set_span(Span::call_site().located_at(name.span()));
    quote! {
        #conditions
        #[doc(hidden)]
        #export
        macro_rules! #unique {
            ([$($resume:tt)*] $($state:tt)*) => { $($resume)*! { $($state)* { #declaration } } };
        }
        #conditions
        #[doc(hidden)]
        #visibility use #unique as #name;
    }
}

fn conditions(own: &OwnFamily) -> TokenStream {
    let conditions = own.attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)*)
}
