//! A quick proof that cells are valid, which spares a check of each.

use std::ops::Range;

use efh_runtime::contract::{Form, Interval, Support};
use efh_runtime::numeric::{Float, LANES, Real, Vector, on_lanes};
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Block, Unit};
use fearless_simd::Simd;

use super::Raw;

/// Up to this many listed values are compared with each cell.
const FEW_VALUES: usize = 4;
/// Its square, summed over any row, still fits `f32`.
const FAR: f64 = 1e15;

/// Cells that a block certainly takes. Of any others, nothing is known.
pub(crate) struct Accepted {
    columns: Range<usize>,
    cells: Cells,
}

enum Cells {
    /// For cells in `f32` and in `f64`. No cell equals the NaN that stands for a value which it cannot hold, or for none.
    Listed([f32; FEW_VALUES], [f64; FEW_VALUES]),
    Between {
        ends: Interval,
        whole: bool,
    },
    None,
}

impl Accepted {
    pub fn of<T: Float>(block: &Block, layer: &Layer<T>) -> Self {
        // The unit with the fewest categories takes the least.
        let unit = block
            .vector_units
            .iter()
            .min_by_key(|unit| unit.len())
            .unwrap_or(&layer.layout.units[block.units.start]);
        let origins = if block.family.has_origin { &layer.origin[block.columns.clone()] } else { &[0.0][..] };
        let Interval(least, greatest) = Interval::around(origins.iter().copied());
        let takes = |cell: f64| unit.check_cell::<T>(cell, least).is_ok();
        let between = |Interval(low, high): Interval, whole| {
            let ends = Interval(low.max(least - FAR), high.min(greatest + FAR));
            let is_sure = [least, greatest].iter().all(|&origin| takes_all::<T>(unit, ends, whole, origin));
            if is_sure { Cells::Between { ends, whole } } else { Cells::None }
        };
        let cells = match unit.cell_support() {
            Support::List(values) if values.len() <= FEW_VALUES && values.iter().copied().all(takes) => {
                let values: [_; FEW_VALUES] =
                    std::array::from_fn(|index| values.get(index).copied().unwrap_or(f64::NAN));
                Cells::Listed(
                    values
                        .map(|value| if f64::from(value as f32) == value { value as f32 } else { f32::NAN }),
                    values,
                )
            }
            Support::List(values) => between(Interval::around(values.iter().copied()), true),
            Support::Integers(ends) => between(ends, true),
            // The density need not be finite at an end.
            Support::Reals(Interval(low, high)) => {
                let inside = |end: f64, next: f64| {
                    if end.is_infinite() || block.family.log_base(&[end]).is_finite() { end } else { next }
                };
                between(Interval(inside(low, low.next_up()), inside(high, high.next_down())), false)
            }
            Support::Vector => between(Interval::ALL, false),
            Support::Hurdle | Support::Circle | Support::Categories | Support::Counts => Cells::None,
        };
        Self { columns: block.columns.clone(), cells }
    }

    /// Whether it covers the block's cells in a slice whose rows are `stride` long.
    #[inline]
    pub fn holds(&self, raw: Raw<'_>, stride: usize) -> bool {
        match (raw, &self.cells) {
            (Raw::Table(_), _) | (_, Cells::None) => false,
            (Raw::Single(cells), Cells::Listed(values, _)) => self.all(cells, stride, *values),
            (Raw::Double(cells), Cells::Listed(_, values)) => self.all(cells, stride, *values),
            (Raw::Single(cells), &Cells::Between { ends: Interval(low, high), whole }) => {
                // Rounded inwards, the ends admit the same cells.
                let low = if f64::from(low as f32) < low { (low as f32).next_up() } else { low as f32 };
                let high =
                    if f64::from(high as f32) > high { (high as f32).next_down() } else { high as f32 };
                self.all(cells, stride, Between(low, high, whole))
            }
            (Raw::Double(cells), &Cells::Between { ends: Interval(low, high), whole }) => {
                self.all(cells, stride, Between(low, high, whole))
            }
        }
    }

    fn all<V: Float>(&self, cells: &[V], stride: usize, test: impl Test<V>) -> bool {
        let is_whole = self.columns.len() == stride;
        let (stride, columns) =
            if is_whole { (cells.len(), 0..cells.len()) } else { (stride, self.columns.clone()) };
        on_lanes!(simd => {
            let (mut all, mut rest) = (V::Lanes::first_lanes(simd, LANES), cells);
            while let Some((row, later)) = rest.split_at_checked(stride).filter(|_| !rest.is_empty()) {
                let (vectors, left) = row[columns.clone()].as_chunks();
                for vector in vectors {
                    all = all & test.passes(simd, V::Lanes::load(simd, vector));
                }
                for &cell in left {
                    all = all & test.passes(simd, V::Lanes::splat(simd, cell));
                }
                rest = later;
            }
            is_everywhere::<_, V>(simd, all)
        })
    }
}

type Mask<S, V> = <<V as Float>::Lanes<S> as Real>::Mask;

trait Test<V: Float>: Copy {
    fn passes<S: Simd>(self, simd: S, cells: V::Lanes<S>) -> Mask<S, V>;
}

impl<V: Float> Test<V> for [V; FEW_VALUES] {
    #[inline(always)]
    fn passes<S: Simd>(self, simd: S, cells: V::Lanes<S>) -> Mask<S, V> {
        let [a, b, c, d] = self;
        (cells.equals(V::Lanes::splat(simd, a)) | cells.equals(V::Lanes::splat(simd, b)))
            | (cells.equals(V::Lanes::splat(simd, c)) | cells.equals(V::Lanes::splat(simd, d)))
    }
}

/// The two ends, and whether a cell must be whole.
#[derive(Clone, Copy)]
struct Between<V>(V, V, bool);

impl<V: Float> Test<V> for Between<V> {
    #[inline(always)]
    fn passes<S: Simd>(self, simd: S, cells: V::Lanes<S>) -> Mask<S, V> {
        let inside =
            V::Lanes::splat(simd, self.0).at_most(cells) & cells.at_most(V::Lanes::splat(simd, self.1));
        if self.2 { inside & cells.floor().equals(cells) } else { inside }
    }
}

#[inline(always)]
fn is_everywhere<S: Simd, V: Float>(_: S, mask: Mask<S, V>) -> bool {
    V::Lanes::<S>::bitmask(mask) == u8::MAX
}

/// Whether cells from `low` to `high` are certainly valid, so that no pass over them is needed.
pub(super) fn takes_all<T: Float>(
    unit: &Unit,
    Interval(low, high): Interval,
    whole: bool,
    origin: f64,
) -> bool {
    let polynomial = unit.family.support.has_vectors()
        || unit.family.statistics.iter().all(|statistic| statistic.form != Form::Other);
    let between = match unit.cell_support() {
        Support::Reals(_) | Support::Hurdle | Support::Circle | Support::Vector => true,
        Support::Integers(_) | Support::Categories | Support::Counts => whole,
        Support::List(values) => {
            let listed =
                values.iter().filter(|value| value.fract() == 0.0 && Interval(low, high).holds(**value));
            whole && listed.count() as f64 == high - low + 1.0
        }
    };
    polynomial && between && [low, high].iter().all(|&end| unit.check_cell::<T>(end, origin).is_ok())
}
