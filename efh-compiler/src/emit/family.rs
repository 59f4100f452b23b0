//! One block's implementation of `ScalarFamily`. A method is left out where its default fits.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::code::{Body, Lanes, number};
use super::{docs, equations, structure};
use crate::algebra::{Id, Node, Number, Symbol};
use crate::derive::Derived;
use crate::model::Form;

pub fn implementation(block: &Derived, name: &Ident) -> TokenStream {
    let methods = Methods { block, count: Literal::usize_unsuffixed(block.statistics.len()) };
    let summary =
        docs([format!("One {} unit: {}.", block.side.pick("visible", "hidden"), block.family.name)]);
    let (count, family) = (&methods.count, structure::family(block));
    let table = methods.table().map(|table| quote!(impl #name { #table }));
    let functions = [
        Some(methods.statistics()),
        methods.log_base(),
        Some(methods.log_partition()),
        Some(methods.mean()),
        Some(methods.covariance()),
        Some(methods.draw()),
        methods.expected_value(),
        methods.moments_inverse(),
        methods.terms(),
        methods.terms_inverse(),
    ];
    let arguments = block.family.arguments.iter().map(|_| quote!(pub f64));
    let fields = (!block.family.arguments.is_empty()).then(|| quote!((#(#arguments),*)));
    let identity = block.family.free().position(|statistic| block.family.form(statistic) == Form::Identity);
    let identity = identity.map(Literal::usize_unsuffixed).map_or(quote!(None), |place| quote!(Some(#place)));
    let lanes = [
        ("LANE_BY_LANE", block.is_lane_by_lane()),
        ("DRAWS_IN_WIDE_LANES", block.draws_in_wide_lanes()),
        ("IS_OWN", block.family.is_own),
    ];
    let lanes = lanes.into_iter().filter(|flag| flag.1).map(|flag| format_ident!("{}", flag.0));
    quote! {
        #summary
        #[derive(Clone, Copy, Default)]
        pub struct #name #fields;
        #table
        impl ScalarFamily<#count> for #name {
            const IDENTITY: Option<usize> = #identity;
            #(const #lanes: bool = true;)*
            fn family(self) -> Family { #family }
            #(#functions)*
        }
    }
}

struct Methods<'a> {
    block: &'a Derived,
    count: Literal,
}

impl Methods<'_> {
    fn table(&self) -> Option<TokenStream> {
        let (block, k) = (self.block, &self.count);
        if !block.is_summed(block.log_partition) && !block.is_summed(block.sample) {
            return None;
        }
        let row = |x: f64| {
            let at = |&formula: &Id| number(block.graph().evaluate(formula, |_| x));
            let (value, log_base, statistics) =
                (number(x), at(&block.family.log_base), block.statistics.iter().map(at));
            quote!((#value, #log_base, [#(#statistics),*]))
        };
        let rows = block.family.support.values()?.into_iter().map(row);
        Some(quote! {
            /// Each value, with the logarithm of its base measure and its statistics.
            const TABLE: Table<#k> = Table(&[#(#rows),*]);
        })
    }

    /// The pattern and the body of a method that gives the log-partition or its derivatives.
    fn moments(
        &self,
        method: TokenStream,
        lanes: Lanes,
        formulas: &[Id],
        arrange: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> (TokenStream, TokenStream) {
        if self.block.is_summed(self.block.log_partition) {
            return (quote!(eta), quote!(Self::TABLE.#method(eta)));
        }
        let Body { inputs, lets, outputs, .. } = self.in_parameters(lanes, formulas);
        let result = arrange(&outputs);
        (quote!([#(#inputs),*]), quote!(#lets #result))
    }

    fn statistics(&self) -> TokenStream {
        let (block, k) = (self.block, &self.count);
        let Body { inputs, lets, outputs, .. } =
            Body::new(block, Lanes::Generic, &[Symbol::Value], &block.statistics);
        let list: Vec<String> = block.free().into_iter().map(|index| block.statistic(index)).collect();
        documented(
            [(
                format!("{}({})", block.side.pick("f", "g"), block.side.variable()),
                format!("[{}]", list.join(", ")),
            )],
            quote!(fn statistics<R: Real>(self, #(#inputs)*: R) -> [R; #k] { #lets [#(#outputs),*] }),
        )
    }

    fn log_base(&self) -> Option<TokenStream> {
        let (block, log_base) = (self.block, self.block.family.log_base);
        (block.graph().as_number(log_base) != Some(Number::ZERO)).then(|| {
            let Body { inputs, lets, outputs, .. } =
                Body::new(block, Lanes::F64, &[Symbol::Value], &[log_base]);
            documented(
                [(
                    format!("ln {}({})", block.side.pick("r", "s"), block.side.variable()),
                    block.notation(log_base),
                )],
                quote!(fn log_base(self, #(#inputs)*: f64) -> f64 { #lets #(#outputs)* }),
            )
        })
    }

    fn log_partition(&self) -> TokenStream {
        let (block, k) = (self.block, &self.count);
        let (eta, body) =
            self.moments(quote!(log_partition), Lanes::Generic, &[block.log_partition], |only| {
                only[0].clone()
            });
        documented(
            [block.log_partition_equation()],
            quote!(fn log_partition<R: Real>(self, #eta: [R; #k]) -> R { #body }),
        )
    }

    fn mean(&self) -> TokenStream {
        let k = &self.count;
        let (eta, body) =
            self.moments(quote!(mean), Lanes::Generic, &self.block.mean, |means| quote!([#(#means),*]));
        documented(
            self.block.mean_equations(),
            quote!(fn mean<R: Real>(self, #eta: [R; #k]) -> [R; #k] { #body }),
        )
    }

    fn covariance(&self) -> TokenStream {
        let (block, k, free) = (self.block, &self.count, self.block.free());
        let (eta, body) =
            self.moments(quote!(covariance), Lanes::F64, &block.covariance.concat(), |entries| {
                let rows = entries.chunks(free.len()).map(|row| quote!([#(#row),*]));
                quote!([#(#rows),*])
            });
        let upper = (0..free.len()).flat_map(|row| (row..free.len()).map(move |column| (row, column)));
        let formulas = upper.map(|(row, column)| {
            let (a, b) = (free[row], free[column]);
            let derivative = format!("∂²{}/∂{}∂{}", block.partition(), block.shifted(a), block.shifted(b));
            (
                format!("Cov[{}, {} | {}]", block.statistic(a), block.statistic(b), block.given()),
                format!("{derivative} = {}", block.notation(block.covariance[row][column])),
            )
        });
        documented(formulas, quote!(fn covariance(self, #eta: [f64; #k]) -> [[f64; #k]; #k] { #body }))
    }

    fn draw(&self) -> TokenStream {
        let (block, k) = (self.block, &self.count);
        let results = [&[block.sample], &block.sample_statistics[..]].concat();
        let mut draws = quote!(draws);
        let body = if block.is_summed(block.sample) {
            quote! {
                let value = Self::TABLE.draw(eta, draws);
                (value, self.statistics(value))
            }
        } else {
            let Body { inputs, lets, outputs, has_draws } = self.in_parameters(Lanes::Generic, &results);
            let (value, statistics) = (&outputs[0], &outputs[1..]);
            if !has_draws {
                draws = quote!(_draws);
            }
            let wanted =
                block.graph().has_loop(block.sample).then(|| quote!(let wanted = R::are_numbers(eta);));
            quote! {
                let [#(#inputs),*] = eta;
                #wanted
                #lets
                (#value, [#(#statistics),*])
            }
        };
        documented(
            [block.sample_equation()],
            quote!(fn draw<R: Real>(self, eta: [R; #k], #draws: &mut impl Draws<R>) -> (R, [R; #k]) { #body }),
        )
    }

    fn expected_value(&self) -> Option<TokenStream> {
        let (block, k, mean) = (self.block, &self.count, self.block.family.expected_value?);
        let Body { inputs, lets, outputs, .. } = self.in_parameters(Lanes::F64, &[mean]);
        Some(documented(
            [(format!("E[{} | {}]", block.side.variable(), block.given()), block.notation(mean))],
            quote!(fn expected_value(self, [#(#inputs),*]: [f64; #k]) -> Option<f64> { #lets Some(#(#outputs)*) }),
        ))
    }

    fn moments_inverse(&self) -> Option<TokenStream> {
        let moments: Vec<Symbol> = self.block.free().into_iter().map(Symbol::Moment).collect();
        Some(self.inverse(quote!(from_moments), &moments, self.block.family.from_moments.as_ref()?))
    }

    fn terms(&self) -> Option<TokenStream> {
        let (block, k) = (self.block, &self.count);
        (!self.terms_are_parameters()).then(|| {
            let formulas: Vec<Id> = block.family.terms.iter().map(|term| term.1).collect();
            let Body { inputs, lets, outputs, .. } = self.in_parameters(Lanes::F64, &formulas);
            documented(
                block.family.terms.iter().map(|(name, formula)| (name.clone(), block.notation(*formula))),
                quote!(fn terms(self, [#(#inputs),*]: [f64; #k]) -> [f64; #k] { #lets [#(#outputs),*] }),
            )
        })
    }

    fn terms_inverse(&self) -> Option<TokenStream> {
        let (family, k) = (&self.block.family, &self.count);
        let terms: Vec<Symbol> = (0..family.terms.len()).map(Symbol::Term).collect();
        (!self.terms_are_parameters()).then(|| match &family.from_terms {
            Some(formulas) => self.inverse(quote!(from_terms), &terms, formulas),
            None => quote! {
                /// The declaration gives no inverse of its terms.
                fn from_terms(self, _terms: [f64; #k]) -> Option<[f64; #k]> { None }
            },
        })
    }

    fn inverse(&self, name: TokenStream, symbols: &[Symbol], formulas: &[Id]) -> TokenStream {
        let (block, k) = (self.block, &self.count);
        let Body { inputs, lets, outputs, .. } = Body::new(block, Lanes::F64, symbols, formulas);
        documented(
            block
                .free()
                .into_iter()
                .zip(formulas)
                .map(|(index, &formula)| (block.shifted(index), block.notation(formula))),
            quote!(fn #name(self, [#(#inputs),*]: [f64; #k]) -> Option<[f64; #k]> { #lets Some([#(#outputs),*]) }),
        )
    }

    fn terms_are_parameters(&self) -> bool {
        let mut pairs = self.block.family.terms.iter().zip(self.block.free());
        pairs.all(|(term, index)| self.block.graph()[term.1] == Node::Symbol(Symbol::Parameter(index)))
    }

    fn in_parameters(&self, lanes: Lanes, outputs: &[Id]) -> Body {
        let parameters: Vec<Symbol> = self.block.free().into_iter().map(Symbol::Parameter).collect();
        Body::new(self.block, lanes, &parameters, outputs)
    }
}

fn documented(formulas: impl IntoIterator<Item = (String, String)>, function: TokenStream) -> TokenStream {
    let docs = docs(equations(formulas));
    quote!(#docs #[inline(always)] #function)
}
