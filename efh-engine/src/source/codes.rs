//! Rows as codes, each of which stands for a few statistics that are 1.

use efh_runtime::contract::Support;
use efh_runtime::numeric::{Level, on_lines};
use efh_runtime::units::Layout;

use super::{Raw, Source};

const BITS: usize = 4;
const PATTERNS: usize = 1 << BITS;
/// The codes of a word, which are written together.
pub(crate) const SPARE: usize = 64 / BITS;
/// Bits with fewer ones than one in so many are quicker as lists.
const SPARSEST: usize = 16;

#[derive(Clone, Copy)]
pub(crate) enum Coding {
    /// A code is the position of a unit's category.
    Categories,
    /// A code numbers a group of bits and their pattern.
    Patterns,
}

impl Coding {
    pub fn in_a_row(self, layout: &Layout) -> usize {
        match self {
            Self::Categories => layout.columns,
            Self::Patterns => layout.columns.div_ceil(BITS),
        }
    }

    /// The number of different codes.
    pub fn count(self, layout: &Layout) -> usize {
        match self {
            Self::Categories => layout.coupled,
            Self::Patterns => PATTERNS * self.in_a_row(layout),
        }
    }

    /// The number of those that a row can start with.
    pub fn first_codes(self, layout: &Layout) -> usize {
        match self {
            Self::Categories => layout.units[0].parts[0].end,
            Self::Patterns => PATTERNS,
        }
    }

    /// The statistics that a code stands for.
    pub fn positions(self, code: usize) -> impl Iterator<Item = usize> {
        let (first, ones) = match self {
            Self::Categories => (code, 1),
            Self::Patterns => (code / PATTERNS * BITS, code % PATTERNS),
        };
        (0..BITS).filter(move |bit| ones >> bit & 1 == 1).map(move |bit| first + bit)
    }
}

impl Source<'_> {
    /// How the rows can be read as codes, if they can and their r(x) is 1.
    pub fn coding(&self, layout: &Layout) -> Option<Coding> {
        if self.has_categories(layout) {
            return Some(Coding::Categories);
        }
        self.stored(layout)?.bits(0)?;
        (layout.has_flat_base() && SPARSEST * self.entries_in_a_row(layout) >= layout.columns)
            .then_some(Coding::Patterns)
    }

    /// Each cell is the place of its unit's only statistic that is not zero.
    pub(super) fn has_categories(&self, layout: &Layout) -> bool {
        let mut families = layout.blocks.iter().map(|block| &block.family);
        !self.has_gaps
            && matches!(self.raw, Raw::Table(_))
            && families.all(|family| family.support == Support::Categories && family.statistics[0].coupled)
    }

    /// Writes the codes of `rows`, one after another, and may spoil [`SPARE`] more. `cells` is scratch for one row.
    pub fn read_codes(
        &self,
        (layout, coding): (&Layout, Coding),
        rows: &[usize],
        cells: &mut [f64],
        codes: &mut [u32],
    ) {
        let (stored, length) = (self.stored(layout), coding.in_a_row(layout));
        let Some(data) = stored else {
            for (&row, codes) in rows.iter().zip(codes.chunks_exact_mut(length)) {
                codes
                    .iter_mut()
                    .zip(self.categories(layout, row, cells))
                    .for_each(|(code, position)| *code = position);
            }
            return;
        };
        on_lines!(Level::best(), _ => for (place, &row) in rows.iter().enumerate() {
                   for (index, &word) in data.bits(row).unwrap_or_default().iter().enumerate() {
                       let codes = &mut codes[place * length + index * SPARE..][..SPARE];
                       for (group, code) in codes.iter_mut().enumerate() {
        *code = (PATTERNS * (index * SPARE + group)) as u32 + (word >> (BITS * group)) as u32 % PATTERNS as u32;
                       }
                   }
               });
    }

    /// The position of each unit's category.
    pub(super) fn categories(
        &self,
        layout: &Layout,
        row: usize,
        cells: &mut [f64],
    ) -> impl Iterator<Item = u32> {
        self.read_cells(row, cells);
        layout.units.iter().zip(&*cells).map(|(unit, &code)| unit.parts[0].start as u32 + code as u32)
    }
}
