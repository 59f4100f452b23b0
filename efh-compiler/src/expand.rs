//! Runs the passes in order.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::DeriveInput;

use crate::errors::Errors;
use crate::model::{Arguments, Side};
use crate::parse::OwnFamily;
use crate::relay::Relay;
use crate::{check, derive, emit, model, parse, trial};

/// `#[harmonium]`.
pub fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    if let Err(error) = parse::item_within_limits(&options).and(parse::item_within_limits(&item)) {
        return error.into_compile_error();
    }
    let Ok(mut target) = syn::parse2::<DeriveInput>(item.clone()) else {
        let message = "`#[harmonium]` goes on a struct that names the model, such as `struct Digits;`";
        let error = syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
        return quote!(#item #error);
    };
    parse::remove_derive(&mut target);
    if parse::Record::is_conditional(&target) {
        let declaration =
            parse::declaration(Some(options.clone()), &mut target.clone(), &mut Errors::default());
        let (runtime, _) = emit::runtime_paths(declaration.runtime.as_ref());
        return quote!(#[derive(#runtime::Harmonium)] #[harmonium(#options)] #target);
    }
    let compiled = compile(&Relay::new(options, Some(target.clone())), &mut target);
    quote!(#target #compiled)
}

/// `#[derive(Harmonium)]`.
pub fn derive(item: TokenStream) -> TokenStream {
    match parse::item_within_limits(&item).and_then(|()| syn::parse2::<DeriveInput>(item)) {
        Ok(mut target) => compile(&Relay::new(TokenStream::new(), Some(target.clone())), &mut target),
        Err(error) => error.into_compile_error(),
    }
}

/// Goes on with the declaration that a family's macro has handed back.
pub fn resume(state: TokenStream) -> TokenStream {
    match syn::parse2::<Relay>(state) {
        Ok(relay) => match relay.target.clone() {
            Some(mut target) => compile(&relay, &mut target),
            None => compile_alone(&relay),
        },
        Err(error) => error.into_compile_error(),
    }
}

/// `compiled_family!`.
pub fn compiled_family(input: TokenStream) -> TokenStream {
    parse::item_within_limits(&input)
        .map_or_else(syn::Error::into_compile_error, |()| compile_alone(&Relay::new(input, None)))
}

/// `#[derive(Category)]`.
pub fn category(item: TokenStream) -> TokenStream {
    crate::category::derive(item)
}

/// `family!`. After a mistake the struct and the macro are still defined, so that their uses add no errors.
pub fn family(input: TokenStream) -> TokenStream {
    let own = match syn::parse2::<OwnFamily>(input) {
        Ok(own) => own,
        Err(error) => return error.into_compile_error(),
    };
    let mut errors = Errors::default();
    let (trials, tokens) = errors
        .keep(own.declaration())
        .and_then(|(declaration, tokens)| Some((trial::derive(&declaration, &mut errors)?, tokens)))
        .unwrap_or_default();
    [errors.into_compile_errors(), emit::family_struct(&own, &trials), emit::family_macro(&own, &tokens)]
        .into_iter()
        .collect()
}

/// A struct for each name, which verifies every declaration of that name.
pub fn built_in_families() -> TokenStream {
    let (mut output, mut errors) = (TokenStream::new(), Errors::default());
    for namesakes in model::built_in().chunk_by(|first, second| first.name == second.name) {
        let trials: Vec<_> =
            namesakes.iter().filter_map(|each| trial::derive(each, &mut errors)).flatten().collect();
        let fullest = &namesakes[namesakes.len() - 1];
        let (docs, name) = (&fullest.docs, &fullest.name);
        output.extend(emit::family_struct(&syn::parse_quote!(crate = crate, #(#docs)* pub #name), &trials));
    }
    output.extend(errors.into_compile_errors());
    output
}

fn compile(relay: &Relay, target: &mut DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let mut declaration = parse::declaration(Some(relay.options.clone()), target, &mut errors);
    if let Err(request) = relay.supply(&mut declaration) {
        return request;
    }
    let derived = derived(target, &declaration, &mut errors);
    if errors.is_empty() && !declaration.blocks().any(parse::Block::has_broken_family) {
        return emit::harmonium(target, &declaration, &derived);
    }
    let mut output = errors.into_compile_errors();
    emit::stub(target, &declaration).to_tokens(&mut output);
    output
}

/// The passes between parsing and emitting.
pub(crate) fn derived(
    target: &DeriveInput,
    declaration: &parse::Declaration,
    errors: &mut Errors,
) -> derive::DerivedModel {
    let model = model::build(declaration, errors);
    let constraints = check::all(target, declaration, &model, errors);
    derive::model(model, constraints, errors)
}

/// A family outside any model. Its formulas are written as a visible block's.
fn compile_alone(relay: &Relay) -> TokenStream {
    let mut declaration = match parse::lone_family(relay.options.clone()) {
        Ok(declaration) => declaration,
        Err(error) => return error.into_compile_error(),
    };
    if let Err(request) = relay.supply(&mut declaration) {
        return request;
    }
    let (mut errors, block) = (Errors::default(), &declaration.visible.blocks[0]);
    let compiled = block.family.as_ref().filter(|_| !block.has_broken_family()).and_then(|written| {
        let block = errors.keep(model::block(&model::built_in(), written, Side::Visible, Arguments::Any))?;
        check::alone(written, &block, &mut errors);
        let derived = derive::block(block, Side::Visible, &mut errors)?;
        Some(emit::compiled_family(&derived, declaration.runtime.as_ref(), written.name.span()))
    });
    let (errors, compiled) =
        (errors.into_compile_errors(), compiled.unwrap_or(quote!(::core::unreachable!())));
    quote!({ #errors #compiled })
}
