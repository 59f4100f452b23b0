//! Random starts, and many fits at once.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use efh_runtime::Result;
use efh_runtime::numeric::{Draws, Stream};

use super::ascent::{Climber, Summit};
use super::likelihood::evaluate;
use crate::covariates::shifted_positions;
use crate::progress::{Task, Work};
use crate::threads;

/// The results in order, whatever the threads.
pub(super) fn in_parallel<R: Send>(
    count: usize,
    fit: &(dyn Fn(usize) -> Result<R> + Sync),
) -> Result<Vec<R>> {
    let (task, done) = (Task::begin(Work::Fits, count as u64), AtomicU64::new(0));
    let mut results = Vec::from_iter((0..count).map(|_| None));
    threads::for_each(
        count.min(rayon::current_num_threads()),
        results.iter_mut().enumerate(),
        |(index, result)| {
            let fitted = task.advance_or_fail(done.load(Relaxed), None).and_then(|()| fit(index));
            *result = Some(fitted.and_then(|fitted| {
                task.advance_or_fail(done.fetch_add(1, Relaxed) + 1, None).map(|()| fitted)
            }));
        },
    );
    results.into_iter().flatten().collect()
}

pub(super) fn highest(summits: impl IntoIterator<Item = Summit>) -> Summit {
    summits
        .into_iter()
        .reduce(|best, own| if own.beats(&best) { own } else { best })
        .expect("there is a start")
}

/// The points about which so many `starts` are drawn in turn: `theta` alone, and any regression on the covariates.
pub(super) fn bases(climber: &Climber<'_>, theta: &[f64], starts: usize) -> Result<Vec<Vec<f64>>> {
    let own = climber.coordinates;
    let mut bases = vec![vec![0.0; own.slots.len()]];
    bases[0][own.visible_row(0)].copy_from_slice(theta);
    if starts > 1 && own.design.shifts_visible() {
        // Without weights all states are alike, and stay so. What the regression leaves over shows the classes.
        bases.push(climber.climb(bases[0].clone())?.point);
    }
    Ok(bases)
}

/// A `base` of independent units, with random weights that move each statistic by about its spread.
pub(super) fn random(climber: &Climber<'_>, base: &[f64], stream: &mut Stream) -> Result<Vec<f64>> {
    let (own, mut scales) = (climber.coordinates, Vec::new());
    let theta = &base[own.visible_row(0)];
    for unit in &own.visible().units {
        let [mut eta, mut means, mut variances] = [(); 3].map(|()| vec![0.0; unit.len()]);
        unit.mean(unit.gather(theta, &mut eta), &mut means);
        unit.variances(&eta, &mut variances);
        let (shifted, most) = (
            shifted_positions(unit),
            if unit.family.support.step() > 0.0 || unit.states().is_some() { 1.5 } else { f64::MAX },
        );
        let entries = unit.positions().enumerate().filter(|entry| shifted.contains(&entry.1));
        scales.extend(entries.map(|(a, at)| (at, means[a], variances[a].sqrt().recip().min(most))));
    }
    let mut noise = vec![0.0; own.slots.len()];
    let weights = (1..).zip(own.hidden().coupled_order.iter().copied().map(Some));
    let slopes = (0..own.states.rows())
        .filter(|_| own.is_mixture)
        .flat_map(|state| own.own_effects(state))
        .map(|row| (row, None));
    for (row, hidden) in weights.chain(slopes) {
        let start = own.visible_row(row).start;
        for &(at, mean, scale) in scales.iter().filter(|entry| own.slots[start + entry.0].is_some()) {
            noise[start + at] = scale * stream.normal() * if own.is_mixture { 1.0 } else { 0.3 };
            // A hidden unit should still be on about half of the time.
            hidden.iter().filter(|_| !own.is_mixture).for_each(|&j| noise[j] -= mean * noise[start + at]);
        }
    }
    for halvings in 0..20 {
        let point = Vec::from_iter(
            base.iter().zip(&noise).map(|(base, noise)| base + noise / f64::from(1 << halvings)),
        );
        if evaluate(own, climber.observations, &point, &mut ())?.value.is_finite() {
            return Ok(point);
        }
    }
    Ok(base.to_vec())
}
