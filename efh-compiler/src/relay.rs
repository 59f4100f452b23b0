//! A macro cannot see other items, so a model fetches each user's family through that family's macro.
//!
//! The model calls `Family! { [resume] state }`, which expands to `resume! { state { declaration } }`.

use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{DeriveInput, Path};

use crate::emit;
use crate::parse::Declaration;

/// A model as it was written, and the declarations fetched so far.
pub struct Relay {
    pub options: TokenStream,
    /// The struct, or none for `compiled_family!`.
    pub target: Option<DeriveInput>,
    /// In the order of [`paths`]. A family with a mistake hands back nothing.
    fetched: Vec<TokenStream>,
}

impl Relay {
    pub fn new(options: TokenStream, target: Option<DeriveInput>) -> Self {
        Self { options, target, fetched: Vec::new() }
    }

    /// Gives each use of a user's family its declaration, or returns the call that fetches the next one.
    pub fn supply(&self, declaration: &mut Declaration) -> Result<(), TokenStream> {
        let paths = paths(declaration);
        if let Some(next) = paths.get(self.fetched.len()) {
            return Err(self.request(next, declaration));
        }
        let blocks = declaration.visible.blocks.iter_mut().chain(&mut declaration.hidden.blocks);
        for family in blocks.filter_map(|block| block.family.as_mut()) {
            let Some(path) = &family.path else { continue };
            let place = paths.iter().position(|known| text(known) == text(path));
            family.declaration = place.and_then(|place| syn::parse2(self.fetched[place].clone()).ok());
        }
        Ok(())
    }

    fn request(&self, path: &Path, declaration: &Declaration) -> TokenStream {
        let Self { options, target, fetched } = self;
        let (runtime, _) = emit::runtime_paths(declaration.runtime.as_ref());
        // Without `self::` the name also finds a family that a function's body declares.
        let callee = match &path.segments.iter().collect::<Vec<_>>()[..] {
            [first, name] if first.ident == "self" => name.to_token_stream(),
            _ => path.to_token_stream(),
        };
        quote!(#callee! { [#runtime::codegen::resume] { #options } { #target } #({ #fetched })* })
    }
}

impl Parse for Relay {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let next = || input.parse::<Group>().map(|group| group.stream());
        let (options, target) = (next()?, next()?);
        let mut relay = Self::new(options, (!target.is_empty()).then(|| syn::parse2(target)).transpose()?);
        while !input.is_empty() {
            relay.fetched.push(next()?);
        }
        Ok(relay)
    }
}

/// The distinct paths of the users' families, in written order.
fn paths(declaration: &Declaration) -> Vec<Path> {
    let mut paths: Vec<Path> = Vec::new();
    for path in declaration.blocks().filter_map(|block| block.family.as_ref()?.path.as_ref()) {
        if !paths.iter().any(|known| text(known) == text(path)) {
            paths.push(path.clone());
        }
    }
    paths
}

fn text(path: &Path) -> String {
    path.to_token_stream().to_string()
}
