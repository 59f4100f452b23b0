//! Climbing the likelihood. A step by the complete information alone would be one of EM, and L-BFGS learns what that lacks.

use std::collections::VecDeque;

use efh_runtime::Result;
use nalgebra::{Cholesky, DVector, Dyn};

use super::cases::Observations;
use super::coordinates::Coordinates;
use super::curvature::{Curvature, Information};
use super::likelihood::{Likelihood, evaluate};

/// The steps that L-BFGS remembers.
const REMEMBERED: usize = 12;
/// The longest step in a log-odds, until such steps have gone well.
const LONGEST: f64 = 4.0;
/// The prior under which a climb begins. Without one, a probability could fall to zero before the classes have formed, and
/// its gradient there is too small to lift it again.
const GUIDE: f64 = 0.003;
/// The gains, in nats, below which a guided climb, a free one and Newton's method end.
const GAINS: [f64; 3] = [1e-3, 1e-6, 1e-10];
const NEWTON_STEPS: usize = 100;

#[derive(Clone, Copy)]
pub(super) struct Climber<'a> {
    pub coordinates: &'a Coordinates,
    pub observations: Observations<'a>,
    /// The precision of a normal prior on the weights and effects of discrete statistics.
    pub prior: f64,
    pub steps: usize,
}

#[derive(Clone)]
pub(super) struct Summit {
    pub point: Vec<f64>,
    /// With the prior.
    pub value: f64,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Converged,
    OutOfSteps,
    /// It is against a domain's edge, as where a variance collapses.
    Blocked,
}

impl Summit {
    pub fn beats(&self, other: &Self) -> bool {
        (self.end != End::Blocked, self.value) > (other.end != End::Blocked, other.value)
    }
}

struct Footing {
    value: f64,
    noise: f64,
    gradient: DVector<f64>,
}

impl Climber<'_> {
    pub fn climb(&self, start: Vec<f64>) -> Result<Summit> {
        let guided = Self { prior: self.prior.max(GUIDE), ..*self }.ascend(start, false, GAINS[0])?;
        self.ascend(guided.point, false, GAINS[1])
    }

    /// Newton's method, from near a summit.
    pub fn polish(&self, start: Vec<f64>) -> Result<Summit> {
        Self { steps: self.steps.min(NEWTON_STEPS), ..*self }.ascend(start, true, GAINS[2])
    }

    pub fn information(&self, point: &[f64], is_observed: bool) -> Result<Information> {
        let mut curvature = Curvature::new(self.coordinates, is_observed);
        evaluate(self.coordinates, self.observations, point, &mut curvature).map(|_| curvature.finish())
    }

    /// The prior's precision for each free coordinate. θ has none, nor has λ outside a mixture.
    fn precisions(&self) -> DVector<f64> {
        let own = self.coordinates;
        let is_bias = |place| {
            own.visible_row(0).contains(&place) || !own.is_mixture && own.hidden_row(0).contains(&place)
        };
        DVector::from_iterator(
            own.free.len(),
            own.free.iter().map(|free| self.prior * f64::from(free.is_discrete && !is_bias(free.place))),
        )
    }

    fn footing(&self, point: &[f64], precisions: &DVector<f64>) -> Result<Footing> {
        let Likelihood { value, gradient, noise } =
            evaluate(self.coordinates, self.observations, point, &mut ())?;
        let (free, gradient) = (self.coordinates.picked(point), self.coordinates.picked(&gradient));
        let pull = free.component_mul(precisions);
        Ok(Footing { value: value - pull.dot(&free) / 2.0, noise, gradient: gradient - pull })
    }

    fn ascend(&self, mut point: Vec<f64>, is_newton: bool, enough: f64) -> Result<Summit> {
        let (free, precisions) = (&self.coordinates.free, self.precisions());
        let (mut here, mut memory) = (self.footing(&point, &precisions)?, VecDeque::new());
        let (mut factor, mut due, mut calm, mut end) = (None, 0, 0, End::OutOfSteps);
        let mut radius = LONGEST;
        for count in 0..self.steps {
            if count >= due && here.value.is_finite() {
                // A probability that is far too small would ask for an endless step.
                let damping = free
                    .iter()
                    .zip(&here.gradient)
                    .map(|(own, slope)| f64::from(own.is_discrete) * (slope.abs() / radius + 1e-13));
                factor = self
                    .information(&point, is_newton)?
                    .factor(&(DVector::from_iterator(free.len(), damping) + &precisions));
                due = if is_newton { 0 } else { count + 4 + count / 2 };
            }
            let Some(factor) = &factor else {
                return Ok(Summit { point, value: here.value, end: End::Blocked });
            };
            let mut step = direction(&here.gradient, factor, &memory);
            let (gain, noise) = (step.dot(&here.gradient), here.noise);
            calm = if gain < enough.max(noise / 10.0) { calm + 1 } else { 0 };
            if calm > if is_newton { 0 } else { 2 } {
                end = End::Converged;
                break;
            }
            let longest = free
                .iter()
                .zip(&step)
                .filter(|own| own.0.is_discrete)
                .map(|own| own.1.abs())
                .fold(0.0, f64::max);
            step *= (radius / longest).min(1.0);
            radius *= if longest > 0.7 * radius { 2.0 } else { 1.0 };
            let mut found = None;
            for _ in 0..if memory.is_empty() { 50 } else { 8 } {
                let mut trial = point.clone();
                free.iter().zip(&step).for_each(|(own, step)| trial[own.place] += step);
                let there = self.footing(&trial, &precisions)?;
                if there.value >= here.value + 1e-4 * step.dot(&here.gradient) - noise {
                    found = Some((trial, there));
                    break;
                }
                step /= 2.0;
                radius = LONGEST.max(radius / 4.0);
            }
            // Beside an edge, only steps that are too short to matter are valid.
            let is_stuck = found.is_none() || step.dot(&here.gradient) < 1e-9 * gain;
            if let Some((trial, there)) = found {
                let change = &here.gradient - &there.gradient;
                if !is_newton && !is_stuck && step.dot(&change) > 0.0 {
                    memory.push_front((step, change));
                    memory.truncate(REMEMBERED);
                }
                (point, here) = (trial, there);
            }
            if is_stuck && memory.is_empty() {
                end = if gain < 1e-4 { End::Converged } else { End::Blocked };
                break;
            } else if is_stuck {
                (memory, due) = (VecDeque::new(), 0);
            }
        }
        Ok(Summit { point, value: here.value, end })
    }
}

/// The two loops of L-BFGS. The `memory` has the latest step first, each with the fall in the gradient.
fn direction(
    gradient: &DVector<f64>,
    factor: &Cholesky<f64, Dyn>,
    memory: &VecDeque<(DVector<f64>, DVector<f64>)>,
) -> DVector<f64> {
    let mut step = gradient.clone();
    let shares = Vec::from_iter(memory.iter().map(|(earlier, change)| {
        let share = earlier.dot(&step) / earlier.dot(change);
        step.axpy(-share, change, 1.0);
        share
    }));
    factor.solve_mut(&mut step);
    for ((earlier, change), share) in memory.iter().zip(shares).rev() {
        step.axpy(share - change.dot(&step) / earlier.dot(change), earlier, 1.0);
    }
    step
}
