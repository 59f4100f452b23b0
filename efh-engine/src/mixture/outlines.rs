//! What a picture shows of a mixture. None of it forms a covariance wider than one unit.

use efh_runtime::contract::{Form, Side, Support};
use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, Matrix2};

use super::component::precision;
use crate::data::Dataset;
use crate::model::Model;
use crate::source::Input;

/// For the `efh` crate's pictures. Columns are the model's, and have been checked.
impl Model {
    /// A row for each component, with each column's mean or most likely category.
    pub fn component_means(&self) -> Result<DMatrix<f64>> {
        let (count, parameters) = (self.component_count()?, self.parameters.converted::<f64>());
        let (mut means, mut eta) =
            (DMatrix::zeros(count, self.columns(Side::Visible)), parameters.visible.bias.clone());
        for component in 0..count {
            parameters.write_component(component, &mut eta);
            means.row_mut(component).copy_from_slice(self.shown_mean(&parameters.visible, &eta).as_slice());
        }
        Ok(means)
    }

    /// Each component's covariance of two different columns.
    pub fn component_covariances(&self, columns: [usize; 2]) -> Result<Vec<Matrix2<f64>>> {
        let (count, parameters) = (self.component_count()?, self.parameters.converted::<f64>());
        let columns = columns.map(|place| self.schema.column_at(place));
        let owners = columns.map(|column| parameters.visible.layout.unit_of(column));
        let mut eta = parameters.visible.bias.clone();
        let covariance = |component| {
            parameters.write_component(component, &mut eta);
            let [x, y] = [0, 1].map(|axis| {
                variance(owners[axis], columns[axis], &eta).ok_or_else(|| {
                    let cause =
                        format!("{} gives no variance of the column itself", owners[axis].family.name);
                    let remedy = "choose a column of numbers that has x among its statistics, and no total";
                    self.schema.at_column(Error::new(ErrorKind::Unavailable, cause, remedy), columns[axis])
                })
            });
            let (unit, mut shared) = (owners[0], 0.0);
            if unit.columns.contains(&columns[1]) && unit.part(Form::Outer).is_some() {
                let [i, j] = columns.map(|column| column - unit.columns.start);
                shared = precision(unit, &eta).cholesky().map_or(f64::NAN, |factor| factor.inverse()[(i, j)]);
            }
            Ok(Matrix2::new(x?, shared, shared, y?))
        };
        (0..count).map(covariance).collect()
    }

    /// Two cells of each row, as the model reads them. A missing one is NaN.
    pub fn cell_pairs(&self, data: &Dataset, columns: [usize; 2]) -> Result<Vec<[f64; 2]>> {
        let source = self.source(Side::Visible, data.raw())?;
        let (mut cells, columns) =
            (vec![0.0; self.columns(Side::Visible)], columns.map(|place| self.schema.column_at(place)));
        let pair = |row| {
            source.read_cells(row, &mut cells);
            columns.map(|column| cells[column])
        };
        Ok((0..source.rows()).map(pair).collect())
    }
}

/// The entry of A″ for the column itself, if that is a statistic whose spread needs no total.
fn variance(unit: &Unit, column: usize, eta: &[f64]) -> Option<f64> {
    if matches!(unit.family.support, Support::Categories | Support::Counts) {
        return None;
    }
    let wanted = unit.linear().nth(column - unit.columns.start)?;
    let (mut own, mut variances) = (vec![0.0; unit.len()], vec![0.0; unit.len()]);
    unit.variances(unit.gather(eta, &mut own), &mut variances);
    Some(variances[unit.positions().position(|position| position == wanted)?])
}
