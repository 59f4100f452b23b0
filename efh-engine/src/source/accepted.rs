//! A quick proof that cells are valid, which spares a check of each.

use std::ops::Range;

use efh_runtime::contract::{Form, Interval, Support};
use efh_runtime::numeric::{Float, on_lanes};
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Block, Unit};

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
    /// No cell equals the NaN that fills the list up.
    Listed([f64; FEW_VALUES]),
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
                Cells::Listed(std::array::from_fn(|index| values.get(index).copied().unwrap_or(f64::NAN)))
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
            Support::Circle | Support::Categories | Support::Counts => Cells::None,
        };
        Self { columns: block.columns.clone(), cells }
    }

    /// Whether it covers the block's cells in a slice whose rows are `stride` long.
    #[inline]
    pub fn holds(&self, raw: Raw<'_>, stride: usize) -> bool {
        match raw {
            Raw::Table(_) => false,
            Raw::Single(cells) => self.holds_rows(cells, stride),
            Raw::Double(cells) => self.holds_rows(cells, stride),
        }
    }

    fn holds_rows<V: Float>(&self, cells: &[V], stride: usize) -> bool {
        match self.cells {
            Cells::Listed(values) => {
                // No cell equals a value that `V` cannot hold.
                let [a, b, c, d] =
                    values.map(|x| V::from_f64(if V::from_f64(x).to_f64() == x { x } else { f64::NAN }));
                self.all(cells, stride, |cell| (cell == a) | (cell == b) | (cell == c) | (cell == d))
            }
            Cells::Between { ends: Interval(low, high), whole } => self.all(cells, stride, |cell| {
                let cell = cell.to_f64();
                (low <= cell) & (cell <= high) & (!whole | (cell.floor() == cell))
            }),
            Cells::None => false,
        }
    }

    #[inline(always)]
    fn all<V: Float>(&self, cells: &[V], stride: usize, is_accepted: impl Fn(V) -> bool) -> bool {
        let is_whole = self.columns.len() == stride;
        let (stride, columns) =
            if is_whole { (cells.len(), 0..cells.len()) } else { (stride, self.columns.clone()) };
        on_lanes!(_ => {
            // No early exit, which would not vectorise.
            let mut all = true;
            for row in cells.chunks(stride) {
                for &cell in &row[columns.clone()] {
                    all &= is_accepted(cell);
                }
            }
            all
        })
    }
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
        Support::Reals(_) | Support::Circle | Support::Vector => true,
        Support::Integers(_) | Support::Categories | Support::Counts => whole,
        Support::List(values) => {
            let listed =
                values.iter().filter(|value| value.fract() == 0.0 && Interval(low, high).holds(**value));
            whole && listed.count() as f64 == high - low + 1.0
        }
    };
    polynomial && between && [low, high].iter().all(|&end| unit.check_cell::<T>(end, origin).is_ok())
}
