//! The gradient's product Leftᵀ · diag(weights) · Right, one tile of W at a time.

use std::ops::Range;

use efh_runtime::matrix::{Panel, PanelMut, Panels, Tile, View, ViewMut, full_width};
use efh_runtime::numeric::{Float, LANES, Level, LineDraws, Precise, on_lines, padded};
use efh_runtime::units::Segment;

use super::block::{self, Block, is_worth_scanning};
use super::marks::Marks;
use super::masks;
use super::narrow::{self, Digest, Packed, Rounder, Scale, Strip};
use super::segments::{DEPTH, slices};
use super::sums::{Sums, with_width};
use crate::threads;

/// The stretches that a narrow sum takes at a time, and the rows of each, so that a byte counts them.
const JOINED: usize = 4;
const NARROW_STRETCH: usize = 63;
/// The terms of a narrow sum before it is widened, which leaves each with 10 bits.
const NARROW_TERMS: usize = 32;

/// What the product needs of its factors. Threads may share it and take a tile each.
#[derive(Clone, Debug)]
pub struct Outer<T: Float> {
    segments: Vec<Segment>,
    /// The rows of the last factors, and those of each stretch of them.
    rows: usize,
    stretch: usize,
    /// The columns of Left that are of use, and each [`DEPTH`] of those.
    window: Range<usize>,
    lefts: Vec<Left>,
    /// diag(weights) · Right. In place, rows a power of two apart would compete for a few cache sets.
    weighted: Panels<T>,
    /// Each panel of that, rounded in strips of [`JOINED`] stretches.
    rounded: Vec<Vec<(Box<Strip>, Scale)>>,
    is_narrow: bool,
}

#[derive(Clone, Debug)]
struct Left {
    /// For each stretch, the mask of each column.
    masks: Vec<[u64; DEPTH]>,
    /// The same as lists, for [`JOINED`] stretches each.
    marks: Vec<Marks>,
}

/// Two matrices with a row for each weight.
#[derive(Clone, Copy)]
pub struct Operands<'a, T> {
    pub left: View<'a, T>,
    pub weights: &'a [T],
    pub right: View<'a, T>,
    /// Left is 0 or 1, and each term may be rounded at random to a thousandth of the largest.
    pub is_narrow: bool,
}

enum Part<'a, T> {
    /// With its first column.
    Left(usize, &'a mut Left, &'a mut [T]),
    Right(PanelMut<'a, T>, &'a mut Vec<(Box<Strip>, Scale)>, &'a mut [T]),
}

impl<T: Float> Outer<T> {
    /// Room for `most_rows` rows of a Left that `segments` describe, and for `right_columns`, which are whole vectors.
    pub fn new(most_rows: usize, segments: &[Segment], right_columns: usize) -> Self {
        let [first, last] =
            [segments.first(), segments.last()].map(|end| end.map_or(0..0, |end| end.positions.clone()));
        let window = first.start / DEPTH * DEPTH..padded(last.end);
        let left = Left { masks: vec![[0; DEPTH]; most_rows.div_ceil(NARROW_STRETCH)], marks: Vec::new() };
        Self {
            segments: segments.to_vec(),
            rows: 0,
            stretch: 1,
            lefts: vec![left; window.len().div_ceil(DEPTH)],
            window,
            weighted: Panels::new(padded(most_rows), right_columns),
            rounded: vec![Vec::new(); right_columns.div_ceil(full_width::<T>())],
            is_narrow: false,
        }
    }

    /// Takes in new operands, and writes the weighted sums of the segments of Left and of the whole rows of Right.
    pub fn prepare(
        &mut self,
        level: Level,
        threads: usize,
        operands: Operands<T>,
        [left_sums, right_sums]: [&mut [T]; 2],
    ) {
        let (Operands { left, weights, right, is_narrow }, rows) = (operands, operands.weights.len());
        assert!(rows <= self.weighted.rows(), "the operands have more rows than were planned");
        // Rows are cut evenly, so that no stretch is very short.
        let stretch =
            rows.div_ceil(rows.div_ceil(if is_narrow { NARROW_STRETCH } else { DEPTH }).max(1)).max(1);
        (self.rows, self.stretch, self.is_narrow) = (rows, stretch, is_narrow);
        let Self { segments, window, lefts, weighted, rounded, .. } = self;
        let columns = weighted.columns();
        let (right_sums, uncoupled_sums) = right_sums.split_at_mut(columns);
        sum_columns(level, right, columns, weights, uncoupled_sums);
        let lefts = lefts.iter_mut().zip(left_sums[window.clone()].chunks_mut(DEPTH)).enumerate();
        let lefts = lefts.map(|(word, (own, sums))| Part::Left(window.start + word * DEPTH, own, sums));
        let rights = weighted.panels_mut().zip(rounded).zip(right_sums.chunks_mut(full_width::<T>()));
        let parts = lefts.chain(rights.map(|((panel, strips), sums)| Part::Right(panel, strips, sums)));
        threads::for_each(threads, parts, |part| match part {
            Part::Left(first, own, sums) => {
                let slices = slices(segments, first..first + DEPTH);
                let slices =
                    slices.filter(|slice| is_narrow || is_worth_scanning::<T>(slice.kernel, DEPTH, columns));
                sums.fill(T::ZERO);
                for ((rows, weights), square) in
                    left.bands(stretch).zip(weights.chunks(stretch)).zip(&mut own.masks)
                {
                    add_columns(level, rows, first, weights, sums);
                    if slices.clone().next().is_some() {
                        scan(level, rows, slices.clone(), square);
                    }
                }
                if is_narrow {
                    own.list(level, rows.div_ceil(stretch), stretch);
                }
            }
            Part::Right(panel, strips, sums) => {
                with_width!(T, panel, N => on_lines!(level, registers => {
                    let (mut total, zeros, right) = (Sums::<_, T, N>::zeros(registers), Sums::zeros(registers), right);
                    for (row, &weight) in weights.iter().enumerate() {
                        let mut weighted = zeros;
                        weighted.add_multiple(registers, weight, &Sums::load(registers, &right.row(row)[panel.first_column..]));
                        weighted.store(&mut panel.values[row * N * LANES..]);
                        total.add(&weighted);
                    }
                    total.store(sums);
                }));
                if let Some(values) = T::as_single(&panel.values[..rows * panel.width]).filter(|_| is_narrow)
                {
                    round(
                        level,
                        Panel { values, width: panel.width, first_column: panel.first_column },
                        JOINED * stretch,
                        strips,
                    );
                }
            }
        });
    }

    /// `tile[i][j] += Σᵣ left[r][i] · weights[r] · right[r][j]`, for the operands that were last prepared.
    pub fn add_to(&self, level: Level, left: View<T>, tile: Tile<T>) {
        debug_assert_eq!(left.rows(), self.rows, "another Left was prepared");
        let (width, slices) = (tile.width, slices(&self.segments, tile.rows()));
        let own = |row: usize| &self.lefts[(row - self.window.start) / DEPTH];
        if let (true, Precise::Single(values)) = (self.is_narrow, T::precise(tile.values)) {
            for (index, (strip, scale)) in self.rounded[tile.first_column / narrow::WIDTH]
                .iter()
                .enumerate()
                .take(self.rows.div_ceil(JOINED * self.stretch))
            {
                for Segment { positions: Range { start, end }, .. } in slices.clone() {
                    let out = ViewMut {
                        values: &mut values[(start - tile.first_row) * width..(end - tile.first_row) * width],
                        stride: width,
                    };
                    narrow::add_sums(
                        level,
                        (&own(start).marks[index], start % DEPTH),
                        (strip, *scale),
                        out,
                        0..width,
                    );
                }
            }
            return;
        }
        let weighted =
            &self.weighted.values()[tile.first_column * self.weighted.rows()..][..self.rows * width];
        for (stretch, (left, values)) in
            left.bands(self.stretch).zip(weighted.chunks(self.stretch * width)).enumerate()
        {
            for Segment { positions, kernel } in slices.clone() {
                let (first, rows) = (positions.start, positions.len());
                let masks = is_worth_scanning::<T>(kernel, DEPTH, self.weighted.columns()).then(|| {
                    let masks = &own(first).masks[stretch][first % DEPTH..][..rows];
                    (masks, masks::count(level, masks))
                });
                let block =
                    Block { values: &left.values[first..], rows, strides: [1, left.stride], kernel, masks };
                let out =
                    ViewMut { values: &mut tile.values[(first - tile.first_row) * width..], stride: width };
                block::add_product(level, block, Panel { first_column: 0, width, values }, out);
            }
        }
    }
}

/// Gives each column of the `slices` a mask of the `rows`.
fn scan<T: Float>(
    level: Level,
    rows: View<T>,
    slices: impl Iterator<Item = Segment>,
    square: &mut [u64; DEPTH],
) {
    let mut found = [0; DEPTH];
    *square = found;
    for slice in slices {
        masks::scan(level, rows, &slice, &mut found);
        square
            .iter_mut()
            .zip(found)
            .for_each(|(mask, found)| *mask |= found << (slice.positions.start % DEPTH));
    }
    masks::transpose(level, square);
}

impl Left {
    fn list(&mut self, level: Level, stretches: usize, length: usize) {
        self.marks.resize(self.masks.len().div_ceil(JOINED), Marks::EMPTY);
        on_lines!(level, _ => for (marks, masks) in self.marks.iter_mut().zip(self.masks[..stretches].chunks(JOINED)) {
            marks.clear();
            for column in 0..DEPTH {
                for (stretch, masks) in masks.iter().enumerate() {
                    marks.push(masks[column], stretch * length);
                }
                marks.end_list();
            }
        });
    }
}

/// Rounds a panel in strips of so many `rows`. A term that is not finite makes every sum NaN.
fn round(level: Level, panel: Panel<f32>, rows: usize, strips: &mut Vec<(Box<Strip>, Scale)>) {
    let parts = panel.values.chunks(rows * panel.width);
    strips
        .resize_with(parts.len().max(strips.len()), || (Box::new([Packed::default(); _]), Scale::default()));
    on_lines!(level, registers => for (index, (values, (strip, scale))) in parts.zip(strips).enumerate() {
        let digest = Digest::default().with(values);
        let mut draws = LineDraws::new(registers, &digest.thresholds([index, panel.first_column]));
        *scale = Scale::finest(digest.largest(), NARROW_TERMS);
        let rounder = Rounder::new(registers, *scale, &mut draws);
        for (number, row) in values.chunks_exact(panel.width).enumerate() {
            strip[1 + number].set(match row.first_chunk::<{ narrow::WIDTH }>() {
                Some(whole) => rounder.round(number, whole),
                None => rounder.round(number, row),
            });
        }
    });
}

/// Writes the weighted sums of whole vectors of columns from `first` on.
pub fn sum_columns<T: Float>(level: Level, rows: View<T>, first: usize, weights: &[T], sums: &mut [T]) {
    sums.fill(T::ZERO);
    add_columns(level, rows, first, weights, sums);
}

fn add_columns<T: Float>(level: Level, rows: View<T>, first: usize, weights: &[T], sums: &mut [T]) {
    for (index, sums) in sums.chunks_mut(full_width::<T>()).enumerate() {
        let panel = Panel {
            first_column: 0,
            width: sums.len(),
            values: rows.values.get(first + index * full_width::<T>()..).unwrap_or_default(),
        };
        with_width!(T, panel, N => on_lines!(level, registers => {
            let (mut total, stride) = (Sums::<_, T, N>::load(registers, sums), rows.stride);
            for (row, &weight) in weights.iter().enumerate() {
                total.add_multiple(registers, weight, &Sums::load(registers, &panel.values[row * stride..]));
            }
            total.store(sums);
        }));
    }
}
