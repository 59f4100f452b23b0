//! Narrow products against sums in `f64`, at every instruction set.

use efh_runtime::matrix::Rows;
use efh_runtime::numeric::levels;
use efh_runtime::units::Segment;

use super::*;
use crate::kernels::tests::{random_panels, random_rows};
use crate::kernels::{Operands, Outer};

fn scaled(sizes: [usize; 2], change: impl Fn(f32) -> f32) -> Panels<f32> {
    let mut w = random_panels(sizes[0], sizes[1]);
    w.values_mut().iter_mut().for_each(|weight| *weight = change(*weight));
    w
}

fn product(level: Level, rounded: &Rounded, side: Side, states: &Rows<f32>) -> Rows<f32> {
    let (rows, mut out) = (0..states.rows(), Rows::new(states.rows(), rounded.sizes[side as usize]));
    let outputs = 0..out.stride();
    rounded.multiply(
        level,
        side,
        (states.view(rows.clone()), 0..states.stride()),
        (out.view_mut(rows), outputs),
    );
    out
}

/// The rounded W, as the products of `side` see it.
fn read(level: Level, rounded: &Rounded, side: Side) -> Rows<f32> {
    let size = rounded.sizes[side.other() as usize];
    let mut identity = Rows::new(size, size);
    (0..size).for_each(|unit| identity.row_mut(unit)[unit] = 1.0);
    product(level, rounded, side, &identity)
}

#[test]
fn both_directions_sum_the_same_rounded_weights() {
    for (sizes, size) in [([8, 8], 1.0), ([56, 200], 1e-4), ([392, 72], 0.1), ([208, 136], 3.0)] {
        // Equal weights of either sign make the largest sums.
        for w in [scaled(sizes, |weight| size * weight), scaled(sizes, |_| size), scaled(sizes, |_| -size)] {
            let (mut rounded, coarsest) =
                (Rounded::new(sizes), COARSEST / (sizes[0].max(sizes[1]) as f32).sqrt());
            assert!(rounded.set(Level::best(), 2, &w));
            let forward = read(Level::best(), &rounded, Side::Hidden);
            for level in levels() {
                assert!(rounded.set(level, 1, &w));
                let (own, backward) =
                    (read(level, &rounded, Side::Hidden), read(level, &rounded, Side::Visible));
                assert_eq!(own.values(), forward.values());
                for (i, j) in (0..sizes[0]).flat_map(|i| (0..sizes[1]).map(move |j| (i, j))) {
                    assert!(
                        forward.row(i)[j] == backward.row(j)[i]
                            && (forward.row(i)[j] - w.get(i, j)).abs() <= coarsest.min(0.02 * size)
                    );
                }
                for (side, weights, density) in
                    [(Side::Hidden, &own, 0.05), (Side::Hidden, &own, 1.0), (Side::Visible, &backward, 0.5)]
                {
                    let states = random_rows(131, weights.rows(), (Kernel::RowSums, density), 1);
                    let out = product(level, &rounded, side, &states);
                    for (r, j) in (0..131).step_by(5).flat_map(|r| (0..out.stride()).map(move |j| (r, j))) {
                        let terms = || {
                            states.row(r).iter().enumerate().map(|(i, x)| f64::from(x * weights.row(i)[j]))
                        };
                        assert!(
                            (f64::from(out.row(r)[j]) - terms().sum::<f64>()).abs()
                                <= 1e-5 * terms().map(f64::abs).sum::<f64>()
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn weights_that_rounding_would_change_too_much_are_declined() {
    for (level, weight) in levels()
        .into_iter()
        .flat_map(|level| [100.0, -100.0, f32::INFINITY, f32::NAN].map(|weight| (level, weight)))
    {
        let mut w = scaled([200, 64], |weight| 0.01 * weight);
        w.set(197, 3, weight);
        assert!(!Rounded::new([200, 64]).set(level, 2, &w));
    }
}

/// Each weight is a fraction of a quantum here, so rounding to the nearest would lose all of the field of 10.
#[test]
fn a_hundred_thousand_tiny_weights_add_up_beside_large_ones() {
    let (sizes, mut states) = ([100_000, 64], Rows::new(1, 100_000));
    let (mut w, mut rounded) = (scaled(sizes, |_| 1e-4), Rounded::new(sizes));
    (0..sizes[0]).step_by(SIDE).for_each(|i| w.set(i, 0, 0.5));
    states.values_mut().fill(1.0);
    for level in levels() {
        assert!(rounded.set(level, 1, &w));
        let fields = product(level, &rounded, Side::Hidden, &states);
        // Five times the standard deviation that `COARSEST` allows.
        assert!(fields.row(0)[1..].iter().all(|field| (field - 10.0).abs() < 0.125), "{:?}", fields.row(0));
    }
}

/// A term errs by a quantum at most, with a mean of zero and a standard deviation of at most half of one.
#[test]
fn a_narrow_outer_product_is_right_on_average() {
    for (level, rows) in levels().into_iter().flat_map(|level| [300, 252, 37].map(|rows| (level, rows))) {
        let (left, right) = (
            random_rows::<f32>(rows, 136, (Kernel::RowSums, 0.4), 1),
            random_rows(rows, 88, (Kernel::Dense, 1.0), 2),
        );
        let (mut outer, mut sums) = (
            Outer::new(300, &[Segment { positions: 8..136, kernel: Kernel::RowSums }], 88),
            Panels::new(136, 88),
        );
        let operands = Operands {
            left: left.view(0..rows),
            weights: &vec![0.5; rows],
            right: right.view(0..rows),
            is_narrow: true,
        };
        outer.prepare(level, 2, operands, [&mut [0.0; 136], &mut [0.0; 88]]);
        sums.tiles_mut().for_each(|tile| outer.add_to(level, operands.left, tile));
        let deviation =
            0.5 * 0.5 * Digest::default().with(right.values()).largest() / 1021.0 * (rows as f32).sqrt();
        let error = |i: usize, j: usize| {
            sums.get(i, j)
                - (0..rows).filter(|_| i >= 8).map(|r| 0.5 * left.row(r)[i] * right.row(r)[j]).sum::<f32>()
        };
        for i in 0..136 {
            let errors = Vec::from_iter((0..88).map(|j| error(i, j)));
            assert!(
                errors.iter().all(|error| error.abs() < 5.0 * deviation)
                    && errors.iter().sum::<f32>().abs() < 5.0 * deviation * 88_f32.sqrt()
            );
        }
    }
}

/// A unit that is always on keeps the largest term the same in every batch.
#[test]
fn the_errors_of_one_batch_are_not_those_of_the_next() {
    let (level, left, batches) = (Level::best(), random_rows::<f32>(1, 8, (Kernel::RowSums, 1.0), 1), 400);
    let (mut outer, mut sums) =
        (Outer::new(1, &[Segment { positions: 0..8, kernel: Kernel::RowSums }], 8), Panels::new(8, 8));
    for batch in 0..batches {
        let right = [1.0, 0.3, 0.7, 0.11, 0.57, 0.93, 0.21, batch as f32 / 1000.0];
        let operands =
            Operands { left: left.view(0..1), weights: &[1.0], right: View::single(&right), is_narrow: true };
        outer.prepare(level, 1, operands, [&mut [0.0; 8], &mut [0.0; 8]]);
        sums.tiles_mut().for_each(|tile| outer.add_to(level, operands.left, tile));
    }
    for (j, term) in [1.0, 0.3, 0.7, 0.11, 0.57, 0.93, 0.21].into_iter().enumerate() {
        // Five standard errors of half a quantum each.
        assert!(
            (sums.get(0, j) - batches as f32 * term).abs() < 5.0 * 0.5 / 1021.0 * (batches as f32).sqrt()
        );
    }
}
