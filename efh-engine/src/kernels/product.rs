//! Rows times W.

use std::ops::Range;

use efh_runtime::matrix::{Panel, Panels, View, ViewMut};
use efh_runtime::numeric::Float;
use efh_runtime::numeric::Level;
use efh_runtime::units::Segment;

use super::block::{self, Block, is_worth_scanning};
use super::segments::slices;
use super::{Nonzeros, masks, row_sums};

/// The slices of a row whose masks are kept at a time.
const SLICES: usize = 16;
/// The rows that are taken at a time: enough to reuse the rows of W, whose masks still fit on the stack.
const MANY_ROWS: usize = 128;
const FEW_ROWS: usize = 4;

/// `out[r][j] += Σᵢ input[r][i] · weights[i][j]`, over the positions i that `segments` cover.
/// Either view may be wider than `weights` needs.
#[inline]
pub fn multiply<T: Float>(input: View<T>, segments: &[Segment], weights: &Panels<T>, out: ViewMut<T>) {
    multiply_columns(input, segments, weights, 0..weights.columns(), out);
}

/// [`multiply`] for the panels that hold any of `columns`.
#[inline]
pub fn multiply_columns<T: Float>(
    input: View<T>,
    segments: &[Segment],
    weights: &Panels<T>,
    columns: Range<usize>,
    out: ViewMut<T>,
) {
    of_rows(Level::best(), input, segments, weights, columns, out);
}

/// [`multiply`] for rows whose non-zeros are already listed.
#[inline]
pub fn multiply_sparse<T: Float>(input: &Nonzeros<T>, weights: &Panels<T>, out: ViewMut<T>) {
    of_lists(Level::best(), input, weights, out);
}

pub(super) fn of_rows<T: Float>(
    level: Level,
    input: View<T>,
    segments: &[Segment],
    weights: &Panels<T>,
    columns: Range<usize>,
    mut out: ViewMut<T>,
) {
    let rows = input.rows();
    if rows <= FEW_ROWS {
        return of_band::<T, FEW_ROWS>(level, input, segments, weights, columns, out);
    }
    let size = rows.div_ceil(rows.div_ceil(MANY_ROWS));
    for (input, out) in input.bands(size).zip(out.reborrow().bands(size)) {
        of_band::<T, MANY_ROWS>(level, input, segments, weights, columns.clone(), out);
    }
}

#[inline(never)]
fn of_band<T: Float, const ROWS: usize>(
    level: Level,
    input: View<T>,
    segments: &[Segment],
    weights: &Panels<T>,
    columns: Range<usize>,
    mut out: ViewMut<T>,
) {
    let (rows, mut masks, mut marked) = (input.rows(), [[0; ROWS]; SLICES], [None; SLICES]);
    let mut slices = slices(segments, 0..if rows > 0 { weights.rows() } else { 0 }).peekable();
    while slices.peek().is_some() {
        let group = slices.clone();
        for ((masks, marked), slice) in masks.iter_mut().zip(&mut marked).zip(slices.by_ref()) {
            *marked = is_worth_scanning::<T>(slice.kernel, rows, weights.columns()).then(|| {
                masks::scan(level, input, &slice, masks);
                masks::count(level, &masks[..rows])
            });
        }
        for panel in weights.panels().filter(|panel| {
            panel.first_column < columns.end && columns.start < panel.first_column + panel.width
        }) {
            for ((masks, marked), Segment { positions, kernel }) in
                masks.iter().zip(marked).zip(group.clone())
            {
                let (values, masks) =
                    (&input.values[positions.start..], marked.map(|all| (&masks[..rows], all)));
                let block = Block { values, rows, strides: [input.stride, 1], kernel, masks };
                let values = &panel.values[positions.start * panel.width..positions.end * panel.width];
                block::add_product(level, block, Panel { values, ..panel }, out.reborrow());
            }
        }
    }
}

pub(super) fn of_lists<T: Float>(
    level: Level,
    input: &Nonzeros<T>,
    weights: &Panels<T>,
    mut out: ViewMut<T>,
) {
    for panel in weights.panels() {
        row_sums::add_listed(level, input, panel, out.reborrow());
    }
}
