//! Whether Z is finite, judged for each coupled pair of statistics by their ranges and tails.

use std::fmt;

use crate::{Interval, Side};

/// A free statistic, as one end of a block of W.
pub struct End {
    /// Its layer.
    pub side: Side,
    /// Its block in the layer, and its index among the block's free statistics.
    pub place: (usize, usize),
    /// The name of its block's family.
    pub family: String,
    /// The statistic as a person writes it.
    pub notation: String,
    /// The statistic as `couple` lists it.
    pub source: String,
    /// W touches it.
    pub coupled: bool,
    /// The values that it takes.
    pub range: Interval,
    /// The open interval in which its parameter must lie.
    pub domain: Interval,
    /// Its tail, which in the hidden layer of a mixture is [`Tail::Component`].
    pub tail: Tail,
}

impl End {
    fn is_bounded(&self) -> bool {
        matches!(self.tail, Tail::Bounded | Tail::Total | Tail::Component)
    }

    fn objection(&self, cause: String, remedy: String) -> Objection {
        Objection { side: self.side, block: self.place.0, cause, remedy }
    }
}

/// What bounds a statistic, or how fast its distribution falls off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tail {
    /// Its range is bounded.
    Bounded,
    /// Bounded by the row's total, which also multiplies the other layer's coupled biases.
    Total,
    /// The layer is one categorical unit, under which each state has parameters of its own.
    Component,
    /// x xᵀ, whose parameter is bounded as a matrix.
    Matrix,
    /// The x of a Gaussian-tailed family.
    Gaussian {
        /// W touches x² too.
        square_is_coupled: bool,
    },
    /// E[exp(c f²)] is infinite for every c > 0.
    Heavier,
    /// None of these is shown.
    Unknown,
}

/// Why a block cannot be part of its model.
pub struct Objection {
    /// The block's layer.
    pub side: Side,
    /// Its place in the layer.
    pub block: usize,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: String,
}

impl fmt::Display for Objection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // One colon is enough for a sentence.
        let joint = if self.cause.contains(':') { ';' } else { ':' };
        write!(formatter, "{}{joint} {}", self.cause, self.remedy)
    }
}

/// A condition on the parameters under which Z is finite. A place is a block and one of its free statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// A parameter stays in its domain in every state of the other layer.
    WorstState {
        /// Its layer.
        side: Side,
        /// Its place.
        place: (usize, usize),
    },
    /// No weight makes the product term positive: all are at most 0 if the statistics' signs agree, and at
    /// least 0 if not.
    Sign {
        /// The place of the visible statistic.
        visible: (usize, usize),
        /// The place of the hidden one.
        hidden: (usize, usize),
        /// Their product is never negative.
        signs_agree: bool,
    },
    /// The joint precision of the coupled x of all Gaussian-tailed units is positive definite.
    JointPrecision,
}

/// Why a pair is refused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    CoupledMatrix,
    Infinite,
    ScaledByTotal,
    NotShown,
}

impl Fault {
    /// Even a conditional may not exist, so `improper` is no way out.
    fn spoils_conditionals(self) -> bool {
        matches!(self, Self::CoupledMatrix | Self::ScaledByTotal)
    }
}

/// A fault, with the end that is to be changed and then the other.
type Refusal<'a> = (Fault, &'a End, &'a End);

/// The constraints under which Z is finite, given the visible statistics and the hidden ones. An improper
/// model has none.
///
/// # Errors
/// Z is not shown to be finite. An improper model is refused only where a conditional may not exist.
pub fn constraints(layers: &[Vec<End>; 2], improper: bool) -> Result<Vec<Constraint>, Vec<Objection>> {
    let mut objections = stray_totals(layers);
    if !objections.is_empty() {
        return Err(objections);
    }
    let (mut constraints, mut refusals) = (Vec::new(), Vec::new());
    for visible in layers[0].iter().filter(|end| end.coupled) {
        for hidden in layers[1].iter().filter(|end| end.coupled) {
            match judge(visible, hidden) {
                Ok(Some(constraint)) if !constraints.contains(&constraint) => constraints.push(constraint),
                Ok(_) => {}
                Err(refusal) => refusals.push(refusal),
            }
        }
    }
    if improper {
        constraints.clear();
        refusals.retain(|refusal| refusal.0.spoils_conditionals());
    }
    // A pair of blocks is one mistake, however many of their statistics clash, and its worst fault is told.
    refusals.sort_by_key(|refusal| refusal.0);
    let mut blamed = Vec::new();
    for refusal @ (_, culprit, other) in refusals {
        let pair = [culprit, other].map(|end| (end.side, end.place.0));
        if !pair.iter().any(|block| blamed.contains(block)) {
            blamed.push(pair[0]);
            objections.push(culprit.objection(reason(refusal), ways_out(refusal, layers)));
        }
    }
    if objections.is_empty() { Ok(constraints) } else { Err(objections) }
}

/// A model is conditional on at most one total, which the data gives.
fn stray_totals([visible, hidden]: &[Vec<End>; 2]) -> Vec<Objection> {
    let has_total = |end: &&End| end.tail == Tail::Total;
    let latent = hidden.iter().filter(has_total).map(|end| {
        let cause = format!("`{}` is conditional on its row's total, which only data can give", end.family);
        end.objection(cause, "make it visible, or write `Categorical(k)` for one choice among k".into())
    });
    let further = visible.iter().filter(has_total).skip(1).map(|end| {
        let cause = "a layer has at most one block that is conditional on its total, which multiplies the hidden biases";
        end.objection(cause.into(), format!("join the columns in one `{}`, or make these `Poisson`", end.family))
    });
    latent.chain(further).collect()
}

/// The first case that fits decides.
fn judge<'a>(visible: &'a End, hidden: &'a End) -> Result<Option<Constraint>, Refusal<'a>> {
    let both_ways = [(visible, hidden), (hidden, visible)];
    let find = |fits: fn(&End, &End) -> bool| both_ways.into_iter().find(|(end, other)| fits(end, other));
    if let Some((end, other)) = find(|end, _| end.tail == Tail::Matrix) {
        return match other.tail {
            Tail::Component => Ok(Some(Constraint::WorstState { side: end.side, place: end.place })),
            _ => Err((Fault::CoupledMatrix, end, other)),
        };
    }
    if let Some((end, other)) = find(|end, other| other.tail == Tail::Total && end.domain != Interval::ALL) {
        return Err((Fault::ScaledByTotal, end, other));
    }
    if find(|end, other| other.is_bounded() && end.domain == Interval::ALL).is_some() {
        return Ok(None);
    }
    if let Some((end, _)) = find(|_, other| other.is_bounded()) {
        return Ok(Some(Constraint::WorstState { side: end.side, place: end.place }));
    }
    if let (Tail::Gaussian { .. }, Tail::Gaussian { .. }) = (visible.tail, hidden.tail) {
        return Ok(Some(Constraint::JointPrecision));
    }
    if visible.range.has_one_sign() && hidden.range.has_one_sign() {
        let signs_agree = (visible.range.0 >= 0.0) == (hidden.range.0 >= 0.0);
        return Ok(Some(Constraint::Sign { visible: visible.place, hidden: hidden.place, signs_agree }));
    }
    // On half the line, a Gaussian x is harmless with weights of one sign.
    let is_infinite = |end: &End, other: &End| {
        end.tail == Tail::Heavier
            && other.tail == Tail::Gaussian { square_is_coupled: false }
            && other.range == Interval::ALL
    };
    if let Some((end, other)) = find(is_infinite) {
        return Err((Fault::Infinite, end, other));
    }
    let (end, other) = find(|_, other| matches!(other.tail, Tail::Gaussian { .. })).unwrap_or(both_ways[0]);
    Err((Fault::NotShown, end, other))
}

fn reason((fault, culprit, other): Refusal) -> String {
    let (f, g) = (&culprit.notation, &other.notation);
    match fault {
        Fault::CoupledMatrix => format!(
            "Z is not shown to be finite: with {f} coupled, the precision must be positive definite in every state of {g}, which is kept only under one categorical hidden unit"
        ),
        Fault::Infinite => {
            let square = if f.chars().count() == 1 { format!("{f}²") } else { format!("({f})²") };
            format!(
                "Z is infinite for every non-zero weight w between {f} and {g}: integrating {g} out leaves a factor like exp(w² {square}), which grows faster than the tail of {f} falls"
            )
        }
        Fault::ScaledByTotal => format!(
            "Z is not shown to be finite: the row's total multiplies the bias of {f} and can be 0, so nothing keeps that parameter within its bound"
        ),
        Fault::NotShown => {
            let two_signed = if culprit.range.has_one_sign() { g } else { f };
            format!(
                "Z is not shown to be finite: {f} and {g} are both unbounded and {two_signed} takes either sign, so no sign of the weight holds their product down"
            )
        }
    }
}

fn ways_out((fault, culprit, other): Refusal, layers: &[Vec<End>; 2]) -> String {
    let [visible, hidden] = layers;
    // The statistics of an end's block that suit the whole of the other layer.
    let other_couple = |end: &End| {
        let (own, opposite) = end.side.pick((visible, hidden), (hidden, visible));
        let suits = |candidate: &&End| {
            let mut facing = opposite.iter().filter(|facing| facing.coupled);
            facing.all(|facing| end.side.pick(judge(candidate, facing), judge(facing, candidate)).is_ok())
        };
        let block = own.iter().filter(|candidate| candidate.place.0 == end.place.0);
        let sources: Vec<&str> = block.filter(suits).map(|candidate| &*candidate.source).collect();
        let side = end.side.pick("visible", "hidden");
        (!sources.is_empty()).then(|| format!("give the {side} block `couple = [{}]`, ", sources.join(", ")))
    };
    let couple = other_couple(culprit).or_else(|| other_couple(other)).unwrap_or_default();
    let or = if couple.is_empty() { "" } else { "or " };
    match fault {
        Fault::CoupledMatrix => format!("{couple}{or}write `hidden = Mixture`"),
        Fault::ScaledByTotal => {
            format!("{couple}{or}choose hidden units whose parameters have no bound, such as `Bernoulli`")
        }
        Fault::Infinite | Fault::NotShown => format!(
            "{couple}make the hidden units bounded, such as `Bernoulli`, or add the option `improper` to train by CD without a likelihood"
        ),
    }
}
