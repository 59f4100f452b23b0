//! A family's structure, as the runtime's `Family` value.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::code::number;
use crate::algebra::Interval;
use crate::derive::Derived;
use crate::model::Support;
use crate::vector::{VectorBlock, VectorStatistic};

pub fn family(block: &Derived) -> TokenStream {
    let family = &block.family;
    let name = &family.name;
    let support = match &family.support {
        Support::Reals(ends) => {
            let ends = interval(*ends);
            quote!(Support::Reals(#ends))
        }
        Support::Integers(ends) => {
            let ends = interval(*ends);
            quote!(Support::Integers(#ends))
        }
        Support::Circle => quote!(Support::Circle),
        Support::List(values) => {
            let values = values.iter().map(|value| number(value.1));
            quote!(Support::List(&[#(#values),*]))
        }
    };
    let statistics = family.free().map(|statistic| {
        let (formula, form) = (block.statistic(statistic.index), variant(family.form(statistic)));
        let (range, domain, coupled) = (interval(statistic.range), interval(statistic.domain), statistic.coupled);
        quote!(Statistic { formula: #formula, form: Form::#form, range: #range, domain: #domain, coupled: #coupled })
    });
    let terms: Vec<&String> = match &family.terms[..] {
        [] => family.free().map(|statistic| &statistic.parameter).collect(),
        terms => terms.iter().map(|term| &term.0).collect(),
    };
    let gaussian_tail = family.gaussian_tail().map(number).map_or(quote!(None), |value| quote!(Some(#value)));
    let (has_constant, quadratic, has_origin) =
        (block.constant.is_some(), block.is_quadratic(), family.has_origin());
    let (kernel, lane_by_lane) = (variant(family.kernel()), block.is_lane_by_lane());
    quote! {
        Family {
            name: #name,
            support: #support,
            statistics: &[#(#statistics),*],
            has_constant: #has_constant,
            terms: &[#(#terms),*],
            gaussian_tail: #gaussian_tail,
            quadratic: #quadratic,
            has_origin: #has_origin,
            kernel: Kernel::#kernel,
            lane_by_lane: #lane_by_lane,
        }
    }
}

pub fn vector_family(block: &VectorBlock) -> TokenStream {
    let family = &block.family;
    let (name, terms) = (&family.name, &family.term_names);
    let statistics = family.statistics.iter().enumerate().map(|(index, &VectorStatistic { form, coupled })| {
        let (range, domain) = (interval(form.range(family.support)), interval(form.domain()));
        let (formula, form) = (block.statistic(index), variant(form));
        quote!(Statistic { formula: #formula, form: Form::#form, range: #range, domain: #domain, coupled: #coupled })
    });
    let (support, kernel) = (variant(family.support), variant(family.support.kernel()));
    let (quadratic, has_origin) = (family.is_quadratic(), family.is_normal());
    let gaussian_tail = if family.is_normal() { quote!(Some(0.0)) } else { quote!(None) };
    quote! {
        Family {
            name: #name,
            support: Support::#support,
            statistics: &[#(#statistics),*],
            has_constant: false,
            terms: &[#(#terms),*],
            gaussian_tail: #gaussian_tail,
            quadratic: #quadratic,
            has_origin: #has_origin,
            kernel: Kernel::#kernel,
            lane_by_lane: false,
        }
    }
}

/// The runtime's variant of the same name.
pub fn variant(value: impl std::fmt::Debug) -> proc_macro2::Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn interval(interval: Interval) -> TokenStream {
    let (low, high) = (number(interval.0), number(interval.1));
    if interval == Interval::ALL { quote!(Interval::ALL) } else { quote!(Interval(#low, #high)) }
}
