//! A quick proof that every cell of a row-major slice is valid, which spares a check of each.

use std::ops::Range;

use crate::contract::{Interval, Support};
use crate::layer::{Layer, Unit};
use crate::numeric::{Float, LANES, Real, Vector, on_lanes};

use super::{Half, Raw};

/// Up to this many listed values, a pass for each is quicker than finding the cells' range.
const FEW_VALUES: usize = 4;

/// True only if `raw` is a slice without an odd value. False leaves the question open.
pub(super) fn is_valid<L: Layer, T: Float>(raw: Raw<'_>, half: &Half<T>) -> bool {
    let layout = &half.layout;
    !matches!(raw, Raw::Table(_))
        && layout.blocks.iter().all(|block| {
            let part = Part { raw, stride: layout.columns, columns: block.columns.clone() };
            // The unit with the fewest categories takes the least.
            let unit: &Unit = (block.vector_units.iter().min_by_key(|unit| unit.len()))
                .unwrap_or(&layout.units[block.units.start]);
            if let Support::List(values) = block.family.support
                && values.len() <= FEW_VALUES
                && !block.family.has_origin
            {
                return part.holds_only(values)
                    && values.iter().all(|&value| unit.check_cell::<L, T>(value, 0.0).is_ok());
            }
            let Some((range, whole)) = part.range() else { return false };
            let origins =
                if block.family.has_origin { &half.origin[block.columns.clone()] } else { &[0.0][..] };
            let Some((Interval(low, high), _)) = range_of(origins, origins.len(), 0..origins.len()) else {
                return false;
            };
            unit.takes_all::<L, T>(range, whole, low)
                && (low == high || unit.takes_all::<L, T>(range, whole, high))
        })
}

/// Some columns of every row. Its methods are not generic, so they are compiled once, in this crate.
struct Part<'a> {
    raw: Raw<'a>,
    stride: usize,
    columns: Range<usize>,
}

impl Part<'_> {
    fn holds_only(&self, values: &[f64]) -> bool {
        match self.raw {
            Raw::Table(_) => false,
            Raw::Single(cells) => holds_only(cells, self.stride, self.columns.clone(), values),
            Raw::Double(cells) => holds_only(cells, self.stride, self.columns.clone(), values),
        }
    }

    /// The cells' range, and whether all are whole. `None` if one is NaN.
    fn range(&self) -> Option<(Interval, bool)> {
        match self.raw {
            Raw::Table(_) => None,
            Raw::Single(cells) => range_of(cells, self.stride, self.columns.clone()),
            Raw::Double(cells) => range_of(cells, self.stride, self.columns.clone()),
        }
    }
}

/// The runs of cells that lie in `columns`, which are one run if those are all.
#[inline(always)]
fn runs<V>(cells: &[V], stride: usize, columns: Range<usize>) -> impl Iterator<Item = &[V]> {
    let (stride, columns) =
        if columns.len() == stride { (cells.len(), 0..cells.len()) } else { (stride, columns) };
    cells.chunks(stride).map(move |row| &row[columns.clone()])
}

fn holds_only<V: Float>(cells: &[V], stride: usize, columns: Range<usize>, values: &[f64]) -> bool {
    // No cell equals a value that `V` cannot hold, and none equals NaN.
    let mut listed = [V::from_f64(f64::NAN); FEW_VALUES];
    for (listed, &value) in listed.iter_mut().zip(values) {
        if V::from_f64(value).to_f64() == value {
            *listed = V::from_f64(value);
        }
    }
    let [a, b, c, d] = listed;
    on_lanes!(_simd => {
        let mut all = true;
        for run in runs(cells, stride, columns) {
            for &cell in run {
                all &= (cell == a) | (cell == b) | (cell == c) | (cell == d);
            }
        }
        all
    })
}

fn range_of<V: Float>(cells: &[V], stride: usize, columns: Range<usize>) -> Option<(Interval, bool)> {
    let first = cells[columns.start];
    let (low, high, fractions) = on_lanes!(simd => {
        let start = V::Lanes::splat(simd, first);
        let (mut low, mut high, mut fractions) = (start, start, !start.floor().equals(start));
        for run in runs(cells, stride, columns) {
            let ((vectors, rest), mut last) = (run.as_chunks(), [first; LANES]);
            last[..rest.len()].copy_from_slice(rest);
            for vector in 0..=vectors.len() {
                let values = V::Lanes::load(simd, vectors.get(vector).unwrap_or(&last));
                (low, high) = (low.min(values), high.max(values));
                fractions = fractions | !values.floor().equals(values);
            }
        }
        (low.to_array(), high.to_array(), bitmask::<_, V>(simd, fractions))
    });
    let [low, high] = [low, high].map(|ends| ends.map(V::to_f64));
    let range = Interval(
        low.into_iter().fold(f64::INFINITY, f64::min),
        high.into_iter().fold(f64::NEG_INFINITY, f64::max),
    );
    (!low.iter().any(|end| end.is_nan())).then_some((range, fractions == 0))
}

#[inline(always)]
fn bitmask<S: fearless_simd::Simd, V: Float>(_: S, mask: <V::Lanes<S> as Real>::Mask) -> u8 {
    V::Lanes::<S>::bitmask(mask)
}
