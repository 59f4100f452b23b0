//! Where a family is checked.

use std::array;
use std::f64::consts::PI;

use super::formulas::Point;
use crate::contract::{Family, Interval, Support};

/// Distances from a domain's end. None is round, since a wrong formula often agrees at 0 or 1.
const DISTANCES: [f64; 6] = [0.83, 1.71, 0.42, 3.13, 1.27, 6.4];
/// Values of a parameter without bounds.
const UNBOUNDED: [f64; 6] = [0.61, -1.13, 1.74, -0.29, 3.9, -2.6];
/// The distance at which a domain's end is probed.
const NEAR_END: f64 = 0.01;
/// The size at which a side without a bound is probed.
const FAR_OUT: f64 = 20.0;

/// Points well inside the domain. Each parameter goes through the trial values at its own offset.
pub fn inside(family: &Family) -> impl Iterator<Item = Point> {
    (0..DISTANCES.len()).map(|trial| {
        array::from_fn(|index| {
            let turn = (trial + index * (1 + trial / 3)) % DISTANCES.len();
            let Some(statistic) = family.statistics.get(index) else { return 0.0 };
            within(statistic.domain, DISTANCES[turn], UNBOUNDED[turn])
        })
    })
}

/// Points with one parameter towards an end of its domain.
pub fn towards_ends(family: &Family) -> impl Iterator<Item = Point> {
    family.statistics.iter().enumerate().flat_map(move |(index, statistic)| {
        let Interval(low, high) = statistic.domain;
        let gap = NEAR_END * (high - low).min(1.0);
        let ends = [
            if low.is_finite() { low + gap } else { high.min(0.0) - FAR_OUT },
            if high.is_finite() { high - gap } else { low.max(0.0) + FAR_OUT },
        ];
        inside(family).zip(ends).map(move |(mut eta, end)| {
            eta[index] = end;
            eta
        })
    })
}

/// Ordinary values of x, at which every formula must be a number.
pub fn values(support: Support) -> Vec<f64> {
    let spread =
        |interval| DISTANCES.iter().zip(UNBOUNDED).map(move |(&gap, free)| within(interval, gap, free));
    match support {
        Support::Reals(interval) => spread(interval).collect(),
        Support::Integers(interval) => spread(interval).map(f64::round).collect(),
        Support::Hurdle => spread(Interval(0.0, f64::INFINITY)).chain([0.0]).collect(),
        Support::List(values) => values.to_vec(),
        _ => spread(Interval(-PI, PI)).collect(),
    }
}

fn within(Interval(low, high): Interval, distance: f64, unbounded: f64) -> f64 {
    match (low.is_finite(), high.is_finite()) {
        (false, false) => unbounded,
        (true, false) => low + distance,
        (false, true) => high - distance,
        (true, true) => low + (high - low) * distance / (1.5 + distance),
    }
}
