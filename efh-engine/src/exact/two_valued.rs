//! log Z of two layers whose units have two values each.
//!
//! With a bit for each unit, the log-marginal of a state s is c + a·s + Σᵢ softplus(uᵢ + Vᵢ·s).

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::Level;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{Layout, Unit};

use super::bit_sum::BitSum;
use super::tally::Tally;

/// Smaller sums are over before the tables would pay.
const FEWEST_BITS: usize = 12;

pub(super) struct TwoValued {
    sum: BitSum,
    /// The [`Ends`] of the other layer's units.
    others: Vec<Ends>,
}

/// A unit's position, its ln r and statistic at its first value, and their steps to the second.
type Ends = (usize, [f64; 2], [f64; 2]);

fn is_two_valued(layout: &Layout) -> bool {
    layout.units.iter().all(|unit| unit.len() == 1 && unit.states() == Some(2))
        && layout.coupled == layout.width
}

impl TwoValued {
    /// Plans for sums over `side`, if the model has the structure and is large enough to gain.
    pub fn new(parameters: &Parameters<f64>, side: Side) -> Option<Self> {
        let (own, other) = parameters.layers(side);
        let (bits, fields) = (own.layout.units.len(), other.layout.units.len());
        (bits >= FEWEST_BITS && is_two_valued(&own.layout) && is_two_valued(&other.layout))
            .then(|| Self { sum: BitSum::new(bits, fields), others: Vec::with_capacity(fields) })
    }

    /// `None` if a unit's weights are too large for the tables.
    pub fn log_z(
        &mut self,
        parameters: &Parameters<f64>,
        side: Side,
        tally: Tally<'_>,
    ) -> Option<Result<f64>> {
        let (Self { sum, others }, (own, other)) = (self, parameters.layers(side));
        others.clear();
        others.extend(other.layout.units.iter().map(ends));
        let mut constant = 0.0;
        for (field, &(i, [base, f], [base_step, step])) in sum.fields.iter_mut().zip(&*others) {
            constant += base + other.bias[i] * f;
            *field = base_step + other.bias[i] * step;
        }
        let bits = sum.slopes.iter_mut().zip(sum.shifts.chunks_exact_mut(others.len()));
        for ((slope, shifts), unit) in bits.zip(&own.layout.units) {
            let (j, [base, g], [base_step, g_step]) = ends(unit);
            let mut bias = own.bias[j];
            for ((field, shift), &(i, [_, f], [_, step])) in sum.fields.iter_mut().zip(shifts).zip(&*others) {
                let weight = parameters.weight(side, j, i);
                bias += weight * f;
                *field += weight * g * step;
                *shift = weight * g_step * step;
            }
            constant += base + bias * g;
            *slope = base_step + bias * g_step;
        }
        Some(sum.ln(Level::best(), tally.plus(constant))?.map(|ln| constant + ln))
    }
}

fn ends(unit: &Unit) -> Ends {
    let [first, second] = [0, 1].map(|state| {
        let (cell, mut statistic) = ([unit.state(state)], [0.0]);
        unit.statistics(&cell, &mut statistic);
        [unit.family.log_base(&cell), statistic[0]]
    });
    (unit.parts[0].start, first, [second[0] - first[0], second[1] - first[1]])
}
