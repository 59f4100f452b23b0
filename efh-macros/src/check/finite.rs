//! Whether Z is finite, judged for each coupled pair of statistics by their ranges and tails.

use crate::algebra::Interval;
use crate::errors::Errors;
use crate::model::{Block, Form, Model, Side, Statistic};

/// A condition on the parameters under which Z is finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// The parameter of a block's `statistic`th free statistic stays in its domain in every state.
    WorstState {
        side: Side,
        block: usize,
        statistic: usize,
    },
    JointPrecision,
}

/// One end of a block of W.
struct End<'a> {
    side: Side,
    position: usize,
    block: &'a Block,
    free_index: usize,
    statistic: &'a Statistic,
}

pub fn constraints(model: &Model, errors: &mut Errors) -> Vec<Constraint> {
    let (mut constraints, mut blamed) = (Vec::new(), Vec::new());
    for visible in ends(&model.visible, Side::Visible) {
        for hidden in ends(&model.hidden, Side::Hidden) {
            match judge(&visible, &hidden) {
                Ok(Some(constraint)) if !constraints.contains(&constraint) => constraints.push(constraint),
                Ok(_) => {}
                Err((culprit, message)) => {
                    // A pair of blocks is one mistake, however many of their statistics clash.
                    let pair = [(Side::Visible, visible.position), (Side::Hidden, hidden.position)];
                    if !pair.iter().any(|block| blamed.contains(block)) {
                        blamed.push((culprit.side, culprit.position));
                        errors.add(&culprit.block.tokens, message);
                    }
                }
            }
        }
    }
    constraints
}

fn ends(blocks: &[Block], side: Side) -> impl Iterator<Item = End<'_>> {
    blocks.iter().enumerate().flat_map(move |(position, block)| {
        let coupled = block.family.free().enumerate().filter(|(_, statistic)| statistic.coupled);
        coupled.map(move |(free_index, statistic)| End { side, position, block, free_index, statistic })
    })
}

/// The first case that fits decides. A refusal comes with the end that is to be changed.
fn judge<'a>(visible: &'a End, hidden: &'a End) -> Result<Option<Constraint>, (&'a End<'a>, String)> {
    let both_ways = [(visible, hidden), (hidden, visible)];
    let mut facing_bounded =
        both_ways.iter().filter(|(_, other)| other.statistic.range.is_bounded()).map(|pair| pair.0);
    if facing_bounded.clone().any(|end| end.statistic.domain == Interval::ALL) {
        return Ok(None);
    }
    if let Some(end) = facing_bounded.next() {
        return Ok(Some(Constraint::WorstState {
            side: end.side,
            block: end.position,
            statistic: end.free_index,
        }));
    }
    if visible.is_gaussian(Form::Identity) && hidden.is_gaussian(Form::Identity) {
        return Ok(Some(Constraint::JointPrecision));
    }

    let (culprit, other) =
        if hidden.is_gaussian(Form::Square) { (hidden, visible) } else { (visible, hidden) };
    let (f, g) = (culprit.notation(), other.notation());
    let square_is_coupled =
        other.block.family.coupled().any(|statistic| other.block.family.form(statistic) == Form::Square);
    let verdict = if visible.statistic.range.has_one_sign() && hidden.statistic.range.has_one_sign() {
        format!(
            "Z is not shown to be finite: {f} and {g} are both unbounded, so a weight of the wrong sign between them makes it infinite"
        )
    } else if other.is_gaussian(Form::Identity) && !square_is_coupled && culprit.is_gaussian(Form::Square) {
        format!(
            "Z is infinite for every non-zero weight w between {f} and {g}: integrating {g} out leaves a factor like exp(w² ({f})²), which outgrows a Gaussian tail"
        )
    } else {
        format!(
            "Z is not shown to be finite: {f} and {g} are both unbounded, and nothing bounds their product"
        )
    };
    let opposite = other.side.pick("visible", "hidden");
    Err((
        culprit,
        format!(
            "{verdict}; leave `{}` out of `couple`, or make the {opposite} units bounded, such as `Bernoulli`",
            culprit.statistic.source
        ),
    ))
}

impl End<'_> {
    fn is_gaussian(&self, form: Form) -> bool {
        self.block.family.form(self.statistic) == form && self.block.family.gaussian_tail().is_some()
    }

    fn notation(&self) -> String {
        self.block.family.notation(self.statistic, self.side)
    }
}
