//! The vector form, in which the block families of `families/blocks/` are declared.
//!
//! A declaration has the parts of a scalar one, but its variable, parameter and term are vectors. A formula
//! sees them through *reductions*, such as `logsumexp(eta)`, and is otherwise a scalar expression. Where the
//! result is a vector, the formula gives one entry, and a vector's bare name stands for the same entry of it.
//! A *map*, such as `solve(mean, covariance)`, gives a whole vector. `from_moments` gives the parameters or the
//! terms.

mod chain_rule;
mod family;
mod formula;
mod primitives;
mod statistic;

use proc_macro2::TokenStream;

pub use chain_rule::Link;
pub use family::VectorFamily;
pub use formula::{Call, Input, Kind, Reduced, Vector, VectorFormula};
pub use primitives::Derivatives;
pub use statistic::{Order, VectorForm, VectorStatistic, VectorSupport};

use crate::errors::{one_of, refuse};
use crate::model::Side;
use crate::parse::{Couple, FamilyUse, blocks};

pub struct VectorBlock {
    /// The family as the user wrote it.
    pub tokens: TokenStream,
    pub side: Side,
    pub family: VectorFamily,
}

/// The block family that `written` names, if it names one.
pub fn find(written: &FamilyUse) -> Option<VectorFamily> {
    let declaration = blocks::declaration(written)?;
    Some(VectorFamily::new(&declaration).unwrap_or_else(|error| panic!("{error} in `{}`", declaration.name)))
}

impl VectorBlock {
    pub fn new(mut family: VectorFamily, written: &FamilyUse, side: Side) -> syn::Result<Self> {
        let name = &family.name;
        let (arguments, spellings) = match family.support {
            VectorSupport::Categories => (1, format!("`{name}(3)` for three categories, or `{name}`")),
            VectorSupport::Counts | VectorSupport::Vector => {
                (0, format!("`[{name}; 100]` for 100 columns, or `{name}`"))
            }
        };
        if let Some((_, tokens)) = &written.statistics {
            return refuse(tokens, format!("`{name}` has no form with `{tokens}`: write {spellings}"));
        }
        if let Some(extra) = written.constants.get(arguments) {
            return refuse(extra, format!("`{name}` takes no such argument: write {spellings}"));
        }
        if let Some(couple) = &written.couple {
            family.couple(couple, side)?;
        }
        Ok(Self { tokens: written.tokens.clone(), side, family })
    }

    /// Whether the unit is conditional on the row's total.
    pub fn has_total(&self) -> bool {
        self.family.support == VectorSupport::Counts
    }
}

impl VectorFamily {
    /// Replaces the declaration's choice of coupled statistics with a model's.
    fn couple(&mut self, couple: &Couple, side: Side) -> syn::Result<()> {
        self.statistics.iter_mut().for_each(|statistic| statistic.coupled = matches!(couple, Couple::All));
        let Couple::Listed(list) = couple else { return Ok(()) };
        let (name, sources): (_, Vec<_>) =
            (&self.name, self.statistics.iter().map(|each| each.form.source("x")).collect());
        for written in &list.elems {
            let is_meant = |statistic: &&mut VectorStatistic| {
                ["x", side.variable()].iter().any(|x| statistic.form.source(x) == formula::spelling(written))
            };
            match self.statistics.iter_mut().find(is_meant) {
                Some(statistic) if !statistic.coupled => statistic.coupled = true,
                _ if sources.len() == 1 => {
                    return refuse(list, format!("the only statistic of `{name}` is `x`: remove `couple`"));
                }
                Some(_) => return refuse(written, "this statistic is listed twice: remove one"),
                None => {
                    return refuse(
                        written,
                        format!("this is not a statistic of `{name}`: write {}", one_of(&sources)),
                    );
                }
            }
        }
        Ok(())
    }
}
