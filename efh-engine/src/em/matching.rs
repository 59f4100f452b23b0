//! Solves A′(η) = moments for one unit, with the ridge, the smoothing and the floors.

use efh_runtime::contract::{Form, Support};
use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Unit;

use super::{Em, Floor};
use crate::newton::{Matched, match_moments};

/// The shares of the whole data's moments that are tried in turn, until a unit is not degenerate.
const FLOORS: [f64; 4] = [1e-9, 1e-6, 1e-3, 1.0];
/// A variance this far below the whole data's is lost in the rounding of the second moments.
const COLLAPSED: f64 = 1e-13;
/// The default ridge, as a share of the variance that it is added to. It keeps collinear columns' covariance definite.
const RIDGE: f64 = 1e-10;
/// The same as a share of the whole data's, for a variance that has collapsed and so has no scale of its own.
const COLLAPSED_RIDGE: f64 = 1e-6;

/// The variance that the default ridge is a share of.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    /// That of the moments.
    Own,
    /// The whole data's, where the moments' may shrink a little at every step.
    Whole,
    /// None, as the moments are not those of one distribution.
    None,
}

/// Rows here are as wide as the visible layer, and a call touches only its unit's positions.
pub(super) struct Matcher {
    /// The moments of independent units fitted to the whole data, which lie well inside what is possible.
    pub whole: Vec<f64>,
    /// The variance of each statistic under those units.
    pub variances: Vec<f64>,
    /// Their parameters.
    pub reference: Vec<f64>,
    /// The program's ridge, if it chose one, and the share of either that applies.
    ridge: (Option<f64>, f64),
    /// What was last added to each column's variance.
    ridges: Vec<f64>,
    /// In rows, for each unit of the moments' mass.
    smoothing: f64,
    /// The precision of the last Gaussian-tailed unit that was solved.
    pub precision: Vec<f64>,
    pub floors: Vec<Floor>,
    buffers: [Vec<f64>; 3],
}

impl Matcher {
    /// `share` is how much of the moments is new, and so has had no ridge or smoothing yet.
    pub fn new(independent: &Layer<f64>, settings: &Em, rows: f64, share: f64) -> Self {
        let layout = &independent.layout;
        let (mut whole, mut variances) = (vec![0.0; layout.width], vec![0.0; layout.width]);
        let (mut reference, ridges) = (independent.bias.clone(), vec![0.0; layout.columns]);
        layout.total.into_iter().for_each(|total| reference[total] = 1.0);
        independent.means(View::single(&reference), ViewMut::single(&mut whole));
        let mut buffers = [(); 3].map(|()| vec![0.0; layout.largest_unit]);
        let mut widest = 0;
        for unit in &layout.units {
            let [eta, own, _] = &mut buffers;
            unit.variances(unit.gather(&reference, eta), own);
            unit.scatter(own, &mut variances);
            if unit.family.gaussian_tail.is_some() {
                widest = widest.max(unit.columns.len());
            }
        }
        let (smoothing, precision) = (share * settings.smoothing / rows, vec![0.0; widest * widest]);
        Self {
            whole,
            variances,
            reference,
            ridge: (settings.ridge, share),
            ridges,
            smoothing,
            precision,
            floors: Vec::new(),
            buffers,
        }
    }

    /// Adds the ridge, or the smoothing, to moments that come from `mass` of the data.
    pub fn regularise(&mut self, unit: &Unit, moments: &mut [f64], mass: f64, scale: Scale) {
        if unit.family.gaussian_tail.is_some() && !unit.linear().is_empty() {
            self.set_ridges(unit, moments, scale);
            let ridges = &self.ridges[unit.columns.clone()];
            unit.products(|position, i, j| moments[position] += if i == j { ridges[i] } else { 0.0 });
        }
        self.smooth(unit, moments, mass, self.smoothing);
    }

    fn set_ridges(&mut self, unit: &Unit, moments: &[f64], scale: Scale) {
        let ((chosen, share), linear, ridges) =
            (self.ridge, unit.linear(), &mut self.ridges[unit.columns.clone()]);
        // An isotropic unit has only the sum of its squares.
        let pooled = unit
            .part(Form::SquaredNorm)
            .map(|_| linear.clone().map(|p| moments[p] * moments[p]).sum::<f64>());
        unit.products(|position, i, j| {
            if i != j {
                return;
            }
            let (count, square) =
                pooled.map_or((1, moments[linear.start + i].powi(2)), |sum| (linear.len(), sum));
            let (own, whole) =
                ((moments[position] - square) / count as f64, self.variances[linear.start + i]);
            let automatic = match scale {
                Scale::None => 0.0,
                _ if own < COLLAPSED * whole.max(square) && matches!(scale, Scale::Own) => {
                    COLLAPSED_RIDGE * whole
                }
                Scale::Own => RIDGE * own,
                Scale::Whole => RIDGE * whole,
            };
            ridges[i] = share * chosen.unwrap_or(automatic);
        });
    }

    /// Adds a `prior` mass to a discrete unit's moments. It lies towards the whole data's, but at most a step away.
    pub fn smooth(&self, unit: &Unit, moments: &mut [f64], mass: f64, prior: f64) {
        let (step, first) = (unit.family.support.step(), unit.linear().next().unwrap_or(unit.parts[0].start));
        if step == 0.0 {
            return;
        }
        let size = if unit.family.support == Support::Counts {
            unit.positions().map(|p| moments[p]).sum()
        } else {
            1.0
        };
        let near = if unit.family.support.has_vectors() {
            1.0
        } else {
            (step / (self.whole[first] - moments[first]).abs()).min(1.0)
        };
        let (prior, all) = (near * prior, mass * size + near * prior);
        for position in unit.positions() {
            let pooled = (mass * moments[position] + prior * self.whole[position]) / all;
            moments[position] = if all > 0.0 { pooled } else { self.whole[position] };
        }
    }

    /// Moves `moments` a `share` of the way to the whole data's.
    pub fn temper(&self, unit: &Unit, moments: &mut [f64], share: f64) {
        unit.positions()
            .for_each(|position| moments[position] += share * (self.whole[position] - moments[position]));
    }

    /// Solves for `eta`, starting from it.
    pub fn solve(&mut self, unit: &Unit, moments: &mut [f64], eta: &mut [f64], component: Option<usize>) {
        let column = unit.columns.start;
        let is_discrete = unit.family.support.step() > 0.0;
        let mut floors = FLOORS.into_iter();
        let mut floored = false;
        let matched = loop {
            let interior = unit.entries().all(|(p, statistic)| {
                let unit_wide = unit.family.support.has_vectors() && is_discrete;
                let range = statistic.range;
                moments[p] > range.0 + 1e-12 * self.variances[p].sqrt()
                    && (unit_wide || moments[p] < range.1 - 1e-12)
            });
            let solved = interior.then(|| self.attempt(unit, moments, eta)).flatten();
            match (solved, floors.next()) {
                (Some(matched), _) => break matched,
                (None, Some(share)) => self.temper(unit, moments, share),
                (None, None) => break Matched::AtFloor,
            }
            floored = true;
        };
        let columns = unit.columns.len();
        let at_ridge = |i: usize| 10.0 * self.ridges[column + i] * self.precision[i * columns + i] > 1.0;
        let has_ridge = unit.family.gaussian_tail.is_some() && unit.parts.len() > 1;
        if (floored && !is_discrete) || (has_ridge && (0..columns).any(at_ridge)) {
            self.floors.push(Floor::Variance { component, column });
        } else if floored || matched == Matched::AtFloor {
            self.floors.push(Floor::Domain { component, column });
        }
    }

    /// Solves for a normal unit with mean zero and the second moments of `moments`. Its precision remains.
    pub fn solve_central(&mut self, unit: &Unit, moments: &mut [f64], eta: &mut [f64], scale: Scale) {
        unit.linear().for_each(|position| moments[position] = 0.0);
        self.regularise(unit, moments, 1.0, scale);
        self.solve(unit, moments, eta, None);
    }

    /// Gives a unit from [`Self::solve_central`] the mean that `mean` has for each of its own columns.
    pub fn move_mean(&self, unit: &Unit, eta: &mut [f64], mean: impl Fn(usize) -> f64) {
        for (position, row) in unit.linear().zip(self.precision.chunks_exact(unit.columns.len())) {
            eta[position] += row.iter().enumerate().map(|(i, precision)| precision * mean(i)).sum::<f64>();
        }
    }

    /// Writes `eta` only if the solution is valid and has not collapsed.
    fn attempt(&mut self, unit: &Unit, moments: &[f64], eta: &mut [f64]) -> Option<Matched> {
        let [target, solved, variances] = &mut self.buffers;
        let solved = unit.gather(eta, solved);
        let matched = match_moments(unit, unit.gather(moments, target), solved);
        if !unit
            .entries()
            .zip(&*solved)
            .all(|((_, statistic), &value)| statistic.domain.holds_strictly(value))
        {
            return None;
        }
        let before = unit.gather(eta, target);
        unit.scatter(solved, eta);
        let columns = unit.columns.len();
        if unit.family.gaussian_tail.is_some() {
            unit.precision(|position| eta[position], &mut self.precision);
        }
        let collapsed = if unit.family.is_normal() {
            unit.linear()
                .enumerate()
                .any(|(i, p)| COLLAPSED * self.variances[p] * self.precision[i * columns + i] > 1.0)
        } else if unit.family.support.step() == 0.0 {
            unit.variances(solved, variances);
            unit.positions().zip(&*variances).all(|(p, variance)| *variance < COLLAPSED * self.variances[p])
        } else {
            false
        };
        if collapsed {
            unit.scatter(before, eta);
        }
        (!collapsed).then_some(matched)
    }
}
