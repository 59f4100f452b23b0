//! Newton's method for a small convex function inside an open box.

use efh_runtime::contract::{Interval, MAX_STATISTICS, Statistic};
use efh_runtime::matrix::definite;
use efh_runtime::units::Unit;

/// How well parameters were matched to moments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Matched {
    /// A′ equals the moments.
    Exactly,
    /// No parameters have those moments; these stop just inside the domain.
    AtFloor,
}

pub(crate) type Point = [f64; MAX_STATISTICS];

/// A function's value, gradient and Hessian at one point.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expansion {
    pub value: f64,
    pub gradient: Point,
    pub hessian: [Point; MAX_STATISTICS],
}

/// Enough to double a parameter across the range of `f32` and back.
const ITERATIONS: usize = 400;
/// The fall in value, in nats, below which a step is the last.
const CONVERGED: f64 = 1e-15;
/// Below this fall, rounding hides whether the value fell, and the quadratic model is trusted.
const TRUSTED: f64 = 1e-8;
/// The share of the way to a bound that one step may go.
const TO_BOUND: f64 = 0.9;

/// Solves A′(η) = mean, by the family's formula or else starting from `eta`.
pub(crate) fn match_moments(unit: &Unit, mean: &[f64], eta: &mut [f64]) -> Matched {
    if unit.invert_mean(mean, eta) { Matched::Exactly } else { match_some(unit, |_| true, mean, eta) }
}

/// The same for only those statistics of a scalar unit that are `free`. The others keep their parameters.
pub(crate) fn match_some(
    unit: &Unit,
    free: fn(&Statistic) -> bool,
    mean: &[f64],
    eta: &mut [f64],
) -> Matched {
    let (size, mut point) = (unit.len(), Point::default());
    let domains: [_; MAX_STATISTICS] = std::array::from_fn(|a| {
        unit.family.statistics.get(a).filter(|one| free(one)).map(|statistic| statistic.domain)
    });
    point[..size].copy_from_slice(&eta[..size]);
    let matched = minimise(&mut point, &domains, &mut |point| cross_entropy(unit, point, mean));
    eta[..size].copy_from_slice(&point[..size]);
    matched
}

/// A(η) − η·mean of a scalar unit, which is least where A′(η) = mean.
pub(crate) fn cross_entropy(unit: &Unit, eta: &Point, mean: &[f64]) -> Expansion {
    let size = unit.len();
    let mut expansion = Expansion { value: unit.log_partition(eta), ..Expansion::default() };
    let mut covariance = [0.0; MAX_STATISTICS * MAX_STATISTICS];
    unit.mean(eta, &mut expansion.gradient);
    unit.covariance(eta, &mut covariance);
    for a in 0..size {
        expansion.value -= eta[a] * mean[a];
        expansion.gradient[a] -= mean[a];
        expansion.hessian[a][..size].copy_from_slice(&covariance[a * size..][..size]);
    }
    expansion
}

/// Minimises over the coordinates that have a domain, from a point inside it.
pub(crate) fn minimise(
    point: &mut Point,
    domains: &[Option<Interval>],
    expand: &mut dyn FnMut(&Point) -> Expansion,
) -> Matched {
    let mut here = expand(point);
    for _ in 0..ITERATIONS {
        let (step, clipped) = bounded_step(point, domains, &here);
        let fall = -step.iter().zip(&here.gradient).map(|(step, slope)| step * slope).sum::<f64>();
        let outcome = if clipped || fall.is_nan() { Matched::AtFloor } else { Matched::Exactly };
        if fall.is_nan() || (clipped && fall < TRUSTED) {
            return outcome;
        }
        let accepted =
            std::iter::successors(Some(1.0), |length| Some(length / 2.0)).take(200).find_map(|length| {
                let trial: Point = std::array::from_fn(|a| point[a] + length * step[a]);
                let there = expand(&trial);
                let falls = fall < TRUSTED || there.value <= here.value - 1e-4 * length * fall;
                (falls && there.value.is_finite()).then_some((trial, there))
            });
        let Some((trial, there)) = accepted else { return outcome };
        let stalled = fall < TRUSTED && there.value >= here.value;
        (*point, here) = (trial, there);
        if fall < CONVERGED || stalled {
            return outcome;
        }
    }
    Matched::AtFloor
}

/// The Newton step, with any coordinate that would leave its domain held short of the bound and the
/// others solved for again.
fn bounded_step(point: &Point, domains: &[Option<Interval>], here: &Expansion) -> (Point, bool) {
    let mut step = Point::default();
    let mut free: [bool; MAX_STATISTICS] =
        std::array::from_fn(|a| domains.get(a).is_some_and(Option::is_some));
    let mut clipped = false;
    loop {
        let held: Point = std::array::from_fn(|a| if free[a] { 0.0 } else { step[a] });
        let push: Point = std::array::from_fn(|a| {
            -here.gradient[a]
                - here.hessian[a].iter().zip(&held).map(|(curve, step)| curve * step).sum::<f64>()
        });
        let solved = solve_free(&here.hessian, &free, &push);
        step = std::array::from_fn(|a| if free[a] { solved[a] } else { held[a] });
        let room = |a: usize| {
            let Interval(low, high) = domains[a].unwrap_or(Interval::ALL);
            TO_BOUND * (if step[a] > 0.0 { high } else { low } - point[a])
        };
        let first_out = (0..domains.len())
            .filter(|&a| free[a] && step[a] / room(a) > 1.0)
            .max_by(|&a, &b| (step[a] / room(a)).total_cmp(&(step[b] / room(b))));
        let Some(a) = first_out else { return (step, clipped) };
        (step[a], free[a], clipped) = (room(a), false, true);
    }
}

/// Solves the part of a positive semi-definite system that `free` picks; the rest of the result is zero.
pub(crate) fn solve_free(
    matrix: &[Point; MAX_STATISTICS],
    free: &[bool; MAX_STATISTICS],
    right: &Point,
) -> Point {
    let picked = || (0..MAX_STATISTICS).filter(|&a| free[a]);
    let size = picked().count();
    let mut factor = [0.0; MAX_STATISTICS * MAX_STATISTICS];
    // Statistics that are nearly dependent leave the matrix singular to rounding; damping mends that.
    for damping in [0.0, 1e-12, 1e-8, 1e-4, 1.0] {
        for (entry, (a, b)) in factor.iter_mut().zip(picked().flat_map(|a| picked().map(move |b| (a, b)))) {
            *entry = if a == b { matrix[a][a] * (1.0 + damping) + 1e-300 } else { matrix[a][b] };
        }
        if definite::cholesky(&mut factor[..size * size], size) {
            let (mut packed, mut solution) = (Point::default(), Point::default());
            packed.iter_mut().zip(picked()).for_each(|(value, a)| *value = right[a]);
            definite::solve(&factor[..size * size], size, &mut packed[..size]);
            picked().zip(packed).for_each(|(a, value)| solution[a] = value);
            return solution;
        }
    }
    [f64::NAN; MAX_STATISTICS]
}
