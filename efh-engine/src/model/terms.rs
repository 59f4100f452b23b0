//! Parameters in each family's usual terms: μ, σ and w rather than θ, λ and W.

use std::borrow::Borrow;
use std::ops::Range;

use efh_runtime::contract::{Side, Support};
use efh_runtime::parameters::Layer;
use efh_runtime::units::Unit;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::natural::{coupled_matrix, expect_shape, set_coupled_matrix};
use super::{Given, Model};

/// The name under which a unit with one statistic also offers its natural parameter.
const BIAS: &str = "bias";

/// Parameters in the families' usual terms, such as `mean` and `std_dev`, and the weights w.
///
/// A term describes a unit on its own, as if W were zero, and lists every unit of the layer that has it, in
/// column order. A unit with one statistic also has `bias`, its natural parameter. w is W times A″ of each
/// quadratic layer: for a Gaussian unit, how far its mean moves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Terms {
    named: Vec<(Side, String, DVector<f64>)>,
    weights: Option<DMatrix<f64>>,
}

impl Terms {
    /// No terms. Those that are never given keep the values that the model has. The first `fit` still
    /// chooses the weights if none were given, and the visible terms if neither they nor weights were.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a term of the visible units.
    #[must_use]
    pub fn visible(self, name: &str, values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        self.with(Side::Visible, name, values)
    }

    /// Gives a term of the hidden units.
    #[must_use]
    pub fn hidden(self, name: &str, values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        self.with(Side::Hidden, name, values)
    }

    /// Gives w, visible by hidden.
    #[must_use]
    pub fn weights(mut self, w: DMatrix<f64>) -> Self {
        self.weights = Some(w);
        self
    }

    /// A term's values, if it is here.
    pub fn get(&self, side: Side, name: &str) -> Option<&DVector<f64>> {
        self.named.iter().find(|term| term.0 == side && term.1 == name).map(|term| &term.2)
    }

    /// The names of a layer's terms.
    pub fn names(&self, side: Side) -> impl Iterator<Item = &str> {
        self.named.iter().filter(move |term| term.0 == side).map(|term| term.1.as_str())
    }

    /// w, if it is here.
    pub fn w(&self) -> Option<&DMatrix<f64>> {
        self.weights.as_ref()
    }

    /// The terms of one layer's biases.
    pub(crate) fn of_layer(side: Side, layer: &Layer<f64>) -> Self {
        let named =
            read_terms(layer).into_iter().map(|(name, values)| (side, name.to_owned(), values.into()));
        Self { named: named.collect(), weights: None }
    }

    fn with(mut self, side: Side, name: &str, values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        let values: Vec<f64> = values.into_iter().map(|value| *value.borrow()).collect();
        self.named.retain(|term| term.0 != side || term.1 != name);
        self.named.push((side, name.to_owned(), values.into()));
        self
    }
}

impl Model {
    pub fn terms(&self) -> Terms {
        let parameters = self.parameters.about_zero();
        let mut terms = Terms::new();
        let [visible, hidden] = Side::BOTH.map(|side| {
            let layer = parameters.layers(side).0;
            terms.named.extend(Terms::of_layer(side, layer).named);
            gains(layer)
        });
        let w = coupled_matrix(&parameters.visible.layout, &parameters.hidden.layout, |i, j| {
            parameters.w().get(i, j)
        });
        terms.weights(apply_gains(w, &visible, &hidden))
    }

    pub fn set_terms(&mut self, terms: &Terms) -> Result<()> {
        let mut parameters = self.parameters.about_zero();
        let w = terms.weights.clone().or_else(|| self.terms().weights).unwrap_or_default();
        set_coupled_matrix(&mut parameters, "w", &w)?;
        for side in Side::BOTH {
            terms.write_layer(side, parameters.layers_mut(side).0)?;
        }
        let [visible, hidden] = Side::BOTH.map(|side| {
            let mut gains = gains(parameters.layers(side).0);
            // A gain without an inverse belongs to parameters that `install` refuses.
            gains.iter_mut().for_each(|(_, gain)| _ = gain.try_inverse_mut());
            gains
        });
        set_coupled_matrix(&mut parameters, "w", &apply_gains(w, &visible, &hidden))?;
        let w = self.given.w || terms.weights.is_some();
        let theta = self.given.theta || w || terms.names(Side::Visible).next().is_some();
        self.install(parameters)?;
        self.given = Given { theta, w };
        Ok(())
    }
}

/// Each term of a unit with its share of the unit's values, then the bias if the unit offers it.
fn term_parts(unit: &Unit) -> impl Iterator<Item = (&'static str, Range<usize>)> {
    let mut start = 0;
    let declared = unit.family.terms.iter().zip(&unit.parts).map(move |(&name, part)| {
        start += part.len();
        (name, start - part.len()..start)
    });
    let offers_bias = unit.parts.len() == 1 && !unit.family.terms.contains(&BIAS);
    declared.chain(offers_bias.then(|| (BIAS, unit.len()..2 * unit.len())))
}

/// A unit's terms, followed by its natural parameters.
fn term_values(unit: &Unit, layer: &Layer<f64>) -> Vec<f64> {
    let mut values = vec![0.0; 2 * unit.len()];
    let (terms, eta) = values.split_at_mut(unit.len());
    unit.terms(unit.gather(&layer.bias, eta), terms);
    values
}

fn read_terms(layer: &Layer<f64>) -> Vec<(&'static str, Vec<f64>)> {
    let mut named: Vec<(&str, Vec<f64>)> = Vec::new();
    for unit in &layer.layout.units {
        let values = term_values(unit, layer);
        for (name, part) in term_parts(unit) {
            match named.iter_mut().find(|term| term.0 == name) {
                Some(term) => term.1.extend(&values[part]),
                None => named.push((name, values[part].to_vec())),
            }
        }
    }
    // The bias goes last, so that it wins when these terms are set again: it has lost no digits.
    named.sort_by_key(|term| term.0 == BIAS);
    named
}

impl Terms {
    /// Writes the terms that are given for `side` into the layer's biases.
    pub(crate) fn write_layer(&self, side: Side, layer: &mut Layer<f64>) -> Result<()> {
        let known = read_terms(layer);
        let mut given = Vec::new();
        for (_, name, values) in self.named.iter().filter(|term| term.0 == side) {
            let Some((_, current)) = known.iter().find(|term| term.0 == name) else {
                let names: Vec<_> = known.iter().map(|term| term.0).collect();
                let cause = format!("the {side} layer has no term {name:?}");
                return Err(Error::new(
                    ErrorKind::Setting,
                    cause,
                    format!("use one of {}", names.join(", ")),
                ));
            };
            expect_shape(name, values.shape(), (current.len(), 1))?;
            given.push((name, values.iter().copied()));
        }
        for unit in &layer.layout.clone().units {
            let mut values = term_values(unit, layer);
            let mut last = None;
            for (name, source) in &mut given {
                if let Some((_, part)) = term_parts(unit).find(|term| term.0 == *name) {
                    last = Some(part.start);
                    values[part].iter_mut().zip(source).for_each(|(value, given)| *value = given);
                }
            }
            let (usual, eta) = values.split_at_mut(unit.len());
            if last.is_some_and(|start| start < unit.len()) {
                from_terms(side, unit, usual, eta)
                    .map_err(|error| error.at_column(unit.columns.start, None))?;
            }
            unit.scatter(eta, &mut layer.bias);
        }
        Ok(())
    }
}

fn from_terms(side: Side, unit: &Unit, usual: &[f64], eta: &mut [f64]) -> Result<()> {
    let family = &unit.family;
    if !unit.invert_terms(usual, eta) {
        let cause = format!("{} declares `terms` without `from_terms`", family.name);
        return Err(Error::new(ErrorKind::Unavailable, cause, "add that line, or use `set_parameters`"));
    }
    // The way back exposes a value such as a negative σ, whose sign the natural parameters lose.
    let mut back = vec![0.0; usual.len()];
    unit.terms(eta, &mut back);
    let agrees = |(back, usual): (&f64, &f64)| (back - usual).abs() <= 1e-6 * (1e-3 + usual.abs());
    if eta.iter().all(|eta| eta.is_finite()) && back.iter().zip(usual).all(agrees) {
        return Ok(());
    }
    let cause =
        format!("({}) = {usual:?} is outside the range of a {side} {}", family.terms.join(", "), family.name);
    Err(Error::new(
        ErrorKind::Constraint,
        cause,
        "keep scales and rates positive, and probabilities strictly between 0 and 1",
    ))
}

/// A″ of the coupled statistics of each quadratic unit, with the index in W at which they start.
fn gains(layer: &Layer<f64>) -> Vec<(usize, DMatrix<f64>)> {
    let (mut gains, mut start) = (Vec::new(), 0);
    let mut eta = vec![0.0; layer.layout.largest_unit];
    for unit in &layer.layout.units {
        let entries = unit.entries().enumerate();
        let coupled: Vec<_> =
            entries.filter(|(_, (_, statistic))| statistic.coupled).map(|(a, _)| a).collect();
        if unit.family.quadratic && unit.family.support == Support::Vector {
            // The whole of A″ grows as the fourth power of the columns, and its block for x is the covariance.
            let mut precision = DMatrix::zeros(coupled.len(), coupled.len());
            unit.precision(|position| layer.bias[position], precision.as_mut_slice());
            let unknown = || DMatrix::from_element(coupled.len(), coupled.len(), f64::NAN);
            gains.push((start, precision.cholesky().map_or_else(unknown, |factor| factor.inverse())));
        } else if unit.family.quadratic {
            let mut covariance = vec![0.0; unit.len() * unit.len()];
            unit.covariance(unit.gather(&layer.bias, &mut eta), &mut covariance);
            let entry = |a, b| covariance[coupled[a] * unit.len() + coupled[b]];
            gains.push((start, DMatrix::from_fn(coupled.len(), coupled.len(), entry)));
        }
        start += coupled.len();
    }
    gains
}

fn apply_gains(
    mut w: DMatrix<f64>,
    visible: &[(usize, DMatrix<f64>)],
    hidden: &[(usize, DMatrix<f64>)],
) -> DMatrix<f64> {
    for (start, gain) in visible {
        let scaled = gain * w.rows(*start, gain.nrows());
        w.rows_mut(*start, gain.nrows()).copy_from(&scaled);
    }
    for (start, gain) in hidden {
        let scaled = w.columns(*start, gain.nrows()) * gain;
        w.columns_mut(*start, gain.nrows()).copy_from(&scaled);
    }
    w
}
