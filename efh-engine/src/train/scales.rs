//! The spread of each statistic, to which steps are scaled.
//!
//! A parameter times its statistic's spread is what moves the exponent, so steps of one size in that product
//! suit every column. The spread is the model's own, at the other layer's mean: as a variance shrinks, its
//! parameters grow, and their steps grow with them.

use efh_runtime::Result;
use efh_runtime::contract::{MAX_STATISTICS, Side};
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::{Layout, Segment, Unit};

use crate::batch::Shift;
use crate::checkpoint::Archive;
use crate::projection::Centres;

/// How far a spread may fall below the data's. A constant column would otherwise shrink until it overflowed.
const NARROWEST: f64 = 1e-3;

/// A later statistic of a scalar unit, regressed on the first.
///
/// Far from zero, ln x and x are almost the same statistic, and steps in either alone go nowhere. The bias
/// therefore steps in the residual, which does for any family what an origin does for x and x².
#[derive(Clone, Copy)]
pub(super) struct Residual<T> {
    pub position: usize,
    pub first: usize,
    pub slope: T,
    pub inverse_spread: T,
}

/// The spreads of one layer; both vectors are zero in the padding.
pub(super) struct Scales<T: Float> {
    /// Twice the standard deviation, so that a fair 0/1 unit has a spread of 1.
    pub spread: Vec<T>,
    pub inverse: Vec<T>,
    pub residuals: Vec<Residual<T>>,
    floor: Vec<f64>,
    eta: Vec<T>,
    unit: [Vec<f64>; 2],
}

impl<T: Float> Scales<T> {
    /// Spreads of 1.
    pub fn new(layer: &Layer<T>) -> Self {
        let layout = &layer.layout;
        let mut ones = vec![T::ZERO; layout.width];
        layout.positions().for_each(|position| ones[position] = T::ONE);
        Self {
            spread: ones.clone(),
            inverse: ones,
            residuals: Vec::new(),
            floor: vec![0.0; layout.width],
            eta: layer.bias.clone(),
            unit: [(); 2].map(|()| vec![0.0; layout.largest_unit]),
        }
    }

    pub fn exchange(&mut self, side: Side, layout: &Layout, archive: &mut Archive<'_>) -> Result<()> {
        let positions = Vec::from_iter(layout.positions());
        archive.row(&format!("{side}.spread"), &positions, &mut self.spread)?;
        archive.row(&format!("{side}.inverse_spread"), &positions, &mut self.inverse)?;
        archive.row(&format!("{side}.least_spread"), &positions, &mut self.floor)?;
        let [mut slopes, mut inverses] = [(); 2].map(|()| vec![T::ZERO; layout.width]);
        for residual in &self.residuals {
            (slopes[residual.position], inverses[residual.position]) =
                (residual.slope, residual.inverse_spread);
        }
        archive.row(&format!("{side}.residual_slope"), &positions, &mut slopes)?;
        archive.row(&format!("{side}.residual_inverse_spread"), &positions, &mut inverses)?;
        if archive.is_restoring() {
            let later = layout.units.iter().flat_map(|unit| {
                unit.positions().skip(1).map(|position| Residual {
                    position,
                    first: unit.parts[0].start,
                    slope: slopes[position],
                    inverse_spread: inverses[position],
                })
            });
            self.residuals = later.filter(|residual| residual.inverse_spread != T::ZERO).collect();
        }
        Ok(())
    }

    /// Makes the present spreads the reference for the floor.
    pub fn set_floor(&mut self) {
        self.floor
            .iter_mut()
            .zip(&self.spread)
            .for_each(|(floor, spread)| *floor = NARROWEST * spread.to_f64());
    }

    pub fn raise_floor(&mut self, deviations: &[f64]) {
        self.floor
            .iter_mut()
            .zip(deviations)
            .for_each(|(floor, deviation)| *floor = floor.max(2.0 * deviation));
    }

    /// Raises the floor of a quadratic layer to the spreads of its marginal, which has these `moments`.
    pub fn widen_floor(&mut self, layer: &Layer<f64>, moments: &[f64]) {
        for unit in &layer.layout.units {
            let (linear, count) = (unit.linear().start, unit.columns.len());
            let mut variances = vec![0.0; count];
            unit.products(|position, i, j| {
                // An isotropic unit has only the sum of its squares.
                let share = if unit.parts[1].len() == 1 { count as f64 } else { 1.0 };
                variances[i] +=
                    if i == j { moments[position] / share - moments[linear + i].powi(2) } else { 0.0 };
            });
            let mut widen = |position: usize, variance: f64| {
                self.floor[position] = self.floor[position].max(2.0 * variance.sqrt())
            };
            variances.iter().enumerate().for_each(|(i, &variance)| widen(linear + i, variance));
            unit.products(|position, i, j| widen(position, 2.0 * variances[i] * variances[j]));
        }
    }

    pub fn measure(&mut self, parameters: &Parameters<T>, side: Side, centres: &Centres<T>) {
        let layer = parameters.layers(side).0;
        let means = View::single(centres.of(side.other()));
        layer.shift(means, Segment::ANY, ViewMut::single(&mut self.eta));
        let [eta, variances] = &mut self.unit;
        self.residuals.clear();
        for unit in &layer.layout.units {
            let eta = unit.gather(&self.eta, eta);
            unit.variances(eta, variances);
            let draws = draws_in(&layer.layout, unit, &self.eta);
            for (position, variance) in unit.positions().zip(&*variances) {
                // A rare event has a small deviation, but moves the exponent by a whole step when it comes.
                let spread = (2.0 * (draws * variance).sqrt())
                    .max(unit.family.support.step())
                    .max(self.floor[position]);
                if spread.is_normal() {
                    (self.spread[position], self.inverse[position]) =
                        (T::from_f64(spread), T::from_f64(1.0 / spread));
                }
            }
            let size = unit.len();
            let is_about_zero =
                !unit.has_origin() || side == Side::Visible && layer.origin[unit.columns.start] == 0.0;
            if size > 1 && !unit.family.support.has_vectors() && is_about_zero {
                let mut covariance = [0.0; MAX_STATISTICS * MAX_STATISTICS];
                unit.covariance(eta, &mut covariance);
                for (a, position) in unit.positions().enumerate().skip(1) {
                    let slope = covariance[a] / covariance[0];
                    let deviation = (covariance[a * size + a] - slope * covariance[a]).sqrt();
                    let spread = (2.0 * deviation)
                        .max(unit.family.support.step())
                        .max(NARROWEST * self.spread[position].to_f64());
                    let (slope, inverse_spread) =
                        (T::from_f64(if slope.is_finite() { slope } else { 0.0 }), T::from_f64(1.0 / spread));
                    self.residuals.push(Residual {
                        position,
                        first: unit.parts[0].start,
                        slope,
                        inverse_spread,
                    });
                }
            }
        }
    }
}

/// What multiplies a unit's own variances in a row of parameters: the total if it has one, and else 1.
pub(super) fn draws_in<T: Float>(layout: &Layout, unit: &Unit, eta: &[T]) -> f64 {
    layout.blocks[unit.block].total.map_or(1.0, |total| eta[total].to_f64().max(1.0))
}
