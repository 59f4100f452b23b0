//! Kernels with lanes across rows of data, in `f64`.
//!
//! A *strip* is [`LANES`] rows of data, stored as one vector for each of their values. It takes one row of a
//! [`View`].

use std::ops::Range;

use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Real, Vector, decays, on_lanes};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f64x4};

type Lanes<S> = <f64 as Float>::Lanes<S>;

/// The polynomials of a tile, whose sums take twelve of AVX2's sixteen registers.
const GROUP: usize = 6;
/// The strips that meet a term's coefficients while those are in the first-level cache.
const BAND: usize = 6;
/// The strips that take each step of a softmax together.
const RUN: usize = 16;
/// The features of a tile of dot products.
const DOTTED: usize = 3;

/// One feature times a linear combination of a run of features.
#[derive(Clone, Debug)]
pub struct Term {
    pub factor: usize,
    pub features: Range<usize>,
}

/// How `count` polynomials are shared between tiles.
pub fn groups(count: usize) -> impl Iterator<Item = Range<usize>> {
    let groups = count.div_ceil(GROUP);
    (0..groups).map(move |group| group * count / groups..(group + 1) * count / groups)
}

/// Adds to each vector of `out` the value of a polynomial with these terms.
///
/// `coefficients` has a matrix for each of the [`groups`], with a row for each feature of each term.
pub fn add_polynomials(
    level: Level,
    terms: &[Term],
    coefficients: &[f64],
    input: View<f64>,
    out: ViewMut<f64>,
) {
    let count = out.stride / LANES;
    let entries = coefficients.len() / count;
    let bands = input.values.chunks(BAND * input.stride).zip(out.values.chunks_mut(BAND * out.stride));
    for (values, sums) in bands {
        for group in groups(count) {
            let add = match group.len() {
                1 => add_group::<1>,
                2 => add_group::<2>,
                3 => add_group::<3>,
                4 => add_group::<4>,
                5 => add_group::<5>,
                _ => add_group::<GROUP>,
            };
            let own = &coefficients[group.start * entries..group.end * entries];
            let out = ViewMut { values: &mut *sums, stride: out.stride };
            add(level, terms, own, View { values, ..input }, out, group.start);
        }
    }
}

fn add_group<const N: usize>(
    level: Level,
    terms: &[Term],
    coefficients: &[f64],
    input: View<f64>,
    out: ViewMut<f64>,
    first: usize,
) {
    on_lanes!(level, simd => {
        let (strips, mut rest) = (input.rows(), coefficients.as_chunks::<N>().0);
        // Copies, which unlike captured variables stay in registers.
        let (input, stride, out) = (input, out.stride, &mut out.values[first * LANES..]);
        for Term { factor, features: run } in terms.iter().cloned() {
            let own;
            (own, rest) = rest.split_at(run.len());
            for strip in 0..strips {
                let features = input.row(strip).as_chunks::<LANES>().0;
                let mut sums = [Lanes::splat(simd, 0.0); N];
                for (feature, row) in features[run.clone()].iter().zip(own) {
                    let feature = Lanes::load(simd, feature);
                    for index in 0..N {
                        sums[index] = feature.mul_add(Lanes::splat(simd, row[index]), sums[index]);
                    }
                }
                let factor = Lanes::load(simd, &features[factor]);
                let out = out[strip * stride..][..N * LANES].as_chunks_mut().0;
                for index in 0..N {
                    sums[index].mul_add(factor, Lanes::load(simd, &out[index])).store(&mut out[index]);
                }
            }
        }
    });
}

/// Sets feature `[2]` of every strip to the product of features `[0]` and `[1]`, for each of `products`.
pub fn set_products(level: Level, products: &[[usize; 3]], strips: ViewMut<f64>) {
    let (count, stride) = (strips.rows(), strips.stride / LANES);
    on_lanes!(level, simd => for &[left, right, product] in products {
        let mut rest = strips.values.as_chunks_mut::<LANES>().0;
        for _ in 0..count {
            let features;
            (features, rest) = rest.split_at_mut(stride);
            let value = Lanes::load(simd, &features[left]) * Lanes::load(simd, &features[right]);
            value.store(&mut features[product]);
        }
    });
}

/// Adds the log-sum-exp of each row's exponents to its score, and replaces them with shares of its weight.
pub fn share_out(level: Level, exponents: ViewMut<f64>, weights: &[f64], scores: &mut [f64]) {
    let (weights, scores) = (weights.as_chunks::<LANES>().0, scores.as_chunks_mut::<LANES>().0);
    let count = exponents.stride / LANES;
    // Each step is a loop of its own, so that the processor overlaps the strips' long chains of operations.
    let runs = exponents.values.chunks_mut(RUN * exponents.stride).zip(weights.chunks(RUN));
    for ((exponents, weights), scores) in runs.zip(scores.chunks_mut(RUN)) {
        let mut sums = [[0.0; LANES]; RUN];
        on_lanes!(level, simd => for (strip, scores) in exponents.as_chunks_mut().0.chunks_exact_mut(count).zip(&mut *scores) {
            let mut largest = Lanes::load(simd, &strip[0]);
            for exponent in &strip[1..] {
                let exponent = Lanes::load(simd, exponent);
                largest = Lanes::select(largest.below(exponent), exponent, largest);
            }
            for exponent in strip {
                (Lanes::load(simd, exponent) - largest).store(exponent);
            }
            (Lanes::load(simd, scores) + largest).store(scores);
        });
        decays(level, exponents);
        on_lanes!(level, simd => {
            let strips = exponents.as_chunks_mut().0.chunks_exact_mut(count);
            for ((strip, weights), sums) in strips.zip(weights).zip(&mut sums) {
                let mut sum = Lanes::load(simd, &strip[0]);
                for power in &strip[1..] {
                    sum = sum + Lanes::load(simd, power);
                }
                sum.store(sums);
                let scale = Lanes::load(simd, weights) / sum;
                for power in strip {
                    (Lanes::load(simd, power) * scale).store(power);
                }
            }
            for (scores, sums) in scores.iter_mut().zip(&sums) {
                (Lanes::load(simd, scores) + Lanes::load(simd, sums).ln()).store(scores);
            }
        });
    }
}

/// Adds Σ feature × weight over the rows to `sums`, which has a row for each of `features`, and a column for
/// each vector of `weights`.
pub fn add_dots(
    level: Level,
    input: View<f64>,
    features: Range<usize>,
    weights: View<f64>,
    sums: &mut [f64],
) {
    let count = weights.stride / LANES;
    for first in (0..count).step_by(4) {
        let add = match count - first {
            1 => add_dot_tiles::<1>,
            2 => add_dot_tiles::<2>,
            3 => add_dot_tiles::<3>,
            _ => add_dot_tiles::<4>,
        };
        add(level, input, features.clone(), weights, first, sums);
    }
}

// Layer vectors, so that a tile of 3 × 4 fits in the registers.
fn add_dot_tiles<const N: usize>(
    level: Level,
    input: View<f64>,
    features: Range<usize>,
    weights: View<f64>,
    first: usize,
    sums: &mut [f64],
) {
    on_lanes!(level, simd => {
        // Copies, which unlike captured variables stay in registers.
        let (count, first, end) = (weights.stride / LANES, first, features.end);
        let strips = input.values.as_chunks::<4>().0.chunks_exact(input.stride / 4);
        let strips = strips.zip(weights.values.as_chunks::<4>().0.chunks_exact(2 * count));
        for (start, sums) in features.step_by(DOTTED).zip(sums.chunks_mut(DOTTED * count)) {
            // The last tile repeats a feature where it has too few.
            let picked: [usize; DOTTED] = std::array::from_fn(|row| (start + row).min(end - 1));
            let mut tile = [[f64x4::splat(simd, 0.0); N]; DOTTED];
            for (values, weights) in strips.clone() {
                let weights = &weights[2 * first..][..2 * N];
                for half in 0..2 {
                    let mut left = [f64x4::splat(simd, 0.0); DOTTED];
                    for row in 0..DOTTED {
                        left[row] = f64x4::load_array_ref(simd, &values[2 * picked[row] + half]);
                    }
                    for column in 0..N {
                        let right = f64x4::load_array_ref(simd, &weights[2 * column + half]);
                        for row in 0..DOTTED {
                            tile[row][column] = left[row].mul_add(right, tile[row][column]);
                        }
                    }
                }
            }
            let mut totals = [[0.0; N]; DOTTED];
            for row in 0..DOTTED {
                for column in 0..N {
                    totals[row][column] = tile[row][column].reduce_sum();
                }
            }
            for (row, totals) in totals.into_iter().enumerate().take(end - start) {
                sums[row * count + first..][..N].iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
            }
        }
    });
}

#[cfg(test)]
mod tests;
