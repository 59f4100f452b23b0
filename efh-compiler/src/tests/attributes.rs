//! Whole attributes, well formed and not.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::expand;

fn expand(options: TokenStream) -> String {
    let expansion = expand::attribute(options, quote! { struct Model; });
    prettyplease::unparse(&syn::parse2(expansion).expect("an expansion is always valid Rust"))
}

/// The stream cut after each token, inside groups too.
fn prefixes(tokens: TokenStream) -> Vec<TokenStream> {
    let (mut all, mut before) = (vec![TokenStream::new()], TokenStream::new());
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let cut =
                    prefixes(group.stream()).into_iter().map(|inner| Group::new(group.delimiter(), inner));
                all.extend(cut.map(|group| quote!(#before #group)));
            }
            _ => all.push(quote!(#before #token)),
        }
        before.extend([token]);
    }
    all
}

#[test]
fn p5_every_prefix_of_an_attribute_gives_an_impl_and_no_panic() {
    let whole = quote! {
        crate = self::runtime::efh,
        visible = ([Gaussian(3 stats, couple = [x, x * x]); 2 * N], Gaussian(1 stat, couple = all), Bernoulli),
        hidden = [Bernoulli; { 4 }],
    };
    for prefix in prefixes(whole.clone()) {
        assert!(expand(prefix.clone()).contains("Harmonium for Model"), "{prefix}");
    }
    assert!(!expand(whole).contains("compile_error"));
}

#[test]
fn independent_mistakes_are_all_reported() {
    let expansion =
        expand(quote!(visible = ([Gausian; 2], Gaussian(5 stats)), hidden = [Bernoulli; 0], sed = 7));
    assert_eq!(expansion.matches("compile_error").count(), 4, "{expansion}");
}

#[test]
fn two_gaussian_layers_are_refused_once_however_a_square_is_coupled_to_an_x() {
    let (x, square, all) = (quote!([x]), quote!([x * x]), quote!(all));
    for (visible, hidden) in [(&all, &x), (&x, &all), (&all, &all), (&square, &x)] {
        let expansion =
            expand(quote!(visible = Gaussian(couple = #visible), hidden = Gaussian(couple = #hidden)));
        assert_eq!(expansion.matches("compile_error").count(), 1, "{expansion}");
    }
}

#[test]
fn options_and_items_past_a_limit_are_refused() {
    let tokens = |text: String| text.parse::<TokenStream>().unwrap();
    for (deep, limit) in [
        (format!("{}1{}", "(".repeat(400), ")".repeat(400)), "brackets nest at most 32"),
        (format!("{}1", "- ".repeat(100_000)), "chains at most 256"),
    ] {
        let options = tokens(format!("visible = [Bernoulli; {deep}], hidden = Bernoulli"));
        let record = tokens(format!("struct Model {{ #[unit(Poisson)] counts: [u8; {deep}] }}"));
        for expansion in [
            expand::attribute(options.clone(), quote! { struct Model; }),
            expand::attribute(quote!(hidden = Bernoulli), record.clone()),
            expand::derive(quote! { #[harmonium(#options)] struct Model; }),
            expand::derive(quote! { #[harmonium(hidden = Bernoulli)] #record }),
            crate::category::derive(tokens(format!("enum Kind {{ First = {deep} }}"))),
        ] {
            assert!(expansion.to_string().contains(limit), "{limit}");
        }
    }
}

#[test]
fn long_docs_and_wide_records_are_within_the_limits() {
    let docs = "/// A line.\n".repeat(1000);
    let fields: String =
        (0..1000).map(|index| format!("#[unit(Bernoulli)] pub bit_{index}: bool,")).collect();
    let record = format!("{docs} struct Model {{ {docs} {fields} }}").parse().unwrap();
    assert!(!expand::attribute(quote!(hidden = Bernoulli), record).to_string().contains("compile_error"));
}
