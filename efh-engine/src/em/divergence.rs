//! The families' own divergence between a row and a cluster.
//!
//! Every cluster has the shape of one member of the families, such as its variances, and a location of its own. The
//! divergence is then the row's negated log-probability, but for a term that is the same for every cluster. For normal
//! units that is a Mahalanobis distance, for counts a deviance, and for categories a cross-entropy.

use efh_runtime::contract::{Form, Statistic, Support};
use efh_runtime::matrix::definite::dot;
use efh_runtime::parameters::Layer;
use efh_runtime::units::Unit;

use super::matching::Matcher;
use crate::newton::{match_moments, match_some};

/// How far the moments of a continuous unit move towards the shape's, as a row may lie at an end of its support.
const INSET: f64 = 1e-9;

pub(super) struct Shape<'a> {
    pub layer: &'a Layer<f64>,
    eta: &'a [f64],
    moments: Vec<f64>,
    /// For each unit, its precision if it is normal: the matrix, or only its diagonal.
    precisions: Vec<Vec<f64>>,
    /// Some precision is a whole matrix.
    pub has_correlations: bool,
}

impl<'a> Shape<'a> {
    /// Correlations show thin clusters that lie side by side, but hide those that the correlations come from.
    pub fn new(layer: &'a Layer<f64>, eta: &'a [f64], with_correlations: bool) -> Self {
        let mut moments = vec![0.0; layer.layout.width];
        layer.write_means(eta, &mut moments);
        let precision = |unit: &Unit| {
            let count = if unit.family.is_normal() { unit.columns.len() } else { return Vec::new() };
            if with_correlations && unit.part(Form::Outer).is_some() {
                let mut precision = vec![0.0; count * count];
                unit.precision(|position| eta[position], &mut precision);
                return precision;
            }
            let [mut own, mut variances] = [(); 2].map(|()| vec![0.0; unit.len()]);
            unit.variances(unit.gather(eta, &mut own), &mut variances);
            let first = unit.positions().position(|position| position == unit.linear().start).unwrap_or(0);
            variances[first..][..count].iter().map(|variance| variance.recip()).collect()
        };
        let has_correlations =
            with_correlations && layer.layout.units.iter().any(|unit| unit.part(Form::Outer).is_some());
        Self {
            layer,
            eta,
            moments,
            has_correlations,
            precisions: layer.layout.units.iter().map(precision).collect(),
        }
    }

    /// The positions that locations depend on.
    pub fn positions(layer: &Layer<f64>) -> Vec<usize> {
        let units = layer.layout.units.iter();
        units
            .flat_map(|unit| {
                unit.positions().filter(|p| !unit.family.is_normal() || unit.linear().contains(p))
            })
            .collect()
    }

    /// −½ xᵀ P x over the normal units, from a row's `statistics`.
    pub fn quadratic_term(&self, statistics: &[f64], scratch: &mut [f64]) -> f64 {
        let normal = self.units().filter(|(_, precision)| !precision.is_empty());
        normal
            .map(|(unit, precision)| {
                -0.5 * multiply(precision, &statistics[unit.linear()], &mut scratch[unit.linear()])
            })
            .sum()
    }

    /// Writes the parameters `eta` of the cluster whose `rows` rows have these `means`, and returns its A.
    pub fn locate(&self, matcher: &Matcher, means: &mut [f64], rows: f64, eta: &mut [f64]) -> f64 {
        let mut scratch = vec![0.0; 2 * self.layer.layout.largest_unit];
        (0..self.precisions.len())
            .map(|index| self.locate_unit(index, matcher, (means, rows), eta, &mut scratch))
            .sum()
    }

    /// The same for the unit with this index.
    pub fn locate_unit(
        &self,
        index: usize,
        matcher: &Matcher,
        (means, rows): (&mut [f64], f64),
        eta: &mut [f64],
        scratch: &mut [f64],
    ) -> f64 {
        let (unit, precision) = (&self.layer.layout.units[index], &self.precisions[index]);
        if !unit.family.statistics.iter().any(|statistic| statistic.coupled) {
            unit.positions().for_each(|position| means[position] = self.moments[position]);
        }
        if !precision.is_empty() {
            return 0.5 * multiply(precision, &means[unit.linear()], &mut eta[unit.linear()]);
        }
        let has_shape = unit.parts.len() > 1;
        let is_location = |statistic: &Statistic| statistic.form == Form::Identity;
        // Without an x to move, all the statistics do, and half a row of the shape's gives one row a spread.
        let share = if has_shape && unit.linear().is_empty() { 0.5 / (rows + 0.5) } else { INSET };
        unit.positions()
            .for_each(|position| means[position] += share * (self.moments[position] - means[position]));
        matcher.smooth(unit, means, rows, 1.0);
        let (target, own) = scratch.split_at_mut(scratch.len() / 2);
        let (target, own) = (unit.gather(means, target), unit.gather(self.eta, own));
        match has_shape && !unit.linear().is_empty() {
            true => match_some(unit, is_location, target, own),
            false => match_moments(unit, target, own),
        };
        let mut partition = unit.log_partition(own);
        // The A of counts has each row's total as a factor, and so goes into their parameters.
        if unit.family.support == Support::Counts {
            own.iter_mut().for_each(|eta| *eta -= partition);
            partition = 0.0;
        }
        unit.scatter(own, eta);
        partition
    }

    /// Adds half a row of this shape to a cluster's `means`, about their own location, so that a small one has a spread.
    pub fn soften(&self, matcher: &Matcher, means: &mut [f64], rows: f64) {
        let (share, layout) = (0.5 / (rows + 0.5), &self.layer.layout);
        let (mut located, mut eta, mut scratch) =
            (means.to_vec(), self.eta.to_vec(), vec![0.0; 2 * layout.largest_unit]);
        for (index, unit) in layout.units.iter().enumerate().filter(|(_, unit)| unit.parts.len() > 1) {
            if unit.family.is_normal() {
                let (own, shape) = (&means[unit.linear()], &self.moments[unit.linear()]);
                unit.parts
                    .iter()
                    .cloned()
                    .flatten()
                    .filter(|p| !unit.linear().contains(p))
                    .for_each(|p| located[p] = self.moments[p]);
                unit.products(|position, i, j| located[position] += own[i] * own[j] - shape[i] * shape[j]);
            } else {
                self.locate_unit(index, matcher, (&mut located, rows), &mut eta, &mut scratch);
                let (own, mean) = scratch.split_at_mut(layout.largest_unit);
                unit.mean(unit.gather(&eta, own), mean);
                unit.scatter(mean, &mut located);
            }
            let coupled = unit.positions().filter(|&position| position < layout.coupled);
            coupled.for_each(|position| means[position] += share * (located[position] - means[position]));
        }
    }

    fn units(&self) -> impl Iterator<Item = (&Unit, &Vec<f64>)> {
        self.layer.layout.units.iter().zip(&self.precisions)
    }
}

/// Writes P x, and returns xᵀ P x.
fn multiply(precision: &[f64], x: &[f64], product: &mut [f64]) -> f64 {
    for (i, out) in product.iter_mut().enumerate() {
        *out = if precision.len() == x.len() {
            precision[i] * x[i]
        } else {
            dot(&precision[i * x.len()..][..x.len()], x)
        };
    }
    dot(product, x)
}
