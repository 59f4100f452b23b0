//! log Z of two layers whose units have two values each, by products in place of exponentials.
//!
//! The log-marginal of a state s of bits is c + a·s + Σᵢ softplus(uᵢ + Vᵢ·s). The low bits' part of
//! exp(Vᵢ·s) is tabulated once, so each term is one multiply-add, and many terms share one logarithm.
//! Nothing is carried from state to state, so nothing drifts.

use std::ops::Range;

use super::log_sum_exp;
use crate::contract::{Harmonium, Side};
use crate::kernels::Rows;
use crate::layer::{Layer, Layout, Unit};
use crate::numeric::{Float, LANES, Real, Vector, on_lanes};
use crate::state::{Parameters, on_side};

const LOW_BITS: usize = 6;
/// Smaller sums are over before the tables would pay.
const FEWEST_BITS: usize = 12;
/// The states that share the loads of one pass.
const TOGETHER: usize = 4;
/// How far the logarithm of a product may stray from zero, well inside the range of `f64`.
const HEADROOM: f64 = 600.0;

pub(super) struct TwoValued {
    constant: f64,
    slopes: Vec<f64>,
    /// u, with −∞ in the padding, where softplus is then zero.
    fields: Vec<f64>,
    /// V, with a row for each bit.
    shifts: Rows<f64>,
    /// exp(V·s) for each state of the low bits.
    factors: Rows<f64>,
    /// Runs of vectors whose product cannot overflow.
    segments: Vec<Range<usize>>,
}

impl Layout {
    pub(super) fn is_two_valued(&self) -> bool {
        self.units.iter().all(|unit| unit.len() == 1 && unit.states() == Some(2))
            && self.coupled == self.width
    }
}

impl TwoValued {
    /// Plans for sums over `side`, if the model has the structure and is large enough to gain.
    pub fn new(parameters: &Parameters<f64>, side: Side) -> Option<Self> {
        let (own, other) = parameters.halves(side);
        let (bits, width) = (own.layout.units.len(), other.layout.width);
        (bits >= FEWEST_BITS && own.layout.is_two_valued() && other.layout.is_two_valued()).then(|| Self {
            constant: 0.0,
            slopes: vec![0.0; bits],
            fields: vec![f64::NEG_INFINITY; width],
            shifts: Rows::new(bits, width),
            factors: Rows::new(1 << LOW_BITS, width),
            segments: Vec::with_capacity(width / LANES),
        })
    }

    /// `None` if a unit's weights are too large for the table.
    pub fn log_z<H: Harmonium>(&mut self, parameters: &Parameters<f64>, side: Side) -> Option<f64> {
        let (own, other) = parameters.halves(side);
        self.constant = 0.0;
        for unit in &other.layout.units {
            let (i, [base, f], [base_step, step]) = on_side!(side.other(), L => ends::<L<H>>(unit));
            self.constant += base + other.bias[i] * f;
            self.fields[i] = base_step + other.bias[i] * step;
        }
        for (bit, unit) in own.layout.units.iter().enumerate() {
            let (j, [base, g], [base_step, g_step]) = on_side!(side, L => ends::<L<H>>(unit));
            let mut bias = own.bias[j];
            for unit in &other.layout.units {
                let (i, [_, f], [_, step]) = on_side!(side.other(), L => ends::<L<H>>(unit));
                let weight = parameters.weight(side, j, i);
                bias += weight * f;
                self.fields[i] += weight * g * step;
                self.shifts.row_mut(bit)[i] = weight * g_step * step;
            }
            self.constant += base + bias * g;
            self.slopes[bit] = base_step + bias * g_step;
        }
        self.tabulate().then(|| self.sum())
    }

    fn tabulate(&mut self) -> bool {
        for low in 0..self.factors.rows() {
            for (i, factor) in self.factors.row_mut(low).iter_mut().enumerate() {
                *factor = set_bits(low).map(|bit| self.shifts.row(bit)[i]).sum::<f64>().exp();
            }
        }
        self.segments.clear();
        let mut used = f64::INFINITY;
        for vector in 0..self.fields.len() / LANES {
            let reach = |i: usize| (0..LOW_BITS).map(|bit| self.shifts.row(bit)[i].abs()).sum::<f64>();
            let needed = (vector * LANES..(vector + 1) * LANES).map(reach).fold(0.0, f64::max) + 2.0_f64.ln();
            match self.segments.last_mut() {
                _ if needed > HEADROOM => return false,
                Some(last) if used + needed <= HEADROOM => (last.end, used) = (vector + 1, used + needed),
                _ => {
                    self.segments.push(vector..vector + 1);
                    used = needed;
                }
            }
        }
        true
    }

    #[inline(never)]
    fn sum(&self) -> f64 {
        let low_slopes: [f64; 1 << LOW_BITS] =
            std::array::from_fn(|low| set_bits(low).map(|bit| self.slopes[bit]).sum());
        crate::kernels::with_scratch(2 * self.fields.len(), |scratch| {
            let (off, on) = scratch.split_at_mut(self.fields.len());
            let mut total = f64::NEG_INFINITY;
            on_lanes!(simd => for high in (0..1_usize << self.slopes.len()).step_by(1 << LOW_BITS) {
                on.copy_from_slice(&self.fields);
                let mut shared = self.constant;
                for bit in set_bits(high) {
                    shared += self.slopes[bit];
                    on.iter_mut().zip(self.shifts.row(bit)).for_each(|(field, shift)| *field += shift);
                }
                // softplus(u + d) = max(u, 0) + ln(off + on · exp(d)), with the larger of off and on at 1.
                let one = <f64 as Float>::Lanes::splat(simd, 1.0);
                let mut positive = one.constant(0.0);
                for (off, on) in off.as_chunks_mut().0.iter_mut().zip(on.as_chunks_mut().0) {
                    let field = <f64 as Float>::Lanes::load(simd, on);
                    let (is_off, small) = (field.below(one.constant(0.0)), (-field.abs()).exp());
                    positive = positive + Real::select(is_off, one.constant(0.0), field);
                    Real::select(is_off, one, small).store(off);
                    Real::select(is_off, small, one).store(on);
                }
                let mut terms = low_slopes;
                for (group, terms) in terms.as_chunks_mut::<TOGETHER>().0.iter_mut().enumerate() {
                    for segment in &self.segments {
                        let part = |row| &<[f64]>::as_chunks::<LANES>(row).0[segment.clone()];
                        let rows: [_; TOGETHER] = std::array::from_fn(|state| part(self.factors.row(group * TOGETHER + state)));
                        let mut products = [one; TOGETHER];
                        for (vector, (off, on)) in part(off).iter().zip(part(on)).enumerate() {
                            let (off, on) = (<f64 as Float>::Lanes::load(simd, off), <f64 as Float>::Lanes::load(simd, on));
                            for (product, row) in products.iter_mut().zip(&rows) {
                                *product = *product * on.mul_add(<f64 as Float>::Lanes::load(simd, &row[vector]), off);
                            }
                        }
                        for (term, product) in terms.iter_mut().zip(products) {
                            *term += product.ln().sum();
                        }
                    }
                }
                total = log_sum_exp(&[total, shared + positive.sum() + log_sum_exp(&terms)]);
            });
            total
        })
    }
}

/// A unit's position, its ln r and statistic at its first value, and their steps to the second.
fn ends<L: Layer>(unit: &Unit) -> (usize, [f64; 2], [f64; 2]) {
    let [first, second] = [0, 1].map(|state| {
        let (cell, mut statistic) = ([unit.state(state)], [0.0]);
        L::unit_statistics(unit.block, unit, &cell, &mut statistic);
        [L::log_base(unit.block, &cell), statistic[0]]
    });
    (unit.parts[0].start, first, [second[0] - first[0], second[1] - first[1]])
}

fn set_bits(state: usize) -> impl Iterator<Item = usize> {
    let rest = std::iter::successors(Some(state), |state| Some(state & state.wrapping_sub(1)));
    rest.take_while(|&state| state != 0).map(|state| state.trailing_zeros() as usize)
}
