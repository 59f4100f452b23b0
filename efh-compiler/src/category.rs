//! `#[derive(Category)]`: an enum's variants as the labels of a column.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parse;
use syn::{Attribute, Data, DeriveInput, Ident, LitStr, Path};

use crate::errors::Errors;
use crate::parse::item_within_limits;

pub fn derive(item: TokenStream) -> TokenStream {
    let target: DeriveInput = match item_within_limits(&item).and_then(|()| syn::parse2(item)) {
        Ok(target) => target,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let runtime = errors.keep(option::<Path>(&target.attrs, "crate", "path::to::efh")).flatten();
    let runtime = runtime.map_or(quote!(::efh), |path| quote!(#path));
    let (variants, labels): (Vec<_>, Vec<_>) = variants(&target, &mut errors).into_iter().unzip();
    let codes: Vec<_> = (0..variants.len()).map(Literal::usize_unsuffixed).collect();
    // After a mistake the trait is still implemented, so that a record adds no error of its own.
    let (labels, code, variant) = if errors.is_empty() {
        let variant = quote!([#(Self::#variants),*]);
        let variant = quote!(::core::iter::Iterator::nth(&mut ::core::iter::IntoIterator::into_iter(#variant), category_code));
        (quote!(#(#labels),*), quote!(match self { #(Self::#variants => #codes,)* }), variant)
    } else {
        (quote!(""), quote!(0), quote!(::core::option::Option::None))
    };
    let (name, errors) = (&target.ident, errors.into_compile_errors());
    let (parameters, arguments, bounds) = target.generics.split_for_impl();
    quote! {
        #errors
        impl #parameters #runtime::Category for #name #arguments #bounds {
            const LABELS: &'static [&'static str] = &[#labels];

            fn code(&self) -> usize {
                #code
            }

            fn from_code(category_code: usize) -> ::core::option::Option<Self> {
                #variant
            }
        }
    }
}

fn variants<'a>(target: &'a DeriveInput, errors: &mut Errors) -> Vec<(&'a Ident, String)> {
    let variants = match &target.data {
        Data::Enum(data) if !data.variants.is_empty() => &data.variants,
        _ => {
            let example = format!("write `enum {} {{ North, South }}`", target.ident);
            errors.add(&target.ident, format!("categories are the variants of an enum: {example}"));
            return Vec::new();
        }
    };
    let spaced = |label: &str| label.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut labelled: Vec<(&Ident, String)> = Vec::new();
    for variant in variants {
        let name = &variant.ident;
        if !matches!(variant.fields, syn::Fields::Unit) {
            errors.add(&variant.fields, format!("a category holds no data: write `{name}` alone"));
        }
        let written = errors.keep(option::<LitStr>(&variant.attrs, "label", "\"…\"")).flatten();
        let label = written.map_or_else(|| name.unraw().to_string(), |label| label.value());
        if let Some((other, _)) = labelled.iter().find(|(_, known)| spaced(known) == spaced(&label)) {
            let remedy = "give one another with `#[category(label = \"…\")]`";
            errors.add(name, format!("`{other}` has the same label, apart from spacing: {remedy}"));
        }
        labelled.push((name, label));
    }
    labelled
}

/// The value in `#[category(key = value)]`, where `key` is the only option allowed.
fn option<T: Parse>(attributes: &[Attribute], key: &str, example: &str) -> syn::Result<Option<T>> {
    let mut value = None;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("category")) {
        let read = attribute.parse_nested_meta(|meta| match meta.path.is_ident(key) {
            true if value.replace(meta.value()?.parse()?).is_none() => Ok(()),
            _ => Err(meta.error("unknown or repeated")),
        });
        let expected = || format!("expected `#[category({key} = {example})]`, once");
        read.map_err(|_| syn::Error::new_spanned(attribute, expected()))?;
    }
    Ok(value)
}
