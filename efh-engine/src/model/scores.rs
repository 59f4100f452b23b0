//! Scores, features and reconstructions of a whole data set.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::Precise;
use nalgebra::{DMatrix, DVector};

use super::Model;
use super::evaluator::scorer;
use super::workers::Out;
use crate::data::{Amount, Data, Dataset, Supply};
use crate::source::Input;

impl Model {
    pub fn log_z(&self) -> Result<f64> {
        Ok(self.log_z_about_origins(self.chosen_total()?)? + self.parameters.exponent_offset())
    }

    pub fn log_likelihood(&self, data: &dyn Data) -> Result<f64> {
        Ok(self.log_likelihood_and_amount(data.supply())?.0)
    }

    pub(crate) fn log_likelihood_and_amount(&self, rows: Supply<'_>) -> Result<(f64, Amount)> {
        rows.mean(&|data| Ok(data.mean_of(self.log_probabilities(Side::Visible, data)?.as_slice())))
    }

    pub fn log_probabilities(&self, side: Side, rows: &Dataset) -> Result<DVector<f64>> {
        if side == Side::Visible {
            return self.visible_log_probabilities(&self.source(side, rows.raw())?);
        }
        vector(rows, |scores| self.evaluator().log_probabilities(side, rows, scores))
    }

    pub fn free_energies(&self, data: &Dataset) -> Result<DVector<f64>> {
        vector(data, |energies| self.evaluator().free_energies(data, energies))
    }

    pub fn energies(&self, visible: &Dataset, hidden: &Dataset) -> Result<DVector<f64>> {
        vector(visible, |energies| self.evaluator().energies(visible, hidden, energies))
    }

    pub fn pseudo_likelihood(&self, data: &dyn Data) -> Result<f64> {
        let scores =
            |data: &Dataset| vector(data, |scores| self.evaluator().pseudo_likelihoods(data, scores));
        Ok(data.supply().mean(&|data| Ok(data.mean_of(scores(data)?.as_slice())))?.0)
    }

    pub fn feature_count(&self) -> usize {
        self.layout(Side::Hidden).coupled_order.len()
    }

    pub fn transform(&self, data: &Dataset, features: Precise<&mut [f32], &mut [f64]>) -> Result<()> {
        let source = self.source(Side::Visible, data.raw())?;
        match features {
            Precise::Single(out) => {
                scorer!(self.evaluator(), own => own.write_features(&source, Out::ColumnMajor(out)))
            }
            Precise::Double(out) => {
                scorer!(self.evaluator(), own => own.write_features(&source, Out::ColumnMajor(out)))
            }
        }
    }

    pub fn conditional_means(&self, side: Side, given: &Dataset) -> Result<DMatrix<f64>> {
        let width = self.layout(side).positions().count();
        let source = self.source(side.other(), given.raw())?;
        matrix(given, width, |out| scorer!(self.evaluator(), own => own.write_means(side, &source, out)))
    }

    pub fn reconstruct(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        let source = self.source(Side::Visible, data.raw())?;
        matrix(
            data,
            self.columns(Side::Visible),
            |out| scorer!(self.evaluator(), own => own.write_reconstructions(&source, out)),
        )
    }
}

fn vector(data: &Dataset, fill: impl FnOnce(&mut [f64]) -> Result<()>) -> Result<DVector<f64>> {
    let mut values = DVector::zeros(data.rows());
    fill(values.as_mut_slice())?;
    Ok(values)
}

fn matrix(
    data: &Dataset,
    width: usize,
    fill: impl FnOnce(Out<'_, f64>) -> Result<()>,
) -> Result<DMatrix<f64>> {
    let mut values = vec![0.0; data.rows() * width];
    fill(Out::ColumnMajor(&mut values))?;
    Ok(DMatrix::from_vec(data.rows(), width, values))
}
