//! The conditional covariances A″ of each unit's statistics, and the couplings that they make.

use efh_runtime::contract::Side;
use efh_runtime::error::too_large;
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::units::Segment;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

use super::Model;
use crate::batch::{CHUNK, Pair, Shift};
use crate::data::Dataset;
use crate::source::Input;
use crate::threads::runs;

/// Their couplings fill 8 GiB.
const MOST_COUPLED: usize = 1 << 15;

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

    pub fn couplings(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        let (source, parameters) =
            (self.source(Side::Visible, data.raw())?, self.parameters.converted::<f64>());
        let (visible, hidden) = (&parameters.visible, &parameters.hidden.layout);
        source.expect_observed(
            0..visible.layout.columns,
            "the hidden units are independent only given a whole row",
        )?;
        if visible.layout.coupled_order.len() > MOST_COUPLED {
            let cause =
                format!("the visible layer has more than the limit of {MOST_COUPLED} coupled statistics");
            return Err(Error::new(ErrorKind::Limit, cause, "use fewer columns"));
        }
        let (mut pair, mut cells) = (Pair::new(CHUNK, &parameters), vec![0.0; visible.layout.columns]);
        let (mut eta, mut own) = (vec![0.0; hidden.largest_unit], vec![0.0; hidden.largest_unit.pow(2)]);
        let mut means = Vec::from_iter(hidden.units.iter().map(|unit| vec![0.0; unit.len().pow(2)]));
        for rows in runs(0..source.rows(), CHUNK) {
            source.read::<f64>(
                visible,
                rows.clone(),
                &mut cells,
                pair.visible.statistics.view_mut(0..rows.len()),
            );
            pair.condition(&parameters, Side::Hidden, 0..rows.len());
            for (place, row) in rows.enumerate().filter(|&(_, row)| source.weight(row) > 0.0) {
                for (unit, mean) in hidden.units.iter().zip(&mut means) {
                    unit.covariance(
                        unit.gather(pair.hidden.eta.row(place), &mut eta),
                        &mut own[..mean.len()],
                    );
                    mean.iter_mut()
                        .zip(&own)
                        .for_each(|(mean, own)| *mean += source.weight(row) * own / source.counted() as f64);
                }
            }
        }
        // W times the mean covariance, which has a block for each unit.
        let (w, mut first) = (self.w(), 0);
        let mut spread = w.clone();
        for (unit, mean) in hidden.units.iter().zip(&means) {
            let coupled = Vec::from_iter(
                unit.positions().enumerate().filter(|own| own.1 < hidden.coupled).map(|own| own.0),
            );
            let block = DMatrix::from_fn(coupled.len(), coupled.len(), |a, b| {
                mean[coupled[a] * unit.len() + coupled[b]]
            });
            spread.columns_mut(first, coupled.len()).copy_from(&(w.columns(first, coupled.len()) * block));
            first += coupled.len();
        }
        Some(spread * w.transpose())
            .filter(|all| all.iter().all(|entry| entry.is_finite()))
            .ok_or_else(|| too_large::<f64>("a coupling"))
    }
}
