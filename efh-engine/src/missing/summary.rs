//! What stands for a missing cell: its mean, or the probabilities of its values.

use std::f64::consts::TAU;

use efh_runtime::contract::{MAX_STATISTICS, Support};
use efh_runtime::matrix::{dot, with_scratch};
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::parameters::Layer;
use efh_runtime::units::Unit;
use efh_runtime::verify::Definition;

use super::{Posterior, Route};

/// The points of the trapezoidal rule on the circle, whose error falls exponentially with their number.
const ANGLES: usize = 256;

/// Finds the means of missing cells, for one set of parameters.
pub(crate) struct Means {
    /// For each state and unit, once needed: E[x], or on a circle E[cos x] and E[sin x].
    known: Vec<Option<[f64; 2]>>,
}

impl Means {
    pub fn new(posterior: &Posterior, layer: &Layer<f64>) -> Self {
        Self { known: vec![None; posterior.room() * layer.layout.units.len()] }
    }

    /// Writes the row's cells. A unit for which `takes_mode` holds gets its most likely value.
    pub fn write(
        &mut self,
        posterior: &Posterior,
        layer: &Layer<f64>,
        takes_mode: impl Fn(&Unit) -> bool,
        cells: &mut [f64],
    ) {
        let (layout, gaps) = (&layer.layout, &posterior.gaps);
        if posterior.route != Route::Finite {
            self.known.fill(None);
        }
        cells.fill(0.0);
        let mut statistics = Vec::new();
        for &index in gaps.missing.iter().chain(&gaps.partial) {
            let unit = &layout.units[index];
            let cells = &mut cells[unit.columns.clone()];
            if unit.family.support == Support::Vector {
                if statistics.is_empty() {
                    statistics.resize(layout.width, 0.0);
                    posterior.add_visible_mean(layout, &mut statistics);
                }
                cells.copy_from_slice(&statistics[unit.parts[0].clone()]);
            } else if let Some(values) = unit.states().filter(|_| takes_mode(unit)) {
                cells[0] = with_scratch(values, |shares| {
                    add_probabilities(posterior, unit, layer, shares);
                    let best =
                        (0..values).fold(0, |best, at| if shares[at] > shares[best] { at } else { best });
                    if shares[best].is_nan() { f64::NAN } else { unit.state(best) }
                });
            } else {
                let mut sum = [0.0; 2];
                for (state, weight) in posterior.weighted_states() {
                    let known = &mut self.known[state * layout.units.len() + index];
                    let mean = known.get_or_insert_with(|| mean(unit, posterior.eta(state)));
                    sum = [sum[0] + weight * mean[0], sum[1] + weight * mean[1]];
                }
                cells[0] = if unit.family.support == Support::Circle { sum[1].atan2(sum[0]) } else { sum[0] };
            }
        }
        layer.finish_cells(cells);
        cells.iter_mut().zip(&gaps.cells).filter(|(_, x)| !x.is_nan()).for_each(|(cell, &x)| *cell = x);
    }
}

/// Adds the probability of each value of a missing unit that has finitely many.
pub(crate) fn add_probabilities(posterior: &Posterior, unit: &Unit, layer: &Layer<f64>, sums: &mut [f64]) {
    with_scratch(2 * layer.layout.largest_unit, |scratch| {
        let (eta, shares) = scratch.split_at_mut(layer.layout.largest_unit);
        for (state, weight) in posterior.weighted_states() {
            let eta = unit.gather(posterior.eta(state), eta);
            if unit.family.support == Support::Categories {
                unit.mean(eta, shares);
                sums.iter_mut().zip(&*shares).for_each(|(sum, share)| *sum += weight * share);
                continue;
            }
            let partition = unit.log_partition(eta);
            for (value, sum) in sums.iter_mut().enumerate() {
                *sum += weight * (exponent(unit, eta, unit.state(value)) - partition).exp();
            }
        }
    });
}

/// ln r(x) + η·f(x) of a scalar unit.
fn exponent(unit: &Unit, eta: &[f64], cell: f64) -> f64 {
    let mut statistics = [0.0; MAX_STATISTICS];
    unit.statistics(&[cell], &mut statistics);
    unit.family.log_base(&[cell]) + eta.iter().zip(statistics).map(|(eta, f)| eta * f).sum::<f64>()
}

fn mean(unit: &Unit, row: &[f64]) -> [f64; 2] {
    let (mut eta, mut centre) = ([0.0; MAX_STATISTICS], [0.0]);
    let eta = unit.gather(row, &mut eta);
    if unit.family.support != Support::Circle && !unit.has_expected_cells(eta) {
        let inside = |x| Some(exponent(unit, eta, x)).filter(|value| !value.is_nan());
        let member = Definition::new(unit.family.support, &|x| inside(x).unwrap_or(f64::NEG_INFINITY));
        return [member.map_or(f64::NAN, |member| member.expectation(|x| x)), 0.0];
    }
    unit.expected_cells(eta, &mut centre);
    if unit.family.support != Support::Circle {
        return [centre[0], 0.0];
    }
    // One point lies on the mean direction, so a peak narrower than their spacing is still found.
    let angles: [f64; ANGLES] = std::array::from_fn(|at| centre[0] + TAU * at as f64 / ANGLES as f64);
    let exponents = angles.map(|angle| exponent(unit, eta, angle.sin().atan2(angle.cos())));
    let total = log_sum_exp(&exponents);
    let shares = exponents.map(|exponent| (exponent - total).exp());
    [dot(&shares, &angles.map(f64::cos)), dot(&shares, &angles.map(f64::sin))]
}
