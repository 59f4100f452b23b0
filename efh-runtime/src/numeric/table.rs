//! Sums over a finite support that is too large to write out as a formula.

use super::{Draws, Real};

/// For each value of a unit: x, ln r(x) and f(x).
#[derive(Clone, Copy)]
pub struct Table<const K: usize>(pub &'static [(f64, f64, [f64; K])]);

impl<const K: usize> Table<K> {
    /// A(η).
    pub fn log_partition<R: Real>(self, eta: [R; K]) -> R {
        R::each_lane(eta, |eta| {
            let (peak, weights) = self.weights(eta);
            [peak + weights.sum::<f64>().ln()]
        })[0]
    }

    /// A′(η).
    pub fn mean<R: Real>(self, eta: [R; K]) -> [R; K] {
        R::each_lane(eta, |eta| {
            let (mut total, mut sums) = (0.0, [0.0; K]);
            for (weight, (_, _, statistics)) in self.weights(eta).1.zip(self.0) {
                total += weight;
                sums.iter_mut().zip(statistics).for_each(|(sum, statistic)| *sum += weight * statistic);
            }
            sums.map(|sum| sum / total)
        })
    }

    /// A″(η), summed about the mean so that nothing cancels.
    pub fn covariance(self, eta: [f64; K]) -> [[f64; K]; K] {
        let (mean, mut total, mut sums) = (self.mean(eta), 0.0, [[0.0; K]; K]);
        for (weight, (_, _, statistics)) in self.weights(eta).1.zip(self.0) {
            total += weight;
            let centred: [f64; K] = std::array::from_fn(|a| statistics[a] - mean[a]);
            for (row, first) in sums.iter_mut().zip(centred) {
                row.iter_mut().zip(centred).for_each(|(sum, second)| *sum += weight * (first * second));
            }
        }
        sums.map(|row| row.map(|sum| sum / total))
    }

    /// A draw of x.
    pub fn draw<R: Real>(self, eta: [R; K], draws: &mut impl Draws<R>) -> R {
        draws.each_lane(eta, |eta, stream| {
            let weights = self.weights(eta).1;
            let (target, mut passed) = (stream.uniform() * weights.clone().sum::<f64>(), 0.0);
            let reached = weights.zip(self.0).find(|(weight, _)| {
                passed += weight;
                passed >= target
            });
            [reached.map_or(f64::NAN, |(_, row)| row.0)]
        })[0]
    }

    /// The largest exponent, and each value's weight relative to it.
    fn weights(self, eta: [f64; K]) -> (f64, impl Iterator<Item = f64> + Clone) {
        let exponents = self.0.iter().map(move |(_, log_base, statistics)| {
            eta.iter().zip(statistics).fold(*log_base, |sum, (eta, statistic)| sum + eta * statistic)
        });
        let peak = exponents.clone().fold(f64::NEG_INFINITY, f64::max);
        (peak, exponents.map(move |exponent| (exponent - peak).exp()))
    }
}
