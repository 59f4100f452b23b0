//! Parameters that training leaves alone.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;

use crate::kernels::mirror_w;
use crate::projection::Projection;

/// Parameters that training leaves as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Frozen {
    /// θ, or λ.
    Biases(Side),
    /// The parameters of a layer's uncoupled statistics, such as variances.
    Uncoupled(Side),
    /// All of W.
    Weights,
    /// The bias and the weights of the unit that holds this column of the layer.
    Unit(Side, usize),
}

impl Frozen {
    /// As a checkpoint names it.
    pub(super) fn description(self) -> String {
        match self {
            Self::Biases(side) => format!("{side} biases"),
            Self::Uncoupled(side) => format!("{side} uncoupled"),
            Self::Weights => "weights".into(),
            Self::Unit(side, column) => format!("{side} unit {column}"),
        }
    }

    /// A list of those names, in brackets.
    pub(super) fn of_descriptions(list: &str) -> Option<Vec<Self>> {
        let part = |text: &str| {
            let column = text.rsplit(' ').next()?.parse().unwrap_or(0);
            let parts = Side::BOTH.map(|side| {
                [Self::Biases(side), Self::Uncoupled(side), Self::Weights, Self::Unit(side, column)]
            });
            parts.into_iter().flatten().find(|part| part.description() == text)
        };
        list.trim_matches(['[', ']']).split_terminator(", ").map(part).collect()
    }

    /// An origin moves part of W into λ, so λ can only be held still without one.
    pub(super) fn holds_lambda(self) -> bool {
        matches!(self, Self::Biases(Side::Hidden) | Self::Unit(Side::Hidden, _))
    }
}

/// Which positions of one layer are frozen.
#[derive(Default)]
pub(super) struct Held {
    pub biases: Vec<usize>,
    pub weights: Vec<usize>,
}

pub(super) struct Freezer<T: Float> {
    pub visible: Held,
    pub hidden: Held,
    /// The parameters after the last step.
    pub valid: Parameters<T>,
}

impl<T: Float> Freezer<T> {
    pub fn new(parameters: &Parameters<T>, frozen: &[Frozen]) -> Result<Option<Self>> {
        let (mut visible, mut hidden) = (Held::default(), Held::default());
        for &part in frozen {
            let side = match part {
                Frozen::Biases(side) | Frozen::Uncoupled(side) | Frozen::Unit(side, _) => side,
                Frozen::Weights => Side::Visible,
            };
            let (layout, held) = (&parameters.layers(side).0.layout, side.order(&mut visible, &mut hidden).0);
            match part {
                Frozen::Biases(_) => held.biases.extend(layout.positions()),
                Frozen::Uncoupled(_) => {
                    held.biases.extend(layout.positions().filter(|&position| position >= layout.coupled))
                }
                Frozen::Weights => held.weights.extend(&layout.coupled_order),
                Frozen::Unit(_, column) => {
                    require(
                        column < layout.columns,
                        "the frozen column",
                        column,
                        "use one of the layer's, counted from 0",
                    )?;
                    let positions = || {
                        layout
                            .units
                            .iter()
                            .filter(|unit| unit.columns.contains(&column))
                            .flat_map(|unit| unit.positions())
                    };
                    held.biases.extend(positions());
                    held.weights.extend(positions().filter(|&position| position < layout.coupled));
                }
            }
        }
        Ok((!frozen.is_empty()).then(|| Self { visible, hidden, valid: parameters.clone() }))
    }

    /// Puts back what keeping the constraints has moved, and shortens the step if they then fail.
    pub fn restore(&mut self, parameters: &mut Parameters<T>, projection: &mut Projection) {
        for (side, held) in [(Side::Visible, &self.visible), (Side::Hidden, &self.hidden)] {
            let (own, other) = self.valid.layers(side);
            held.biases
                .iter()
                .for_each(|&position| parameters.layers_mut(side).0.bias[position] = own.bias[position]);
            for &position in &held.weights {
                for &partner in &other.layout.coupled_order {
                    parameters.set_weight(
                        side,
                        position,
                        partner,
                        self.valid.weight(side, position, partner),
                    );
                }
            }
        }
        for share in [0.5, 0.75, 0.9, 1.0] {
            if projection.is_idle() || projection.check(parameters).is_ok() {
                break;
            }
            parameters.move_towards(&self.valid, share);
            mirror_w(parameters, 1);
        }
        self.valid.copy_from(parameters);
    }
}
