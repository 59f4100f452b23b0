//! Tests a sampler against the definition's distribution function.

use std::f64::consts::{PI, TAU};

use super::formulas::{Draw, Formulas, Point, Sampler};
use crate::contract::Support;
use crate::numeric::{LANES, Stream};

const DRAWS: usize = 65_536;
/// So many draws also have their statistics computed again.
const RECOMPUTED: usize = 2048;
/// The bound on n V². Kuiper's V is the sum of the two one-sided Kolmogorov–Smirnov distances, and
/// P(n V² > t) ≈ 2 (4t − 1) e⁻²ᵗ, which is 2.4e-8 here. Steps and a finite grid only lower V.
const KUIPER_BOUND: f64 = 11.0;
/// A draw may be this many roundings away from the value that it stands for.
const ROUNDINGS: f64 = 8.0;

/// What is wrong with the draws, if anything.
pub fn test(
    formulas: &Formulas,
    sampler: &Sampler,
    eta: Point,
    distribution: &[(f64, f64)],
    mut stream: Stream,
) -> Result<(), String> {
    let (support, rounding) = (formulas.family.support, ROUNDINGS * sampler.epsilon);
    let mut values = Vec::with_capacity(DRAWS);
    for (x, statistics) in (0..DRAWS / LANES).flat_map(|_| (sampler.draw)(eta, &mut stream)) {
        if !is_possible(support, x, rounding) {
            return Err(format!("draws {x}, while the support holds {support}"));
        }
        let is_finite = statistics.iter().all(|statistic| statistic.is_finite());
        if !is_finite || values.len() < RECOMPUTED && !is_consistent(formulas, (x, statistics), rounding) {
            return Err(format!("draws {x} with the statistics {:?}", formulas.used(&statistics)));
        }
        values.push(if support == Support::Circle { (x + PI).rem_euclid(TAU) - PI } else { x });
    }
    values.sort_unstable_by(f64::total_cmp);

    let share_below = |edge: f64| values.partition_point(|&x| x < edge) as f64 / DRAWS as f64;
    let (mut excess, mut shortfall) = (0f64, 0f64);
    for &(edge, probability) in distribution {
        let margin = rounding * edge.abs();
        excess = excess.max(share_below(edge - margin) - probability);
        shortfall = shortfall.max(probability - share_below(edge + margin));
    }
    let (distance, bound) = (excess + shortfall, (KUIPER_BOUND / DRAWS as f64).sqrt());
    if distance > bound {
        return Err(format!(
            "draws from another distribution: the share of {DRAWS} draws in some interval is off by \
             {distance:.4}, where chance explains {bound:.4}"
        ));
    }
    Ok(())
}

fn is_possible(support: Support, x: f64, rounding: f64) -> bool {
    let is_near = |value: f64| value.is_finite() && (x - value).abs() <= rounding * value.abs();
    support.holds(x)
        || match support {
            Support::Reals(ends) => is_near(ends.0) || is_near(ends.1),
            Support::List(values) => values.iter().copied().any(is_near),
            _ => false,
        }
}

/// A sampler may know a statistic better than the rounded x tells it, so x is allowed its rounding.
fn is_consistent(formulas: &Formulas, (x, drawn): Draw, rounding: f64) -> bool {
    let [below, at, above] = [-rounding, 0.0, rounding].map(|shift| (formulas.statistics)(x + shift * x));
    (0..drawn.len()).all(|index| {
        let play = (above[index] - at[index]).abs() + (below[index] - at[index]).abs();
        let tolerance = play + rounding.sqrt() * (1.0 + at[index].abs());
        !tolerance.is_finite() || (drawn[index] - at[index]).abs() <= tolerance
    })
}
