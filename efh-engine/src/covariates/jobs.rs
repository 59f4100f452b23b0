//! Scores, features, imputations and draws. The plain model for a row's covariates does each, for all the rows that share them.

use std::collections::{BTreeMap, HashMap};

use efh_runtime::contract::Side;
use efh_runtime::numeric::Draws;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::Conditional;
use crate::batch::Purpose;
use crate::data::{Data, Dataset, DatasetBuilder};
use crate::model::{Imputation, Model};
use crate::progress::Task;
use crate::sampling::Sampling;

type Visit<'v> = &'v mut dyn FnMut(&Model, &[usize], &Dataset) -> Result<()>;

impl Conditional {
    pub fn at(&self, data: &Dataset, row: usize) -> Result<Model> {
        self.expect_fitted()?;
        let regressors = self.design.read(&data.without_weights().select_rows([row])?);
        regressors.and_then(|own| self.model_at(own.as_slice())).map_err(|error| error.at_row(row))
    }

    fn model_at(&self, regressors: &[f64]) -> Result<Model> {
        let mut model = self.model.clone();
        model.install_as_is(&self.parameters_at(regressors)).map(|()| model).map_err(|_| {
            let cause = "at this row's covariates, a parameter of the model leaves its domain";
            Error::new(ErrorKind::Constraint, cause, "keep to covariates like those of the training rows")
        })
    }

    /// Visits the model, the numbers and the rows of each pattern of covariates.
    fn each_pattern(&self, data: &Dataset, visit: Visit<'_>) -> Result<()> {
        self.expect_fitted()?;
        let data = data.without_weights();
        let (regressors, _quiet) = (self.design.read(&data)?, Task::hidden());
        let mut patterns = BTreeMap::<Vec<u64>, Vec<usize>>::new();
        for (row, own) in regressors.column_iter().enumerate() {
            patterns.entry(own.iter().map(|value| value.to_bits()).collect()).or_default().push(row);
        }
        patterns.values().try_for_each(|rows| {
            let model = self
                .model_at(regressors.column(rows[0]).as_slice())
                .map_err(|error| error.at_row(rows[0]))?;
            visit(&model, rows, &data.select_rows(rows.iter().copied())?).map_err(|error| placed(error, rows))
        })
    }

    pub fn log_probabilities(&self, data: &Dataset) -> Result<DVector<f64>> {
        let mut scores = DVector::zeros(data.rows());
        self.each_pattern(data, &mut |model, rows, part| {
            rows.iter()
                .zip(&model.log_probabilities(Side::Visible, part)?)
                .for_each(|(&row, &score)| scores[row] = score);
            Ok(())
        })?;
        Ok(scores)
    }

    pub fn log_likelihood(&self, data: &dyn Data) -> Result<f64> {
        let mean = |chunk: &Dataset| {
            let counted = Vec::from_iter((0..chunk.rows()).filter(|&row| chunk.weight(row) > 0.0));
            let chunk = chunk.select_rows(counted.iter().copied())?;
            let scores = self.log_probabilities(&chunk).map_err(|error| placed(error, &counted))?;
            Ok(chunk.mean_of(scores.as_slice()))
        };
        Ok(data.supply().mean(&mean)?.0)
    }

    pub fn transform(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        let mut features = DMatrix::zeros(data.rows(), self.model.feature_count());
        let mut own = Vec::new();
        self.each_pattern(data, &mut |model, rows, part| {
            own.resize(rows.len() * features.ncols(), 0.0);
            model.transform(part, efh_runtime::numeric::Precise::Double(&mut own))?;
            for (mut column, own) in features.column_iter_mut().zip(own.chunks_exact(rows.len())) {
                rows.iter().zip(own).for_each(|(&row, &feature)| column[row] = feature);
            }
            Ok(())
        })?;
        Ok(features)
    }

    pub fn impute(&self, data: &Dataset, imputation: Imputation) -> Result<Dataset> {
        let filled = self.gather(data, &|model, first, part| match imputation {
            Imputation::Draw { seed } => model.impute(part, Imputation::Draw { seed: own_seed(seed, first) }),
            _ => model.impute(part, imputation),
        })?;
        data.weights().into_iter().try_fold(filled, Dataset::with_weights)
    }

    pub fn sample(&self, data: &Dataset, sampling: &Sampling) -> Result<Dataset> {
        let seeded = |first| sampling.clone().seed(own_seed(sampling.parts().2, first));
        self.gather(data, &|model, first, part| Ok(model.sample(part.rows(), &seeded(first))?.visible))
    }

    /// One table of what `job` makes of each pattern's model, first row and rows.
    fn gather(
        &self,
        data: &Dataset,
        job: &dyn Fn(&Model, usize, &Dataset) -> Result<Dataset>,
    ) -> Result<Dataset> {
        let (mut names, mut cells, mut labels) = (None, Vec::new(), Vec::<HashMap<String, usize>>::new());
        self.each_pattern(data, &mut |model, rows, part| {
            let made = job(model, rows[0], part)?;
            if cells.is_empty() {
                let codes =
                    |column| made.labels(column).unwrap_or_default().iter().cloned().zip(0..).collect();
                (names, labels) =
                    (made.names().map(<[String]>::to_vec), (0..made.columns()).map(codes).collect());
                cells.resize(data.rows() * made.columns(), f64::NAN);
            }
            for (own, &row) in rows.iter().enumerate() {
                for (column, codes) in labels.iter_mut().enumerate() {
                    let next = codes.len();
                    let code = made
                        .label(own, column)
                        .map(|label| *codes.entry(label.into()).or_insert(next) as f64);
                    cells[row * made.columns() + column] = code.or(made.get(own, column)).unwrap_or(f64::NAN);
                }
            }
            Ok(())
        })?;
        let mut builder = DatasetBuilder::new(labels.len())?;
        cells.chunks_exact(labels.len()).try_for_each(|row| builder.push_with_gaps(row))?;
        for (column, codes) in labels.into_iter().enumerate().filter(|own| !own.1.is_empty()) {
            let ordered = BTreeMap::from_iter(codes.into_iter().map(|(label, code)| (code, label)));
            builder.set_labels(column, ordered.into_values().collect());
        }
        names.into_iter().try_fold(builder.finish()?, Dataset::with_names)
    }
}

/// An error about some chosen `rows`, with its row's number among all.
fn placed(error: Error, rows: &[usize]) -> Error {
    error.row().into_iter().fold(error, |error, row| error.at_row(rows[row]))
}

fn own_seed(seed: u64, row: usize) -> u64 {
    Purpose::Patterns.stream(seed, 0, row).uniform().to_bits()
}
