//! Checks and derives a family by itself, outside any model, at trial values of its constants.

use efh_theory::MAX_STATISTICS;
use proc_macro2::Literal;
use quote::ToTokens;
use syn::{Expr, Ident};

use crate::check;
use crate::derive::Derived;
use crate::errors::{Errors, refuse};
use crate::model::{Block, Family, Side};
use crate::parse::{FamilyDeclaration, mentions};

/// The first constant's values where it declares none. Each later constant is one more.
const TRIAL_VALUES: [usize; 2] = [3, 7];

/// Stops at the first trial with a mistake, which the others would repeat.
pub fn derive(declaration: &FamilyDeclaration, errors: &mut Errors) -> Option<Vec<Derived>> {
    let count = if declaration.trials.iter().all(Option::is_some) { 1 } else { TRIAL_VALUES.len() };
    TRIAL_VALUES[..count].iter().map(|&first| derive_at(declaration, first, errors)).collect()
}

fn derive_at(declaration: &FamilyDeclaration, first: usize, errors: &mut Errors) -> Option<Derived> {
    let value = |(declared, default): (&Option<Expr>, usize)| {
        let default = Literal::usize_unsuffixed(default);
        declared.clone().unwrap_or_else(|| syn::parse_quote!(#default))
    };
    let values: Vec<Expr> = declaration.trials.iter().zip(first..).map(value).collect();
    let family = errors.keep(family(declaration, &values))?;
    let block = Block { tokens: declaration.name.to_token_stream(), family };
    check::formulas_are_given(&block, errors);
    Derived::new(block, Side::Visible, errors)
}

fn family(declaration: &FamilyDeclaration, values: &[Expr]) -> syn::Result<Family> {
    let settings = declaration.constants.iter().zip(values);
    let settings: Vec<_> =
        settings.map(|(name, value)| format!("{name} = {}", value.to_token_stream())).collect();
    let name = match &settings[..] {
        [] => declaration.name.to_string(),
        _ => format!("{}({})", declaration.name, settings.join(", ")),
    };
    let family = Family::new(declaration, name.clone(), values).map_err(|error| {
        parameter_in_statistic(declaration, &error).unwrap_or_else(|| match &settings[..] {
            [] => error,
            _ => syn::Error::new(error.span(), format!("{error} (checked as `{name}`)")),
        })
    })?;
    if let Some(extra) = family.free().nth(MAX_STATISTICS) {
        let message = format!("a family has at most {MAX_STATISTICS} free statistics: remove this one");
        return refuse(&declaration.statistics.rows[extra.index].0, message);
    }
    Ok(family)
}

/// A parameter is an unknown name in a statistic, but deserves the reason why.
fn parameter_in_statistic(declaration: &FamilyDeclaration, error: &syn::Error) -> Option<syn::Error> {
    let rows = &declaration.statistics.rows;
    let is_unknown = |name: &&Ident| error.to_string().starts_with(&format!("unknown name `{name}`"));
    let parameter = rows.iter().map(|row| &row.0).find(is_unknown)?;
    let mut formulas = rows.iter().map(|row| &row.1).chain(&declaration.log_base);
    formulas.any(|formula| mentions(formula.to_token_stream(), &parameter.to_string())).then(|| {
        let reason = format!("statistics and `log_base` depend on `{}` alone", declaration.variable);
        let remedy = "each statistic is multiplied by its parameter already, so leave it out";
        syn::Error::new(error.span(), format!("`{parameter}` is a parameter, and {reason}: {remedy}"))
    })
}
