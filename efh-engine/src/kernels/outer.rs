//! The gradient's product Leftᵀ · diag(weights) · Right, one tile of W at a time.

use std::ops::Range;

use efh_runtime::matrix::{Panel, PanelMut, Panels, Tile, View, ViewMut, full_width};
use efh_runtime::numeric::{Float, on_lanes, padded};
use efh_runtime::units::Segment;
use fearless_simd::Level;

use super::block::{self, Block, is_worth_scanning};
use super::masks;
use super::segments::{DEPTH, slices};
use crate::threads;

/// What the product needs of its factors. Threads may share it and take a tile each.
#[derive(Clone, Debug)]
pub struct Outer<T: Float> {
    segments: Vec<Segment>,
    /// The rows of the last factors.
    rows: usize,
    /// For each [`DEPTH`] columns of Left and each stretch of its rows, the mask of each column.
    masks: Vec<[u64; DEPTH]>,
    most_stretches: usize,
    /// Whether each [`DEPTH`] columns of Left are of use.
    used: Vec<bool>,
    /// diag(weights) · Right. In place, rows a power of two apart would compete for a few cache sets.
    weighted: Panels<T>,
}

/// Two matrices with a row for each weight.
#[derive(Clone, Copy)]
pub struct Operands<'a, T> {
    pub left: View<'a, T>,
    pub weights: &'a [T],
    pub right: View<'a, T>,
}

enum Part<'a, T> {
    /// A first column, and the masks and the sums from there.
    Left(usize, &'a mut [[u64; DEPTH]], &'a mut [T]),
    Right(PanelMut<'a, T>, &'a mut [T]),
}

impl<T: Float> Outer<T> {
    /// Room for `most_rows` rows of a Left with that stride, and for `right_columns`, which are whole vectors.
    pub fn new(most_rows: usize, segments: &[Segment], left_stride: usize, right_columns: usize) -> Self {
        let most_stretches = most_rows.div_ceil(DEPTH).max(1);
        Self {
            segments: segments.to_vec(),
            rows: 0,
            masks: vec![[0; DEPTH]; most_stretches * left_stride.div_ceil(DEPTH)],
            most_stretches,
            used: vec![true; left_stride.div_ceil(DEPTH)],
            weighted: Panels::new(padded(most_rows), right_columns),
        }
    }

    /// Only these columns of Left, which cover the segments, need their sums.
    pub fn restrict(&mut self, columns: impl Iterator<Item = Range<usize>>) {
        self.used.fill(false);
        columns.for_each(|columns| self.used[columns.start / DEPTH..columns.end.div_ceil(DEPTH)].fill(true));
    }

    /// Takes in new operands, and writes the weighted sums of the whole rows of Left and of Right.
    #[inline]
    pub fn prepare(&mut self, threads: usize, operands: Operands<T>, sums: [&mut [T]; 2]) {
        prepare(Level::new(), self, threads, operands, sums);
    }

    /// `tile[i][j] += Σᵣ left[r][i] · weights[r] · right[r][j]`, for the operands that were last prepared.
    #[inline]
    pub fn add_to(&self, left: View<T>, tile: Tile<T>) {
        add(Level::new(), self, left, tile);
    }
}

/// Rows are cut evenly, so that no stretch is very short.
fn stretch_length(rows: usize) -> usize {
    rows.div_ceil(rows.div_ceil(DEPTH).max(1)).max(1)
}

pub(super) fn prepare<T: Float>(
    level: Level,
    outer: &mut Outer<T>,
    threads: usize,
    Operands { left, weights, right }: Operands<T>,
    [left_sums, right_sums]: [&mut [T]; 2],
) {
    outer.rows = weights.len();
    assert!(outer.rows <= outer.weighted.rows(), "the operands have more rows than were planned");
    let Outer { segments, masks, weighted, most_stretches, used, .. } = outer;
    let (columns, length) = (weighted.columns(), stretch_length(weights.len()));
    let (right_sums, uncoupled_sums) = right_sums.split_at_mut(columns);
    sum_columns(level, right, columns, weights, uncoupled_sums);
    let lefts = masks.chunks_mut(*most_stretches).zip(left_sums.chunks_mut(DEPTH)).enumerate();
    let lefts = lefts
        .filter(|(word, _)| used[*word])
        .map(|(word, (masks, sums))| Part::Left(word * DEPTH, masks, sums));
    let rights = weighted.panels_mut().zip(right_sums.chunks_mut(full_width::<T>()));
    let parts = lefts.chain(rights.map(|(panel, sums)| Part::Right(panel, sums)));
    threads::for_each(threads, parts, |part| match part {
        Part::Left(first, squares, sums) => {
            sum_columns(level, left, first, weights, sums);
            let window = slices(segments, first..first + sums.len());
            let window = window.filter(|slice| is_worth_scanning::<T>(slice.kernel, DEPTH, columns));
            for (stretch, square) in
                left.bands(length).zip(squares).filter(|_| window.clone().next().is_some())
            {
                let mut found = [0; DEPTH];
                *square = found;
                for slice in window.clone() {
                    masks::scan(level, stretch, &slice, &mut found);
                    let shift = slice.positions.start - first;
                    square.iter_mut().zip(found).for_each(|(mask, found)| *mask |= found << shift);
                }
                masks::transpose(level, square);
            }
        }
        Part::Right(panel, sums) => on_lanes!(level, _ => {
            sums.fill(T::ZERO);
            for ((row, &weight), weighted) in right.iter().zip(weights).zip(panel.values.chunks_exact_mut(panel.width)) {
                for ((sum, weighted), &value) in sums.iter_mut().zip(weighted).zip(&row[panel.first_column..]) {
                    *weighted = weight * value;
                    *sum += *weighted;
                }
            }
        }),
    });
}

fn sum_columns<T: Float>(level: Level, rows: View<T>, first: usize, weights: &[T], sums: &mut [T]) {
    sums.fill(T::ZERO);
    on_lanes!(level, _ => for (row, &weight) in rows.iter().zip(weights) {
        for (sum, &value) in sums.iter_mut().zip(&row[first..]) {
            *sum += weight * value;
        }
    });
}

pub(super) fn add<T: Float>(level: Level, outer: &Outer<T>, left: View<T>, tile: Tile<T>) {
    debug_assert_eq!(left.rows(), outer.rows, "another Left was prepared");
    let (width, length) = (tile.width, stretch_length(outer.rows));
    let weighted =
        &outer.weighted.values()[tile.first_column * outer.weighted.rows()..][..outer.rows * width];
    for (stretch, (left, values)) in left.bands(length).zip(weighted.chunks(length * width)).enumerate() {
        for Segment { positions, kernel } in slices(&outer.segments, tile.rows()) {
            let (first, rows) = (positions.start, positions.len());
            let masks = is_worth_scanning::<T>(kernel, DEPTH, outer.weighted.columns()).then(|| {
                let masks =
                    &outer.masks[first / DEPTH * outer.most_stretches + stretch][first % DEPTH..][..rows];
                (masks, masks::count(level, masks))
            });
            let block =
                Block { values: &left.values[first..], rows, strides: [1, left.stride], kernel, masks };
            let out = ViewMut { values: &mut tile.values[(first - tile.first_row) * width..], stride: width };
            block::add_product(level, block, Panel { first_column: 0, width, values }, out);
        }
    }
}
