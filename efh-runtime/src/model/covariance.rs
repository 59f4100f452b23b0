//! The conditional covariances A″ of each unit's statistics.

use nalgebra::DMatrix;

use super::Model;
use super::evaluator::too_large;
use crate::contract::{Harmonium, Side};
use crate::layer::Layer;
use crate::numeric::Float;
use crate::state::{Input, on_side};
use crate::{Error, ErrorKind, Result};

impl<H: Harmonium, T: Float> Model<H, T> {
    /// The covariance of each unit's [`statistics`](Self::statistics) in `side`, given one row of the other
    /// layer. The units are then independent of each other. It is computed in `f64`.
    ///
    /// # Errors
    /// `given` is not exactly one row that suits the other layer, or a result is too large for `f64`.
    pub fn conditional_covariances(
        &self,
        side: Side,
        given: &(impl Input + ?Sized),
    ) -> Result<Vec<DMatrix<f64>>> {
        let source = self.source(side.other(), given.raw())?;
        if source.rows() != 1 {
            let cause = format!("there are {} {} rows", source.rows(), side.other());
            return Err(Error::new(ErrorKind::Shape, cause, "give one row at a time"));
        }
        source.expect_observed(
            0..self.columns(side.other()),
            "the units are independent only given a whole row",
        )?;
        let parameters = self.about_zero();
        let (own, other) = parameters.halves(side);
        let (mut cells, mut statistics) = (vec![0.0; other.layout.columns], vec![0.0; other.layout.width]);
        source.read_cells(0, &mut cells);
        on_side!(side.other(), L => other.encode::<L<H>>(&cells, &mut statistics));
        let mut shifted = own.bias.clone();
        for &i in &own.layout.coupled_order {
            let terms =
                other.layout.coupled_order.iter().map(|&j| parameters.weight(side, i, j) * statistics[j]);
            shifted[i] += terms.sum::<f64>();
        }
        let mut eta = vec![0.0; own.layout.largest_unit];
        let covariances = own.layout.units.iter().map(|unit| {
            let (eta, mut covariance) =
                (unit.gather(&shifted, &mut eta), DMatrix::zeros(unit.len(), unit.len()));
            on_side!(side, L => L::<H>::unit_covariance(unit.block, unit, eta, covariance.as_mut_slice()));
            if covariance.iter().all(|entry| entry.is_finite()) {
                Ok(covariance)
            } else {
                Err(too_large::<f64>("a covariance").at_column(unit.columns.start, None))
            }
        });
        covariances.collect()
    }
}
