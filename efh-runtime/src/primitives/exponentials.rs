//! The exponentials of a vector's entries, shifted so that none overflows.

use crate::numeric::{Float, LANES, Level, Real, Vector, on_lanes};

/// Up to this length, choosing an instruction set costs more than vectors gain.
const SHORT: usize = 4;

/// The largest entry m, and Σ exp(aᵢ − m). The sum is NaN unless m is finite and no entry is NaN.
pub struct Shifted {
    pub largest: f64,
    pub sum: f64,
}

/// Also writes each exp(aᵢ − m) to `weights`, which is as long as `entries` or empty.
#[inline]
pub fn exponentials<T: Float>(entries: &[T], weights: &mut [T]) -> Shifted {
    if entries.len() > SHORT {
        return in_lanes(Level::best(), entries, weights);
    }
    let largest = largest(entries.iter().copied()).to_f64();
    let mut sum = 0.0;
    for (index, entry) in entries.iter().enumerate() {
        let weight = T::from_f64((entry.to_f64() - largest).exp());
        sum += weight.to_f64();
        if let Some(slot) = weights.get_mut(index) {
            *slot = weight;
        }
    }
    Shifted { largest, sum }
}

#[inline(always)]
fn largest<T: Float>(entries: impl Iterator<Item = T>) -> T {
    entries.fold(T::from_f64(f64::NEG_INFINITY), |best, entry| if entry > best { entry } else { best })
}

#[inline(never)]
pub(super) fn in_lanes<T: Float>(level: Level, entries: &[T], weights: &mut [T]) -> Shifted {
    let (whole, rest) = entries.as_chunks::<LANES>();
    // The lanes past the end hold −∞, whose exponential is 0.
    let mut tail = [T::from_f64(f64::NEG_INFINITY); LANES];
    tail[..rest.len()].copy_from_slice(rest);
    let (whole_weights, rest_weights) = weights.as_chunks_mut::<LANES>();
    on_lanes!(level, simd => {
        let mut best = T::Lanes::load(simd, &tail);
        for chunk in whole {
            best = best.max(T::Lanes::load(simd, chunk));
        }
        let largest = best.largest();
        let shift = T::Lanes::splat(simd, largest);
        let last = (T::Lanes::load(simd, &tail) - shift).exp().to_array();
        rest_weights.copy_from_slice(&last[..rest_weights.len()]);
        let mut sums = last.map(T::to_f64);
        for (index, chunk) in whole.iter().enumerate() {
            let weights = (T::Lanes::load(simd, chunk) - shift).exp().to_array();
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum += weight.to_f64();
            }
            if let Some(slot) = whole_weights.get_mut(index) {
                *slot = weights;
            }
        }
        Shifted { largest: largest.to_f64(), sum: sums.iter().sum() }
    })
}
