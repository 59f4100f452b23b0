//! The operations on rows, for a model of either precision.

use std::fmt;

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::Precise;

use super::scorer::Scorer;
use super::{Model, Stored};
use crate::source::Input;

/// What `efh::Evaluator` holds. The methods are documented there.
#[doc(hidden)]
pub struct Evaluator<'m>(pub(super) Precise<Scorer<'m, f32>, Scorer<'m, f64>>);

/// `scorer!(evaluator, own => body)` compiles the body for each precision.
macro_rules! scorer {
    ($evaluator:expr, $own:pat => $body:expr) => {
        match &mut $evaluator.0 {
            efh_runtime::numeric::Precise::Single($own) => $body,
            efh_runtime::numeric::Precise::Double($own) => $body,
        }
    };
}

pub(super) use scorer;

impl Model {
    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator(match (&self.parameters, self.spec.row_table) {
            (Stored::Single(own), Precise::Single(table)) => Precise::Single(Scorer::new(self, own, table)),
            (Stored::Double(own), Precise::Double(table)) => Precise::Double(Scorer::new(self, own, table)),
            // These parameters would cancel in `f32`, for which alone the functions were compiled.
            (Stored::Double(own), Precise::Single(_)) => Precise::Double(Scorer::new(self, own, None)),
            (Stored::Single(_), Precise::Double(_)) => unreachable!("a model in f64 stays so"),
        })
    }
}

impl Evaluator<'_> {
    pub fn transform(&mut self, rows: &dyn Input, features: Precise<&mut [f32], &mut [f64]>) -> Result<()> {
        match features {
            Precise::Single(features) => scorer!(self, own => own.transform(rows.raw(), features)),
            Precise::Double(features) => scorer!(self, own => own.transform(rows.raw(), features)),
        }
    }

    pub fn conditional_means(&mut self, side: Side, given: &dyn Input, means: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.conditional_means(side, given.raw(), means))
    }

    pub fn reconstruct(&mut self, rows: &dyn Input, cells: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.reconstruct(rows.raw(), cells))
    }

    pub fn free_energies(&mut self, rows: &dyn Input, energies: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.free_energies(rows.raw(), energies))
    }

    pub fn log_probabilities(&mut self, side: Side, rows: &dyn Input, scores: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.log_probabilities(side, rows.raw(), scores))
    }

    pub fn energies(&mut self, visible: &dyn Input, hidden: &dyn Input, energies: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.energies(visible.raw(), hidden.raw(), energies))
    }

    pub fn pseudo_likelihoods(&mut self, rows: &dyn Input, scores: &mut [f64]) -> Result<()> {
        scorer!(self, own => own.pseudo_likelihoods(rows.raw(), scores))
    }
}

impl fmt::Debug for Evaluator<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Precise::Single(Scorer { model, .. }) | Precise::Double(Scorer { model, .. })) = self.0;
        formatter.debug_struct("Evaluator").field("model", model).finish_non_exhaustive()
    }
}
