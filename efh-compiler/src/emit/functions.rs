//! The model's mathematics for one row: both conditionals, the free energy and the gradient.
//!
//! Each live block of W is one statement. A block's family is a constant, such as `X` or `H1`, and the place of
//! each of its statistics in a row is a variable, such as `x` or `h1_2`.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::explanation::Text;
use super::part::{Part, Term};
use super::{block_item, docs, equations};
use crate::derive::DerivedModel;
use crate::model::Side;

/// The implementation of `RowFunctions`, and then the families that it names.
pub fn items(model: &DerivedModel, improper: bool) -> TokenStream {
    let text = Text::new(model);
    let functions = Functions { text: &text, has_total: model.has_total(), improper };
    let [hidden_given_visible, visible_given_hidden] =
        [Side::Hidden, Side::Visible].map(|side| functions.conditional(side));
    let (free_energy, add_gradient) = (functions.free_energy(), functions.add_gradient());

    let families = Side::BOTH.map(|side| functions.families(model, side));
    quote! {
        pub struct Functions;
        impl RowFunctions for Functions {
            #hidden_given_visible
            #visible_given_hidden
            #free_energy
            #add_gradient

        }
        #(#families)*
    }
}

struct Functions<'a> {
    text: &'a Text,
    has_total: bool,
    improper: bool,
}

/// A block, with its place in its layer.
#[derive(Clone, Copy)]
struct Block<'a> {
    part: &'a Part,
    place: usize,
    is_alone: bool,
}

impl<'a> Block<'a> {
    /// Its place, where the layer has others.
    fn label(self) -> String {
        if self.is_alone { String::new() } else { self.place.to_string() }
    }

    fn family(self) -> Ident {
        format_ident!("{}{}", self.part.side.pick("X", "H"), self.label())
    }

    /// Each free statistic, with the variable that holds its place in a row.
    fn runs(self) -> impl Iterator<Item = (Ident, &'a Term)> {
        self.part.free().enumerate().map(move |(index, term)| {
            let number = if index == 0 { String::new() } else { format!("_{}", index + 1) };
            (format_ident!("{}{}{number}", self.part.side.variable(), self.label()), term)
        })
    }

    /// The call of one of the layer's methods for this block.
    fn call(self, method: TokenStream) -> TokenStream {
        let (layer, place) =
            (format_ident!("{}", self.part.side.to_string()), Literal::usize_unsuffixed(self.place));
        quote!(p.#layer.#method(#place))
    }
}

impl Functions<'_> {
    fn blocks(&self, side: Side) -> impl Iterator<Item = Block<'_>> {
        let parts = self.text.layer(side);
        parts.iter().enumerate().map(move |(place, part)| Block { part, place, is_alone: parts.len() == 1 })
    }

    fn runs(&self, side: Side) -> impl Iterator<Item = (Ident, &Term)> {
        self.blocks(side).flat_map(Block::runs)
    }

    /// The variables of the statistics that are `used`.
    fn lets(&self, used: fn(&Term) -> bool) -> TokenStream {
        let each = Side::BOTH.into_iter().flat_map(|side| self.blocks(side)).map(|block| {
            let names = block.runs().map(|(name, term)| if used(term) { quote!(#name) } else { quote!(_) });
            let runs = block.call(quote!(runs));
            quote!(let [#(#names),*] = #runs;)
        });
        each.collect()
    }

    /// The two statistics of each live block of W. Visible ones ascend, as the terms of a product must.
    fn live_blocks(&self) -> impl Iterator<Item = (Ident, Ident)> {
        let coupled = |side| self.runs(side).filter(|(_, term)| term.coupled).map(|(name, _)| name);
        coupled(Side::Visible).flat_map(move |x| coupled(Side::Hidden).map(move |h| (x.clone(), h)))
    }

    fn conditional(&self, side: Side) -> TokenStream {
        let (name, given, eta, layer, variant) = side.pick(
            (
                quote!(visible_given_hidden),
                quote!(g),
                quote!(theta_hat),
                quote!(visible),
                quote!(Side::Visible),
            ),
            (
                quote!(hidden_given_visible),
                quote!(f),
                quote!(lambda_hat),
                quote!(hidden),
                quote!(Side::Hidden),
            ),
        );
        let means = self.blocks(side).flat_map(|block| block.part.means());
        let docs = docs(equations(self.text.shifted_parameters(side).chain(means)));
        let lets = self.lets(|term| term.coupled);
        let total = self.has_total.then(|| quote!(out.carry_total(p, #variant, #given, #eta);));
        let scaled =
            self.runs(side).filter(|(_, term)| self.text.is_scaled(side, term)).map(|(name, _)| name);
        let transposed = (side == Side::Hidden).then(|| quote!(.transposed()));
        let shifts =
            self.live_blocks().map(|(x, h)| quote!(shift(#eta, p.w_block(#x, #h) #transposed, #given);));
        let confine = self.improper.then(|| quote!(p.#layer.confine(#eta);));
        let takes = self.blocks(side).map(|block| {
            let (family, block) = (block.family(), block.call(quote!(block)));
            quote!(out.take(#family, #block, #eta);)
        });
        quote! {
            #docs
            fn #name<T: Float>(p: &Parameters<T>, #given: &[T], #eta: &mut [T], mut out: Output<T>) {
                #lets
                #eta.copy_from_slice(&p.#layer.bias);
                #total
                #(scale(#eta, #scaled, p.total(f));)*
                #(#shifts)*
                #confine
                #(#takes)*
            }
        }
    }

    fn free_energy(&self) -> TokenStream {
        let docs = docs(equations([self.text.free_energy()]));
        let calls = |block: Block| (block.family(), block.call(quote!(block)));
        let with_base = self.blocks(Side::Visible).filter(|block| block.part.log_base.is_some());
        let bases =
            Vec::from_iter(with_base.map(calls).map(|(family, block)| quote!(log_base(#family, #block, x))));
        let x = if bases.is_empty() { quote!(_x) } else { quote!(x) };
        let (families, blocks): (Vec<_>, Vec<_>) = self.blocks(Side::Hidden).map(calls).unzip();
        quote! {
            #docs
            fn free_energy<T: Float>(p: &Parameters<T>, #x: &[f64], f: &[T], lambda_hat: &mut [T]) -> f64 {
                Self::hidden_given_visible(p, f, lambda_hat, Output::Nothing);
                let mut sum = #(#bases +)* dot(&p.visible.bias, f);
                #(add_log_partition(&mut sum, #families, #blocks, lambda_hat);)*
                -sum
            }
        }
    }

    fn add_gradient(&self) -> TokenStream {
        let (docs, lets) = (docs(self.text.gradient_terms()), self.lets(|_| true));
        let theta = self.runs(Side::Visible).map(|(x, _)| x);
        let lambda = self.runs(Side::Hidden).map(|(h, term)| {
            let total = self.text.is_scaled(Side::Hidden, term).then(|| quote!(*p.total(f)));
            quote!(add(&mut gradient.hidden, #h, weight #total, g);)
        });
        let (x, h): (Vec<_>, Vec<_>) = self.live_blocks().unzip();
        quote! {
            #docs
            fn add_gradient<T: Float>(p: &Parameters<T>, f: &[T], g: &[T], weight: T, gradient: &mut Sums<T>) {
                #lets
                #(add(&mut gradient.visible, #theta, weight, f);)*
                #(#lambda)*
                #(add_outer(&mut gradient.cross, [#x, #h], weight, f, g);)*
            }
        }
    }

    /// The layer's type, and a constant for each block. Blocks with the same formulas share the first one's item.
    fn families(&self, model: &DerivedModel, side: Side) -> TokenStream {
        let mut types = Vec::new();
        let (mut constants, mut items, mut emitted) =
            (TokenStream::new(), TokenStream::new(), BTreeMap::new());
        for (block, derived) in self.blocks(side).zip(side.pick(&model.visible, &model.hidden)) {
            let stem = block.part.family.split('(').next().unwrap_or_default();
            let own = format_ident!("{}{}{stem}", side.pick("Visible", "Hidden"), block.label());
            let (nameless, driver, count) = block_item(derived, &format_ident!("Nameless"));
            let name = emitted.entry(nameless.to_string()).or_insert_with(|| {
                items.extend(block_item(derived, &own).0);
                own
            });
            let constant = block.family();
            constants.extend(quote!(const #constant: #driver<#name, #count> = #driver(#name);));
            types.push(quote!(#driver<#name, #count>));
        }
        let (layer, types) = (side.pick(quote!(Visible), quote!(Hidden)), balanced_pairs(&types));
        quote!(pub type #layer = #types; #constants #items)
    }
}

/// Pairs of pairs, so that a long layer nests only a few deep.
fn balanced_pairs(types: &[TokenStream]) -> TokenStream {
    if types.len() < 2 {
        return quote!(#(#types)*);
    }
    let (first, second) = types.split_at(types.len() / 2);
    let (first, second) = (balanced_pairs(first), balanced_pairs(second));
    quote!((#first, #second))
}
