//! The kernels of mixtures against scalar sums, at every instruction set.

use efh_runtime::matrix::Rows;
use efh_runtime::numeric::{Draws, Stream, levels, padded};

use super::*;
use crate::kernels::Gram;

fn random(rows: usize, stride: usize, seed: u64) -> Rows<f64> {
    let (mut stream, mut matrix) =
        (Stream::new(seed, [rows as u64, stride as u64, 0]), Rows::new(rows, stride));
    matrix.values_mut().fill_with(|| stream.normal());
    matrix
}

/// The value of one vector of the strips in one row of data.
fn at(strips: &Rows<f64>, row: usize, vector: usize) -> f64 {
    strips.row(row / LANES)[vector * LANES + row % LANES]
}

/// A sum of n terms, each rounded a few times, errs by at most (n + 4) ε Σ|term|.
#[track_caller]
fn assert_is_sum(found: f64, terms: impl Iterator<Item = f64>) {
    let (count, sum, size) =
        terms.fold((4.0, 0.0, 0.0), |(n, sum, size), x| (n + 1.0, sum + x, size + x.abs()));
    assert!((found - sum).abs() <= count * f64::EPSILON * size, "{found} is not {sum}");
}

fn cases() -> impl Iterator<Item = (Level, usize, usize, usize)> {
    let sizes = [(1, 1, 1), (2, 3, 2), (7, 5, 3), (13, 11, 4), (3, 17, 5), (5, 4, 6), (19, 22, 17)];
    levels()
        .into_iter()
        .flat_map(move |level| sizes.map(|(strips, width, count)| (level, strips, width, count)))
}

#[test]
fn polynomials_are_their_terms_sums() {
    for (level, strips, width, count) in cases() {
        let terms: Vec<_> = (0..width).map(|i| Term { factor: i * 3 % width, features: i..width }).collect();
        let pairs: Vec<_> =
            terms.iter().flat_map(|term| term.features.clone().map(|j| (term.factor, j))).collect();
        let (input, before) = (random(strips, width * LANES, 0), random(strips, count * LANES, 1));
        let (matrix, mut out) = (random(pairs.len(), padded(count), 2), before.clone());
        let rows = || matrix.view(0..pairs.len()).iter();
        let packed: Vec<f64> =
            groups(count).flat_map(|group| rows().flat_map(move |row| row[group.clone()].to_vec())).collect();
        add_polynomials(level, &terms, &packed, input.view(0..strips), out.view_mut(0..strips));
        for (row, k) in (0..strips * LANES).flat_map(|row| (0..count).map(move |k| (row, k))) {
            let products =
                pairs.iter().zip(rows()).map(|(&(i, j), c)| c[k] * at(&input, row, i) * at(&input, row, j));
            assert_is_sum(at(&out, row, k), products.chain([at(&before, row, k)]));
        }
    }
}

#[test]
fn products_are_exact() {
    for level in levels() {
        let before = random(3, 5 * LANES, 0);
        let mut after = before.clone();
        set_products(level, &[[1, 1, 0], [1, 4, 3]], after.view_mut(0..3));
        for row in 0..3 * LANES {
            let [_, x, other, _, y] = std::array::from_fn(|vector| at(&before, row, vector));
            assert_eq!(std::array::from_fn(|vector| at(&after, row, vector)), [x * x, x, other, x * y, y]);
        }
    }
}

#[test]
fn shares_are_a_weighted_softmax() {
    for ((level, strips, _, count), spread) in cases().flat_map(|case| [(case, 1.0), (case, 1e3)]) {
        let mut before = random(strips, count * LANES, 0);
        before.values_mut().iter_mut().for_each(|exponent| *exponent *= spread);
        let weights: Vec<f64> = random(strips, LANES, 1).values().iter().map(|x| x.abs()).collect();
        let (mut shares, mut scores) = (before.clone(), vec![0.5; strips * LANES]);
        share_out(level, shares.view_mut(0..strips), &weights, &mut scores);
        for row in 0..strips * LANES {
            let largest = (0..count).map(|k| at(&before, row, k)).fold(f64::MIN, f64::max);
            let power = |k| (at(&before, row, k) - largest).exp();
            let sum: f64 = (0..count).map(power).sum();
            // Each exponential is good to a few ε, and the sum adds at most one for each.
            let tolerance = (count + 8) as f64 * f64::EPSILON;
            assert!((scores[row] - 0.5 - largest - sum.ln()).abs() <= tolerance * (1.0 + largest.abs()));
            for k in 0..count {
                let expected = weights[row] * power(k) / sum;
                assert!(
                    (at(&shares, row, k) - expected).abs()
                        <= tolerance * expected + weights[row] * f64::MIN_POSITIVE
                );
            }
        }
    }
}

#[test]
fn dots_sum_over_the_rows() {
    for (level, strips, width, count) in cases() {
        let (input, weights) = (random(strips, (width + 2) * LANES, 0), random(strips, count * LANES, 1));
        let mut sums = vec![0.25 / LANES as f64; width * count * LANES];
        add_dots(level, input.view(0..strips), 1..width + 1, weights.view(0..strips), &mut sums);
        for (index, sum) in sums.chunks(LANES).map(|lanes| lanes.iter().sum()).enumerate() {
            let product = |row| at(&input, row, 1 + index / count) * at(&weights, row, index % count);
            assert_is_sum(sum, (0..strips * LANES).map(product).chain([0.25]));
        }
    }
}

#[test]
fn a_gram_matrix_sums_the_chosen_rows() {
    for level in levels() {
        for (rows, length) in [(0, 3), (1, 1), (5, 7), (57, 9), (131, 21), (3, 16)] {
            let (cells, origin) = (random(2 * rows, padded(length + 2), 0), random(1, padded(length), 1));
            let chosen: Vec<_> =
                (0..rows).map(|row| (2 * row + row % 2, 0.3 * (row % 5) as f64 + 0.1)).collect();
            let (origin, mut sums) = (&origin.values()[..length], vec![0.25; padded(length).pow(2)]);
            Gram::new(length).add(level, (cells.view(0..2 * rows), 2), origin, &chosen, &mut sums);
            let x = |row, i: usize| cells.row(row)[2 + i] - origin[i];
            for (i, j) in (0..length).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let products = chosen.iter().map(|&(row, weight)| weight * x(row, i) * x(row, j));
                assert_is_sum(sums[i * padded(length) + j], products.chain([0.25]));
            }
        }
    }
}

#[test]
fn decays_keep_their_relative_accuracy_down_to_zero() {
    for level in levels() {
        let mut before: Vec<f64> = (0..1001 * LANES).map(|step| -(step as f64 / 290.0).powi(2)).collect();
        before[1..4].copy_from_slice(&[f64::NAN, f64::NEG_INFINITY, -1e300]);
        let mut after = before.clone();
        on_lines!(level, registers => decays(registers, &mut after));
        assert!(after[0] == 1.0 && after[1].is_nan() && after[2..4] == [0.0; 2]);
        for (x, found) in before.iter().zip(after).skip(4) {
            let slack = if x.exp() < f64::MIN_POSITIVE { f64::MIN_POSITIVE } else { 0.0 };
            assert!(
                (found - x.exp()).abs() <= 2.0 * f64::EPSILON * x.exp() + slack,
                "exp({x}) is not {found}"
            );
        }
    }
}
