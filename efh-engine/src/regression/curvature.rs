//! The information, from the families' second derivatives and Louis's identity: the observed information is that of
//! complete rows, less the posterior covariance of their score.

use nalgebra::{DMatrix, DVector};

use super::cases::Case;
use super::coordinates::Coordinates;
use super::likelihood::{States, Witness, multiplicity};

/// A state with less probability adds nothing to a covariance.
const NEGLIGIBLE: f64 = 1e-14;
/// The vectors that are multiplied at a time.
const BLOCK: usize = 128;

/// A sum of x xᵀ.
pub(super) struct Squares {
    sum: DMatrix<f64>,
    block: DMatrix<f64>,
    filled: usize,
}

impl Squares {
    pub fn new(length: usize) -> Self {
        Self { sum: DMatrix::zeros(length, length), block: DMatrix::zeros(length, BLOCK), filled: 0 }
    }

    /// The next x, as zeros.
    pub fn next(&mut self) -> &mut [f64] {
        if self.filled == BLOCK {
            self.flush();
        }
        let length = self.sum.nrows();
        self.filled += 1;
        let next = &mut self.block.as_mut_slice()[(self.filled - 1) * length..][..length];
        next.fill(0.0);
        next
    }

    fn flush(&mut self) {
        let block = self.block.columns(0, std::mem::take(&mut self.filled));
        self.sum.gemm(1.0, &block, &block.transpose(), 1.0);
    }

    pub fn finish(mut self) -> DMatrix<f64> {
        self.flush();
        self.sum
    }

    /// Adds so many times the covariance of some vectors, which `write` gives for each state.
    fn add_covariance(
        &mut self,
        (weight, shares): (f64, &[f64]),
        mean: &mut [f64],
        write: &mut dyn FnMut(usize, &mut [f64]),
    ) {
        // West's updates, by which k states take k − 1 vectors.
        let mut mass = 0.0;
        mean.fill(0.0);
        for (state, &share) in shares.iter().enumerate().filter(|own| *own.1 > NEGLIGIBLE) {
            if mass == 0.0 {
                write(state, mean);
            } else {
                let (next, part) = (self.next(), share / (mass + share));
                let root = (weight * mass * part).sqrt();
                write(state, next);
                for (value, mean) in next.iter_mut().zip(&mut *mean) {
                    let gap = *value - *mean;
                    (*value, *mean) = (root * gap, *mean + part * gap);
                }
            }
            mass += share;
        }
    }
}

/// It is summed during a pass.
pub(super) struct Curvature {
    /// Lower triangles of the units' own covariances: in complete rows, and in their missing cells.
    within: [DMatrix<f64>; 2],
    /// The covariances of the score over the states, before and after the row is seen.
    prior: Squares,
    posterior: Option<Squares>,
    mean: Vec<f64>,
    statistics: Vec<f64>,
    /// Of one unit: its parameters, its covariance, and each free coordinate with its statistic and its factor.
    eta: Vec<f64>,
    covariance: Vec<f64>,
    entries: Vec<(usize, usize, f64)>,
}

pub(super) struct Information {
    pub complete: DMatrix<f64>,
    /// If it was asked for.
    pub observed: Option<DMatrix<f64>>,
}

impl Curvature {
    pub fn new(coordinates: &Coordinates, is_observed: bool) -> Self {
        let (free, largest) = (coordinates.free.len(), coordinates.visible().largest_unit);
        Self {
            within: [free, if is_observed { free } else { 0 }].map(|size| DMatrix::zeros(size, size)),
            prior: Squares::new(if coordinates.is_mixture { coordinates.hidden_free } else { free }),
            posterior: is_observed.then(|| Squares::new(free)),
            mean: vec![0.0; free],
            statistics: vec![0.0; coordinates.visible().width],
            eta: vec![0.0; largest],
            covariance: vec![0.0; largest * largest],
            entries: Vec::new(),
        }
    }

    pub fn finish(self) -> Information {
        let [mut complete, mut missing] = self.within;
        [&mut complete, &mut missing].into_iter().for_each(DMatrix::fill_upper_triangle_with_lower_triangle);
        let prior = self.prior.finish();
        let mut corner = complete.view_mut((0, 0), prior.shape());
        corner += prior;
        Information {
            observed: self.posterior.map(|posterior| &complete - missing - posterior.finish()),
            complete,
        }
    }
}

/// The score of a state whose visible statistics would be these, if any.
fn write_score(
    states: &States<'_>,
    (state, case): (usize, &Case),
    statistics: Option<&[f64]>,
    score: &mut [f64],
) {
    let own = states.coordinates;
    for (row, factor) in own.hidden_terms(&case.regressors) {
        for (at, (slot, value)) in
            own.slots[own.hidden_row(row)].iter().zip(own.states.row(state)).enumerate()
        {
            slot.iter()
                .for_each(|&slot| score[slot as usize] = factor * value * states.hidden_scale(case, at));
        }
    }
    let Some(statistics) = statistics else { return };
    for (row, factor) in own.shared_terms(&case.regressors).chain(own.own_terms(state, &case.regressors)) {
        for (slot, value) in own.slots[own.visible_row(row)].iter().zip(statistics) {
            slot.iter().for_each(|&slot| score[slot as usize] = factor * value);
        }
    }
}

impl Witness for Curvature {
    fn case(&mut self, states: &States<'_>, _: usize, case: &Case, weight: f64) {
        let (Some(squares), own, statistics) =
            (&mut self.posterior, states.coordinates, &mut self.statistics)
        else {
            return;
        };
        squares.add_covariance((weight, &states.posterior), &mut self.mean, &mut |state, score| {
            let means = states.means.row(state);
            statistics
                .iter_mut()
                .zip(means)
                .for_each(|(value, mean)| *value = if own.is_mixture { -mean } else { 0.0 });
            case.entries.iter().for_each(|&(at, value)| statistics[at] += value);
            case.missing
                .iter()
                .flat_map(|&unit| own.visible().units[unit].positions())
                .for_each(|at| statistics[at] += means[at]);
            write_score(states, (state, case), Some(statistics), score);
        });
    }

    fn stratum(&mut self, states: &States<'_>, case: &Case, weight: f64) {
        let mean = &mut self.mean[..self.prior.sum.nrows()];
        self.prior.add_covariance((weight, &states.prior), mean, &mut |state, score| {
            write_score(
                states,
                (state, case),
                (!states.coordinates.is_mixture).then(|| states.means.row(state)),
                score,
            );
        });
    }

    fn group(&mut self, states: &States<'_>, case: &Case) {
        let (own, count) = (states.coordinates, states.prior.len());
        for state in 0..count {
            let mut terms = Vec::from_iter(
                own.shared_terms(&case.regressors).chain(own.own_terms(state, &case.regressors)),
            );
            terms.sort_by_key(|term| term.0);
            let terms = Vec::from_iter(
                terms.into_iter().map(|(row, factor)| (&own.slots[own.visible_row(row)], factor)),
            );
            for (index, unit) in own.visible().units.iter().enumerate() {
                self.entries.clear();
                for (slots, factor) in &terms {
                    self.entries.extend(
                        unit.positions()
                            .enumerate()
                            .filter_map(|(a, at)| Some((slots[at]? as usize, a, *factor))),
                    );
                }
                unit.covariance(unit.gather(states.eta.row(state), &mut self.eta), &mut self.covariance);
                let (length, weights) =
                    (unit.len(), [states.mass[state], states.missed[index * count + state]]);
                for (sum, weight) in
                    self.within.iter_mut().zip(weights).filter(|own| own.1 > 0.0 && !own.0.is_empty())
                {
                    let (size, sum) = (sum.nrows(), sum.as_mut_slice());
                    for (first, &(column, a, factor)) in self.entries.iter().enumerate() {
                        let (scale, covariances) =
                            (weight * multiplicity(unit, case) * factor, &self.covariance[a * length..]);
                        self.entries[first..].iter().for_each(|&(row, b, other)| {
                            sum[column * size + row] += scale * other * covariances[b]
                        });
                    }
                }
            }
        }
    }
}

impl Information {
    /// A factor of a positive definite matrix that is near the observed information if there is one, and else near the
    /// complete one. The `diagonal` is added to it.
    pub fn factor(&self, diagonal: &DVector<f64>) -> Option<nalgebra::Cholesky<f64, nalgebra::Dyn>> {
        let blends = self
            .observed
            .iter()
            .flat_map(|observed| [1e-7, 1e-4, 1e-2, 0.1, 0.5].map(|share| (observed, share)));
        let attempts = blends
            .map(|(observed, share)| (observed, share, 1e-13))
            .chain([1e-13, 1e-9, 1e-3].map(|ridge| (&self.complete, 1.0, ridge)));
        { attempts }.find_map(|(observed, share, ridge)| {
            let mut matrix = observed * (1.0 - share) + &self.complete * share;
            matrix.set_diagonal(&(matrix.diagonal() + diagonal + self.complete.diagonal() * ridge));
            matrix.cholesky()
        })
    }
}
