//! The implementation of `Record`. rustc judges each field's type, by a bound that its family's support chooses.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Generics};

use crate::derive::DerivedModel;
use crate::model::vector::{Order, VectorSupport};
use crate::model::{AnyBlock, Support};
use crate::parse::{Field, Record};

/// The member of `Harmonium` that lists the fields.
pub fn fields(record: &Record, runtime: &TokenStream) -> TokenStream {
    let entries = (0..record.fields.len()).map(Record::entry);
    quote!(const FIELDS: &'static [#runtime::codegen::FieldInfo] = &[#(#entries.info),*];)
}

/// Without a model, this stands in after an error.
pub fn implementation(
    target: &DeriveInput,
    generics: &Generics,
    record: &Record,
    model: Option<&DerivedModel>,
    runtime: &TokenStream,
) -> TokenStream {
    let (name, (parameters, arguments, bounds)) = (&target.ident, generics.split_for_impl());
    let names: Vec<_> = record.fields.iter().map(|field| &field.name).collect();
    let entries: Vec<_> = (0..names.len()).map(Record::entry).collect();
    let cells = format_ident!("record_cells", span = Span::mixed_site());
    let (constant, write, read) = match model {
        Some(model) => {
            let (constant, types) = (Record::constant(), record.fields.iter().map(|field| &field.ty));
            let values = record.fields.iter().map(|field| {
                let (ty, text) = (&field.ty, field.name.unraw().to_string());
                let (kind, block) =
                    (format_ident!("{}", kind(model, field)), Literal::usize_unsuffixed(field.block));
                quote!(#runtime::codegen::Field::#kind::<#ty>(#text, #block))
            });
            let constant = quote! {
                impl #parameters #name #arguments #bounds {
                    const #constant: (#(#runtime::codegen::Field<#types>,)*) = (#(#values,)*);
                }
            };
            let write = quote!(#((#entries.write)(&self.#names, #cells)?;)* ::core::result::Result::Ok(()));
            (
                constant,
                write,
                quote!(::core::result::Result::Ok(Self { #(#names: (#entries.read)(#cells)?),* })),
            )
        }
        None => (quote!(), quote!(::core::unreachable!()), quote!(::core::unreachable!())),
    };
    quote! {
        #constant
        impl #parameters #runtime::Record for #name #arguments #bounds {
            fn write_fields(&self, #cells: &mut #runtime::codegen::RecordWriter<'_>) -> #runtime::Result<()> {
                #write
            }

            fn read_fields(#cells: &mut #runtime::codegen::RecordReader<'_>) -> #runtime::Result<Self> {
                #read
            }
        }
    }
}

/// The constructor of the runtime's `Field` whose bound admits the types that suit a block.
fn kind(model: &DerivedModel, field: &Field) -> &'static str {
    match &model.visible[field.block] {
        AnyBlock::Scalar(block) => match &block.family.support {
            Support::Reals(_) | Support::Hurdle | Support::Circle => "real",
            discrete if discrete.values().is_some_and(|values| values.len() == 2) => "two_valued",
            _ => "whole",
        },
        AnyBlock::Vector(block) => match block.family.support {
            VectorSupport::Categories if block.family.order == Order::Bins => "real",
            VectorSupport::Categories if field.lists_categories => "labels",
            VectorSupport::Categories => "codes",
            VectorSupport::Counts => "counts",
            VectorSupport::Vector => "real",
        },
    }
}
