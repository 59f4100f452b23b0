//! The masses of modes that chains do not leave.
//!
//! Annealing from the base rates misses a mode that appears all at once. Chains that start from the mode's own
//! independent units do not. Each state belongs to the basin of the mode that makes it most likely, and a mode's chains
//! count only if they end in its basin, so every mass is estimated without bias and none twice.

use efh_runtime::Result;
use efh_runtime::matrix::{Rows, cast, dot};
use efh_runtime::numeric::{Float, log_sum_exp};

use super::Ais;
use super::annealer::{Annealer, Population};
use super::base::Base;
use super::results::Evidence;
use crate::modes::{Mode, Modes};
use crate::progress::Task;

/// A mode whose bound is so many nats below log Z is taken to have no mass of its own that matters.
const DEPTH: f64 = 12.0;
const MOST_CANDIDATES: usize = 24;
/// A mode's chains take one step for so many of the run's, but at least these unless the run has fewer.
const STEPS: (usize, usize) = (30, 300);
/// A mode has a basin of its own if fewer than this share of its chains, and of others', cross the border.
const LEAK: f64 = 0.1;

pub(super) struct Basins<T: Float> {
    each: Vec<Basin<T>>,
    /// Every mode that could matter was tried.
    is_complete: bool,
}

struct Basin<T: Float> {
    /// A state's log-density in the mode, times its mass, is `slopes` · f + `constant` and a term of the state's own.
    slopes: Vec<f64>,
    constant: f64,
    chains: Population<T>,
}

impl<T: Float> Basins<T> {
    /// The modes that could matter, given that log Z is about `log_z` or more.
    pub fn candidates(modes: &Modes, log_z: f64) -> &[Mode] {
        &modes.0[..modes.0.partition_point(|mode| mode.height > log_z.max(modes.bound()) - DEPTH)]
    }

    pub fn of(annealer: &Annealer<'_, T>, modes: &Modes, log_z: f64, ais: &Ais) -> Result<Self> {
        let (candidates, _part_of_the_run) =
            (Self::candidates(modes, log_z - annealer.offset), Task::hidden());
        let mut this = Self { each: Vec::new(), is_complete: candidates.len() <= MOST_CANDIDATES };
        let short = Ais {
            chains: ais.chains.div_ceil(3).max(16),
            steps: (ais.steps / STEPS.0).max(ais.steps.min(STEPS.1)),
            ..*ais
        };
        let layer = &annealer.wide.visible;
        for (index, mode) in candidates.iter().take(MOST_CANDIDATES).enumerate() {
            let chains = annealer.forwards(annealer.path(
                &Base::single([&mode.visible, &mode.eta]),
                &short,
                index + 2,
            ))?;

            let slopes = mode.visible[layer.layout.statistics()].to_vec();
            this.each.push(Basin {
                slopes,
                constant: mode.height - layer.log_partition(&mode.visible),
                chains,
            });
            let last = this.each.len() - 1;
            let leaks = |(own, basin): (usize, &Basin<T>)| {
                let crossed =
                    this.classify(&basin.chains).into_iter().filter(|&end| (end == last) != (own == last));
                crossed.count() as f64 > LEAK * short.chains as f64
            };
            if this.each.iter().enumerate().any(leaks) {
                this.each.pop();
            }
        }
        Ok(this)
    }

    fn classify(&self, population: &Population<T>) -> Vec<usize> {
        let mut wide = vec![0.0; population.states.stride()];
        let basin_of = |state: &[T]| {
            cast(state, &mut wide);
            let scores = self.each.iter().map(|basin| dot(&basin.slopes, &wide) + basin.constant);
            scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0)
        };
        population.view().iter().map(basin_of).collect()
    }

    /// The chains of these basins, with those that have left counting for nothing.
    fn parts(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Part<'_, T>> {
        let wanted = self.each.iter().enumerate().filter(|basin| is_wanted(basin.0));
        wanted.map(|(own, basin)| self.part(&basin.chains, |end| end == own)).collect()
    }

    fn part<'p>(&self, chains: &'p Population<T>, counts: impl Fn(usize) -> bool) -> Part<'p, T> {
        let basins = self.classify(chains);
        let weights = chains.log_weights.iter().zip(&basins);
        let log_weights =
            weights.map(|(&weight, &end)| if counts(end) { weight } else { f64::NEG_INFINITY }).collect();
        Part { chains, basins, log_weights }
    }

    /// log Z from the basins alone, if there are any.
    pub fn evidence(&self) -> Option<Evidence> {
        (!self.each.is_empty()).then(|| joined(&self.parts(|_| true)).evidence)
    }

    /// Whether their `own` estimate covers several basins that are all there are, and has the smaller error.
    pub fn are_sharper(&self, own: &Evidence, other: &Evidence) -> bool {
        self.is_complete && self.each.len() > 1 && own.standard_error < other.standard_error
    }

    /// The better of the `plain` chains with the basins that they missed, and the basins alone. Annealing errs low, so
    /// of two estimates that differ the higher is right.
    pub fn correct(&self, plain: &Population<T>) -> Population<T> {
        let mut parts = vec![self.part(plain, |_| true)];
        let missed = self.parts(|basin| !parts[0].basins.contains(&basin));
        let mass =
            missed.iter().map(|part| (Evidence::of(&part.log_weights).value - plain.evidence.value).exp());
        // By chance alone, chains miss a basin that a few of them should have reached.
        if mass.sum::<f64>() * plain.evidence.effective_size > 3.0 {
            parts.extend(missed);
        }
        let (mixed, Some(own)) = (joined(&parts), self.evidence()) else { return joined(&parts) };
        let other = mixed.evidence;
        let (lead, noise) = (own.value - other.value, 2.0 * own.standard_error.hypot(other.standard_error));

        if lead > noise || self.are_sharper(&own, &other) && lead > -noise {
            joined(&self.parts(|_| true))
        } else {
            mixed
        }
    }
}

/// Chains that estimate the mass of some of the basins.
struct Part<'p, T: Float> {
    chains: &'p Population<T>,
    basins: Vec<usize>,
    log_weights: Vec<f64>,
}

fn joined<T: Float>(parts: &[Part<'_, T>]) -> Population<T> {
    let each = Vec::from_iter(parts.iter().map(|part| Evidence::of(&part.log_weights)));
    let value = log_sum_exp(&Vec::from_iter(each.iter().map(|own| own.value)));
    let shares = || each.iter().map(|own| (own, (own.value - value).exp())).filter(|own| own.1 > 0.0);
    let chains = each.iter().map(|own| own.chains).sum();
    let evidence = Evidence {
        value,
        standard_error: shares().map(|(own, share)| (share * own.standard_error).powi(2)).sum::<f64>().sqrt(),
        effective_size: shares().map(|(own, share)| share * share / own.effective_size).sum::<f64>().recip(),
        chains: each.iter().map(|own| own.chains).min().unwrap_or(0),
    };
    let mut states = Rows::new(chains, parts[0].chains.states.stride());
    let values = parts.iter().flat_map(|part| part.chains.view().values);
    states.values_mut().iter_mut().zip(values).for_each(|(own, value)| *own = *value);
    let log_weights = parts.iter().flat_map(|part| {
        part.log_weights.iter().map(|weight| weight + (chains as f64 / part.basins.len() as f64).ln())
    });
    let basins = parts.iter().flat_map(|part| part.basins.iter().copied()).collect();

    Population { states, log_weights: log_weights.collect(), basins, evidence }
}
