//! ln Σₛ exp(a·s + Σᵢ softplus(uᵢ + Vᵢ·s)) over the states s of some bits, at an add and a multiply a term.
//!
//! Write a field as m + p + d: its value with every bit at ½, and what the high and the low bits add to that.
//! With r = max(m, 0),
//!
//! softplus(m + p + d) = r + p + ln(exp(−p − r) + exp(m − r + d)).
//!
//! The sum of p over i is linear in s. The second exponential is tabulated, the first is shared by all states
//! of the low bits, and the logarithms become one product, whose exponent is taken out before it can overflow.
//! Nothing is carried from state to state, so nothing drifts.

use std::f64::consts::LN_2;
use std::ops::Range;

use efh_runtime::Result;
use efh_runtime::numeric::{Float, LANES, Level, Line, Real, Registers, Vector, on_lanes, on_lines, padded};
use fearless_simd::Simd;

use super::scaled_sum::ScaledSum;
use super::tally::Tally;
use crate::threads;

type Lanes<S> = <f64 as Float>::Lanes<S>;

const MOST_LOW_BITS: usize = 7;
/// The first high bits, whose states are the lanes of a vector. The rest number the blocks.
const LANE_BITS: usize = LANES.ilog2() as usize;
/// The states of the low bits whose products stay in registers.
const TOGETHER: usize = 8;
/// How far the logarithm of a product may stray from zero, inside the range of `f64`.
const HEADROOM: f64 = 700.0;
/// The same for one factor. An exponential that underflows is then lost in the rounding of the other.
const MOST_REACH: f64 = 300.0;
/// The factors of a run, whose vectors stay in the first cache.
const LONGEST_RUN: usize = 128;
/// About half a millisecond.
const TERMS_IN_A_PIECE: usize = 1 << 23;
/// The pieces for each thread between two merges.
const PIECES_IN_A_WAVE: usize = 16;

pub(super) struct BitSum {
    /// a.
    pub slopes: Vec<f64>,
    /// u.
    pub fields: Vec<f64>,
    /// V, with a row for each bit.
    pub shifts: Vec<f64>,
    low_bits: usize,
    /// r.
    offsets: Vec<f64>,
    /// Σᵢ Vᵢ for each high bit, and 0 for a low one.
    drifts: Vec<f64>,
    /// exp(m − r + d), by run, then by group of low states, then by field.
    low_table: Vec<[f64; TOGETHER]>,
    /// The lane bits' part of exp(−p).
    lane_table: Vec<[f64; LANES]>,
    /// Runs of fields whose product cannot overflow.
    runs: Vec<Range<usize>>,
}

impl BitSum {
    /// A sum of zeros, for at least 6 bits.
    pub fn new(bits: usize, fields: usize) -> Self {
        let low_bits = MOST_LOW_BITS.min(bits / 2);
        Self {
            slopes: vec![0.0; bits],
            fields: vec![0.0; fields],
            shifts: vec![0.0; bits * fields],
            low_bits,
            offsets: vec![0.0; fields],
            drifts: vec![0.0; bits],
            low_table: vec![[0.0; TOGETHER]; (fields << low_bits) / TOGETHER],
            lane_table: vec![[0.0; LANES]; fields],
            runs: Vec::with_capacity(fields),
        }
    }

    /// `None` if a field's weights are too large for the tables.
    pub fn ln(&mut self, level: Level, tally: Tally<'_>) -> Option<Result<f64>> {
        self.find_runs()?;
        self.tabulate(level);
        let blocks = 1_usize << (self.slopes.len() - self.low_bits - LANE_BITS);
        let terms = self.fields.len() << (self.low_bits + LANE_BITS);
        let piece = TERMS_IN_A_PIECE.div_ceil(terms);
        let pieces = blocks.div_ceil(piece);
        let (mut alone, mut shared, mut total) = ([ScaledSum::ZERO], Vec::new(), ScaledSum::ZERO);
        let threads = threads::worth((pieces - 1).saturating_mul(TERMS_IN_A_PIECE));
        shared.resize(if threads == 1 { 0 } else { threads * PIECES_IN_A_WAVE }, ScaledSum::ZERO);
        let slots = if threads == 1 { &mut alone[..] } else { &mut shared };
        let offset = compensated_sum(&self.offsets);
        let counter = tally.plus(offset).begin(1 << self.slopes.len(), piece << (self.low_bits + LANE_BITS));
        let summed = threads::in_order(
            &mut vec![(); threads],
            slots,
            pieces,
            |(), slot, index| *slot = self.sum(level, index * piece..blocks.min((index + 1) * piece)),
            |slot, index| {
                total.add(*slot);
                counter.count(index, Some(total))
            },
        );
        Some(summed.map(|()| offset + total.ln()))
    }

    fn shifts_of(&self, field: usize) -> impl Iterator<Item = f64> + '_ {
        self.shifts[field..].iter().step_by(self.fields.len()).copied()
    }

    /// m.
    fn middle(&self, field: usize) -> f64 {
        self.fields[field] + self.shifts_of(field).sum::<f64>() / 2.0
    }

    fn find_runs(&mut self) -> Option<()> {
        self.runs.clear();
        let mut used = 0.0;
        for field in 0..self.fields.len() {
            let sizes = || self.shifts_of(field).map(f64::abs);
            let (low, high) = (sizes().take(self.low_bits).sum(), sizes().skip(self.low_bits).sum());
            let reach = f64::max(low, high) / 2.0 + LN_2;
            if reach > MOST_REACH || !self.middle(field).is_finite() {
                return None;
            }
            match self.runs.last_mut() {
                Some(run) if used + reach <= HEADROOM && run.len() < LONGEST_RUN => {
                    (run.end, used) = (field + 1, used + reach);
                }
                _ => {
                    self.runs.push(field..field + 1);
                    used = reach;
                }
            }
        }
        Some(())
    }

    fn tabulate(&mut self, level: Level) {
        let (groups, mut low) = ((1 << self.low_bits) / TOGETHER, [0.0; 1 << MOST_LOW_BITS]);
        let (low, mut lanes) = (&mut low[..1 << self.low_bits], [0.0; LANES]);
        for run in &self.runs {
            for field in run.clone() {
                let middle = self.middle(field);
                signed_sums(middle.min(0.0), self.shifts_of(field), low);
                signed_sums(0.0, self.shifts_of(field).skip(self.low_bits).map(|shift| -shift), &mut lanes);
                (self.offsets[field], self.lane_table[field]) = (middle.max(0.0), lanes);
                for (group, exponents) in low.as_chunks().0.iter().enumerate() {
                    self.low_table[run.start * groups + group * run.len() + field - run.start] = *exponents;
                }
            }
        }
        let rows = self.drifts.iter_mut().zip(self.shifts.chunks_exact(self.fields.len()));
        rows.skip(self.low_bits).for_each(|(drift, row)| *drift = compensated_sum(row));
        for table in [self.low_table.as_flattened_mut(), self.lane_table.as_flattened_mut()] {
            on_lanes!(level, simd => exponentiate(simd, table));
        }
    }

    #[inline(never)]
    fn sum(&self, level: Level, blocks: Range<usize>) -> ScaledSum {
        let mut total = ScaledSum::ZERO;
        on_lines!(level, registers => for block in blocks {
            total.add(self.sum_block(registers, block));
        });
        total
    }

    /// The sum over the low bits and the lane bits, with the rest as in `block`.
    #[inline(always)]
    fn sum_block<R: Registers>(&self, registers: R, block: usize) -> ScaledSum {
        let simd = registers.simd();
        let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
        // Each product as a power of two and a mantissa.
        let mut products = [(zero, one); 1 << MOST_LOW_BITS];
        let products = &mut products[..1 << self.low_bits];
        let (mut high, mut shared) = ([R::Double::splat(registers, 0.0); LONGEST_RUN], [0.0; LONGEST_RUN]);
        for run in &self.runs {
            self.write_block_exponents(block, run.clone(), &mut shared);
            exponentiate(simd, &mut shared[..padded(run.len())]);
            for ((high, &shared), lanes) in high.iter_mut().zip(&shared).zip(&self.lane_table[run.clone()]) {
                *high = R::Double::load(registers, lanes) * R::Double::splat(registers, shared);
            }
            let groups = products.as_chunks_mut::<TOGETHER>().0;
            let tables = self.low_table[run.start * groups.len()..].chunks_exact(run.len());
            for (group, table) in groups.iter_mut().zip(tables) {
                // As many at a time as take half the registers.
                for first in (0..TOGETHER).step_by(TOGETHER.min(R::LINES / 2)) {
                    let own = first..first + TOGETHER.min(R::LINES / 2);
                    let mut running = [high[0]; TOGETHER];
                    for index in 0..own.len() {
                        running[index] = R::Double::load(registers, &group[first + index].1.to_array());
                    }
                    for (&high, low) in high.iter().zip(table) {
                        for index in 0..own.len() {
                            running[index] =
                                running[index] * (high + R::Double::splat(registers, low[first + index]));
                        }
                    }
                    for (index, product) in group[own].iter_mut().enumerate() {
                        let mut lanes = [0.0; LANES];
                        running[index].store(&mut lanes);
                        let (power, mantissa) = Lanes::load(simd, &lanes).split();
                        *product = (product.0 + power, mantissa);
                    }
                }
            }
        }

        let (mut low, mut lanes) = ([0.0; 1 << MOST_LOW_BITS], [0.0; LANES]);
        self.write_linear_terms(block, &mut low[..products.len()], &mut lanes);
        let (lanes, mut peak) = (Lanes::load(simd, &lanes), zero.constant(f64::MIN));
        for ((exponent, _), &low) in products.iter_mut().zip(&low) {
            *exponent = exponent.mul_add(zero.constant(LN_2), lanes) + low;
            peak = peak.max(*exponent);
        }
        let (shift, mut sum) = (peak.largest(), zero);
        for &(exponent, mantissa) in &*products {
            sum = (exponent - shift).exp().mul_add(mantissa, sum);
        }
        ScaledSum { shift, sum: sum.sum() }
    }

    /// −r, less the block's part of p.
    #[inline(always)]
    fn write_block_exponents(&self, block: usize, run: Range<usize>, exponents: &mut [f64]) {
        for (exponent, offset) in exponents.iter_mut().zip(&self.offsets[run.clone()]) {
            *exponent = -offset;
        }
        let rows = self.shifts.chunks_exact(self.fields.len()).skip(self.low_bits + LANE_BITS);
        for (bit, row) in rows.enumerate() {
            let half = (block >> bit & 1) as f64 - 0.5;
            for (exponent, shift) in exponents.iter_mut().zip(&row[run.clone()]) {
                *exponent -= half * shift;
            }
        }
    }

    /// a·s + Σᵢ pᵢ, as a part for the low bits and a part for the rest.
    fn write_linear_terms(&self, block: usize, low: &mut [f64], lanes: &mut [f64; LANES]) {
        low[0] = 0.0;
        for state in 1..low.len() {
            low[state] = low[state & (state - 1)] + self.slopes[state.trailing_zeros() as usize];
        }
        for (lane, term) in lanes.iter_mut().enumerate() {
            let high = self.slopes.iter().zip(&self.drifts).skip(self.low_bits).enumerate();
            *term = high.fold(0.0, |term, (bit, (slope, drift))| {
                let value = ((block << LANE_BITS | lane) >> bit & 1) as f64;
                term + value * slope + (value - 0.5) * drift
            });
        }
    }
}

/// `start` + Σⱼ (sⱼ − ½) `steps`ⱼ for each state s that `sums` has room for.
fn signed_sums(start: f64, steps: impl Iterator<Item = f64>, sums: &mut [f64]) {
    sums[0] = start;
    for (bit, step) in steps.take(sums.len().ilog2() as usize).enumerate() {
        let (off, on) = sums.split_at_mut(1 << bit);
        off.iter_mut().zip(on).for_each(|(off, on)| (*off, *on) = (*off - step / 2.0, *off + step / 2.0));
    }
}

#[inline(always)]
fn exponentiate<S: Simd>(simd: S, whole_vectors: &mut [f64]) {
    for values in whole_vectors.as_chunks_mut().0 {
        Lanes::load(simd, values).exp().store(values);
    }
}

/// Kahan's sum, for totals that largely cancel against the products' exponents.
fn compensated_sum(values: &[f64]) -> f64 {
    let add = |(sum, excess): (f64, f64), value: &f64| {
        let next = sum + (value - excess);
        (next, (next - sum) - (value - excess))
    };
    values.iter().fold((0.0, 0.0), add).0
}

#[cfg(test)]
mod tests {
    use super::*;
    use efh_runtime::numeric::log_sum_exp;
    use efh_runtime::numeric::{Draws, Stream, levels};

    fn by_definition(sum: &BitSum) -> f64 {
        let term = |state: usize| {
            let dot = |values: &mut dyn Iterator<Item = f64>| -> f64 {
                values.enumerate().map(|(bit, value)| (state >> bit & 1) as f64 * value).sum()
            };
            let softplus = |(i, field): (usize, &f64)| (field + dot(&mut sum.shifts_of(i))).softplus();
            let terms: Vec<f64> = sum.fields.iter().enumerate().map(softplus).collect();
            dot(&mut sum.slopes.iter().copied()) + compensated_sum(&terms)
        };
        log_sum_exp(&(0..1 << sum.slopes.len()).map(term).collect::<Vec<_>>())
    }

    #[test]
    fn matches_its_definition_at_every_level_and_scale() {
        let mut stream = Stream::new(4, [0; 3]);
        for (bits, fields) in [(6, 1), (7, 13), (9, 301), (14, 19)] {
            // The spread of the fields, and the centre and spread of the weights.
            for (bias, centre, spread) in
                [(0.0, 0.0, 0.0), (2.0, 0.0, 1.0), (900.0, 0.0, 40.0), (1.0, -60.0, 0.1), (1e30, 75.0, 0.0)]
            {
                let mut sum = BitSum::new(bits, fields);
                sum.slopes.fill_with(|| spread * stream.normal());
                sum.fields.fill_with(|| bias * stream.normal());
                sum.shifts.fill_with(|| centre + spread * stream.normal());
                let exact = by_definition(&sum);
                for level in levels() {
                    let found = sum.ln(level, Tally::UNSEEN).unwrap().unwrap();
                    let allowed = 1e-13 * exact.abs().max(1.0);
                    assert!(
                        (found - exact).abs() < allowed,
                        "{bits}×{fields} at {centre}: {found}, not {exact}"
                    );
                }
            }
        }
    }

    #[test]
    fn weights_that_would_overflow_are_declined() {
        for weight in [700.0, -700.0, f64::INFINITY, f64::NAN] {
            let mut sum = BitSum::new(6, 3);
            sum.shifts[4] = weight;
            assert_eq!(sum.ln(Level::best(), Tally::UNSEEN), None);
        }
    }
}
