//! Early stopping: the score on validation rows.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;

use crate::annealing::{Ais, Sketch};
use crate::data::Dataset;
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::model::Model;
use crate::source::{Input, Source};

/// Annealing takes a step for so many training rows, within these bounds. Between them it costs about an epoch.
const ROWS_FOR_A_STEP: usize = 20;
const STEPS: (usize, usize) = (300, 3000);

/// What is measured on validation rows. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Validation {
    /// The exact mean log-likelihood, where it is cheap enough for every epoch.
    LogLikelihood(f64),
    /// Otherwise the same with log Z from a short run of annealing, if the model has one log Z.
    EstimatedLogLikelihood(f64),
    /// For an improper model, the pseudo-likelihood, if the visible units are finite and no cell is missing.
    PseudoLikelihood(f64),
    /// Otherwise the negated mean squared error of the reconstructions.
    Reconstruction(f64),
}

impl Validation {
    /// The score, of whichever kind.
    pub fn value(self) -> f64 {
        let (Self::LogLikelihood(value)
        | Self::EstimatedLogLikelihood(value)
        | Self::PseudoLikelihood(value)
        | Self::Reconstruction(value)) = self;
        value
    }
}

#[derive(Clone, Debug)]
pub(super) struct EarlyStopping {
    pub rows: Dataset,
    pub patience: usize,
}

pub(super) struct Validator<'s> {
    stopping: &'s EarlyStopping,
    measure: Measure,
}

enum Measure {
    Exact,
    Annealed(Box<Sketch>, Ais),
    Pseudo,
    Reconstruction,
}

impl<'s> Validator<'s> {
    /// `model` has the names and labels that training will give it. A resumed run keeps the kind of its `last` score.
    pub fn new(
        model: &Model,
        stopping: &'s EarlyStopping,
        train: &Source<'_>,
        last: Option<Validation>,
    ) -> Result<Self> {
        let source = model.source(Side::Visible, stopping.rows.raw())?;
        let (layout, parameters) = (model.layout(Side::Visible), model.parameters.converted());
        let is_exact = Summation::new(&parameters, MOST_REPEATED_TERMS / source.distinct_totals(layout))
            .is_ok()
            && (!source.has_gaps() || model.log_likelihood(&stopping.rows).is_ok());
        let anneals = model.spec.finite_z.is_proper
            && layout.total.is_none()
            && matches!(last, None | Some(Validation::EstimatedLogLikelihood(_)));
        let measure = if is_exact {
            Measure::Exact
        } else if anneals {
            let steps = (train.counted() / ROWS_FOR_A_STEP).clamp(STEPS.0, STEPS.1);
            Measure::Annealed(Box::new(model.sketch(train)?), Ais::default().steps(steps))
        } else if layout.states().is_some() && !source.has_gaps() {
            Measure::Pseudo
        } else {
            Measure::Reconstruction
        };
        let validator = Self { stopping, measure };
        // Rows that cannot be scored are refused before training changes anything.
        validator.score(model).map(|_| validator)
    }

    pub fn score(&self, model: &Model) -> Result<Validation> {
        let rows = &self.stopping.rows;
        let score = match &self.measure {
            Measure::Exact => Validation::LogLikelihood(model.log_likelihood(rows)?),
            Measure::Annealed(sketch, ais) => {
                Validation::EstimatedLogLikelihood(model.rough_log_likelihood(rows, sketch, ais)?)
            }
            Measure::Pseudo => Validation::PseudoLikelihood(model.pseudo_likelihood(rows)?),
            Measure::Reconstruction => Validation::Reconstruction(-squared_error(model, rows)?),
        };
        require(
            score.value().is_finite(),
            "the validation score",
            score.value(),
            "leave out rows that are impossible",
        )?;
        Ok(score)
    }

    /// Whether so many epochs without a better score end the run.
    pub fn is_out_of_patience(&self, epochs: usize) -> bool {
        epochs >= self.stopping.patience.max(1)
    }
}

fn squared_error(model: &Model, rows: &Dataset) -> Result<f64> {
    let (source, rebuilt) = (model.source(Side::Visible, rows.raw())?, model.reconstruct(rows)?);
    let (mut cells, presentation) = (vec![0.0; rebuilt.ncols()], model.presentation());
    let errors = rebuilt.row_iter().enumerate().map(|(row, rebuilt)| {
        source.read_cells(row, &mut cells);
        presentation.show(&mut cells, rebuilt.len());
        cells
            .iter()
            .zip(&rebuilt)
            .filter(|(cell, _)| !cell.is_nan())
            .map(|(cell, rebuilt)| (cell - rebuilt).powi(2))
            .sum()
    });
    Ok(rows.mean_of(&errors.collect::<Vec<f64>>()))
}
