//! Kernels against scalar sums in `f64`, in both precisions and at every instruction set.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::definite::*;
use efh_runtime::matrix::{Panels, Rows, View};
use efh_runtime::numeric::{
    Draws, Float, LANES, Level, Line, LineDraws, Real, Stream, levels, line_length, on_lines, padded,
};
use efh_runtime::units::Segment;
use nalgebra::{DMatrix, DVector};

use super::*;

/// Each kernel with the share of entries that are not zero, on both sides of the switch to dense.
const INPUTS: [(Kernel, f64); 10] = [
    (Kernel::Signs, 0.0),
    (Kernel::Signs, 0.4),
    (Kernel::Signs, 1.0),
    (Kernel::Dense, 0.1),
    (Kernel::RowSums, 0.0),
    (Kernel::RowSums, 0.13),
    (Kernel::RowSums, 0.9),
    (Kernel::Sparse, 0.2),
    (Kernel::Sparse, 1.0),
    (Kernel::Dense, 1.0),
];

pub(super) fn random_rows<T: Float>(
    rows: usize,
    stride: usize,
    (kernel, density): (Kernel, f64),
    seed: u64,
) -> Rows<T> {
    let mut stream = Stream::new(seed, [rows as u64, stride as u64, 0]);
    let mut matrix = Rows::new(rows, stride);
    for value in matrix.values_mut() {
        *value = match (kernel, stream.uniform() < density) {
            (Kernel::Signs, false) => -T::ONE,
            (_, false) => T::ZERO,
            (Kernel::RowSums | Kernel::Signs, true) => T::ONE,
            (_, true) => T::from_f64(stream.normal()),
        };
    }
    matrix
}

pub(super) fn random_panels<T: Float>(rows: usize, columns: usize) -> Panels<T> {
    let mut stream = Stream::new(0, [rows as u64, columns as u64, 1]);
    let mut matrix = Panels::new(rows, columns);
    matrix.values_mut().fill_with(|| T::from_f64(stream.normal()));
    matrix
}

/// Recursive summation of n terms errs by at most n ε Σ|term|, the reference's error included.
fn assert_sum<T: Float>(got: T, start: T, terms: impl Iterator<Item = (T, T)>) {
    let terms: Vec<f64> = terms.map(|(a, b)| a.to_f64() * b.to_f64()).chain([start.to_f64()]).collect();
    let bound = terms.len() as f64 * T::EPSILON * terms.iter().map(|term| term.abs()).sum::<f64>();
    let exact: f64 = terms.iter().sum();
    assert!((got.to_f64() - exact).abs() <= bound, "{got}, not {exact}");
}

fn whole(length: usize, kernel: Kernel) -> [Segment; 1] {
    [Segment { positions: 0..length, kernel }]
}

/// Entries past `inner`, which is any number, must be left out.
fn check_product<T: Float>(level: Level, [rows, inner, columns]: [usize; 3], entries: (Kernel, f64)) {
    let input = random_rows::<T>(rows, padded(inner) + LANES, entries, 1);
    let start = random_rows::<T>(rows, columns + LANES, (Kernel::Dense, 1.0), 2);
    let weights = random_panels(padded(inner), columns);
    let product = |batch: std::ops::Range<usize>, kernel| {
        let (mut out, input) = (start.clone(), input.view(batch.clone()));
        product::of_rows(level, input, &whole(inner, kernel), &weights, 0..columns, out.view_mut(batch));
        out
    };
    let out = product(0..rows, entries.0);
    for r in 0..rows {
        for j in 0..columns {
            assert_sum(
                out.row(r)[j],
                start.row(r)[j],
                (0..inner).map(|i| (input.row(r)[i], weights.get(i, j))),
            );
        }
        assert_eq!(out.row(r)[columns..], start.row(r)[columns..]);
        if r < 13 {
            assert_eq!(out.row(r), product(r..r + 1, entries.0).row(r), "alone");
        }
    }
    if entries.0 != Kernel::Signs {
        assert_eq!(out.values(), product(0..rows, Kernel::Dense).values(), "when nothing is known");
    }
}

#[test]
fn products_are_right_and_identical_in_any_kernel_or_batch() {
    let shapes = [
        [0, 8, 8],
        [3, 0, 8],
        [3, 8, 0],
        [1, 64, 16],
        [13, 203, 88],
        [6, 97, 136],
        [131, 5, 24],
        [5, 1091, 16],
    ];
    for shape in shapes.into_iter().chain((1..=8).map(|vectors| [7, 21, vectors * LANES])) {
        for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries)))
        {
            check_product::<f32>(level, shape, entries);
            check_product::<f64>(level, shape, entries);
        }
    }
}

#[test]
fn each_segment_of_a_mixed_row_takes_its_own_kernel() {
    let stretches = [
        (0..3, Kernel::Dense),
        (8..13, Kernel::RowSums),
        (16..85, Kernel::Signs),
        (88..150, Kernel::RowSums),
        (152..171, Kernel::Sparse),
    ];
    let segments =
        Segment::joined(stretches.iter().cloned().map(|(positions, kernel)| Segment { positions, kernel }));
    assert_eq!(segments.iter().map(|segment| segment.positions.end).collect::<Vec<_>>(), [13, 85, 150, 171]);
    let (rows, mut input) = (70, Rows::<f32>::new(70, 176));
    for (positions, kernel) in stretches {
        let entries = random_rows(rows, 176, (kernel, 0.3), 7);
        (0..rows).for_each(|row| {
            input.row_mut(row)[positions.clone()].copy_from_slice(&entries.row(row)[positions.clone()])
        });
    }
    for level in levels() {
        let (weights, mut out) = (random_panels(176, 72), Rows::new(rows, 72));
        product::of_rows(level, input.view(0..rows), &segments, &weights, 0..72, out.view_mut(0..rows));
        for (r, j) in (0..rows).flat_map(|r| (0..72).map(move |j| (r, j))) {
            assert_sum(out.row(r)[j], 0.0, (0..176).map(|i| (input.row(r)[i], weights.get(i, j))));
        }
        check_outer_of(level, &mut Outer::new(rows, &segments, 72), &input, 176, 72);
    }
}

fn check_lists<T: Float>(level: Level, entries: (Kernel, f64)) {
    let (weights, input) = (random_panels::<T>(40, 72), random_rows::<T>(5, 40, entries, 3));
    let (mut lists, mut out) = (Nonzeros::with_capacity(2, 10), Rows::new(5, 72));
    for row in input.view(0..5).iter() {
        (0..37).zip(row).filter(|(_, value)| **value != T::ZERO).for_each(|(i, &value)| lists.push(i, value));
        lists.end_row();
    }
    product::of_lists(level, &lists, &weights, out.view_mut(0..5));
    for (r, j) in (0..5).flat_map(|r| (0..72).map(move |j| (r, j))) {
        assert_sum(out.row(r)[j], T::ZERO, (0..37).map(|i| (input.row(r)[i], weights.get(i, j))));
    }
    let mut sums = weights.clone();
    for tile in sums.tiles_mut() {
        scatter(
            level,
            lists.entries(),
            View { values: &out.values()[tile.first_column..], stride: 72 },
            tile,
        );
    }
    for (i, j) in (0..37).flat_map(|i| (0..72).map(move |j| (i, j))) {
        assert_sum(sums.get(i, j), weights.get(i, j), (0..5).map(|r| (input.row(r)[i], out.row(r)[j])));
    }
}

#[test]
fn products_of_listed_rows_are_right() {
    for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries))) {
        check_lists::<f32>(level, entries);
        check_lists::<f64>(level, entries);
    }
}

#[test]
fn codes_pick_their_rows_of_a_table() {
    for (level, columns) in
        levels().into_iter().flat_map(|level| [8, 16, 24, 72].map(|columns| (level, columns)))
    {
        let (table, codes) =
            (random_panels::<f64>(24, columns), Vec::from_iter((0..15_u32).map(|place| place * place % 23)));
        let (bias, mut out, mut sums) =
            (random_rows(1, columns, (Kernel::Dense, 1.0), 3), Rows::new(5, columns), table.clone());
        let weights = [1.0, -0.5, 2.0, 0.0, 4.0];
        add_coded(level, (&codes, 3), (&table, bias.row(0)), out.view_mut(0..5));
        scatter_coded(level, (&codes, 3), (out.view(0..5), &weights), &mut sums);
        for j in 0..columns {
            for (r, codes) in codes.chunks(3).enumerate() {
                assert_sum(
                    out.row(r)[j],
                    bias.row(0)[j],
                    codes.iter().map(|&code| (1.0, table.get(code as usize, j))),
                );
            }
            for i in 0..24 {
                let rows = (0..15).filter(|&place| codes[place] as usize == i).map(|place| place / 3);
                assert_sum(sums.get(i, j), table.get(i, j), rows.map(|r| (weights[r], out.row(r)[j])));
            }
        }
    }
}

#[test]
fn each_row_gets_its_softmax() {
    for (level, count) in levels().into_iter().flat_map(|level| [1, 5, 8, 16, 27].map(|count| (level, count)))
    {
        let mut exponents = random_rows::<f64>(19, padded(count) + LANES, (Kernel::Dense, 1.0), 9);
        exponents.values_mut().iter_mut().for_each(|exponent| *exponent = 5.0 * *exponent - 900.0);
        let (mut shares, mut scores) = (exponents.clone(), [900.0; 19]);
        softmax_rows(level, (exponents.view(0..19), count), shares.view_mut(0..19), &mut scores);
        for (r, score) in scores.into_iter().enumerate() {
            let powers =
                Vec::from_iter(exponents.row(r)[..count].iter().map(|exponent| (exponent + 900.0).exp()));
            let sum: f64 = powers.iter().sum();
            assert!(
                (score - sum.ln()).abs() < 1e-13 && shares.row(r)[count..].iter().all(|&share| share == 0.0)
            );
            assert!(
                powers
                    .iter()
                    .zip(shares.row(r))
                    .all(|(power, share)| (share * sum / power - 1.0).abs() < 1e-14)
            );
        }
    }
}

#[test]
fn bits_have_the_means_the_log_partition_and_the_draws_of_their_definition() {
    for (level, units) in levels().into_iter().flat_map(|level| [3, 16, 72, 2101].map(|units| (level, units)))
    {
        let (mut stream, mut eta) = (Stream::new(0, [units as u64; 3]), vec![0.0_f32; padded(units)]);
        eta[..units].fill_with(|| (stream.normal() * stream.normal().exp()) as f32);
        eta[..2].copy_from_slice(&[300.0, -300.0]);
        let (mut means, mut drawn, mut uniforms) =
            (eta.clone(), eta.clone(), vec![0.0; units.next_multiple_of(16)]);
        let found = on_lines!(level, registers => {
            let mut replay = LineDraws::new(registers, &stream);
            uniforms.chunks_mut(16).for_each(|line| replay.uniform::<f32>(registers).store(line));
            bits::means(registers, &eta, &mut means);
            bits::draw(registers, &eta, &mut stream, &mut drawn);
            bits::log_partition(registers, &eta, units)
        });
        let (exact, epsilon) =
            (eta[..units].iter().map(|&eta| f64::from(eta).softplus()).sum::<f64>(), f64::from(f32::EPSILON));
        // A lane adds or multiplies up to 120 terms, whose rounding is as good as random.
        assert!((found - exact).abs() < 8.0 * epsilon * (exact + 16.0), "{found}, not {exact}");
        for unit in 0..units {
            let (mean, uniform) = (f64::from(eta[unit]).sigmoid(), f64::from(uniforms[unit]));
            assert!((f64::from(means[unit]) - mean).abs() <= 4.0 * epsilon * mean + 1e-34);
            assert!(
                drawn[unit] == f32::from(uniform < mean) || (uniform - mean).abs() < 4.0 * epsilon * mean
            );
        }
    }
}

/// By Dvoretzky, Kiefer and Wolfowitz's inequality, a uniform sample strays so far with a chance of 2e⁻¹⁸.
fn check_uniforms<T: Float>(level: Level) -> Vec<f64> {
    let mut values = vec![T::ZERO; 1 << 16];
    on_lines!(level, registers => {
        let mut draws = LineDraws::new(registers, &Stream::new(2, [0; 3]));
        values.chunks_mut(line_length::<T>()).for_each(|line| draws.uniform::<T>(registers).store(line));
    });
    let mut values = Vec::from_iter(values.into_iter().map(T::to_f64));
    values.sort_by(f64::total_cmp);
    assert!(values[0] > 0.0 && values[values.len() - 1] < 1.0);
    assert!(
        values.iter().enumerate().all(|(rank, value)| (value - rank as f64 / 65536.0).abs() < 3.0 / 256.0)
    );
    values
}

#[test]
fn uniforms_in_lines_are_uniform_and_alike_at_every_level() {
    for (check, epsilon) in
        [(check_uniforms::<f32> as fn(_) -> _, f32::EPSILON.into()), (check_uniforms::<f64>, 0.0)]
    {
        let best = check(Level::best());
        assert!(levels().into_iter().all(|level| {
            check(level).iter().zip(&best).all(|(own, best)| (own - best).abs() <= epsilon * best)
        }));
    }
}

fn check_outer<T: Float>(level: Level, [left_columns, columns]: [usize; 2], entries: (Kernel, f64)) {
    let stride = padded(left_columns) + LANES;
    let mut outer = Outer::<T>::new(101, &whole(left_columns, entries.0), columns);
    // Shorter batches follow longer ones, whose remains must not leak in.
    for rows in [101, 16, 3, 0] {
        check_outer_of(level, &mut outer, &random_rows::<T>(rows, stride, entries, 4), left_columns, columns);
    }
}

fn check_outer_of<T: Float>(
    level: Level,
    outer: &mut Outer<T>,
    left: &Rows<T>,
    left_columns: usize,
    columns: usize,
) {
    let (rows, left) = (left.rows(), left.view(0..left.rows()));
    let right = random_rows::<T>(rows, columns + LANES, (Kernel::Dense, 1.0), 5);
    // Powers of two, so that weighting is exact.
    let weights: Vec<_> = (0..rows).map(|row| T::from_f64([1.0, -0.5, 2.0][row % 3])).collect();
    let start = random_panels::<T>(padded(left_columns), columns);
    let (mut sum, mut left_sums, mut right_sums) =
        (start.clone(), vec![T::ONE; left.stride], vec![T::ONE; columns + LANES]);
    let operands = Operands { left, weights: &weights, right: right.view(0..rows), is_narrow: false };
    outer.prepare(level, 2, operands, [&mut left_sums, &mut right_sums]);
    sum_columns(level, left, padded(left_columns), &weights, &mut left_sums[padded(left_columns)..]);
    sum.tiles_mut().for_each(|tile| outer.add_to(level, left, tile));
    for (i, j) in (0..sum.rows()).flat_map(|i| (0..columns).map(move |j| (i, j))) {
        let terms =
            (0..rows).filter(|_| i < left_columns).map(|r| (left.row(r)[i], weights[r] * right.row(r)[j]));
        assert_sum(sum.get(i, j), start.get(i, j), terms);
    }
    for (sums, matrix) in [(left_sums, left), (right_sums, operands.right)] {
        for (column, sum) in sums.into_iter().enumerate() {
            assert_sum(sum, T::ZERO, (0..rows).map(|r| (weights[r], matrix.row(r)[column])));
        }
    }
}

#[test]
fn outer_products_are_right() {
    for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries))) {
        for shape in [[0, 8], [1, 8], [21, 88], [16, 32], [139, 16]] {
            check_outer::<f32>(level, shape, entries);
            check_outer::<f64>(level, shape, entries);
        }
    }
}

fn check_transpose<T: Float>(level: Level, rows: usize, columns: usize) {
    let (from, mut to) = (random_panels::<T>(rows, columns), Panels::new(columns, rows));
    transpose::of_panels(level, 2, &from, &mut to);
    assert!((0..rows).all(|i| (0..columns).all(|j| from.get(i, j) == to.get(j, i))));
}

#[test]
fn transposes_move_every_element() {
    for level in levels() {
        for (rows, columns) in [(0, 8), (8, 8), (64, 16), (136, 88)] {
            check_transpose::<f32>(level, rows, columns);
            check_transpose::<f64>(level, rows, columns);
        }
    }
}

fn check_blend<T: Float>(level: Level) {
    let start = random_rows::<T>(3, 24, (Kernel::Dense, 1.0), 8);
    let (base, mut rows) = (&start.row(1)[..19], start.clone());
    blend::of_rows(level, rows.view_mut(0..3), base, 0.25);
    for row in 0..3 {
        for (column, &base) in base.iter().enumerate() {
            let terms = [(T::from_f64(0.25), start.row(row)[column]), (T::from_f64(0.75), base)];
            assert_sum(rows.row(row)[column], T::ZERO, terms.into_iter());
        }
        assert_eq!(rows.row(row)[19..], start.row(row)[19..]);
    }
}

#[test]
fn blends_lie_on_the_line() {
    for level in levels() {
        check_blend::<f32>(level);
        check_blend::<f64>(level);
    }
}

#[test]
fn storage_and_its_clones_start_on_cache_lines() {
    for rows in 1..20 {
        let (matrix, panels) = (Rows::<f32>::new(rows, 8), Panels::<f64>::new(8 * rows, 40));
        let (matrix_copy, panels_copy) = (matrix.clone(), panels.clone());
        assert!([&matrix, &matrix_copy].iter().all(|rows| rows.values().as_ptr().addr() % 64 == 0));
        assert!(
            panels.panels().chain(panels_copy.panels()).all(|panel| panel.values.as_ptr().addr() % 64 == 0)
        );
    }
}

#[test]
fn factorisations_agree_with_nalgebra() {
    let mut stream = Stream::new(6, [0; 3]);
    for n in [0, 1, 2, 5, 19] {
        let root = DMatrix::from_fn(n, n, |_, _| stream.normal());
        let matrix = &root * root.transpose() + DMatrix::identity(n, n);
        let b = DVector::from_fn(n, |_, _| stream.normal());
        let reference = matrix.clone().cholesky().unwrap();
        let mut factor = matrix.as_slice().to_vec();
        assert!(cholesky(&mut factor, n));
        assert!((DMatrix::from_row_slice(n, n, &factor) - reference.l()).norm() < 1e-12);
        assert!((ln_det(&factor, n) - matrix.determinant().ln()).abs() < 1e-11);
        let mut x = b.clone();
        solve(&factor, n, x.as_mut_slice());
        assert!((&matrix * x - &b).norm() < 1e-12);
        let mut inverse = DMatrix::from_element(n, n, f64::NAN);
        invert(&factor, n, inverse.as_mut_slice());
        assert!((&matrix * &inverse - DMatrix::identity(n, n)).norm() < 1e-12);
        assert_eq!(inverse, inverse.transpose());
    }
}

#[test]
fn cholesky_refuses_what_is_not_positive_definite() {
    for (corner, last) in [(2.0, 1.0), (1.0, 1.0), (f64::NAN, 1.0), (0.0, f64::INFINITY), (0.0, -1.0)] {
        assert!(!cholesky(&mut [1.0, corner, corner, last], 2));
    }
}
