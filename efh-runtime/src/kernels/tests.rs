//! Kernels against scalar sums in `f64`, in both precisions and at every instruction set.

use fearless_simd::Level;
use nalgebra::{DMatrix, DVector};

use super::definite::*;
use super::product::multiply_at;
use super::*;
use crate::contract::Kernel;
use crate::numeric::{Draws, Float, LANES, Stream, levels, padded};

/// Each kernel with the share of entries that are not zero, on both sides of the switch to dense.
const INPUTS: [(Kernel, f64); 6] = [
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
        if stream.uniform() < density {
            *value = if kernel == Kernel::RowSums { T::ONE } else { T::from_f64(stream.normal()) };
        }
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

fn check_product<T: Float>(level: Level, [rows, inner, columns]: [usize; 3], entries: (Kernel, f64)) {
    let input = random_rows::<T>(rows, inner + LANES, entries, 1);
    let start = random_rows::<T>(rows, columns + LANES, (Kernel::Dense, 1.0), 2);
    let weights = random_panels(inner, columns);
    let product = |batch: std::ops::Range<usize>, kernel, room| {
        let (mut out, mut scratch) = (start.clone(), Nonzeros::for_batch(room, inner, kernel));
        multiply_at(level, input.view(batch.clone()), kernel, &weights, &mut scratch, out.view_mut(batch));
        out
    };
    let out = product(0..rows, entries.0, rows);
    for r in 0..rows {
        for j in 0..columns {
            assert_sum(
                out.row(r)[j],
                start.row(r)[j],
                (0..inner).map(|i| (input.row(r)[i], weights.get(i, j))),
            );
        }
        assert_eq!(out.row(r)[columns..], start.row(r)[columns..]);
        assert_eq!(out.row(r), product(r..r + 1, entries.0, 1).row(r), "alone");
    }
    assert_eq!(out.values(), product(0..rows, Kernel::Dense, 0).values(), "by the dense kernel");
    assert_eq!(out.values(), product(0..rows, entries.0, 1).values(), "with too little scratch");
}

#[test]
fn products_are_right_and_identical_in_any_kernel_or_batch() {
    let shapes = [[0, 8, 8], [3, 0, 8], [3, 8, 0], [1, 64, 16], [13, 200, 88], [6, 96, 136]];
    for shape in shapes.into_iter().chain((1..=8).map(|vectors| [7, 24, vectors * LANES])) {
        for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries)))
        {
            check_product::<f32>(level, shape, entries);
            check_product::<f64>(level, shape, entries);
        }
    }
}

#[test]
fn pushed_rows_multiply_like_dense_ones() {
    let weights = random_panels::<f32>(40, 72);
    let mut lists = Nonzeros::with_capacity(2, 10);
    for entries in INPUTS {
        let input = random_rows::<f32>(5, 40, entries, 3);
        lists.clear();
        for row in input.view(0..5).iter() {
            (0..).zip(row).filter(|(_, value)| **value != 0.0).for_each(|(i, &value)| lists.push(i, value));
            lists.end_row();
        }
        let (mut sparse, mut dense) = (Rows::new(5, 72), Rows::new(5, 72));
        multiply_sparse(&lists, &weights, sparse.view_mut(0..5));
        multiply(input.view(0..5), Kernel::Dense, &weights, &mut lists, dense.view_mut(0..5));
        assert_eq!(sparse.values(), dense.values());
    }
}

fn check_outer<T: Float>(level: Level, [left_columns, columns]: [usize; 2], entries: (Kernel, f64)) {
    let mut outer = Outer::<T>::new(101, left_columns, entries.0);
    let mut scratch = outer.scratch();
    // Shorter batches follow longer ones, whose remains must not leak in.
    for rows in [101, 16, 3, 0] {
        let left = random_rows::<T>(rows, padded(left_columns) + LANES, entries, 4);
        let right = random_rows::<T>(rows, columns + LANES, (Kernel::Dense, 1.0), 5);
        let start = random_panels::<T>(padded(left_columns), columns);
        let mut sum = start.clone();
        outer.prepare_at(level, left.view(0..rows));
        for panel in sum.panels_mut() {
            outer.add_to_at(level, right.view(0..rows), &mut scratch, panel);
        }
        for (i, j) in (0..sum.rows()).flat_map(|i| (0..columns).map(move |j| (i, j))) {
            let terms = (0..rows).filter(|_| i < left_columns).map(|r| (left.row(r)[i], right.row(r)[j]));
            assert_sum(sum.get(i, j), start.get(i, j), terms);
        }
    }
}

#[test]
fn outer_products_are_right() {
    for (level, entries) in levels().into_iter().flat_map(|level| INPUTS.map(|entries| (level, entries))) {
        for shape in [[0, 8], [1, 8], [21, 88], [16, 32]] {
            check_outer::<f32>(level, shape, entries);
            check_outer::<f64>(level, shape, entries);
        }
    }
}

fn check_transpose<T: Float>(level: Level, rows: usize, columns: usize) {
    let (from, mut to) = (random_panels::<T>(rows, columns), Panels::new(columns, rows));
    (T::kernels().transpose_panels)(level, &from, &mut to);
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
