//! A model's account of itself, printed from its derived expressions.

use super::equations;
use crate::algebra::{Interval, Node, Number};
use crate::check::Constraint;
use crate::derive::{Derived, DerivedModel};
use crate::model::{Side, Statistic};

type Equation = (String, String);

/// Markdown that also reads as plain text.
pub fn lines(name: &str, model: &DerivedModel) -> Vec<String> {
    let (visible, hidden) = (Part::layer(&model.visible), Part::layer(&model.hidden));
    let text = Text { visible: &visible, hidden: &hidden };
    let list = |parts: &[Part]| parts.iter().map(Part::title).collect::<Vec<_>>().join(", ");
    let mut lines = vec![
        format!("`{name}` has {} visible and {} hidden units.", list(&visible), list(&hidden)),
        String::new(),
        "```text".into(),
    ];
    let mut section = |title: String, body: Vec<String>| {
        lines.push(title);
        lines.extend(body.iter().map(|line| format!("  {line}")));
    };
    section("Energy, where p(x, h) = exp(−E(x, h)) / Z".into(), text.energy());
    section("Shifted parameters".into(), text.shifted_parameters());
    for part in text.parts() {
        let block = part.block;
        let title = format!(
            "Conditional of each unit of {} given {}: {}",
            part.unit(),
            block.given(),
            block.family.name
        );
        let formulas =
            [vec![block.log_partition_equation()], block.mean_equations(), vec![block.sample_equation()]];
        section(title, equations(formulas.concat()));
    }
    section("Marginals".into(), equations([text.marginal(Side::Visible), text.marginal(Side::Hidden)]));
    section(
        "Learning rules: the gradient of ln p(x), where ⟨·⟩ is the model's mean".into(),
        text.learning_rules(),
    );
    section("Blocks of W".into(), text.blocks_of_w());
    section("Constraints".into(), text.constraints(&model.constraints));
    lines.push("```".into());
    lines
}

impl Derived {
    pub(super) fn log_partition_equation(&self) -> Equation {
        let parameters: Vec<String> = self.free().into_iter().map(|index| self.shifted(index)).collect();
        (format!("{}({})", self.partition(), parameters.join(", ")), self.notation(self.log_partition))
    }

    pub(super) fn mean_equations(&self) -> Vec<Equation> {
        let equation = |(index, &mean)| {
            let derivative = format!("∂{}/∂{}", self.partition(), self.shifted(index));
            (
                format!("E[{} | {}]", self.statistic(index), self.given()),
                format!("{derivative} = {}", self.notation(mean)),
            )
        };
        self.free().into_iter().zip(&self.mean).map(equation).collect()
    }

    pub(super) fn sample_equation(&self) -> Equation {
        (format!("a draw of {}", self.side.variable()), self.notation(self.sample))
    }
}

/// A block within its layer. Where a layer has several, their symbols carry the block's place: `x[0]`.
struct Part<'a> {
    block: &'a Derived,
    label: String,
}

impl<'a> Part<'a> {
    fn layer(blocks: &'a [Derived]) -> Vec<Self> {
        let label = |place| if blocks.len() > 1 { format!("[{place}]") } else { String::new() };
        blocks.iter().enumerate().map(|(place, block)| Self { block, label: label(place) }).collect()
    }

    fn title(&self) -> &str {
        &self.block.family.name
    }

    fn unit(&self) -> String {
        format!("{}{}", self.block.side.variable(), self.label)
    }

    fn log_base(&self) -> Option<String> {
        let (graph, log_base) = (self.block.graph(), self.block.family.log_base);
        (graph.as_number(log_base) != Some(Number::ZERO))
            .then(|| format!("Σ ({})", graph.notation(log_base, |_| self.unit())))
    }

    fn terms(&self) -> impl Iterator<Item = Term> {
        self.block.family.statistics.iter().map(|statistic| self.term(statistic))
    }

    fn term(&self, statistic: &Statistic) -> Term {
        let (block, graph) = (self.block, self.block.graph());
        let formula = graph.notation(statistic.formula, |_| self.unit());
        let needs_brackets = matches!(graph[statistic.formula], Node::Sum(..)) || formula.contains('/');
        Term {
            statistic: if needs_brackets { format!("({formula})") } else { formula },
            parameter: block.parameter(statistic.index) + &self.label,
            shifted: block.shifted(statistic.index) + &self.label,
            partition: format!("{}{}", block.partition(), self.label),
            is_constant: block.constant == Some(statistic.index),
            coupled: statistic.coupled,
            domain: statistic.domain,
        }
    }
}

/// One statistic of one block, in print.
struct Term {
    statistic: String,
    parameter: String,
    shifted: String,
    partition: String,
    is_constant: bool,
    coupled: bool,
    domain: Interval,
}

impl Term {
    fn in_exponent(&self) -> String {
        if self.is_constant {
            format!("Σ {}", self.parameter)
        } else {
            format!("{}·{}", self.parameter, self.statistic)
        }
    }

    fn bound(&self, symbol: &str) -> Option<String> {
        let text = match (self.domain.0.is_finite(), self.domain.1.is_finite()) {
            (false, false) => return None,
            (true, false) => format!("{symbol} > {}", self.domain.0),
            (false, true) => format!("{symbol} < {}", self.domain.1),
            (true, true) => format!("{} < {symbol} < {}", self.domain.0, self.domain.1),
        };
        Some(text.replace('-', "−"))
    }
}

fn weights(visible: &Term, hidden: &Term) -> String {
    format!("W({}, {})", visible.statistic, hidden.statistic)
}

struct Text<'a> {
    visible: &'a [Part<'a>],
    hidden: &'a [Part<'a>],
}

impl Text<'_> {
    fn parts(&self) -> impl Iterator<Item = &Part<'_>> {
        self.visible.iter().chain(self.hidden)
    }

    fn terms(&self, side: Side) -> impl Iterator<Item = Term> {
        side.pick(self.visible, self.hidden).iter().flat_map(Part::terms)
    }

    fn coupled(&self, side: Side) -> impl Iterator<Item = Term> {
        self.terms(side).filter(|term| term.coupled)
    }

    /// Prints each live block of W, or each absent one.
    fn pairs<T>(&self, live: bool, print: impl Fn(&Term, &Term) -> T) -> Vec<T> {
        let mut printed = Vec::new();
        for f in self.terms(Side::Visible) {
            printed.extend(
                self.terms(Side::Hidden).filter(|g| (f.coupled && g.coupled) == live).map(|g| print(&f, &g)),
            );
        }
        printed
    }

    /// A layer's own part of the exponent.
    fn exponent(&self, side: Side) -> Vec<String> {
        let bases = side.pick(self.visible, self.hidden).iter().filter_map(Part::log_base);
        bases.chain(self.terms(side).map(|term| term.in_exponent())).collect()
    }

    fn energy(&self) -> Vec<String> {
        let products = self.pairs(true, |f, g| format!("{}·{} {}", f.statistic, weights(f, g), g.statistic));
        let exponent = [self.exponent(Side::Visible), self.exponent(Side::Hidden), products].concat();
        vec![format!("E(x, h) = −({})", exponent.join(" + "))]
    }

    fn shifted_parameters(&self) -> Vec<String> {
        let layer = |side: Side| {
            self.terms(side).filter(|term| !term.is_constant).map(move |own| {
                let shifts = self
                    .coupled(side.pick(Side::Hidden, Side::Visible))
                    .filter(|_| own.coupled)
                    .map(|other| match side {
                        Side::Visible => format!(" + {} {}", weights(&own, &other), other.statistic),
                        Side::Hidden => format!(" + {}ᵀ {}", weights(&other, &own), other.statistic),
                    });
                (own.shifted.clone(), own.parameter.clone() + &shifts.collect::<String>())
            })
        };
        equations(layer(Side::Visible).chain(layer(Side::Hidden)))
    }

    fn marginal(&self, side: Side) -> Equation {
        let mut terms = self.exponent(side);
        for part in side.pick(self.hidden, self.visible) {
            let (constant, free): (Vec<Term>, Vec<Term>) = part.terms().partition(|term| term.is_constant);
            let parameters: Vec<&str> = free.iter().map(|term| &*term.shifted).collect();
            terms.extend(constant.iter().map(Term::in_exponent));
            terms.push(format!("Σ {}({})", free[0].partition, parameters.join(", ")));
        }
        (format!("ln p({})", side.variable()), format!("{} − ln Z", terms.join(" + ")))
    }

    fn learning_rules(&self) -> Vec<String> {
        let rule =
            |parameter: &str, moment: &str| (format!("∂{parameter}"), format!("{moment} − ⟨{moment}⟩"));
        let posterior = |hidden: &Term| format!("E[{} | x]", hidden.statistic);
        let bias = |term: Term, moment: String| match term.is_constant {
            true => {
                let (left, right) = rule(&term.parameter, &term.statistic);
                (
                    left,
                    format!(
                        "{right} = 0, so it is not learned: {} = −{} at the unshifted parameters",
                        term.parameter, term.partition
                    ),
                )
            }
            false => rule(&term.parameter, &moment),
        };
        let visible = self.terms(Side::Visible).map(|term| (term.statistic.clone(), term));
        let hidden = self.terms(Side::Hidden).map(|term| (posterior(&term), term));
        let products =
            self.pairs(true, |f, g| rule(&weights(f, g), &format!("{} {}ᵀ", f.statistic, posterior(g))));
        equations(visible.chain(hidden).map(|(moment, term)| bias(term, moment)).chain(products))
    }

    fn blocks_of_w(&self) -> Vec<String> {
        let list = |(title, live)| {
            let blocks = self.pairs(live, weights);
            format!("{title} {}", if blocks.is_empty() { "none".into() } else { blocks.join(", ") })
        };
        [("live:  ", true), ("absent:", false)].map(list).into()
    }

    fn constraints(&self, constraints: &[Constraint]) -> Vec<String> {
        let domains = self.parts().flat_map(Part::terms).filter_map(|term| term.bound(&term.parameter));
        let joint = constraints.iter().filter_map(|constraint| match *constraint {
            Constraint::JointPrecision => {
                Some("the joint precision of the Gaussian-tailed units is positive definite".into())
            }
            Constraint::WorstState { side, block, statistic } => {
                let part = &side.pick(self.visible, self.hidden)[block];
                let term = part.terms().filter(|term| !term.is_constant).nth(statistic)?;
                Some(format!("{} in every state of {}", term.bound(&term.shifted)?, part.block.given()))
            }
        });
        let lines: Vec<String> = domains.chain(joint).collect();
        if lines.is_empty() { vec!["none: Z is always finite".into()] } else { lines }
    }
}
