//! Visible statistics are measured from origins near their means, so that `f32` loses no digits. Users see
//! everything about zero.

use super::{Layer, Parameters};
use crate::contract::Side;
use crate::matrix::{cast, with_scratch};
use crate::numeric::Float;
use crate::units::Layout;

impl<T: Float> Layer<T> {
    /// Each unit's own mean where it has an origin, and zero elsewhere. The present origins must be zero.
    pub fn natural_origin(&self) -> Vec<f64> {
        let (mut origin, mut eta) = (vec![0.0; self.layout.columns], vec![0.0; self.layout.largest_unit]);
        for unit in self.layout.units_with_origins() {
            unit.expected_cells(unit.gather(&self.bias, &mut eta), &mut origin[unit.columns.clone()]);
        }
        origin.iter_mut().filter(|origin| !origin.is_finite()).for_each(|origin| *origin = 0.0);
        origin
    }

    /// Turns moments about the origins into moments about zero. `mass` is the moment of 1.
    pub fn restore_moments<U: Float>(&self, moments: &mut [U], mass: f64) {
        self.layout.move_moments(&self.origin, moments, mass);
    }
}

impl Layout {
    /// Turns the moments of x into those of x + `delta`.
    pub fn move_moments<T: Float>(&self, delta: &[f64], moments: &mut [T], mass: f64) {
        for unit in &self.units {
            unit.origin_terms(delta, |term| {
                moments[term.of] +=
                    T::from_f64(term.factor * term.from.map_or(mass, |from| moments[from].to_f64()));
            });
        }
    }

    /// −A at `bias` of each unit that has a constant statistic, or 0 where `bias` is outside the domain.
    pub fn constants<T: Float>(&self, bias: &[T]) -> impl Iterator<Item = f64> {
        self.units.iter().filter(|unit| unit.family.has_constant).map(|unit| {
            let inside =
                unit.entries().all(|(at, statistic)| statistic.domain.holds_strictly(bias[at].to_f64()));
            if inside {
                with_scratch(unit.len(), |eta| -unit.log_partition(unit.gather(bias, eta)))
            } else {
                0.0
            }
        })
    }
}

impl<T: Float> Parameters<T> {
    /// The same distribution in `f64`, for statistics measured from zero.
    pub fn about_zero(&self) -> Parameters<f64> {
        let mut parameters = self.converted::<f64>();
        parameters.move_origin(&vec![0.0; self.visible.origin.len()]);
        parameters
    }

    /// What the exponent about zero, constant statistics included, has more than the one about the origins.
    pub fn exponent_offset(&self) -> f64 {
        let Self { visible, hidden, .. } = self;
        let mut offset = visible.layout.constants(&visible.bias).sum::<f64>();
        let moves_lambda = hidden.layout.blocks.iter().any(|block| block.family.has_constant);
        with_scratch(visible.origin.len() + hidden.bias.len(), |scratch| {
            let (back, lambda) = scratch.split_at_mut(visible.origin.len());
            back.iter_mut().zip(&visible.origin).for_each(|(back, origin)| *back = -origin);
            cast(&hidden.bias, lambda);
            for unit in &visible.layout.units {
                unit.origin_terms(back, |term| {
                    // A constant statistic's parameter, −A, takes back exactly what its unit's origin adds.
                    if term.from.is_none() && !unit.family.has_constant {
                        offset -= term.factor * visible.bias[term.of].to_f64();
                    }
                    if term.from.is_none() && moves_lambda && term.of < visible.layout.coupled {
                        for &j in &hidden.layout.coupled_order {
                            lambda[j] += term.factor * self.weight(Side::Visible, term.of, j);
                        }
                    }
                });
            }
            offset + hidden.layout.constants(lambda).sum::<f64>()
        })
    }
}

impl Parameters<f64> {
    /// Writes the same distribution for visible statistics measured from `origin`.
    pub fn move_origin(&mut self, origin: &[f64]) {
        let delta: Vec<f64> = origin.iter().zip(&self.visible.origin).map(|(new, old)| new - old).collect();
        let layout = self.visible.layout.clone();
        let mut terms = Vec::new();
        for unit in &layout.units {
            terms.clear();
            unit.origin_terms(&delta, |term| terms.push(term));
            // Parameters change by the transpose of what statistics do, hence the reverse order.
            for term in terms.iter().rev() {
                if let Some(from) = term.from {
                    self.visible.bias[from] += term.factor * self.visible.bias[term.of];
                }
                if term.of >= layout.coupled {
                    continue;
                }
                for j in 0..self.hidden.layout.coupled {
                    let gain = term.factor * self.weight(Side::Visible, term.of, j);
                    match term.from {
                        Some(from) => self.set_weight(
                            Side::Visible,
                            from,
                            j,
                            self.weight(Side::Visible, from, j) + gain,
                        ),
                        None => self.hidden.bias[j] += gain,
                    }
                }
            }
        }
        self.visible.origin.copy_from_slice(origin);
    }
}
