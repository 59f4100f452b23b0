//! Early stopping: the score on validation rows.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;

use crate::data::Dataset;
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::model::Model;
use crate::source::Input;

/// What is measured on validation rows. Higher is better.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Validation {
    /// The exact mean log-likelihood, where it is cheap enough for every epoch.
    LogLikelihood(f64),
    /// Otherwise the pseudo-likelihood, if the visible units are finite and no cell is missing.
    PseudoLikelihood(f64),
    /// Otherwise the negated mean squared error of the reconstructions.
    Reconstruction(f64),
}

impl Validation {
    /// The score, of whichever kind.
    pub fn value(self) -> f64 {
        let (Self::LogLikelihood(value) | Self::PseudoLikelihood(value) | Self::Reconstruction(value)) = self;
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
    is_exact: bool,
    is_finite: bool,
}

impl<'s> Validator<'s> {
    /// `model` has the names and labels that training will give it.
    pub fn new(model: &Model, stopping: &'s EarlyStopping) -> Result<Self> {
        let source = model.source(Side::Visible, stopping.rows.raw())?;
        let (layout, parameters) = (model.layout(Side::Visible), model.parameters.converted());
        let is_exact = Summation::new(&parameters, MOST_REPEATED_TERMS / source.distinct_totals(layout))
            .is_ok()
            && (!source.has_gaps() || model.log_likelihood(&stopping.rows).is_ok());
        let validator =
            Self { stopping, is_exact, is_finite: layout.states().is_some() && !source.has_gaps() };
        // Rows that cannot be scored are refused before training changes anything.
        validator.score(model).map(|_| validator)
    }

    pub fn score(&self, model: &Model) -> Result<Validation> {
        let rows = &self.stopping.rows;
        let score = if self.is_exact {
            Validation::LogLikelihood(model.log_likelihood(rows)?)
        } else if self.is_finite {
            Validation::PseudoLikelihood(model.pseudo_likelihood(rows)?)
        } else {
            Validation::Reconstruction(-squared_error(model, rows)?)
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
