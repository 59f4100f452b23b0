//! Pulls parameters back inside their constraints after a training step.
//!
//! A shifted parameter is its value at the other layer's mean, its *centre*, plus W times a deviation. A
//! step may take a centre at most halfway to a bound, and weights shrink about the mean until the worst
//! state fits. Moving θ alone would also fit, but would undo the mean that training has matched.

use efh_runtime::Result;
use efh_runtime::constraints::{Definite, End, JointPrecision, SignedBlock, check, worst};
use efh_runtime::contract::{Constraint, Interval, Side};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::Layout;

use crate::checkpoint::Archive;

/// The share of a centre's distance from its bound that the worst state leaves free.
const WORST_STATE_MARGIN: f64 = 0.01;
/// The share of the conditional precision that the marginal keeps at least, unless a run starts near or below it.
const PRECISION_MARGIN: f64 = 1e-3;
const LEAST_PRECISION_MARGIN: f64 = 1e-15;
/// How near training comes to a bound, relative to the bound: well clear of rounding in `f32`.
const NEAREST: f64 = 1e-3;

/// The mean statistics of each layer.
pub(crate) struct Centres<T: Float> {
    pub visible: Vec<T>,
    pub hidden: Vec<T>,
}

impl<T: Float> Centres<T> {
    pub fn of(&self, side: Side) -> &[T] {
        side.order(&self.visible, &self.hidden).0
    }

    /// The shifted parameter at `position` when the other layer is at its mean.
    pub fn parameter(&self, parameters: &Parameters<T>, side: Side, position: usize) -> f64 {
        let (own, other) = parameters.layers(side);
        let means = self.of(side.other())[..other.layout.coupled].iter().enumerate();
        let shift = means.map(|(j, mean)| parameters.weight(side, position, j) * mean.to_f64());
        own.bias[position].to_f64() + if position < own.layout.coupled { shift.sum() } else { 0.0 }
    }

    /// Sets a weight, and moves both biases so that the centres stay.
    pub fn set_weight(
        &self,
        parameters: &mut Parameters<T>,
        side: Side,
        own: usize,
        other: usize,
        weight: f64,
    ) {
        let change = T::from_f64(weight - parameters.weight(side, own, other));
        parameters.set_weight(side, own, other, weight);
        let (i, j) = side.order(own, other);
        let per_total = self.per_total(&parameters.visible.layout);
        parameters.visible.bias[i] -= change * self.hidden[j];
        parameters.hidden.bias[j] -= change * self.visible[i] * per_total;
    }

    /// The inverse of the mean total, by which λ is multiplied; 1 in a model without one.
    pub fn per_total(&self, visible: &Layout) -> T {
        T::from_f64(
            visible
                .total
                .filter(|_| visible.total_scales_lambda)
                .map_or(1.0, |position| self.visible[position].to_f64().max(1.0).recip()),
        )
    }
}

/// A parameter whose domain has a bound.
struct Bounded {
    side: Side,
    position: usize,
    domain: Interval,
    centre: f64,
}

pub(crate) struct Projection {
    signed: Vec<SignedBlock>,
    bounded: Vec<Bounded>,
    definite: Vec<Definite>,
    joint: Option<JointPrecision>,
    precision_margin: f64,
}

impl Projection {
    pub fn new<T: Float>(parameters: &Parameters<T>) -> Self {
        let constraints = &parameters.finite_z.constraints;
        let mut bounded = Vec::new();
        for side in Side::BOTH {
            let entries = parameters.layers(side).0.layout.units.iter().flat_map(|unit| unit.entries());
            for (position, statistic) in entries.filter(|(_, statistic)| statistic.domain != Interval::ALL) {
                bounded.push(Bounded { side, position, domain: statistic.domain, centre: f64::NAN });
            }
        }
        let joint =
            constraints.contains(&Constraint::JointPrecision).then(|| JointPrecision::new(parameters));
        let signed =
            constraints.iter().filter_map(|constraint| SignedBlock::of(parameters, constraint)).collect();
        Self {
            signed,
            bounded,
            definite: Definite::all(parameters),
            joint,
            precision_margin: PRECISION_MARGIN,
        }
    }

    /// Leaves room around parameters that a run starts from, which lie close to the edge if columns are nearly collinear.
    pub fn make_room<T: Float>(&mut self, parameters: &Parameters<T>) {
        let Some(joint) = &mut self.joint else { return };
        while self.precision_margin > LEAST_PRECISION_MARGIN
            && !joint.factor(parameters, 4.0 * self.precision_margin)
        {
            self.precision_margin /= 2.0;
        }
    }

    pub fn exchange(&mut self, archive: &mut Archive<'_>) -> Result<()> {
        if archive.includes("precision_margin", self.precision_margin != PRECISION_MARGIN) {
            archive.number("precision_margin", &mut self.precision_margin)?;
            self.precision_margin = self.precision_margin.clamp(LEAST_PRECISION_MARGIN, PRECISION_MARGIN);
        }
        Ok(())
    }

    /// Whether any parameters at all are valid.
    pub fn is_idle(&self) -> bool {
        self.bounded.is_empty() && self.definite.is_empty() && self.signed.is_empty() && self.joint.is_none()
    }

    pub fn check<T: Float>(&mut self, parameters: &Parameters<T>) -> Result<()> {
        check(parameters, self.joint.as_mut())
    }

    /// Notes the centres of valid parameters, before a step.
    pub fn note<T: Float>(&mut self, parameters: &Parameters<T>, centres: &Centres<T>) {
        self.definite.iter_mut().for_each(|definite| definite.note(parameters));
        for bounded in &mut self.bounded {
            bounded.centre = centres.parameter(parameters, bounded.side, bounded.position);
        }
    }

    /// Makes the parameters valid again, after a step.
    pub fn restore<T: Float>(&mut self, parameters: &mut Parameters<T>, centres: &Centres<T>) {
        for block in &self.signed {
            for (i, j) in block.entries() {
                if block.forbids(parameters, (i, j)) {
                    centres.set_weight(parameters, Side::Visible, i, j, 0.0);
                }
            }
        }
        for bounded in &self.bounded {
            bounded.restore(parameters, centres);
        }
        self.definite.iter().for_each(|definite| definite.restore(parameters));
        let Some(joint) = &mut self.joint else { return };
        // The first tries are gentle; the last sets the weights to zero.
        let cuts = std::iter::successors(Some(10.0 * self.precision_margin), |cut| Some(2.0 * cut));
        let gentle = cuts.take_while(|&cut| cut < 0.1).map(|cut| 1.0 - cut);
        for shrink in gentle.chain([0.8, 0.5, 0.5, 0.25, 0.1, 0.01, 0.0]) {
            if joint.factor(parameters, self.precision_margin) {
                return;
            }
            for &own in &joint.kept.positions {
                for &other in &joint.integrated.positions {
                    let weight = shrink * parameters.weight(joint.side, own, other);
                    centres.set_weight(parameters, joint.side, own, other, weight);
                }
            }
        }
    }
}

impl Bounded {
    fn restore<T: Float>(&self, parameters: &mut Parameters<T>, centres: &Centres<T>) {
        let Self { side, position, .. } = *self;
        for (end, bound) in [(End::Lower, self.domain.0), (End::Upper, self.domain.1)] {
            if bound.is_infinite() {
                continue;
            }
            let distance = |value: f64| end.sign() * (bound - value);
            let before = distance(self.centre);
            let least = (before / 2.0).max(before.min(NEAREST * bound.abs()));
            let mut room = distance(centres.parameter(parameters, side, position));
            let (own, other) = parameters.layers_mut(side);
            let (coupled, partners) = (position < own.layout.coupled, other.layout.coupled);
            if room < least {
                // Set outright where possible: taking back a huge step would leave only its rounding.
                let moved = own.bias[position].to_f64() - end.sign() * (least - room);
                own.bias[position] = T::from_f64(if coupled { moved } else { bound - end.sign() * least });
                room = least;
            }
            let used = room - distance(worst(parameters, side, position, end));
            let allowed = (1.0 - WORST_STATE_MARGIN) * room;
            if coupled && used > allowed && parameters.layers(side).0.layout.confined.is_empty() {
                for partner in 0..partners {
                    let weight = parameters.weight(side, position, partner) * allowed / used;
                    centres.set_weight(parameters, side, position, partner, weight);
                }
            }
        }
    }
}
