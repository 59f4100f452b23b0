//! `Mixture`, which is short for one categorical hidden unit that couples every visible statistic.

use syn::Ident;

use super::{Couple, FamilyUse, Layer, Size};
use crate::errors::Errors;

pub const MIXTURE: &str = "Mixture";

fn is_mixture(family: &FamilyUse) -> bool {
    family.path.is_none() && family.name == MIXTURE
}

/// Writes a hidden `Mixture` out, and refuses one in any other place.
pub fn expand(visible: &mut Layer, hidden: &mut Layer, errors: &mut Errors) {
    if let [block] = &mut hidden.blocks[..]
        && let Some(family) = block.family.as_mut().filter(|family| is_mixture(family))
    {
        let has_arguments = family.statistics.take().is_some() | family.couple.take().is_some();
        if has_arguments || !family.constants.is_empty() {
            let forms =
                "write `[Mixture; 3]` for three components, or `Mixture` to give their number to `new`";
            errors.add(&family.tokens, format!("`Mixture` takes no arguments: {forms}"));
        }
        family.name = Ident::new("Categorical", family.name.span());
        family.counts_components = true;
        family.constants = match std::mem::replace(&mut block.size, Size::Fixed(syn::parse_quote!(1))) {
            Size::Fixed(components) => vec![*components],
            Size::AtRunTime => Vec::new(),
        };
        for family in visible.blocks.iter_mut().filter_map(|block| block.family.as_mut()) {
            family.couple.get_or_insert(Couple::All);
        }
    }
    for block in visible.blocks.iter_mut().chain(&mut hidden.blocks) {
        if let Some(family) = block.family.take_if(|family| is_mixture(family)) {
            let remedy = "write `hidden = Mixture`, or `Categorical(k)` for a block of categories";
            errors.add(family.tokens, format!("`Mixture` can only be the whole hidden layer: {remedy}"));
        }
    }
}
