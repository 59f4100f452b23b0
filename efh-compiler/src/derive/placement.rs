//! Where each step of a program with loops runs: inside which branches and loop bodies.

use std::collections::BTreeSet;

use super::{Program, Step};
use crate::algebra::Symbol;

/// A branch or a loop's body: the step that owns it, and which of that step's operands it computes.
pub type Region = (usize, usize);

#[derive(Clone, Default)]
pub struct Place {
    /// The regions around the step, outermost first.
    pub regions: Vec<Region>,
    /// It is used in a loop, but is the same in every try.
    pub is_hoisted: bool,
    /// It is a try's outcome: a value, or none.
    pub is_outcome: bool,
    /// It is a choice whose branches have steps of their own, as a loop must not wait for a lane that takes the other.
    pub is_lazy: bool,
}

/// Puts each step in the innermost region that holds all its uses, but outside the loops that it does not
/// depend on: a draw that is written before a loop is drawn once.
pub fn places(program: &Program) -> Vec<Place> {
    let mut places = vec![Place::default(); program.steps.len()];
    let (mut serials, mut has_loop) = (Vec::<BTreeSet<usize>>::new(), Vec::<bool>::new());
    for (position, step) in program.steps.iter().enumerate() {
        let operands = step.operands();
        let mut own: BTreeSet<usize> = operands.iter().flat_map(|&at| &serials[at]).copied().collect();
        match *step {
            Step::Symbol(Symbol::Draw(_, serial)) | Step::Draw(_, serial, _) => own.extend([serial]),
            Step::Loop(serial, _) => {
                own.retain(|&inner| inner < serial);
                own.insert(serial);
            }
            Step::Retry => places[position].is_outcome = true,
            Step::Select(_, [_, _, yes, no]) => {
                let is_outcome = places[yes].is_outcome || places[no].is_outcome;
                places[position].is_outcome = is_outcome;
                places[position].is_lazy = is_outcome || has_loop[yes] || has_loop[no];
            }
            _ => {}
        }
        serials.push(own);
        has_loop.push(matches!(step, Step::Loop(..)) || operands.iter().any(|&operand| has_loop[operand]));
    }

    let mut shared: Vec<Option<Vec<Region>>> = vec![None; places.len()];
    program.outputs.iter().for_each(|&output| shared[output] = Some(Vec::new()));
    for (position, step) in program.steps.iter().enumerate().rev() {
        let place = &mut places[position];
        place.regions = shared[position].take().unwrap_or_default();
        let is_foreign = |&(owner, _): &Region| matches!(program.steps[owner], Step::Loop(serial, _) if serials[position].last() < Some(&serial));
        if let Some(depth) = place.regions.iter().position(is_foreign).filter(|_| !place.is_outcome) {
            place.regions.truncate(depth);
            place.is_hoisted = true;
        }
        for (index, &operand) in step.operands().iter().enumerate() {
            let mut used = place.regions.clone();
            if matches!(step, Step::Loop(..)) || (place.is_lazy && index >= 2) {
                used.push((position, index));
            }
            if let Some(others) = &shared[operand] {
                used.truncate(used.iter().zip(others).take_while(|(own, other)| own == other).count());
            }
            shared[operand] = Some(used);
        }
    }
    places
}
