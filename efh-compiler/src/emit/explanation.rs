//! A model's account of itself, printed from its derived expressions.

use std::collections::BTreeSet;

use super::part::{Part, Term};
use super::{Equation, equations};
use crate::check::Constraint;
use crate::derive::DerivedModel;
use crate::model::Side;

/// A longer sum or list goes on in another line.
const WIDTH: usize = 100;

/// Markdown that also reads as plain text.
pub fn lines(name: &str, model: &DerivedModel, improper: bool) -> Vec<String> {
    let text = Text::new(model);
    let [visible, hidden] = [&text.visible, &text.hidden].map(|parts| family_list(parts));
    let mut lines = vec![
        match model.is_mixture {
            true => {
                format!("`{name}` is a mixture: it has {visible} visible units and one {hidden} hidden unit.")
            }
            false => format!("`{name}` has {visible} visible and {hidden} hidden units."),
        },
        String::new(),
        "```text".into(),
    ];
    lines.extend(text.parts().filter_map(|part| part.note.as_deref()).flat_map(str::lines).map(String::from));
    let mut section = |title: &str, body: Vec<String>| {
        lines.extend(title.lines().map(String::from));
        lines.extend(body.iter().flat_map(|line| line.lines()).map(|line| format!("  {line}")));
    };
    let energy = match improper {
        true => {
            "Energy. The model is improper: it has conditionals, but no Z, marginals or likelihood".into()
        }
        false => format!("Energy, where p(x, h{}) = exp(−E(x, h)) / {}", text.given_total(), text.z()),
    };
    section(&energy, text.energy());
    section(
        "Shifted parameters",
        equations(Side::BOTH.into_iter().flat_map(|side| text.shifted_parameters(side))),
    );
    if model.is_mixture {
        section("Components, where Wₖ is column k of W", text.components(model));
    }
    for (title, conditional) in text.conditionals() {
        section(&title, equations(conditional.to_vec()));
    }
    let rules = if improper {
        "Learning rules: contrastive divergence, where ⟨·⟩ is the mean over short chains from the data".into()
    } else {
        section("Marginals", equations([text.marginal(Side::Visible), text.marginal(Side::Hidden)]));
        format!(
            "Learning rules: the gradient of ln p(x{}), where ⟨·⟩ is the model's mean",
            text.given_total()
        )
    };
    section(&rules, text.learning_rules());
    text.blocks_of_w().iter().for_each(|line| section(line, Vec::new()));
    let mut constraints = text.constraints(&model.constraints);
    if constraints.is_empty() {
        constraints.push(if improper { "none" } else { "none: Z is always finite" }.into());
    }
    section("Constraints", constraints);
    lines.push("```".into());
    lines
}

/// "A", or "(A, B)" in the order of the blocks' places.
fn family_list(parts: &[Part]) -> String {
    let names: Vec<&str> = parts.iter().map(|part| &*part.family).collect();
    if let [only] = names[..] { only.into() } else { format!("({})", names.join(", ")) }
}

/// Joins pieces, and breaks the line after a separator where it would pass [`WIDTH`].
fn join(pieces: &[String], separator: &str) -> String {
    let (mut text, mut used) = (String::new(), 0);
    for (index, piece) in pieces.iter().enumerate() {
        let length = piece.chars().count() + separator.len();
        if index > 0 && used + length > WIDTH {
            text += separator.trim_end();
            text += "\n        ";
            used = 0;
        } else if index > 0 {
            text += separator;
        }
        text += piece;
        used += length;
    }
    text
}

fn weights(visible: &Term, hidden: &Term) -> String {
    format!("W({}, {})", visible.statistic, hidden.statistic)
}

pub struct Text {
    visible: Vec<Part>,
    hidden: Vec<Part>,
    /// The model is conditional on a total D, which multiplies the coupled hidden biases unless it is a mixture.
    has_total: bool,
    is_mixture: bool,
}

impl Text {
    pub fn new(model: &DerivedModel) -> Self {
        Self {
            visible: Part::layer(&model.visible),
            hidden: Part::layer(&model.hidden),
            has_total: model.has_total(),
            is_mixture: model.is_mixture,
        }
    }

    pub fn layer(&self, side: Side) -> &[Part] {
        side.pick(&self.visible, &self.hidden)
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.visible.iter().chain(&self.hidden)
    }

    fn terms(&self, side: Side) -> impl Iterator<Item = &Term> {
        self.layer(side).iter().flat_map(|part| &part.terms)
    }

    fn given_total(&self) -> &'static str {
        if self.has_total { " | D" } else { "" }
    }

    fn z(&self) -> &'static str {
        if self.has_total { "Z(D)" } else { "Z" }
    }

    pub fn is_scaled(&self, side: Side, term: &Term) -> bool {
        self.has_total && !self.is_mixture && side == Side::Hidden && term.coupled
    }

    fn bias(&self, side: Side, term: &Term) -> String {
        format!("{}{}", if self.is_scaled(side, term) { "D " } else { "" }, term.parameter)
    }

    fn in_exponent(&self, side: Side, term: &Term) -> String {
        match term.is_constant {
            true => format!("Σ {}", term.parameter),
            false => format!("{}·{}", self.bias(side, term), term.statistic),
        }
    }

    /// Prints each live block of W, or each absent one.
    fn pairs<T>(&self, live: bool, print: impl Fn(&Term, &Term) -> T) -> Vec<T> {
        let all = self.terms(Side::Visible).flat_map(|f| self.terms(Side::Hidden).map(move |g| (f, g)));
        all.filter(|(f, g)| (f.coupled && g.coupled) == live).map(|(f, g)| print(f, g)).collect()
    }

    /// A layer's own part of the exponent.
    fn exponent(&self, side: Side) -> Vec<String> {
        let bases = self.layer(side).iter().filter_map(|part| part.log_base.clone());
        bases.chain(self.terms(side).map(|term| self.in_exponent(side, term))).collect()
    }

    fn energy(&self) -> Vec<String> {
        let products = self.pairs(true, |f, g| format!("{}·{} {}", f.statistic, weights(f, g), g.statistic));
        let exponent = [self.exponent(Side::Visible), self.exponent(Side::Hidden), products].concat();
        vec![format!("E(x, h) = −({})", join(&exponent, " + "))]
    }

    pub fn shifted_parameters(&self, side: Side) -> impl Iterator<Item = Equation> {
        self.terms(side).filter(|term| !term.is_constant).map(move |own| {
            let others = self.terms(side.other()).filter(|other| own.coupled && other.coupled);
            let shifts = others.map(|other| match side {
                Side::Visible => format!("{} {}", weights(own, other), other.statistic),
                Side::Hidden => format!("{}ᵀ {}", weights(other, own), other.statistic),
            });
            let pieces: Vec<String> = std::iter::once(self.bias(side, own)).chain(shifts).collect();
            (own.shifted.clone(), join(&pieces, " + "))
        })
    }

    /// The share πₖ of each component, and what a total does to it.
    fn components(&self, model: &DerivedModel) -> Vec<String> {
        let arguments = |part: &Part| {
            let shifted = part.free().map(|term| match term.coupled {
                true if term.is_matrix => format!("{} + Wₖ{}", term.parameter, term.statistic),
                true => format!("{} + Wₖ({})", term.parameter, term.statistic),
                false => term.parameter.clone(),
            });
            shifted.collect::<Vec<_>>().join(", ")
        };
        let partitions = self.visible.iter().map(|part| format!("{}({})", part.partition, arguments(part)));
        let exponent: Vec<String> = std::iter::once("λₖ".into()).chain(partitions).collect();
        let mut lines = vec![format!("πₖ = p(h = k) ∝ exp({})", join(&exponent, " + "))];
        for (part, _) in
            self.visible.iter().zip(&model.visible).filter(|(_, block)| block.with_total().is_some())
        {
            lines.push(format!(
                "D does not multiply λ. The total's share of λₖ is −D logsumexp({}), and that\nlogsumexp is kept at 0, so π is free of D.",
                arguments(part)
            ));
        }
        lines
    }

    /// A title and formulas for each distinct conditional.
    fn conditionals(&self) -> Vec<(String, &[Equation])> {
        let mut distinct: Vec<(&Part, Vec<&str>)> = Vec::new();
        for part in self.parts() {
            let is_same = |first: &Part| first.family == part.family && first.conditional == part.conditional;
            match distinct.iter_mut().find(|(first, _)| is_same(first)) {
                Some((_, units)) => units.push(&part.unit),
                None => distinct.push((part, vec![&part.unit])),
            }
        }
        let titled = distinct.into_iter().map(|(part, units)| {
            let (units, given) = (units.join(", "), part.side.pick("h", "x"));
            (
                format!("Conditional of each unit of {units} given {given}: {}", part.family),
                &*part.conditional,
            )
        });
        titled.collect()
    }

    /// ln of a layer's marginal, but for ln Z.
    fn log_marginal(&self, side: Side) -> String {
        let (mut terms, other) = (self.exponent(side), side.other());
        for part in self.layer(other) {
            let parameters: Vec<&str> = part.free().map(|term| &*term.shifted).collect();
            terms.extend(
                part.terms.iter().filter(|term| term.is_constant).map(|term| self.in_exponent(other, term)),
            );
            terms.push(format!("{}({})", part.partition, parameters.join(", ")));
        }
        join(&terms, " + ")
    }

    fn marginal(&self, side: Side) -> Equation {
        (
            format!("ln p({}{})", side.variable(), self.given_total()),
            format!("{} − ln {}", self.log_marginal(side), self.z()),
        )
    }

    pub fn free_energy(&self) -> Equation {
        ("F(x)".into(), format!("−({})", self.log_marginal(Side::Visible)))
    }

    /// What one state adds to the gradient.
    pub fn gradient_terms(&self) -> Vec<String> {
        let biases = Side::BOTH.into_iter().flat_map(|side| {
            self.terms(side).filter(|term| !term.is_constant).map(move |term| {
                let total = if self.is_scaled(side, term) { "D " } else { "" };
                format!("∂{} += weight · {total}{}", term.parameter, term.statistic)
            })
        });
        let products = self
            .pairs(true, |f, g| format!("∂{} += weight · {} {}ᵀ", weights(f, g), f.statistic, g.statistic));
        biases.chain(products).collect()
    }

    fn learning_rules(&self) -> Vec<String> {
        let difference = |moment: &str| format!("{moment} − ⟨{moment}⟩");
        let posterior = |hidden: &Term| format!("E[{} | x]", hidden.statistic);
        let biases = |side: Side| {
            self.terms(side).map(move |term| {
                let Term { parameter, statistic, partition, .. } = term;
                let rule = if term.is_constant {
                    let unlearned = format!(
                        "so it is not learned: {parameter} = −{partition} at the unshifted parameters"
                    );
                    format!("{} = 0, {unlearned}", difference(statistic))
                } else if self.is_scaled(side, term) {
                    format!("D ({})", difference(&posterior(term)))
                } else {
                    difference(&side.pick(statistic.clone(), posterior(term)))
                };
                (format!("∂{parameter}"), rule)
            })
        };
        let products = self.pairs(true, |f, g| {
            (format!("∂{}", weights(f, g)), difference(&format!("{} {}ᵀ", f.statistic, posterior(g))))
        });
        equations(biases(Side::Visible).chain(biases(Side::Hidden)).chain(products))
    }

    fn blocks_of_w(&self) -> Vec<String> {
        let list = |(title, live)| {
            // Every block's constant statistic is written 1, so its weights would be listed many times.
            let (mut blocks, mut seen) = (self.pairs(live, weights), BTreeSet::new());
            blocks.retain(|block| seen.insert(block.clone()));
            format!("{title} {}", if blocks.is_empty() { "none".into() } else { join(&blocks, ", ") })
        };
        [("Live blocks of W:  ", true), ("Absent blocks of W:", false)].map(list).into()
    }

    fn constraints(&self, constraints: &[Constraint]) -> Vec<String> {
        let domains =
            self.parts().flat_map(|part| &part.terms).filter_map(|term| term.bound(&term.parameter));
        let term = |side, (block, statistic): (usize, usize)| self.layer(side)[block].free().nth(statistic);
        let joint = constraints.iter().filter_map(|constraint| match *constraint {
            Constraint::JointPrecision => {
                Some("the joint precision of the Gaussian-tailed units is positive definite".into())
            }
            Constraint::WorstState { side, place } => {
                let term = term(side, place)?;
                Some(format!("{} in every state of {}", term.bound(&term.shifted)?, side.pick("h", "x")))
            }
            Constraint::Sign { visible, hidden, signs_agree } => {
                let block = weights(term(Side::Visible, visible)?, term(Side::Hidden, hidden)?);
                Some(format!("{block} {} 0 in every entry", if signs_agree { '≤' } else { '≥' }))
            }
        });
        let domains: Vec<String> = domains.collect();
        (!domains.is_empty()).then(|| join(&domains, ", ")).into_iter().chain(joint).collect()
    }
}
