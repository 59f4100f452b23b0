//! The log-likelihood and its gradient, in one pass over the cases.
//!
//! With a(s) the log-odds of a state, a row scores ln Σ exp(f·η(s) + a(s) − m A(s)) − ln Σ exp(a(s) + (1 − m) A(s)), where m
//! is 1 in a mixture and 0 otherwise. A missing unit adds its own A(s) to the first exponent.

use efh_runtime::Result;
use efh_runtime::contract::{Side, Support};
use efh_runtime::matrix::{Rows, add_scaled, definite};
use efh_runtime::units::Unit;

use super::cases::{Case, Observations};
use super::coordinates::Coordinates;
use crate::covariates::{Role, offset_positions};

/// What a pass knows of the present case.
pub(super) struct States<'a> {
    pub coordinates: &'a Coordinates,
    /// Each state's natural parameters and means.
    pub eta: Rows<f64>,
    pub means: Rows<f64>,
    /// Each state's probability given the covariates, and given the row as well.
    pub prior: Vec<f64>,
    pub posterior: Vec<f64>,
    /// For each state, the weight of the group's rows in which it draws a unit, and for each unit that of those that miss it.
    pub mass: Vec<f64>,
    pub missed: Vec<f64>,
    partitions: Vec<f64>,
    unit_partitions: Vec<f64>,
    odds: Vec<f64>,
    /// The gradient in each state's natural parameters.
    residuals: Rows<f64>,
    scratch: Vec<f64>,
}

/// Whatever else is wanted of a pass.
pub(super) trait Witness {
    /// The case has this index in its chunk.
    fn case(&mut self, _: &States<'_>, _index: usize, _: &Case, _weight: f64) {}
    /// After cases that share their `prior`, with their weight.
    fn stratum(&mut self, _: &States<'_>, _: &Case, _weight: f64) {}
    /// After cases that share their `eta`.
    fn group(&mut self, _: &States<'_>, _: &Case) {}
}

impl Witness for () {}

impl<F: FnMut(&States<'_>, usize, &Case, f64)> Witness for F {
    fn case(&mut self, states: &States<'_>, index: usize, case: &Case, weight: f64) {
        self(states, index, case, weight);
    }
}

/// What multiplies a unit's A.
pub(super) fn multiplicity(unit: &Unit, case: &Case) -> f64 {
    if unit.family.support == Support::Counts { case.total } else { 1.0 }
}

pub(super) struct Likelihood {
    /// −∞ if some row leaves a domain.
    pub value: f64,
    /// In every place of the point.
    pub gradient: Vec<f64>,
    /// What rounding may have done to the value. Large counts make terms that all but cancel.
    pub noise: f64,
}
pub(super) fn evaluate(
    coordinates: &Coordinates,
    observations: Observations<'_>,
    point: &[f64],
    witness: &mut dyn Witness,
) -> Result<Likelihood> {
    let mut magnitude = 0.0;
    let (mut states, mut value, mut gradient) = (States::new(coordinates), 0.0, vec![0.0; point.len()]);
    let (shared, mut pull) =
        (coordinates.design.span(Role::Hidden).start, vec![0.0; coordinates.states.rows()]);
    observations.each(&mut |cases, weights| {
        let mut index = 0;
        for group in
            cases.chunk_by(|a, b| a.regressors[..shared] == b.regressors[..shared] && a.total == b.total)
        {
            if value == f64::NEG_INFINITY || !states.begin_group(point, group) {
                return value = f64::NEG_INFINITY;
            }
            for stratum in group.chunk_by(|a, b| a.regressors[shared..] == b.regressors[shared..]) {
                let (log_z, mut mass) = (states.begin_stratum(point, &stratum[0]), 0.0);
                pull.fill(0.0);
                for (case, &weight) in stratum.iter().zip(&weights[index..]) {
                    if weight > 0.0 {
                        let sum = states.take(case, weight);
                        value += weight * (sum - log_z + case.log_base);
                        magnitude += weight * (sum.abs() + log_z.abs() + case.log_base.abs());
                        add_scaled(&mut pull, weight, &states.posterior);
                        witness.case(&states, index, case, weight);
                    }
                    (mass, index) = (mass + weight, index + 1);
                }
                states.end_stratum(&stratum[0], (mass, &mut pull), &mut gradient);
                witness.stratum(&states, &stratum[0], mass);
            }
            states.end_group(&group[0], &mut gradient);
            witness.group(&states, &group[0]);
        }
    })?;
    Ok(Likelihood {
        value: if value.is_finite() { value } else { f64::NEG_INFINITY },
        gradient,
        noise: 4e-15 * magnitude,
    })
}

/// Turns exponents into probabilities, and returns the logarithm of their sum.
fn normalise(values: &mut [f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    values
        .iter_mut()
        .for_each(|value| *value = if *value == largest { 1.0 } else { (*value - largest).exp() });
    let sum: f64 = values.iter().sum();
    let inverse = sum.recip();
    values.iter_mut().for_each(|value| *value *= inverse);
    largest + sum.ln()
}

impl<'a> States<'a> {
    fn new(coordinates: &'a Coordinates) -> Self {
        let (count, visible) = (coordinates.states.rows(), coordinates.visible());
        let [eta, means, residuals] = [(); 3].map(|()| Rows::new(count, visible.width));
        let [prior, posterior, mass, partitions, odds] = [(); 5].map(|()| vec![0.0; count]);
        let [missed, unit_partitions] = [(); 2].map(|()| vec![0.0; count * visible.units.len()]);
        let scratch = vec![0.0; visible.width.max(coordinates.hidden().width)];
        Self {
            coordinates,
            eta,
            means,
            prior,
            posterior,
            mass,
            missed,
            partitions,
            unit_partitions,
            odds,
            residuals,
            scratch,
        }
    }

    /// What multiplies an entry of λ.
    pub fn hidden_scale(&self, case: &Case, at: usize) -> f64 {
        if self.coordinates.hidden().scaled_by_total().contains(&at) { case.total } else { 1.0 }
    }

    /// Tells whether every state's parameters are inside their domains.
    fn begin_group(&mut self, point: &[f64], group: &[Case]) -> bool {
        let (own, case, count) = (self.coordinates, &group[0], self.prior.len());
        let (layer, layout) = (own.shape.layers(Side::Visible).0, own.visible());
        let shared = &mut self.scratch[..layout.width];
        shared.fill(0.0);
        own.shared_terms(&case.regressors)
            .for_each(|(row, factor)| add_scaled(shared, factor, &point[own.visible_row(row)]));
        for role in [Role::Offset, Role::Exposure] {
            for offset in &case.regressors[own.design.span(role)] {
                offset_positions(layout, role).for_each(|at| shared[at] += offset);
            }
        }
        layout.total.into_iter().for_each(|at| shared[at] = case.total);
        for state in 0..count {
            let eta = self.eta.row_mut(state);
            eta.copy_from_slice(shared);
            own.own_terms(state, &case.regressors)
                .for_each(|(row, factor)| add_scaled(eta, factor, &point[own.visible_row(row)]));
            if !own.bounds.iter().all(|(at, domain)| domain.holds_strictly(eta[*at])) {
                return false;
            }
        }
        [&mut self.partitions, &mut self.mass, &mut self.missed]
            .into_iter()
            .for_each(|values| values.fill(0.0));
        self.residuals.values_mut().fill(0.0);
        layer.add_log_partitions(self.eta.view(0..count), &mut self.partitions);
        layer.means(self.eta.view(0..count), self.means.view_mut(0..count));
        if group.iter().any(|case| !case.missing.is_empty()) {
            for (index, partition) in self.unit_partitions.iter_mut().enumerate() {
                let unit = &layout.units[index / count];
                *partition = unit.log_partition(unit.gather(self.eta.row(index % count), &mut self.scratch));
            }
        }
        self.partitions.iter().all(|partition| partition.is_finite())
    }

    /// Returns log Z.
    fn begin_stratum(&mut self, point: &[f64], case: &Case) -> f64 {
        let own = self.coordinates;
        let lambda = &mut self.scratch[..own.hidden().width];
        lambda.fill(0.0);
        own.hidden_terms(&case.regressors)
            .for_each(|(row, factor)| add_scaled(lambda, factor, &point[own.hidden_row(row)]));
        lambda[own.hidden().scaled_by_total()].iter_mut().for_each(|lambda| *lambda *= case.total);
        for (state, &partition) in self.partitions.iter().enumerate() {
            let odds = definite::dot(lambda, own.states.row(state)) + own.log_bases[state];
            (self.odds[state], self.prior[state]) =
                if own.is_mixture { (odds - partition, odds) } else { (odds, odds + partition) };
        }
        normalise(&mut self.prior)
    }

    /// Returns the logarithm of the first sum.
    fn take(&mut self, case: &Case, weight: f64) -> f64 {
        let count = self.prior.len();
        for (state, (exponent, eta)) in
            self.posterior.iter_mut().zip(self.eta.view(0..count).iter()).enumerate()
        {
            *exponent = self.odds[state]
                + case.entries.iter().map(|&(at, value)| value * eta[at]).sum::<f64>()
                + case.missing.iter().map(|unit| self.unit_partitions[unit * count + state]).sum::<f64>();
        }
        let sum = normalise(&mut self.posterior);
        for (state, (share, residuals)) in
            self.posterior.iter().zip(self.residuals.view_mut(0..count).iter_mut()).enumerate()
        {
            let share = weight * share;
            case.entries.iter().for_each(|&(at, value)| residuals[at] += share * value);
            case.missing.iter().for_each(|unit| self.missed[unit * count + state] += share);
        }
        sum
    }

    /// `pull` has each state's weight under the posteriors.
    fn end_stratum(&mut self, case: &Case, (weight, pull): (f64, &mut [f64]), gradient: &mut [f64]) {
        let own = self.coordinates;
        let slope = &mut self.scratch[..own.hidden().width];
        slope.fill(0.0);
        for (state, (&pull, prior)) in pull.iter().zip(&self.prior).enumerate() {
            self.mass[state] += if own.is_mixture { pull } else { weight * prior };
            add_scaled(slope, pull - weight * prior, own.states.row(state));
        }
        slope[own.hidden().scaled_by_total()].iter_mut().for_each(|slope| *slope *= case.total);
        own.hidden_terms(&case.regressors)
            .for_each(|(row, factor)| add_scaled(&mut gradient[own.hidden_row(row)], factor, slope));
    }

    fn end_group(&mut self, case: &Case, gradient: &mut [f64]) {
        let (own, count) = (self.coordinates, self.prior.len());
        for (index, &missed) in self.missed.iter().enumerate().filter(|own| *own.1 > 0.0) {
            let (residuals, means) = (self.residuals.row_mut(index % count), self.means.row(index % count));
            own.visible().units[index / count].positions().for_each(|at| residuals[at] += missed * means[at]);
        }
        let shared = &mut self.scratch[..own.visible().width];
        shared.fill(0.0);
        for state in 0..count {
            let residuals = self.residuals.row_mut(state);
            add_scaled(residuals, -self.mass[state], self.means.row(state));
            add_scaled(shared, 1.0, residuals);
            own.own_terms(state, &case.regressors)
                .for_each(|(row, factor)| add_scaled(&mut gradient[own.visible_row(row)], factor, residuals));
        }
        own.shared_terms(&case.regressors)
            .for_each(|(row, factor)| add_scaled(&mut gradient[own.visible_row(row)], factor, shared));
    }
}
