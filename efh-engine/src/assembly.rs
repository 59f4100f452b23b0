//! A model that is put together at run time, from families that were compiled beforehand.

use std::sync::Arc;

use efh_runtime::contract::{Constraint, Side, Support};
use efh_runtime::numeric::{Float, Precise};
use efh_runtime::parameters::FiniteZ;
use efh_runtime::spec::{ModelSpec, Size};
use efh_runtime::units::{CompiledFamily, Extent};
use efh_runtime::{Error, ErrorKind, Result};
use efh_theory::finite::{self, End, Objection, Tail};

use crate::model::Model;

/// The blocks of a model, chosen at run time. `Model::<Assembled>::assemble` checks them and makes the model.
#[derive(Clone, Debug)]
pub struct Assembly {
    name: String,
    layers: [Vec<(CompiledFamily, Extent)>; 2],
    improper: bool,
}

impl Assembly {
    /// No blocks yet. The name appears in messages and in saved files.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), layers: Default::default(), improper: false }
    }

    /// Adds a block after the visible ones so far. Its size is a number of columns or, for `Categorical`, a list
    /// with each column's number of categories.
    #[must_use]
    pub fn visible(mut self, family: &CompiledFamily, size: impl Into<Extent>) -> Self {
        self.layers[0].push((family.clone(), size.into()));
        self
    }

    /// The same for the hidden layer. One categorical column alone makes the model a mixture.
    #[must_use]
    pub fn hidden(mut self, family: &CompiledFamily, size: impl Into<Extent>) -> Self {
        self.layers[1].push((family.clone(), size.into()));
        self
    }

    /// Allows blocks whose Z is not shown to be finite. The model then has no likelihood.
    #[must_use]
    pub fn improper(self) -> Self {
        Self { improper: true, ..self }
    }

    #[doc(hidden)]
    pub fn build<T: Float>(&self) -> Result<Model> {
        let lists = self.layers.iter().flatten().filter_map(|(_, extent)| match extent {
            Extent::Categories(counts) => Some(&counts[..]),
            _ => None,
        });
        Model::new(self.spec::<T>()?, &Vec::from_iter(lists))
    }

    #[doc(hidden)]
    pub fn spec<T: Float>(&self) -> Result<ModelSpec> {
        let sizes = [self.sizes(Side::Visible)?, self.sizes(Side::Hidden)?];
        let is_mixture =
            matches!(&self.layers[1][..], [(_, Extent::Categories(counts))] if counts.len() == 1);
        let ends = Side::BOTH.map(|side| self.ends(side, is_mixture));
        let constraints = finite::constraints(&ends, self.improper).map_err(|objections| {
            let Objection { side, block, cause, remedy } = &objections[0];
            let family = &self.layers[*side as usize][*block].0;
            Error::new(ErrorKind::Constraint, cause, remedy)
                .concerning(&format!("{side} block {block} ({})", family.name))
        })?;
        let visible = || self.layers[0].iter().map(|(family, _)| family);
        let has_total = visible().any(|family| family.support == Support::Counts);
        let needs_f64 = efh_theory::needs_f64(
            is_mixture,
            has_total,
            visible().any(|family| family.has_origin),
            &constraints,
        );
        Ok(ModelSpec {
            families: self
                .layers
                .each_ref()
                .map(|layer| layer.iter().map(|(family, _)| family.clone()).collect()),
            sizes,
            fields: &[],
            explanation: self.explanation(&ends, &constraints).into(),
            finite_z: Arc::new(FiniteZ { model: self.name.clone(), is_proper: !self.improper, constraints }),
            precision: T::NAME,
            row_table: if needs_f64 || size_of::<T>() == 8 {
                Precise::Double(None)
            } else {
                Precise::Single(None)
            },
        })
    }

    fn sizes(&self, side: Side) -> Result<Vec<Size>> {
        let blocks = &self.layers[side as usize];
        if blocks.is_empty() {
            let cause = format!("the {side} layer has no block");
            return Err(Error::new(ErrorKind::Shape, cause, format!("add one with `{side}`")));
        }
        let size = |(family, extent): &(CompiledFamily, Extent)| {
            let (given, remedy) = match (extent, family.support == Support::Categories) {
                (&Extent::Columns(columns), false) => return Ok(Size::fixed(columns)),
                (Extent::Categories(counts), true) => return Ok(Size::fixed(counts.len())),
                (_, true) => ("one number", "list each column's number of categories, as in `[3, 5]`"),
                (_, false) => ("a list", "give its number of columns"),
            };
            let cause = format!("the size of the {side} block of {} is {given}", family.name);
            Err(Error::new(ErrorKind::Shape, cause, remedy))
        };
        blocks.iter().map(size).collect()
    }

    /// The layer's statistics, as the compiler's rules take them.
    fn ends(&self, side: Side, is_mixture: bool) -> Vec<End> {
        let mut ends = Vec::new();
        for (block, (family, _)) in self.layers[side as usize].iter().enumerate() {
            ends.extend(family.statistics.iter().enumerate().map(|(index, statistic)| End {
                side,
                place: (block, index),
                family: family.name.clone(),
                notation: in_variable(statistic.formula, side),
                source: statistic.source.into(),
                coupled: statistic.coupled,
                range: statistic.range,
                domain: statistic.domain,
                tail: if is_mixture && side == Side::Hidden { Tail::Component } else { statistic.tail },
            }));
        }
        ends
    }

    fn explanation(&self, ends: &[Vec<End>; 2], constraints: &[Constraint]) -> String {
        let mut lines = vec![format!("`{}` was assembled at run time.", self.name)];
        for layer in ends {
            for block in layer.chunk_by(|a, b| a.place.0 == b.place.0) {
                let coupled =
                    Vec::from_iter(block.iter().filter(|end| end.coupled).map(|end| &*end.notation));
                let End { side, place: (place, _), family, .. } = &block[0];
                lines.push(format!("- {side} block {place}: {family}, coupled in {}", coupled.join(" and ")));
            }
        }
        lines.extend(constraints.iter().map(|constraint| match *constraint {
            Constraint::WorstState { side, place } => {
                format!(
                    "- parameter {} of {side} block {} stays in its domain in every state",
                    place.1, place.0
                )
            }
            Constraint::Sign { visible, hidden, signs_agree } => {
                let sign = if signs_agree { "positive" } else { "negative" };
                format!(
                    "- no weight between visible block {} and hidden block {} is {sign}",
                    visible.0, hidden.0
                )
            }
            Constraint::JointPrecision => {
                "- the joint precision of the Gaussian-tailed units is positive definite".into()
            }
        }));
        lines.join("\n")
    }
}

/// A compiled family writes its formulas in x, whichever layer it comes to be in.
fn in_variable(formula: &str, side: Side) -> String {
    let words = formula.split_inclusive(|letter: char| !letter.is_ascii_alphabetic() && letter != '_');
    let rename = |word: &str| match word.strip_prefix('x') {
        Some(rest) if !rest.starts_with(|letter: char| letter.is_ascii_alphabetic()) => {
            [side.variable(), rest].concat()
        }
        _ => word.to_owned(),
    };
    words.map(rename).collect()
}
