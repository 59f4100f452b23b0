//! The built-in families, and how a name chooses among them.

use quote::ToTokens;

use crate::errors::{one_of, refuse, unknown};
use crate::parse::{FamilyDeclaration, FamilyUse, MIXTURE};

pub const SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/families.rs"));

/// Ordered by name, then by number of statistics.
pub fn built_in() -> Vec<FamilyDeclaration> {
    let parse = |source: &&str| syn::parse_str(source).unwrap_or_else(|error| panic!("{error} in\n{source}"));
    let mut families: Vec<FamilyDeclaration> = SOURCES.iter().map(parse).collect();
    families.sort_by_key(|family| (family.name.to_string(), count(family)));
    families
}

/// The declaration that `written` means, and its full name. Declarations that share a name differ in
/// their number of statistics, and the bare name is the one with the most.
pub fn find<'a>(
    families: &'a [FamilyDeclaration],
    written: &'a FamilyUse,
) -> syn::Result<(&'a FamilyDeclaration, String)> {
    let name = &written.name;
    let namesakes: Vec<_> = match &written.declaration {
        Some(own) => vec![own],
        None => families.iter().filter(|family| family.name == *name).collect(),
    };
    let Some(&fullest) = namesakes.last() else {
        let mut names: Vec<String> = families.iter().map(|family| family.name.to_string()).collect();
        names.dedup();
        names.extend(crate::parse::blocks::names().chain([MIXTURE.into()]));
        let built_in = unknown("family", &name.to_string(), &names);
        let stop = if built_in.ends_with('?') { "" } else { "." };
        return refuse(
            name,
            format!("{built_in}{stop} A family of your own is named by a path: `self::{name}`"),
        );
    };
    let spell = |family: &FamilyDeclaration, mut arguments: Vec<String>| {
        if namesakes.len() > 1 {
            arguments.push(format!("{} stat{}", count(family), if count(family) == 1 { "" } else { "s" }));
        }
        if arguments.is_empty() { name.to_string() } else { format!("{name}({})", arguments.join(", ")) }
    };
    let spellings = || {
        let spelling = |family: &&FamilyDeclaration| {
            spell(family, family.constants.iter().map(ToString::to_string).collect())
        };
        one_of(&namesakes.iter().map(spelling).collect::<Vec<_>>())
    };
    let family = match &written.statistics {
        None => fullest,
        Some((wanted, tokens)) => match namesakes.iter().find(|family| count(family) == *wanted) {
            Some(family) => family,
            None => {
                return refuse(
                    tokens,
                    format!("`{name}` has no form with `{tokens}`: write {}", spellings()),
                );
            }
        },
    };
    if let Some(extra) = written.constants.get(family.constants.len()) {
        return refuse(extra, format!("`{name}` takes no such argument: write {}", spellings()));
    }
    if let Some(missing) = family.constants.get(written.constants.len()) {
        return refuse(
            &written.tokens,
            format!("`{name}` needs a value for `{missing}`: write {}", spellings()),
        );
    }
    Ok((
        family,
        spell(family, written.constants.iter().map(|value| value.to_token_stream().to_string()).collect()),
    ))
}

fn count(family: &FamilyDeclaration) -> usize {
    family.statistics.rows.len()
}
