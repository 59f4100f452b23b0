//! How a unit's statistics change when x is measured from another origin.

use super::Unit;
use crate::contract::Form;

/// One term of f(x + δ) = f(x) + Σ terms: position `of` gains `factor` times position `from`, or
/// `factor` alone.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub(crate) of: usize,
    pub(crate) from: Option<usize>,
    pub(crate) factor: f64,
}

impl Unit {
    /// Moving the origin adds x's parameter a multiple of x²'s, so W must have room for that.
    pub(crate) fn has_origin(&self) -> bool {
        let linear_is_coupled = self.part(Form::Identity).is_some_and(|(_, statistic)| statistic.coupled);
        self.family.has_origin && linear_is_coupled
    }

    /// The terms for the shifts `delta`, one for each of the layer's columns. A position is read by no
    /// term that comes after one that writes it, so the terms can be applied in place.
    pub(crate) fn origin_terms(&self, delta: &[f64], mut visit: impl FnMut(Term)) {
        let (Some((linear, _)), Some((square, _))) = (self.part(Form::Identity), self.part(Form::Square))
        else {
            return;
        };
        let delta = delta[self.columns.start];
        if delta != 0.0 {
            visit(Term { of: square.start, from: Some(linear.start), factor: 2.0 * delta });
            visit(Term { of: square.start, from: None, factor: delta * delta });
            visit(Term { of: linear.start, from: None, factor: delta });
        }
    }
}
