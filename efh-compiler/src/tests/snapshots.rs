//! The four classic expansions. `EFH_SNAPSHOTS=overwrite cargo test -p efh-compiler` accepts a change.

use std::path::Path;
use std::{env, fs};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Item, Stmt};

use crate::expand;

/// Takes off the implementation's attribute for rustdoc, as rustc does.
fn outside_rustdoc(mut file: syn::File) -> syn::File {
    let Some(Item::Const(constant)) = file.items.last_mut() else { panic!("no constant") };
    let Expr::Block(block) = &mut *constant.expr else { panic!("no block") };
    let Stmt::Item(Item::Impl(implementation)) = &mut block.block.stmts[1] else {
        panic!("no implementation")
    };
    let attribute = implementation.attrs.pop().unwrap();
    assert!(quote!(#attribute).to_string().starts_with("# [cfg_attr (doc , doc = r"));
    file
}

fn check(file: &str, options: TokenStream, item: TokenStream) {
    let expansion =
        prettyplease::unparse(&outside_rustdoc(syn::parse2(expand::attribute(options, item)).unwrap()));
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("snapshots/{file}.expanded.rs"));
    if env::var_os("EFH_SNAPSHOTS").is_some_and(|mode| mode == "overwrite") {
        fs::write(&path, &expansion).unwrap();
    }
    assert!(expansion == fs::read_to_string(&path).unwrap(), "{file} now expands to:\n{expansion}");
    assert_eq!(expansion.matches("E(x, h) = ").count(), 1);
    assert!(expansion.lines().count() < 450, "{file} has {} lines", expansion.lines().count());
}

#[test]
fn bernoulli_bernoulli() {
    check(
        "bernoulli_bernoulli",
        quote!(visible = [Bernoulli; 784], hidden = [Bernoulli; 500]),
        quote! { struct Mnist; },
    );
}

#[test]
fn gaussian_bernoulli() {
    check(
        "gaussian_bernoulli",
        quote!(visible = Gaussian(3 stats), hidden = Bernoulli),
        quote! { struct Digits; },
    );
}

#[test]
fn bernoulli_gaussian() {
    check(
        "bernoulli_gaussian",
        quote!(visible = Bernoulli, hidden = Gaussian(3 stats)),
        quote! { struct Traits; },
    );
}

#[test]
fn gaussian_gaussian() {
    check(
        "gaussian_gaussian",
        quote!(visible = Gaussian(3 stats), hidden = Gaussian(3 stats)),
        quote! { struct Factors; },
    );
}
