//! Kernels against scalar sums in `f64`, in both precisions and at every instruction set.

use efh_runtime::contract::Kernel;
use efh_runtime::matrix::definite::*;
use efh_runtime::matrix::{Panels, Rows};
use efh_runtime::numeric::{Draws, Float, LANES, Stream, levels, padded};
use efh_runtime::units::Segment;
use fearless_simd::Level;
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

fn random_rows<T: Float>(rows: usize, stride: usize, (kernel, density): (Kernel, f64), seed: u64) -> Rows<T> {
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

fn random_panels<T: Float>(rows: usize, columns: usize) -> Panels<T> {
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
        check_outer_of(level, &mut Outer::new(rows, &segments, 176, 72), &input, 176, 72);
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
}

#[test]
fn products_of_listed_rows_are_right() {
    for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries))) {
        check_lists::<f32>(level, entries);
        check_lists::<f64>(level, entries);
    }
}

fn check_outer<T: Float>(level: Level, [left_columns, columns]: [usize; 2], entries: (Kernel, f64)) {
    let stride = padded(left_columns) + LANES;
    let mut outer = Outer::<T>::new(101, &whole(left_columns, entries.0), stride, columns);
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
    let operands = Operands { left, weights: &weights, right: right.view(0..rows) };
    outer::prepare(level, outer, 2, operands, [&mut left_sums, &mut right_sums]);
    sum.tiles_mut().for_each(|tile| outer::add(level, outer, left, tile));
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
