//! The input of `family!`.

use proc_macro2::TokenStream;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Ident, Path, Token, Visibility};

use super::FamilyDeclaration;
use super::limits::within_limits;
use super::tokens::make_groups_visible;

/// Read in two steps, so that a family whose body has a mistake still has its name.
pub struct OwnFamily {
    /// The path of the runtime, if it is not `::efh`.
    pub runtime: Option<Path>,
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub name: Ident,
    /// The constants and the body.
    rest: TokenStream,
}

impl Parse for OwnFamily {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let expected = |error: syn::Error| {
            let forms = "write `Name { support: …, statistics: { … }, … }`, after `crate = path,` if needed";
            syn::Error::new(error.span(), format!("expected a family: {forms}"))
        };
        let mut runtime = None;
        if input.peek(Token![crate]) {
            input.parse::<Token![crate]>()?;
            input.parse::<Token![=]>().map_err(expected)?;
            runtime = Some(input.call(Path::parse_mod_style).map_err(expected)?);
            input.parse::<Token![,]>().map_err(expected)?;
        }
        Ok(Self {
            runtime,
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            name: input.parse().map_err(expected)?,
            rest: input.parse()?,
        })
    }
}

impl OwnFamily {
    /// The declaration, and the tokens from which a model reads it again.
    pub fn declaration(&self) -> syn::Result<(FamilyDeclaration, TokenStream)> {
        within_limits(&self.rest)?;
        let (name, rest) = (&self.name, make_groups_visible(self.rest.clone()));
        let tokens = quote::quote!(#name #rest);
        Ok((syn::parse2(tokens.clone())?, tokens))
    }
}
