//! The softmax of each row of a matrix, with lanes along the row.

use efh_runtime::matrix::{View, ViewMut};
use efh_runtime::numeric::{Float, LANES, Level, Line, Real, Registers, Vector, decays, on_lines};

use super::strips::load;

type Lanes<S> = <f64 as Float>::Lanes<S>;

/// Writes the softmax of the first `count` exponents of each row, and zeros after it. Adds their log-sum-exp to its score.
pub fn softmax_rows(
    level: Level,
    (exponents, count): (View<f64>, usize),
    shares: ViewMut<f64>,
    scores: &mut [f64],
) {
    let (stride, last) = (shares.stride / LANES, (count - 1) / LANES);
    let mask: [f64; LANES] =
        std::array::from_fn(|lane| if last * LANES + lane < count { 0.0 } else { f64::NEG_INFINITY });
    on_lines!(level, registers => {
        let (simd, mut lanes) = (registers.simd(), [0.0; LANES]);
        let rows = exponents.iter().zip(shares.values.as_chunks_mut::<LANES>().0.chunks_exact_mut(stride));
        for ((exponents, shares), score) in rows.zip(&mut *scores) {
            let (whole, end) = (&exponents.as_chunks::<LANES>().0[..last], &exponents.as_chunks::<LANES>().0[last]);
            let end = load(registers, end) + load(registers, &mask);
            let mut largest = end;
            for exponents in whole {
                largest = load(registers, exponents).max(largest);
            }
            largest.store(&mut lanes);
            let largest = Lanes::load(simd, &lanes).largest();
            let shift = load(registers, &[largest; LANES]);
            for (exponents, shares) in whole.iter().zip(&mut *shares) {
                (load(registers, exponents) - shift).store(shares);
            }
            (end - shift).store(&mut shares[last]);
            shares[last + 1..].fill([f64::NEG_INFINITY; LANES]);
            *score += largest;
        }
        decays(registers, shares.values);
        for (rows, scores) in shares.values.as_chunks_mut::<LANES>().0.chunks_mut(LANES * stride).zip(scores.chunks_mut(LANES)) {
            let mut sums = [1.0; LANES];
            for (shares, sum) in rows.chunks_exact_mut(stride).zip(&mut sums) {
                let mut line = load(registers, &shares[0]);
                for shares in &shares[1..] {
                    line = line + load(registers, shares);
                }
                line.store(&mut lanes);
                *sum = Lanes::load(simd, &lanes).sum();
                let factor = load(registers, &[1.0 / *sum; LANES]);
                for shares in shares {
                    (load(registers, shares) * factor).store(shares);
                }
            }
            scores.iter_mut().zip(Lanes::load(simd, &sums).ln().to_array()).for_each(|(score, log_sum)| *score += log_sum);
        }
    });
}
