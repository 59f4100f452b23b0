//! Starts from which a climb finds the modes that chains do not.

use efh_runtime::contract::{Form, Interval, Side};
use efh_runtime::numeric::Draws;
use efh_runtime::parameters::Parameters;

use super::{CHUNK, Pair, Purpose};

/// How far the extreme starts push a parameter: to saturation, and gently for unbounded units.
pub(crate) const PUSHES: [f64; 2] = [16.0, 2.0];

impl Pair<f64> {
    /// Sets a chunk of the parameters of `side` to pairs of opposite corners: all high, those that drive the other
    /// layer's most strongly coupled statistics furthest, and random ones.
    pub fn start_at_extremes(&mut self, parameters: &Parameters<f64>, side: Side, push: f64) {
        let (own, other) = (&parameters.layers(side).0.layout, &parameters.layers(side).1.layout);
        let weight = |i: usize, j: usize| parameters.weight(side.other(), i, j);
        let strength = |i: usize| own.coupled_order.iter().map(|&j| weight(i, j).abs()).sum::<f64>();
        let mut strongest: Vec<_> = other.coupled_order.iter().map(|&i| (strength(i), i)).collect();
        strongest.sort_by(|a, b| b.0.total_cmp(&a.0));
        strongest.truncate(CHUNK / 3);
        // Visible units may have any scale, and are pushed from where they are.
        let middle = side.pick(parameters.visible.bias.clone(), own.neutral_bias());
        for row in 0..CHUNK {
            let (corner, push) = (row / 2, if row % 2 == 0 { push } else { -push });
            let mut stream = Purpose::Annealing.stream(0, 1, corner);
            let eta = self.batch_mut(side).eta.row_mut(row);
            eta.copy_from_slice(&middle);
            for (j, statistic) in own.units.iter().flat_map(|unit| unit.entries()) {
                let is_free = statistic.domain == Interval::ALL && statistic.form != Form::Outer;
                if statistic.coupled && is_free {
                    let direction = match corner.checked_sub(1).map(|rank| strongest.get(rank)) {
                        None => 1.0,
                        Some(Some(&(_, i))) => weight(i, j),
                        Some(None) => stream.uniform() - 0.5,
                    };
                    eta[j] += push * direction.signum();
                }
            }
        }
    }
}
