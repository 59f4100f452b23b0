//! Kernels with lanes across rows of data, in `f64`.
//!
//! A *strip* is [`LANES`] rows of data, stored as one vector for each of their values. It takes one row of a
//! [`View`].

use std::ops::Range;

use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, Line, Real, Registers, Vector, decays, on_lines};

type Lanes<S> = <f64 as Float>::Lanes<S>;

/// The polynomials of a tile, whose sums take three quarters of the registers: for one strip or, with AVX-512, for four.
const GROUP: usize = 6;
/// The strips that meet a term's coefficients while those are in the first-level cache.
const BAND: usize = 8;
/// The strips that take each step of a softmax together.
const RUN: usize = 16;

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
    on_lines!(level, registers => {
        let (strips, mut rest) = (input.rows(), coefficients.as_chunks::<N>().0);
        // Copies, which unlike captured variables stay in registers.
        let (input, stride, out) = (input, out.stride, &mut out.values[first * LANES..]);
        for term in terms {
            let (own, mut strip);
            ((own, rest), strip) = (rest.split_at(term.features.len()), 0);
            while is_roomy(registers) && strip + 4 <= strips {
                add_term::<_, N, 4>(registers, (term, own), input, strip, (out, stride));
                strip += 4;
            }
            for strip in strip..strips {
                add_term::<_, N, 1>(registers, (term, own), input, strip, (out, stride));
            }
        }
    });
}

#[inline(always)]
pub(super) fn is_roomy<R: Registers>(_: R) -> bool {
    R::LINES >= 32
}

/// Adds one term of `N` polynomials, for `M` strips from the `first`.
#[inline(always)]
fn add_term<R: Registers, const N: usize, const M: usize>(
    registers: R,
    (term, coefficients): (&Term, &[[f64; N]]),
    input: View<f64>,
    first: usize,
    (out, stride): (&mut [f64], usize),
) {
    let (zero, mut features) = (R::Double::splat(registers, 0.0), [&[][..]; M]);
    for strip in 0..M {
        features[strip] =
            &input.row(first + strip).as_chunks::<LANES>().0[term.features.start..][..coefficients.len()];
    }
    let mut sums = [[zero; N]; M];
    for step in 0..coefficients.len() {
        let mut values = [zero; M];
        for strip in 0..M {
            values[strip] = R::Double::load(registers, &features[strip][step]);
        }
        for index in 0..N {
            let coefficient = R::Double::splat(registers, coefficients[step][index]);
            for strip in 0..M {
                sums[strip][index] = values[strip].mul_add(coefficient, sums[strip][index]);
            }
        }
    }
    for strip in 0..M {
        let factor =
            R::Double::load(registers, &input.row(first + strip).as_chunks::<LANES>().0[term.factor]);
        let out = out[(first + strip) * stride..][..N * LANES].as_chunks_mut::<LANES>().0;
        for index in 0..N {
            sums[strip][index]
                .mul_add(factor, R::Double::load(registers, &out[index]))
                .store(&mut out[index]);
        }
    }
}

/// Sets feature `[2]` of every strip to the product of features `[0]` and `[1]`, for each of `products`.
pub fn set_products(level: Level, products: &[[usize; 3]], strips: ViewMut<f64>) {
    on_lines!(level, registers => for features in strips.values.as_chunks_mut::<LANES>().0.chunks_exact_mut(strips.stride / LANES) {
        for &[left, right, product] in products {
            (load(registers, &features[left]) * load(registers, &features[right])).store(&mut features[product]);
        }
    });
}

#[inline(always)]
pub(super) fn load<R: Registers>(registers: R, values: &[f64; LANES]) -> R::Double {
    R::Double::load(registers, values)
}

/// Adds the log-sum-exp of each row's exponents to its score, and replaces them with shares of its weight.
pub fn share_out(level: Level, exponents: ViewMut<f64>, weights: &[f64], scores: &mut [f64]) {
    let (weights, scores) = (weights.as_chunks::<LANES>().0, scores.as_chunks_mut::<LANES>().0);
    let count = exponents.stride / LANES;
    // Each step is a loop of its own, so that the processor overlaps the strips' long chains of operations.
    let runs = exponents.values.chunks_mut(RUN * exponents.stride).zip(weights.chunks(RUN));
    on_lines!(level, registers => for ((exponents, weights), scores) in runs.zip(scores.chunks_mut(RUN)) {
        let mut sums = [[0.0; LANES]; RUN];
        for (strip, scores) in exponents.as_chunks_mut().0.chunks_exact_mut(count).zip(&mut *scores) {
            let mut largest = load(registers, &strip[0]);
            for exponent in &strip[1..] {
                largest = load(registers, exponent).max(largest);
            }
            for exponent in strip {
                (load(registers, exponent) - largest).store(exponent);
            }
            (load(registers, scores) + largest).store(scores);
        }
        decays(registers, exponents);
        let strips = exponents.as_chunks_mut().0.chunks_exact_mut(count);
        for ((strip, weights), sums) in strips.zip(weights).zip(&mut sums) {
            let mut sum = load(registers, &strip[0]);
            for power in &strip[1..] {
                sum = sum + load(registers, power);
            }
            sum.store(sums);
            let scale = load(registers, weights) / sum;
            for power in strip {
                (load(registers, power) * scale).store(power);
            }
        }
        for (scores, sums) in scores.iter_mut().zip(&sums) {
            (Lanes::load(registers.simd(), scores) + Lanes::load(registers.simd(), sums).ln()).store(scores);
        }
    });
}

/// Adds feature × weight to `sums`, which has a row for each of `features`, and in it a vector for each vector of
/// `weights`. The lanes of those add up to the sum over the rows.
pub fn add_dots(
    level: Level,
    input: View<f64>,
    features: Range<usize>,
    weights: View<f64>,
    sums: &mut [f64],
) {
    let (count, mut first) = (weights.stride / LANES, 0);
    while first < count {
        let add = match count - first {
            4.. if level.is_wide() => add_dot_tiles::<5, 4>,
            2.. => add_dot_tiles::<3, 2>,
            _ => add_dot_tiles::<6, 1>,
        };
        first += add(level, input, features.clone(), weights, first, sums);
    }
}

/// Takes `N` weightings from the `first`, for `M` features at a time, and returns `N`.
fn add_dot_tiles<const M: usize, const N: usize>(
    level: Level,
    input: View<f64>,
    features: Range<usize>,
    weights: View<f64>,
    first: usize,
    sums: &mut [f64],
) -> usize {
    on_lines!(level, registers => {
        // Copies, which unlike captured variables stay in registers.
        let (count, first, end, zero) = (weights.stride / LANES, first, features.end, load(registers, &[0.0; LANES]));
        let strips = input.values.as_chunks::<LANES>().0.chunks_exact(input.stride / LANES);
        let strips = strips.zip(weights.values.as_chunks::<LANES>().0.chunks_exact(count));
        for (start, sums) in features.step_by(M).zip(sums.as_chunks_mut::<LANES>().0.chunks_mut(M * count)) {
            // The last tile repeats a feature where it has too few.
            let picked: [usize; M] = std::array::from_fn(|row| (start + row).min(end - 1));
            let mut tile = [[zero; N]; M];
            for (values, weights) in strips.clone() {
                let weights = &weights[first..][..N];
                for row in 0..M {
                    let left = load(registers, &values[picked[row]]);
                    for column in 0..N {
                        tile[row][column] = left.mul_add(load(registers, &weights[column]), tile[row][column]);
                    }
                }
            }
            for row in 0..M {
                for column in (0..N).filter(|_| start + row < end) {
                    let sum = &mut sums[row * count + first + column];
                    (load(registers, sum) + tile[row][column]).store(sum);
                }
            }
        }
    });
    N
}

#[cfg(test)]
mod tests;
