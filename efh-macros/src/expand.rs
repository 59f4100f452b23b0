//! Runs the passes in order.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::DeriveInput;

use crate::errors::Errors;
use crate::{check, derive, emit, model, parse};

pub fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(mut target) = syn::parse2::<DeriveInput>(item.clone()) else {
        let message = "`#[harmonium]` goes on a struct that names the model, such as `struct Digits;`";
        let error = syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    parse::remove_derive(&mut target);
    let compiled = compile(Some(options), &mut target);
    quote!(#target #compiled)
}

pub fn derive(item: TokenStream) -> TokenStream {
    match syn::parse2(item) {
        Ok(mut target) => compile(None, &mut target),
        Err(error) => error.into_compile_error(),
    }
}

fn compile(options: Option<TokenStream>, target: &mut DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let declaration = parse::declaration(options, target, &mut errors);
    let model = model::build(&declaration, &mut errors);
    let constraints = check::all(target, &declaration, &model, &mut errors);
    let derived = derive::model(model, constraints, &mut errors);
    if errors.is_empty() {
        return emit::harmonium(target, &declaration, &derived);
    }
    let mut output = errors.into_compile_errors();
    emit::stub(target, &declaration).to_tokens(&mut output);
    output
}
