//! Units with a whole matrix x xᵀ, whose precision must be positive definite given any hidden state.

use crate::contract::{Form, Side};
use crate::matrix::{definite, with_scratch};
use crate::numeric::Float;
use crate::parameters::Parameters;
use crate::units::Unit;

/// One such unit, with a copy of its last valid parameters.
pub struct Definite {
    side: Side,
    unit: Unit,
    valid: Vec<f64>,
}

impl Definite {
    pub fn units<T: Float>(parameters: &Parameters<T>) -> impl Iterator<Item = (Side, &Unit)> {
        let units =
            |side| parameters.layers(side).0.layout.blocks.iter().flat_map(|block| &block.vector_units);
        let all = Side::BOTH.into_iter().flat_map(move |side| units(side).map(move |unit| (side, unit)));
        all.filter(|(_, unit)| unit.part(Form::Outer).is_some())
    }

    pub fn all<T: Float>(parameters: &Parameters<T>) -> Vec<Self> {
        Self::units(parameters)
            .map(|(side, unit)| Self { side, unit: unit.clone(), valid: Vec::new() })
            .collect()
    }

    /// The compiler lets x xᵀ be coupled only to one categorical unit, whose states are its positions.
    pub fn holds<T: Float>(parameters: &Parameters<T>, side: Side, unit: &Unit) -> bool {
        let (own, other) = parameters.layers(side);
        let is_coupled = unit.part(Form::Outer).is_some_and(|(_, statistic)| statistic.coupled);
        let columns = unit.columns.len();
        with_scratch(columns * columns, |precision| {
            other.layout.coupled_order.iter().take(if is_coupled { usize::MAX } else { 1 }).all(|&state| {
                let weight =
                    |position| if is_coupled { parameters.weight(side, position, state) } else { 0.0 };
                unit.precision(|position| own.bias[position].to_f64() + weight(position), precision);
                definite::cholesky(precision, columns)
            })
        })
    }

    pub fn note<T: Float>(&mut self, parameters: &Parameters<T>) {
        let (own, other) = parameters.layers(self.side);
        self.valid.clear();
        for position in self.unit.positions() {
            let partners = if position < own.layout.coupled { other.layout.coupled } else { 0 };
            self.valid.push(own.bias[position].to_f64());
            self.valid.extend((0..partners).map(|partner| parameters.weight(self.side, position, partner)));
        }
    }

    /// Takes back half of the unit's step until it is valid, and then half again to stay off the edge.
    pub fn restore<T: Float>(&self, parameters: &mut Parameters<T>) {
        if Self::holds(parameters, self.side, &self.unit) {
            return;
        }
        for _ in 0..20 {
            self.shorten_step(parameters, 0.5);
            if Self::holds(parameters, self.side, &self.unit) {
                return self.shorten_step(parameters, 0.5);
            }
        }
        self.shorten_step(parameters, 0.0);
    }

    fn shorten_step<T: Float>(&self, parameters: &mut Parameters<T>, share: f64) {
        let mut valid = self.valid.iter();
        let mut blend = |now: f64| valid.next().map_or(now, |before| before + share * (now - before));
        for position in self.unit.positions() {
            let (own, other) = parameters.layers_mut(self.side);
            own.bias[position] = T::from_f64(blend(own.bias[position].to_f64()));
            for partner in 0..if position < own.layout.coupled { other.layout.coupled } else { 0 } {
                let weight = blend(parameters.weight(self.side, position, partner));
                parameters.set_weight(self.side, position, partner, weight);
            }
        }
    }
}
