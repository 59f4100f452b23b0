//! Split-R̂ (Gelman and others, Bayesian Data Analysis, 2013), gathered as the chains run.

use efh_runtime::matrix::View;
use efh_runtime::numeric::Float;

/// The mean and the summed squared deviation of each statistic, in each half of each chain.
pub(super) struct Convergence {
    positions: Vec<usize>,
    moments: Vec<(f64, f64)>,
    /// The sweeps in a half.
    length: usize,
    seen: usize,
    /// The basin of each half. Chains in different ones need not agree.
    basins: Vec<usize>,
}

impl Convergence {
    /// For `sweeps` calls of [`Self::watch`], on chains in these `basins`.
    pub fn new(positions: Vec<usize>, basins: &[usize], sweeps: usize) -> Self {
        Self {
            moments: vec![(0.0, 0.0); 2 * basins.len() * positions.len()],
            positions,
            length: sweeps / 2,
            seen: 0,
            basins: basins.repeat(2),
        }
    }

    /// Takes a row of statistics for each chain.
    pub fn watch<T: Float>(&mut self, statistics: View<'_, T>) {
        if self.seen == 2 * self.length {
            return;
        }
        let (first, share) =
            (self.seen / self.length * (self.moments.len() / 2), 1.0 / (self.seen % self.length + 1) as f64);
        for (moments, row) in
            self.moments[first..].chunks_exact_mut(self.positions.len()).zip(statistics.iter())
        {
            for ((mean, squares), &position) in moments.iter_mut().zip(&self.positions) {
                let deviation = row[position].to_f64() - *mean;
                *mean += share * deviation;
                *squares += (1.0 - share) * deviation * deviation;
            }
        }
        self.seen += 1;
    }

    /// The chains of both, once they have been watched for the same sweeps.
    pub fn joined(mut self, other: Self) -> Self {
        self.moments.extend(other.moments);
        self.basins.extend(other.basins);
        self
    }

    /// The largest over the statistics, or infinity if the chains were too short to tell.
    pub fn r_hat(&self) -> f64 {
        if self.length < 2 {
            return f64::INFINITY;
        }
        let (length, count) = (self.length as f64, (self.moments.len() / self.positions.len()) as f64);
        let mut order = Vec::from_iter(0..self.basins.len());
        order.sort_by_key(|&half| self.basins[half]);
        let basins = Vec::from_iter(order.chunk_by(|&a, &b| self.basins[a] == self.basins[b]));
        let each = (0..self.positions.len()).map(|index| {
            let halves = || self.moments[index..].iter().step_by(self.positions.len());
            let scatter = |basin: &&[usize]| {
                // Measured from one of them, equal means have a variance of exactly zero.
                let mean = |half: usize| self.moments[half * self.positions.len() + index].0;
                let means = || basin.iter().map(|&half| mean(half) - mean(basin[0]));
                let centre = means().sum::<f64>() / basin.len() as f64;
                means().map(|mean| (mean - centre).powi(2)).sum::<f64>()
            };
            let between = basins.iter().map(scatter).sum::<f64>() / (count - basins.len() as f64);
            let within = halves().map(|half| half.1).sum::<f64>() / (count * (length - 1.0));
            let ratio = if between == 0.0 { 0.0 } else { between / within };
            if ratio.is_nan() { f64::INFINITY } else { (1.0 - 1.0 / length + ratio).sqrt() }
        });
        each.fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn r_hat_matches_a_case_worked_by_hand() {
        // The halves are (0, 2), (4, 6), (1, 3) and (1, 3): variance 2 within, and 3 between their means.
        let mut convergence = Convergence::new(vec![0, 1], &[0; 2], 4);
        for [first, second] in [[0.0, 1.0], [2.0, 3.0], [4.0, 1.0], [6.0, 3.0]] {
            convergence.watch::<f64>(View { values: &[first, 0.1, second, 0.1], stride: 2 });
        }
        assert!((convergence.r_hat() - (0.5_f64 + 3.0 / 2.0).sqrt()).abs() < 1e-12);
    }
}
