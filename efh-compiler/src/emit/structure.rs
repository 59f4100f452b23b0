//! A family's structure, as the runtime's `Family` value.

use efh_theory::finite::Tail;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::code::{Body, Lanes, number};
use crate::algebra::{Interval, Symbol};
use crate::check::{tail, vector_tail};
use crate::derive::Derived;
use crate::model::Support;
use crate::model::vector::{VectorBlock, VectorStatistic};

pub fn family(block: &Derived) -> TokenStream {
    let family = &block.family;
    let name = &family.name;
    let support = match &family.support {
        Support::Reals(ends) => {
            let ends = interval(*ends);
            quote!(Support::Reals(#ends))
        }
        Support::Integers(ends) => {
            let ends = open_ends(block).unwrap_or_else(|| interval(*ends));
            quote!(Support::Integers(#ends))
        }
        Support::Hurdle => quote!(Support::Hurdle),
        Support::Circle => quote!(Support::Circle),
        Support::List(values) => {
            let values = values.iter().map(|value| number(value.1));
            quote!(Support::List(&[#(#values),*]))
        }
    };
    let statistics = family.free().map(|statistic| {
        let (formula, form) = (block.statistic(statistic.index), variant(family.form(statistic)));
        // With ends that are left to run time, x is the only statistic.
        let range = open_ends(block).unwrap_or_else(|| interval(statistic.range));
        let (source, tail) = (&statistic.source, tail(family, statistic));
        self::statistic(
            [&formula, source],
            form,
            [range, interval(statistic.domain)],
            tail,
            statistic.coupled,
        )
    });
    let terms: Vec<&String> = match &family.terms[..] {
        [] => family.free().map(|statistic| &statistic.parameter).collect(),
        terms => terms.iter().map(|term| &term.0).collect(),
    };
    let gaussian_tail = family.gaussian_tail().map(number).map_or(quote!(None), |value| quote!(Some(#value)));
    let (has_constant, quadratic, has_origin) =
        (block.constant.is_some(), block.is_quadratic(), family.has_origin());
    let kernel = variant(family.kernel());
    quote! {
        Family {
            name: #name.into(),
            support: #support,
            statistics: [#(#statistics),*].into(),
            has_constant: #has_constant,
            terms: &[#(#terms),*],
            gaussian_tail: #gaussian_tail,
            quadratic: #quadratic,
            has_origin: #has_origin,
            kernel: Kernel::#kernel,
            order: Order::None,
        }
    }
}

pub fn vector_family(block: &VectorBlock) -> TokenStream {
    let family = &block.family;
    let (name, terms) = (&family.name, &family.term_names);
    let statistics =
        family.statistics.iter().enumerate().map(|(index, &VectorStatistic { form, coupled })| {
            let intervals = [form.range(family.support), form.domain()].map(interval);
            statistic(
                [&block.statistic(index), &form.source("x")],
                variant(form),
                intervals,
                vector_tail(block, form),
                coupled,
            )
        });
    let (support, kernel) = (variant(family.support), variant(family.support.kernel()));
    let (quadratic, has_origin, order) = (family.is_quadratic(), family.is_normal(), variant(family.order));
    let gaussian_tail = if family.is_normal() { quote!(Some(0.0)) } else { quote!(None) };
    quote! {
        Family {
            name: #name.into(),
            support: Support::#support,
            statistics: [#(#statistics),*].into(),
            has_constant: false,
            terms: &[#(#terms),*],
            gaussian_tail: #gaussian_tail,
            quadratic: #quadratic,
            has_origin: #has_origin,
            kernel: Kernel::#kernel,
            order: Order::#order,
        }
    }
}

fn statistic(
    [formula, source]: [&str; 2],
    form: Ident,
    [range, domain]: [TokenStream; 2],
    tail: Tail,
    coupled: bool,
) -> TokenStream {
    let tail: TokenStream = format!("{tail:?}").parse().expect("a derived `Debug` prints Rust");
    quote! {
        Statistic {
            formula: #formula,
            source: #source,
            form: Form::#form,
            range: #range,
            domain: #domain,
            tail: Tail::#tail,
            coupled: #coupled,
        }
    }
}

/// The ends of the support, if one depends on an argument that is left to run time.
fn open_ends(block: &Derived) -> Option<TokenStream> {
    let (Interval(low, high), ends) = (block.family.support.hull(), block.family.ends);
    let [low, high] = [(ends[0], low), (ends[1], high)].map(|(formula, value)| {
        let Some(formula) = formula else { return number(value) };
        let Body { lets, outputs, .. } = Body::new(block, Lanes::F64, &[Symbol::Value], &[formula]);
        if lets.is_empty() { quote!(#(#outputs)*) } else { quote!({ #lets #(#outputs)* }) }
    });
    (ends != [None; 2]).then(|| quote!(Interval(#low, #high)))
}

/// The runtime's variant of the same name.
pub fn variant(value: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn interval(interval: Interval) -> TokenStream {
    let (low, high) = (number(interval.0), number(interval.1));
    if interval == Interval::ALL { quote!(Interval::ALL) } else { quote!(Interval(#low, #high)) }
}
