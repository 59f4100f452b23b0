//! One family as a value, for a model that is assembled at run time.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::block_item;
use super::harmonium::{located_at, runtime_paths, unused_name};
use crate::derive::Derived;
use crate::model::AnyBlock;

pub fn compiled_family(block: &AnyBlock<Derived>, runtime: Option<&syn::Path>, place: Span) -> TokenStream {
    let (runtime, runtime_from_module) = runtime_paths(runtime);
    let arguments = match block {
        AnyBlock::Scalar(block) => &block.family.arguments[..],
        AnyBlock::Vector(_) => &[],
    };
    let (item, driver, _) = block_item(block, &format_ident!("Formulas"));
    let (item, module) =
        (located_at(place, item), unused_name("derived", "_formulas", &quote!(#(#arguments)*)));
    let names = Vec::from_iter(
        (0..arguments.len()).map(|index| Ident::new(&format!("argument_{index}"), Span::mixed_site())),
    );
    let fields = (!arguments.is_empty()).then(|| quote!((#(#names),*)));
    quote!({
        mod #module {
            use #runtime_from_module::codegen::*;
            #item
        }
        #(let #names = #runtime::codegen::Argument::value(#arguments);)*
        #runtime::CompiledFamily::with_arguments(#runtime::codegen::#driver(#module::Formulas #fields), &[#(#names),*])
    })
}
