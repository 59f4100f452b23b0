//! Sums of rows in 16-bit fixed point, which load half the bytes of `f32`.
//!
//! A number is rounded up or down at random, so that it is right on average, and errors do not add up even where all
//! weights are equal. Two numbers share a 32-bit word, whose sum is the sum of both.

use efh_runtime::matrix::{ViewMut, full_width};
use efh_runtime::numeric::{Level, Line, LineDraws, Registers, Stream, Words, on_lines};

use super::marks::{GROUP, Marks};

/// The columns of a strip, which are those of a panel.
pub const WIDTH: usize = full_width::<f32>();
/// The largest sum. Rounding may add one to each term.
const LARGEST: f32 = i16::MAX as f32;

/// One row of a strip. Word l of line k has the columns 32 k + l and, above it, 32 k + 16 + l.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Packed(pub [[i32; 16]; 2]);

/// A row for every mark, of which only the first few may belong to the strip. Row 0 is zero.
pub type Strip = [Packed; 256];

/// What a 1 stands for, and how many terms can be added without overflow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    pub quantum: f32,
    pub groups: usize,
}

impl Scale {
    /// The finest scale for sums of so many `terms` of up to `largest`.
    pub fn finest(largest: f32, terms: usize) -> Self {
        Self { quantum: largest / (LARGEST / terms as f32 - 2.0) + 1e-30, groups: terms / GROUP }
    }
}

/// What rounding needs to know of some numbers.
#[derive(Clone, Copy, Default)]
pub struct Digest {
    /// The bits of the largest magnitude. Those of magnitudes are in their order, with NaN last.
    largest: u32,
    sum: u32,
}

impl Digest {
    #[inline(always)]
    pub fn with(mut self, values: &[f32]) -> Self {
        for value in values {
            (self.largest, self.sum) =
                (value.abs().to_bits().max(self.largest), self.sum.wrapping_add(value.to_bits()));
        }
        self
    }

    /// It is NaN if any number is not finite.
    pub fn largest(self) -> f32 {
        Some(f32::from_bits(self.largest)).filter(|largest| largest.is_finite()).unwrap_or(f32::NAN)
    }

    /// A stream that follows the numbers and their place, so that the rounding changes with them and needs no state.
    pub fn thresholds(self, [row, column]: [usize; 2]) -> Stream {
        Stream::new(self.sum.into(), [0, row as u64, column as u64])
    }
}

/// Rounds the rows of one strip.
///
/// The threshold of an entry is a draw for its row plus one for its column, which makes any two independent.
pub struct Rounder<R: Registers> {
    registers: R,
    factor: R::Single,
    columns: [R::Words; 4],
    rows: [[i32; 16]; 16],
}

impl<R: Registers> Rounder<R> {
    #[inline(always)]
    pub fn new(registers: R, scale: Scale, draws: &mut LineDraws<R>) -> Self {
        let mut rows = [[0; 16]; 16];
        for rows in &mut rows {
            draws.bits().store(rows);
        }
        let columns = [draws.bits(), draws.bits(), draws.bits(), draws.bits()];
        Self { registers, factor: R::Single::splat(registers, 65536.0 / scale.quantum), columns, rows }
    }

    /// The `row` with this number as whole numbers. Columns past its end are zero.
    #[inline(always)]
    pub fn round(&self, number: usize, row: &[f32]) -> [R::Words; 4] {
        let (own, mut rounded) =
            (R::Words::splat(self.registers, self.rows.as_flattened()[number % 256]), self.columns);
        for line in 0..4 {
            let values = R::Single::load(self.registers, row.get(16 * line..).unwrap_or_default());
            let threshold = (own + self.columns[line]).lowered_unsigned(16);
            rounded[line] = (R::Words::of_single(values * self.factor) + threshold).lowered(16);
        }
        rounded
    }
}

impl Packed {
    #[inline(always)]
    pub fn set<R: Registers>(&mut self, [a, b, c, d]: [impl Words<R>; 4]) {
        (a + b.raised(16)).store(&mut self.0[0]);
        (c + d.raised(16)).store(&mut self.0[1]);
    }
}

/// Adds to each row of `out`, from `column` to at most `end`, the rows of `strip` that its list marks.
pub fn add_sums(
    level: Level,
    (marks, skipped): (&Marks, usize),
    (strip, scale): (&Strip, Scale),
    out: ViewMut<f32>,
    columns: std::ops::Range<usize>,
) {
    let (rows, stride) = (out.rows(), out.stride);
    on_lines!(level, registers => {
        // Copies, which unlike captured variables stay in registers.
        let (values, scale, stride, skipped) = (&mut out.values[columns.start..], scale, stride, skipped);
        // With a constant width, loads and stores need no branch.
        if columns.len() >= WIDTH {
            for row in 0..rows {
                add_sum(registers, marks.list(skipped + row), (strip, scale), &mut values[row * stride..][..WIDTH]);
            }
        } else {
            for row in 0..rows {
                add_sum(registers, marks.list(skipped + row), (strip, scale), &mut values[row * stride..][..columns.len()]);
            }
        }
    });
}

#[inline(always)]
fn add_sum<R: Registers>(
    registers: R,
    mut list: &[[u8; GROUP]],
    (strip, scale): (&Strip, Scale),
    out: &mut [f32],
) {
    let [high_quantum, low_quantum] =
        [R::Single::splat(registers, scale.quantum), R::Single::splat(registers, scale.quantum / 65536.0)];
    while !list.is_empty() {
        // One sum would wait for each addition.
        let ([mut even, mut odd], run);
        ([even, odd], (run, list)) =
            ([[R::Words::splat(registers, 0); 2]; 2], list.split_at(scale.groups.min(list.len())));
        for &group in run {
            // Loads are what is scarce, so one fetches the whole group.
            let group = u32::from_le_bytes(group) as usize;
            let [a, b, c, d] = [
                &strip[group % 256].0,
                &strip[(group >> 8) % 256].0,
                &strip[(group >> 16) % 256].0,
                &strip[group >> 24].0,
            ];
            for line in 0..2 {
                even[line] =
                    even[line] + R::Words::load(registers, &a[line]) + R::Words::load(registers, &c[line]);
                odd[line] =
                    odd[line] + R::Words::load(registers, &b[line]) + R::Words::load(registers, &d[line]);
            }
        }
        let sums = [even[0] + odd[0], even[1] + odd[1]];
        for line in 0..2 {
            // A negative low half has borrowed one from the high half.
            let halves = [
                (sums[line].raised(16), low_quantum),
                ((sums[line] + R::Words::splat(registers, 0x8000)).lowered(16), high_quantum),
            ];
            for half in 0..2 {
                let (sum, quantum) = halves[half];
                let out = out.get_mut(32 * line + 16 * half..).unwrap_or_default();
                sum.to_single().mul_add(quantum, R::Single::load(registers, out)).store(out);
            }
        }
    }
}
