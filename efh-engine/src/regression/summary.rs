//! A fit's errors from its observed information, carried to each quantity by the delta method.

use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use super::ascent::Climber;
use super::cases::{Cases, frequency_scale};
use super::checks::Checks;
use super::coordinates::Coordinates;
use super::covariance::Covariance;
use super::likelihood::{Likelihood, evaluate};
use super::quantities::Quantities;
use super::report::{Parameter, Part, Standing, Summary};
use crate::covariates::Conditional;
use crate::data::{Data, Dataset};
use crate::model::expect_shape;

/// The normal quantile of a 95% interval.
const REACH: f64 = 1.959_963_984_540_054;
/// A probability this near to 0 or 1 is there.
const AT_END: f64 = 1e-8;

/// A model and its rows, in the terms of this module.
pub(super) struct Fit {
    pub coordinates: Coordinates,
    pub point: Vec<f64>,
    pub cases: Cases,
}

impl Fit {
    pub fn of(given: &Conditional, data: &Dataset) -> Result<Self> {
        let (coordinates, point) = given.located()?;
        let cases = Cases::of(given, &coordinates.shape.visible, data, frequency_scale(data.supply())?)?;
        Ok(Self { coordinates, point, cases })
    }

    pub fn climber(&self, steps: usize) -> Climber<'_> {
        Climber { coordinates: &self.coordinates, observations: self.cases.observations(), prior: 0.0, steps }
    }

    pub fn likelihood(&self) -> Result<Likelihood> {
        let found = evaluate(&self.coordinates, self.cases.observations(), &self.point, &mut ())?;
        let cause = "at some row's covariates, a parameter of the model leaves its domain";
        let error = || Error::new(ErrorKind::Constraint, cause, "give the rows that the model was fitted to");
        found.value.is_finite().then_some(found).ok_or_else(error)
    }

    pub fn summary(&self, given: &Conditional) -> Result<Summary> {
        let Self { coordinates, point, cases } = self;
        let Likelihood { value: total_log_likelihood, gradient, noise } = self.likelihood()?;
        let (gradient, information) =
            (coordinates.picked(&gradient), self.climber(0).information(point, true)?);
        // A variance that has collapsed ends in rounding noise, or else underflows.
        let diagonal = information.complete.diagonal();
        let has_collapsed = noise > 0.1
            || diagonal.iter().zip(&coordinates.free).any(|(&own, free)| own < 1e-200 && !free.is_discrete);
        let observed = information
            .observed
            .filter(|observed| !has_collapsed && observed.iter().all(|entry| entry.is_finite()));
        let fall = |step: DVector<f64>| {
            let mut moved = point.clone();
            coordinates.free.iter().zip(&step).for_each(|(free, step)| moved[free.place] += step);
            evaluate(coordinates, cases.observations(), &moved, &mut ())
                .map_or(f64::NAN, |there| total_log_likelihood - there.value)
        };
        let covariance =
            observed.map(|observed| Covariance::new(coordinates, [&information.complete, &observed], &fall));
        let covariance = covariance.filter(|own| own.is_maximum(&gradient)).ok_or_else(|| {
            let cause =
                "the model is not at a maximum of these rows' likelihood, where alone the errors hold";
            let remedy =
                "fit it to them with `MaximumLikelihood`; if that finds no maximum, use fewer components";
            Error::new(ErrorKind::Unavailable, cause, remedy)
        })?;
        let quantities = Quantities::new(&given.model, coordinates, cases, &cases.weights);
        let mut parameters = quantities.parameters(point);
        let mut gradients = DMatrix::zeros(coordinates.free.len(), parameters.len());
        for (slot, (free, step)) in coordinates.free.iter().zip(&covariance.steps()).enumerate() {
            let [high, low] = [1.0, -1.0].map(|sign| {
                let mut moved = point.clone();
                moved[free.place] += sign * step;
                quantities.values(&moved)
            });
            gradients.set_row(slot, &((high - low) / (2.0 * step)).transpose());
        }
        for (parameter, gradient) in parameters.iter_mut().zip(gradients.column_iter()) {
            parameter.settle(covariance.standard_error(&gradient.into()));
        }
        withdraw(&mut parameters);
        let (mut checks, free_parameters) = (Checks::new(coordinates), coordinates.free.len());
        evaluate(coordinates, cases.observations(), point, &mut checks)?;
        let (observations, entropy, states) =
            (cases.weights.iter().sum::<f64>(), checks.entropy, coordinates.states.rows() as f64);
        let (patterns, pairs) = checks.finish(&given.model, free_parameters);
        let [aic, bic] =
            [2.0, observations.ln()].map(|each| each * free_parameters as f64 - 2.0 * total_log_likelihood);
        Ok(Summary {
            parameters,
            observations,
            free_parameters,
            is_identified: covariance.is_identified(),
            total_log_likelihood,
            aic,
            bic,
            icl: bic + 2.0 * entropy,
            entropy: if states > 1.0 { 1.0 - entropy / (observations * states.ln()) } else { 1.0 },
            patterns,
            pairs,
            refits: 0,
        })
    }
}

/// Takes back the numbers that mean nothing: an empty class's, and terms that an infinite coefficient has carried off.
fn withdraw(parameters: &mut [Parameter]) {
    let is_empty = |own: &&Parameter| {
        own.part == Part::Share
            && own.standing == Standing::Boundary
            && own.estimate.is_some_and(|share| share < 0.5)
    };
    let empty = Vec::from_iter(parameters.iter().filter(is_empty).map(|own| own.component));
    let has_coefficients = parameters.iter().any(|own| own.part == Part::Coefficient);
    for own in parameters.iter_mut().filter(|own| matches!(own.part, Part::Term | Part::Coefficient)) {
        if empty.contains(&own.component) {
            (own.estimate, own.standard_error, own.interval, own.standing) =
                (None, None, None, Standing::NotIdentified);
        }
        own.estimate.take_if(|_| has_coefficients && own.standing == Standing::Boundary);
    }
}

impl Parameter {
    /// A probability's interval is even in its log-odds, and so stays inside 0 and 1.
    fn settle(&mut self, error: std::result::Result<f64, Standing>) {
        let (value, is_finite_at_end) =
            (self.estimate.unwrap_or(f64::NAN), matches!(self.part, Part::Share | Part::Term));
        let is_probability = self.part == Part::Share || is_finite_at_end && self.name == "probability";
        match error {
            _ if is_probability && value.min(1.0 - value) < AT_END => {
                (self.standing, self.estimate) = (Standing::Boundary, Some(value.round()))
            }
            Ok(error) => {
                let odds = |sign: f64| {
                    value / (1.0 - value) * (sign * REACH * error / (value * (1.0 - value))).exp()
                };
                let end = |sign: f64| {
                    if is_probability {
                        1.0 / (1.0 + odds(sign).recip())
                    } else {
                        value + sign * REACH * error
                    }
                };
                (self.standard_error, self.interval) = (Some(error), Some(end(-1.0)..=end(1.0)));
            }
            Err(standing) => {
                let is_at_end = value.abs() < 1e-3 || is_probability && value > 1.0 - 1e-3;
                self.standing = standing;
                self.estimate =
                    self.estimate.filter(|_| standing == Standing::Boundary && is_finite_at_end && is_at_end);
            }
        }
    }
}

impl Conditional {
    fn located(&self) -> Result<(Coordinates, Vec<f64>)> {
        self.expect_fitted()?;
        let coordinates = Coordinates::new(self, self.model.parameters.converted())?;
        let point = coordinates.point(coordinates.shape.clone(), &self.effects);
        Ok((coordinates, point))
    }

    pub fn summary(&self, data: &Dataset) -> Result<Summary> {
        Fit::of(self, data)?.summary(self)
    }

    pub fn coordinates(&self) -> Result<DVector<f64>> {
        self.located().map(|(coordinates, point)| coordinates.picked(&point))
    }

    pub fn set_coordinates(&mut self, values: &DVector<f64>) -> Result<()> {
        let (coordinates, mut point) = self.located()?;
        expect_shape("the vector of coordinates", values.shape(), (coordinates.free.len(), 1))?;
        efh_runtime::error::require(
            values.iter().all(|value| value.is_finite()),
            "a coordinate",
            "not finite",
            "give finite numbers",
        )?;
        coordinates.free.iter().zip(values).for_each(|(free, &value)| point[free.place] = value);
        self.set_point(&coordinates, &point)
    }

    pub fn derivatives(&self, data: &Dataset) -> Result<(DVector<f64>, DMatrix<f64>)> {
        let fit = Fit::of(self, data)?;
        Ok((
            fit.coordinates.picked(&fit.likelihood()?.gradient),
            fit.climber(0).information(&fit.point, true)?.observed.unwrap_or_default(),
        ))
    }
}
