//! A record: a struct whose `#[unit(Family)]` fields are the visible layer.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Expr, Fields, Ident, Index, Meta, Type};

use super::blocks::{Categories, categories};
use super::tokens::make_groups_visible;
use super::{Block, FamilyUse, Layer, Size};
use crate::errors::{Errors, refuse};

const PRIMITIVES: [&str; 15] = [
    "bool", "f32", "f64", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128",
    "isize",
];

pub struct Record {
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: Ident,
    pub ty: Type,
    /// The visible block that its columns belong to.
    pub block: usize,
    /// Its type gives the number of categories, which its family leaves open.
    pub lists_categories: bool,
}

impl Record {
    /// The name of the struct's private constant, a tuple with the runtime's `Field` for each field.
    pub fn constant() -> Ident {
        Ident::new("HARMONIUM_FIELDS", Span::call_site())
    }

    /// The expression for one entry of that tuple.
    pub fn entry(index: usize) -> TokenStream {
        let (constant, index) = (Self::constant(), Index::from(index));
        quote!(Self::#constant.#index)
    }

    /// Whether the struct's fields are meant as columns.
    pub fn is_meant(target: &DeriveInput, has_visible: bool) -> bool {
        let Data::Struct(data) = &target.data else { return false };
        let mut attributes = data.fields.iter().flat_map(|field| &field.attrs);
        !data.fields.is_empty() && (!has_visible || attributes.any(|each| each.path().is_ident("unit")))
    }

    /// Whether a field depends on a `cfg`, which only a derive is shown evaluated.
    pub fn is_conditional(target: &DeriveInput) -> bool {
        let Data::Struct(data) = &target.data else { return false };
        let mut attributes = data.fields.iter().flat_map(|field| &field.attrs);
        attributes.any(|each| each.path().is_ident("cfg") || each.path().is_ident("cfg_attr"))
    }

    /// Takes each `#[unit]` off the struct's fields, and returns them as a layer.
    pub fn take(target: &mut DeriveInput, errors: &mut Errors) -> (Self, Layer) {
        let (mut fields, mut blocks) = (Vec::<Field>::new(), Vec::<Block>::new());
        let Data::Struct(data) = &mut target.data else { return (Self { fields }, Layer { blocks }) };
        if let Fields::Unnamed(unnamed) = &data.fields {
            let example = "write `{ #[unit(Gaussian)] age: f32 }`";
            errors.add(unnamed, format!("a record's fields need names, which name its columns: {example}"));
        }
        let mut run = 0;
        for field in &mut data.fields {
            let units = field.attrs.extract_if(.., |attribute| attribute.path().is_ident("unit"));
            let units: Vec<Meta> = units.map(|attribute| attribute.meta).collect();
            let Some(name) = field.ident.clone() else { continue };
            let ty = ungrouped(&field.ty).clone();
            let entry = Self::entry(fields.len());
            let size = if is_primitive(&ty) { literal(1) } else { syn::parse_quote!(#entry.info.columns) };
            let mut block =
                Block { family: errors.keep(family(&name, &units)), size: Size::Fixed(Box::new(size)) };
            let lists_categories = matches!(categories(&block), Categories::Listed);
            if let Some(family) = block.family.as_mut().filter(|_| lists_categories) {
                family.constants.push(syn::parse_quote!(#entry.info.categories));
            }
            if let (Some(last), Some(earlier)) = (fields.last(), blocks.last_mut())
                && let (Some(theirs), Some(own)) = (&earlier.family, &block.family)
                && theirs.tokens.to_string() == own.tokens.to_string()
                && is_primitive(&last.ty)
                && is_primitive(&ty)
            {
                run += 1;
                earlier.size = Size::Fixed(Box::new(literal(run)));
            } else {
                run = 1;
                blocks.push(block);
            }
            fields.push(Field { name, ty, block: blocks.len() - 1, lists_categories });
        }
        (Self { fields }, Layer { blocks })
    }
}

fn family(name: &Ident, units: &[Meta]) -> syn::Result<FamilyUse> {
    let example = "such as `#[unit(Gaussian)]`";
    match units {
        [] => refuse(name, format!("each field of a record needs a family: give `{name}` one, {example}")),
        [Meta::List(list)] if !list.tokens.is_empty() => {
            FamilyUse::parse(make_groups_visible(list.tokens.clone()))
        }
        [other] => refuse(other, format!("expected a family in parentheses, {example}")),
        [_, second, ..] => refuse(second, "a field has one family: remove one `#[unit]`"),
    }
}

fn literal(count: usize) -> Expr {
    let count = proc_macro2::Literal::usize_unsuffixed(count);
    syn::parse_quote!(#count)
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => ungrouped(&inner.elem),
        Type::Paren(inner) => ungrouped(&inner.elem),
        _ => ty,
    }
}

/// Only these and `Option`s of them are known to be one column before rustc resolves names.
fn is_primitive(ty: &Type) -> bool {
    let text = ty.to_token_stream().to_string().replace(' ', "");
    PRIMITIVES
        .contains(&text.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(&text))
}
