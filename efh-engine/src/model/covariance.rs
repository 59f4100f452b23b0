//! The conditional covariances A″ of each unit's statistics.

use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::units::Segment;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

use super::Model;
use crate::batch::Shift;
use crate::source::Input;

impl Model {
    pub fn conditional_covariances(&self, side: Side, given: &dyn Input) -> Result<Vec<DMatrix<f64>>> {
        let source = self.source(side.other(), given.raw())?;
        if source.rows() != 1 {
            let cause = format!("there are {} {} rows", source.rows(), side.other());
            return Err(Error::new(ErrorKind::Shape, cause, "give one row at a time"));
        }
        source.expect_observed(
            0..self.columns(side.other()),
            "the units are independent only given a whole row",
        )?;
        let parameters = self.parameters.about_zero();
        let (own, other) = parameters.layers(side);
        let (mut cells, mut statistics) = (vec![0.0; other.layout.columns], vec![0.0; other.layout.width]);
        source.read_cells(0, &mut cells);
        other.encode(&cells, &mut statistics);
        let mut shifted = own.bias.clone();
        own.shift(View::single(&statistics), Segment::ANY, ViewMut::single(&mut shifted));
        let mut eta = vec![0.0; own.layout.largest_unit];
        let covariances = own.layout.units.iter().map(|unit| {
            let (eta, mut covariance) =
                (unit.gather(&shifted, &mut eta), DMatrix::zeros(unit.len(), unit.len()));
            unit.covariance(eta, covariance.as_mut_slice());
            if covariance.iter().all(|entry| entry.is_finite()) {
                Ok(covariance)
            } else {
                Err(too_large::<f64>("a covariance").at_column(unit.columns.start, None))
            }
        });
        covariances.collect()
    }
}
