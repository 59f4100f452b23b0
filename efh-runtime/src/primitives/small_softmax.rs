//! The softmax of eight short vectors at once, one in each lane. No lane's result depends on another's.

use fearless_simd::Level;

use crate::numeric::{Float, LANES, Real, Vector, on_lanes};

/// A longer vector fills the lanes well enough by itself.
pub const LONGEST: usize = 16;

pub struct SmallSoftmax {
    /// The entries by position and lane, which become the weights. Past a vector's end they are −∞.
    weights: [[f64; LANES]; LONGEST],
    length: usize,
    sums: [f64; LANES],
    log_sums: [f64; LANES],
}

impl SmallSoftmax {
    pub const EMPTY: Self = Self {
        weights: [[f64::NEG_INFINITY; LANES]; LONGEST],
        length: 0,
        sums: [0.0; LANES],
        log_sums: [0.0; LANES],
    };

    #[inline]
    pub fn clear(&mut self) {
        self.weights[..std::mem::take(&mut self.length)].fill([f64::NEG_INFINITY; LANES]);
    }

    #[inline]
    pub fn set<T: Float>(&mut self, lane: usize, entries: &[T]) {
        self.length = self.length.max(entries.len());
        self.weights.iter_mut().zip(entries).for_each(|(slots, entry)| slots[lane] = entry.to_f64());
    }

    /// Takes the exponentials, which the methods below need.
    #[inline(never)]
    pub fn compute(&mut self, level: Level) {
        let weights = &mut self.weights[..self.length];
        on_lanes!(level, simd => {
            let mut sum = <f64 as Float>::Lanes::splat(simd, 0.0);
            let mut largest = sum.constant(f64::NEG_INFINITY);
            for entries in &*weights {
                largest = largest.max(sum.with_lanes(entries));
            }
            for entries in weights {
                let weight = (sum.with_lanes(entries) - largest).exp();
                weight.store(entries);
                sum = sum + weight;
            }
            sum.store(&mut self.sums);
            (largest + sum.ln()).store(&mut self.log_sums);
        });
    }

    /// ln Σ exp(aᵢ).
    #[inline]
    pub fn log_sum(&self, lane: usize) -> f64 {
        self.log_sums[lane]
    }

    #[inline]
    pub fn write_shares<T: Float>(&self, lane: usize, shares: &mut [T]) {
        let factor = self.sums[lane].recip();
        shares
            .iter_mut()
            .zip(&self.weights)
            .for_each(|(share, weights)| *share = T::from_f64(weights[lane] * factor));
    }

    /// Writes 1 at the position that `uniform` falls on and 0 elsewhere, and returns that position or NaN.
    #[inline]
    pub fn write_one_hot<T: Float>(&self, lane: usize, uniform: f64, drawn: &mut [T]) -> f64 {
        let target = uniform * self.sums[lane];
        if target.is_nan() {
            drawn.fill(T::from_f64(f64::NAN));
            return f64::NAN;
        }
        // The weights are added in the same order as in the sum, so the last total reaches the target.
        let (mut total, mut chosen) = (0.0, 0);
        for (slot, weights) in drawn.iter_mut().zip(&self.weights) {
            total += weights[lane];
            chosen += usize::from(total < target);
            *slot = T::ZERO;
        }
        drawn[chosen] = T::ONE;
        chosen as f64
    }
}
