//! The progress of a sum over states, with the logarithm of the sum so far as its score.

use efh_runtime::Result;
use efh_runtime::parameters::Parameters;

use super::scaled_sum::ScaledSum;
use crate::progress::{Task, Work};

/// How to report a sum.
#[derive(Clone, Copy)]
pub(super) struct Tally<'a> {
    model: Option<&'a Parameters<f64>>,
    /// What log Z has beyond the logarithm of the sum, about the origins.
    constant: f64,
}

/// A sum that has begun.
pub(super) struct Counter {
    task: Task,
    states: usize,
    states_in_a_piece: usize,
    offset: f64,
}

impl<'a> Tally<'a> {
    #[cfg(test)]
    pub const UNSEEN: Self = Self { model: None, constant: 0.0 };

    pub fn new(parameters: &'a Parameters<f64>) -> Self {
        Self { model: Some(parameters), constant: 0.0 }
    }

    pub fn plus(self, constant: f64) -> Self {
        Self { constant: self.constant + constant, ..self }
    }

    /// A sum of one piece is over too soon to report.
    pub fn begin(self, states: usize, states_in_a_piece: usize) -> Counter {
        let mut counter = Counter { task: Task::UNSEEN, states, states_in_a_piece, offset: self.constant };
        if let Some(parameters) = self.model.filter(|_| states > states_in_a_piece) {
            counter.task = Task::begin(Work::Enumeration, states as u64);
            if counter.task.is_watched() {
                counter.offset += parameters.exponent_offset();
            }
        }
        counter
    }
}

impl Counter {
    /// Notes that the pieces up to and including `piece` come to `sum`.
    pub fn count(&self, piece: usize, sum: Option<ScaledSum>) -> Result<()> {
        let score = sum.filter(|_| self.task.is_watched()).map(|sum| ("log Z ≥", self.offset + sum.ln()));
        self.task.advance_or_fail(self.states.min((piece + 1) * self.states_in_a_piece) as u64, score)
    }
}
