//! Which parameters `f32` cannot compute with.
//!
//! A log-probability is a small difference of terms such as η·f and A(η). They are large where a unit is narrow
//! beside its distance from zero: a large count, a cluster far from the others, or nearly collinear columns.

use super::{Layer, Parameters};
use crate::contract::{Interval, Side, Support};
use crate::matrix::with_scratch;
use crate::numeric::Float;
use crate::{Error, ErrorKind};

/// Terms of this size leave a score in `f32` off by about 0.001.
const LARGEST_TERMS: f64 = 16_384.0;
/// A total multiplies every term, and past this one they may be too large.
pub const LARGEST_TOTAL_IN_F32: f64 = 1024.0;
/// The standard deviations within which a statistic, or a sum of many, is taken to stay.
const DEVIATIONS: f64 = 3.0;

impl<T: Float> Parameters<T> {
    /// Whether the terms of a likely state are too large for `f32`, given the `total` if one was chosen.
    pub fn cancel_in_f32(&self, total: Option<f64>) -> bool {
        let is_large = |side| {
            let (own, other) = self.layers(side);
            with_scratch(2 * own.layout.width, |shifts| {
                own.write_extreme_shifts(other, shifts);
                shifts
                    .chunks_exact(own.layout.width)
                    .chain([&[][..]])
                    .any(|shift| own.terms(shift) > LARGEST_TERMS)
            })
        };
        self.finite_z.is_proper
            && (total.is_some_and(|total| total > LARGEST_TOTAL_IN_F32)
                || Side::BOTH.into_iter().any(is_large))
    }
}

impl<T: Float> Layer<T> {
    /// Writes how far down, and then how far up, likely states of the `other` layer move each parameter.
    fn write_extreme_shifts(&self, other: &Self, shifts: &mut [f64]) {
        let (coupled, (down, up)) = (self.layout.coupled, shifts.split_at_mut(self.layout.width));
        with_scratch(2 * other.layout.width + 3 * coupled, |scratch| {
            let (ends, sums) = scratch.split_at_mut(2 * other.layout.width);
            let (ends, sums) = (ends.as_chunks_mut().0, sums.as_chunks_mut().0);
            other.write_likely_ends(ends);
            for panel in self.incoming.panels() {
                for (weights, &[low, high]) in panel.values.chunks_exact(panel.width).zip(&*ends) {
                    for (position, weight) in (panel.first_column..).zip(weights) {
                        let (one, other) = (weight.to_f64() * low, weight.to_f64() * high);
                        let [all_low, all_high, squares] = sums[position];
                        sums[position] =
                            [all_low + one, all_high + other, squares + (one * one).max(other * other)];
                        down[position] += one.min(other);
                        up[position] += one.max(other);
                    }
                }
            }
            // Of very many weights, only those that share a sign act together.
            for (position, &[all_low, all_high, squares]) in sums.iter().enumerate() {
                let chance = DEVIATIONS * f64::sqrt(squares);
                down[position] = down[position].max(all_low.min(all_high).min(-chance));
                up[position] = up[position].min(all_low.max(all_high).max(chance));
            }
        });
    }

    /// The range of each bounded statistic, and the likely values of any other.
    fn write_likely_ends(&self, ends: &mut [[f64; 2]]) {
        with_scratch(3 * self.layout.largest_unit, |scratch| {
            let (eta, moments) = scratch.split_at_mut(self.layout.largest_unit);
            let (means, variances) = moments.split_at_mut(self.layout.largest_unit);
            for unit in &self.layout.units {
                unit.mean(unit.gather(&self.bias, eta), means);
                unit.variances(&eta[..unit.len()], variances);
                for (index, (position, statistic)) in unit.entries().enumerate() {
                    let (Interval(low, high), spread) =
                        (statistic.range, DEVIATIONS * variances[index].sqrt());
                    ends[position] = match unit.family.support {
                        Support::Counts => [0.0, 1.0],
                        _ if (high - low).is_finite() => [low, high],
                        _ => [low.max(means[index] - spread), high.min(means[index] + spread)],
                    };
                }
            }
        });
    }

    /// The size of the units' terms at the biases plus a `shift`, added as their rounding errors add.
    fn terms(&self, shift: &[f64]) -> f64 {
        let moved = |position: usize| shift.get(position).copied().unwrap_or(0.0);
        with_scratch(2 * self.layout.largest_unit, |scratch| {
            let (eta, means) = scratch.split_at_mut(self.layout.largest_unit);
            let sizes = self.layout.units.iter().map(|unit| {
                let eta = unit.gather(&self.bias, eta);
                eta.iter_mut().zip(unit.positions()).for_each(|(eta, position)| *eta += moved(position));
                unit.mean(eta, means);
                let parts = unit
                    .positions()
                    .map(|position| self.bias[position].to_f64().abs() + moved(position).abs());
                parts.zip(&*means).map(|(part, mean)| part * mean.abs()).sum::<f64>()
            });
            // Outside its domain a unit has no mean.
            sizes.filter(|size| !size.is_nan()).map(|size| size * size).sum::<f64>().sqrt()
        })
    }
}

/// The error of code that can only compute in `f32`.
pub fn cancels_in_f32() -> Error {
    let cause = "these parameters have terms so large that scores would cancel in f32";
    Error::new(ErrorKind::Value, cause, "use a model in f64")
}
