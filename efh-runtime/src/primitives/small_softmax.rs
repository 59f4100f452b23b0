//! The softmax of many short vectors at once, one in each lane of a line. No lane's result depends on another's.

use crate::numeric::{Float, Level, Line, decays, line_length, on_lines};

/// A longer vector fills the lanes well enough by itself.
pub const LONGEST: usize = 64;
/// The lanes in either precision.
pub const WIDTH: usize = 16;

#[repr(align(64))]
pub struct SmallSoftmax<T> {
    /// The entries by position and lane, which become the weights. Past a vector's end they are −∞.
    weights: [[T; WIDTH]; LONGEST],
    largest: [T; WIDTH],
    sums: [T; WIDTH],
    length: usize,
    /// The lanes that are in use.
    filled: usize,
}

impl<T: Float> SmallSoftmax<T> {
    pub const EMPTY: Self = Self {
        weights: [[T::ZERO; WIDTH]; LONGEST],
        largest: [T::ZERO; WIDTH],
        sums: [T::ZERO; WIDTH],
        length: 0,
        filled: 0,
    };

    #[inline]
    pub fn clear(&mut self) {
        (self.length, self.filled) = (0, 0);
    }

    /// Fills the next lane.
    #[inline]
    pub fn push(&mut self, entries: &[T]) {
        if entries.len() > self.length {
            self.weights[self.length..entries.len()].fill([T::from_f64(f64::NEG_INFINITY); WIDTH]);
            self.length = entries.len();
        }
        let lane = self.filled % WIDTH;
        self.weights.iter_mut().zip(entries).for_each(|(slots, &entry)| slots[lane] = entry);
        self.filled += 1;
    }

    /// Takes the exponentials, which the methods below need.
    #[inline(never)]
    pub fn compute(&mut self, level: Level) {
        let (weights, lines) = (&mut self.weights[..self.length], (0..WIDTH).step_by(line_length::<T>()));
        on_lines!(level, registers => {
            for first in lines.clone() {
                let mut largest = T::Line::splat(registers, T::from_f64(f64::NEG_INFINITY));
                for entries in &*weights {
                    largest = T::Line::load(registers, &entries[first..]).max(largest);
                }
                for entries in &mut *weights {
                    (T::Line::load(registers, &entries[first..]) - largest).store(&mut entries[first..]);
                }
                largest.store(&mut self.largest[first..]);
            }
            decays(registers, weights.as_flattened_mut());
            for first in lines {
                let mut sum = T::Line::splat(registers, T::ZERO);
                for weights in &*weights {
                    sum = sum + T::Line::load(registers, &weights[first..]);
                }
                sum.store(&mut self.sums[first..]);
            }
        });
    }

    /// ln Σ exp(aᵢ).
    #[inline]
    pub fn log_sum(&self, lane: usize) -> f64 {
        self.largest[lane].to_f64() + self.sums[lane].to_f64().ln()
    }

    #[inline]
    pub fn write_shares(&self, lane: usize, shares: &mut [T]) {
        let factor = T::ONE / self.sums[lane];
        shares.iter_mut().zip(&self.weights).for_each(|(share, weights)| *share = weights[lane] * factor);
    }

    /// Replaces each lane's number in (0, 1] with the position that it falls on, or with NaN.
    #[inline(never)]
    pub fn choose(&self, level: Level, uniforms: &mut [T; WIDTH]) {
        on_lines!(level, registers => for first in (0..WIDTH).step_by(line_length::<T>()) {
            let target = T::Line::load(registers, &uniforms[first..]) * T::Line::load(registers, &self.sums[first..]);
            let mut total = T::Line::splat(registers, T::ZERO);
            let mut chosen = target * total;
            // The weights are added in the same order as in the sum, so the last total reaches the target.
            for weights in &self.weights[..self.length] {
                total = total + T::Line::load(registers, &weights[first..]);
                chosen = chosen + total.below(target);
            }
            chosen.store(&mut uniforms[first..]);
        });
    }
}
