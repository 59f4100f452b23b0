//! The whole compiler on valid declarations that were damaged at random, token by token.

use std::mem::discriminant;
use std::panic::catch_unwind;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, thread};

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::parse::{OwnFamily, item_within_limits};
use crate::{category, expand, model};

/// `EFH_MUTATIONS` asks for another number.
const MUTATIONS: u64 = 500;
/// Many times what the slowest valid declaration takes, so that a busy machine does not matter.
const PATIENCE: Duration = Duration::from_secs(30);
/// In characters. The largest valid declaration here gives under a tenth of this.
const LARGEST_OUTPUT: usize = 2_000_000;

const MODELS: &[&str] = &[
    "(visible = Gaussian(3 stats), hidden = Bernoulli) struct M;",
    "(crate = a::b, visible = ([Gaussian(couple = [x, x * x]); 2 * N], [Categorical(3); 2]), hidden = [Spin; 8])
        pub struct M<const N: usize>;",
    "(visible = MultivariateGaussian(couple = [x]), hidden = [Mixture; 3]) #[derive(Harmonium)] struct M;",
    "(visible = (Poisson, Binomial(5), NegativeBinomial(2.5)), hidden = Gaussian(1 stat), improper) struct M;",
    "(visible = [Multinomial; 20], hidden = (Bernoulli, Categorical)) struct M<'a, T: Copy> where T: Eq;",
    "(visible = (Beta, Gamma(couple = all), VonMises), hidden = ContinuousBernoulli) struct M;",
    "(visible = IsotropicGaussian, hidden = [Gaussian; { 2 }]) struct r#M;",
    "(hidden = [Bernoulli; 12]) struct M {
        #[unit(Gaussian)] age: f32,
        #[unit(Binomial(4))] pub visits: [Option<u32>; 3],
        #[unit(Categorical)] r#type: Region,
        #[unit(Multinomial)] words: [u8; 4],
        #[unit(Bernoulli)] insured: Option<bool>,
    }",
];

const CATEGORY: &str = r#"#[category(crate = a)] enum C { A, #[category(label = "b c")] B = 3, r#C }"#;

/// Each is one token.
const ODD_LITERALS: &str = r#"0 1 2 0.0 0.5 9 4095 4096 4097 2147483647 2147483648 4294967296 9223372036854775807
    9223372036854775808 18446744073709551615 18446744073709551616 170141183460469231731687303715884105727
    99999999999999999999999999999999999999999999 1e18 1e38 1e308 1e309 1e-308 1e-400 1e99999999999999999999
    0.1234567890123456789012345678901234567890123 0xff 0b11 1_0 1. 1f32 2u8 3x 'x' b'x' "" "{}\"\n" c"x" true"#;

const ODD_WORDS: &str = "x a n E pi self Self super crate _ r#fn r#x é let if else loop break in all stats real
    positive count circle unit_interval exp ln sqrt powi powf abs min max ln_gamma uniform normal gamma poisson
    Mixture Multinomial Categorical MultivariateGaussian Gaussian Binomial cfg unit - + * / < > = . , ; : ! # ^";

#[derive(Clone, Copy, Debug)]
enum Macro {
    Attribute,
    Derive,
    Family,
    /// A model over the family, as the family's macro hands it back.
    Resume,
    Category,
}

impl Macro {
    fn expand(self, input: TokenStream) -> TokenStream {
        let mut rest = input.clone().into_iter();
        let first = rest.next();
        let rest: TokenStream = rest.collect();
        match (self, first) {
            (Self::Attribute, Some(TokenTree::Group(options))) if is_item(&rest) => {
                expand::attribute(options.stream(), rest)
            }
            (Self::Attribute | Self::Derive, first) => expand::derive(quote!(#[harmonium #first] #rest)),
            (Self::Family, _) => expand::family(input),
            (Self::Category, _) => category::derive(input),
            (Self::Resume, _) => {
                let Ok((family, tokens)) = syn::parse2(input).and_then(|own: OwnFamily| own.declaration())
                else {
                    return TokenStream::new();
                };
                let constants = family.constants.iter().map(|_| quote!(3));
                let options = quote!(visible = self::F(#(#constants),*), hidden = Bernoulli);
                expand::resume(quote!({ #options } { struct M; } { #tokens }))
            }
        }
    }
}

/// rustc calls an attribute on nothing else. Past the limits, syn cannot be asked.
fn is_item(tokens: &TokenStream) -> bool {
    item_within_limits(tokens).is_err() || syn::parse2::<syn::Item>(tokens.clone()).is_ok()
}

fn originals() -> Vec<(Macro, &'static str)> {
    let models = MODELS.iter().flat_map(|&model| [(Macro::Attribute, model), (Macro::Derive, model)]);
    let families =
        model::SOURCES.iter().flat_map(|&family| [(Macro::Family, family), (Macro::Resume, family)]);
    models.chain(families).chain([(Macro::Category, CATEGORY)]).collect()
}

/// Doc comments would take most of the mutations.
fn lexed(source: &str) -> TokenStream {
    let lines: Vec<_> = source.lines().filter(|line| !line.starts_with("///")).collect();
    lines.join("\n").parse().unwrap()
}

/// Groups, and all that they hold.
fn every_token(tokens: TokenStream) -> Vec<TokenTree> {
    let with_contents = |token: TokenTree| match &token {
        TokenTree::Group(group) => [vec![token.clone()], every_token(group.stream())].concat(),
        _ => vec![token],
    };
    tokens.into_iter().flat_map(with_contents).collect()
}

/// Puts `new` in the place of the token that is number `place` in `every_token`.
fn replaced(tokens: TokenStream, place: usize, new: &TokenStream, seen: &mut usize) -> TokenStream {
    let replace = |token| {
        *seen += 1;
        match token {
            _ if *seen == place + 1 => new.clone(),
            TokenTree::Group(group) => {
                TokenTree::from(Group::new(group.delimiter(), replaced(group.stream(), place, new, seen)))
                    .into()
            }
            token => token.into(),
        }
    };
    tokens.into_iter().map(replace).collect()
}

fn mutated(tokens: TokenStream, random: &mut Xoshiro256PlusPlus) -> TokenStream {
    let all = every_token(tokens.clone());
    if all.is_empty() {
        return tokens;
    }
    let (kind, times) = (random.random_range(0..14), [2, 3, 12, 30, 100, 3000][random.random_range(0..6)]);
    let mut one_of = |tokens: &[TokenTree], wanted: &dyn Fn(&TokenTree) -> bool| {
        let places: Vec<_> = (0..tokens.len()).filter(|&place| wanted(&tokens[place])).collect();
        let place = places.get(random.random_range(0..places.len().max(1))).copied().unwrap_or(0);
        (place, tokens[place].clone())
    };
    // Changes that keep the syntax reach the later passes.
    let (place, old) = one_of(&all, &|token| match kind {
        7..=9 => matches!(token, TokenTree::Literal(_)),
        10.. => matches!(token, TokenTree::Literal(_)) || token.to_string().len() == 1 && is_word(token),
        _ => true,
    });
    let (other_place, other) = one_of(&all, &|token| discriminant(token) == discriminant(&old));
    let (_, literal) = one_of(&every_token(lexed(ODD_LITERALS)), &|_| true);
    let (_, word) = one_of(&every_token(lexed(ODD_WORDS)), &|_| true);
    let nested = |delimiter, before: TokenStream| {
        let wrap = |inner, _| {
            let group = Group::new(delimiter, inner);
            quote!(#before #group)
        };
        (0..times.min(400)).fold(quote!(#old), wrap)
    };
    let repeated = |piece: TokenStream| std::iter::repeat_n(piece, times).collect::<TokenStream>();
    let new = match kind {
        0 => TokenStream::new(),
        1 if every_token(quote!(#old)).len() < 100 => repeated(quote!(#old)),
        1 | 2 => quote!(#other),
        3 if !matches!(old, TokenTree::Group(_)) => {
            let half = replaced(tokens, other_place, &quote!(#old), &mut 0);
            return replaced(half, place, &quote!(#other), &mut 0);
        }
        3 | 4 => quote!(#word),
        5 => nested([Delimiter::Parenthesis, Delimiter::Bracket, Delimiter::Brace][times % 3], quote!()),
        6 => [repeated(quote!(#old #word)), quote!(#old)].into_iter().collect(),
        7 | 8 => quote!(#literal),
        9 => quote!(-#literal),
        10 => quote!(powi(#old, #literal)),
        11 => quote!((#old * #literal / #other - #literal)),
        12 => nested(Delimiter::Parenthesis, quote!(#word)),
        _ => [repeated(quote!(-)), nested(Delimiter::None, quote!())].into_iter().collect(),
    };
    replaced(tokens, place, &new, &mut 0)
}

fn is_word(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(_))
}

/// What is wrong with the compiler's answer to this input.
fn fault(target: Macro, input: TokenStream) -> Option<String> {
    let Ok(output) = catch_unwind(std::panic::AssertUnwindSafe(|| target.expand(input))) else {
        return Some("a panic".into());
    };
    let length = output.to_string().len();
    if length > LARGEST_OUTPUT {
        return Some(format!("{length} characters of output"));
    }
    syn::parse2::<syn::File>(output).err().map(|error| format!("output that is not Rust ({error})"))
}

#[test]
fn the_originals_compile() {
    for (target, source) in originals() {
        let output = target.expand(lexed(source)).to_string();
        assert!(!output.is_empty() && !output.contains("compile_error"), "{target:?} {source}: {output}");
        assert!(output.len() < LARGEST_OUTPUT / 10, "{source}: {}", output.len());
    }
}

#[test]
fn a_damaged_declaration_gives_rust_and_never_a_panic_or_a_hang() {
    let count = env::var("EFH_MUTATIONS").map_or(MUTATIONS, |count| count.parse().unwrap());
    let (starting, started) = channel();
    let work = move || {
        let (originals, mut faults) = (originals(), Vec::new());
        for seed in 0..count {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            let (target, source) = originals[seed as usize % originals.len()];
            let input =
                (0..random.random_range(1..=2)).fold(lexed(source), |input, _| mutated(input, &mut random));
            let case = format!("seed {seed}, {target:?} of {:.700}", input.to_string());

            starting.send(case.clone()).unwrap();
            faults.extend(fault(target, input).map(|fault| format!("{fault}: {case}")));
        }
        faults
    };
    // The stack that rustc gives a macro.
    let worker = thread::Builder::new().stack_size(8 << 20).spawn(work).unwrap();
    let mut last = String::new();
    loop {
        match started.recv_timeout(PATIENCE) {
            Ok(case) => last = case,
            Err(RecvTimeoutError::Timeout) => panic!("a hang: {last}"),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let faults = worker.join().unwrap();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
