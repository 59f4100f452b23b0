//! The numbers that a person reads, as functions of a point: about zero, and in the covariates' own units.

use std::collections::HashMap;

use efh_runtime::contract::Side;
use efh_runtime::matrix::add_scaled;
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::units::Unit;
use nalgebra::{DMatrix, DVector};

use super::cases::Cases;
use super::coordinates::{Coordinates, reference};
use super::report::{Parameter, Part, Standing};
use crate::covariates::{Regressor, Role, offset_positions, shifted_positions};
use crate::data::numbered_name;
use crate::model::Model;

pub(super) struct Quantities<'a> {
    coordinates: &'a Coordinates,
    /// For each visible position: its column with any category, and its statistic's formula.
    names: HashMap<usize, (String, &'static str)>,
    /// The cases' regressors where the hidden ones change, with the share of the weight.
    strata: Vec<(&'a [f64], f64)>,
}

/// Receives a part, a component, a column, a name and the value. The words are made only if they are wanted.
type Emit<'e> = &'e mut dyn FnMut(Part, Option<usize>, &dyn Fn() -> [String; 2], f64);

pub(super) fn column_name(model: &Model, place: usize) -> String {
    model.column_names().map_or_else(|| numbered_name(place), |names| names[place].clone())
}

impl<'a> Quantities<'a> {
    pub fn new(model: &Model, coordinates: &'a Coordinates, cases: &'a Cases, weights: &[f64]) -> Self {
        let names =
            coordinates.visible().positions().zip(model.statistics(Side::Visible)).map(|(at, own)| {
                let category = own
                    .category
                    .map(|code| format!(" = {}", own.label.clone().unwrap_or_else(|| code.to_string())));
                let second = own.second_column.map(|second| format!(", {}", column_name(model, second)));
                (at, (column_name(model, own.column) + &category.or(second).unwrap_or_default(), own.formula))
            });
        let (hidden, all) = (coordinates.design.span(Role::Hidden), weights.iter().sum::<f64>());
        let mut strata = Vec::from_iter(
            cases.cases.iter().zip(weights).map(|(case, weight)| (&*case.regressors, weight / all)),
        );
        strata.dedup_by(|next, kept| {
            next.0[hidden.clone()] == kept.0[hidden.clone()] && {
                kept.1 += next.1;
                true
            }
        });
        Self { coordinates, names: names.collect(), strata }
    }

    pub fn values(&self, point: &[f64]) -> DVector<f64> {
        let mut values = Vec::new();
        self.each(point, &mut |_, _, _, value| values.push(value));
        values.into()
    }

    /// The same with their names, and without errors so far.
    pub fn parameters(&self, point: &[f64]) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        self.each(point, &mut |part, component, words, value| {
            let ([column, name], standing) = (words(), Standing::Estimated);
            parameters.push(Parameter {
                part,
                component,
                column,
                name,
                estimate: Some(value),
                standard_error: None,
                interval: None,
                standing,
            });
        });
        parameters
    }

    fn each(&self, point: &[f64], emit: Emit<'_>) {
        let own = self.coordinates;
        let plain = own.parameters(point).0.about_zero();
        let (count, has_effects) = (own.states.rows(), own.design.span(Role::Hidden).start > 0);
        if !own.is_mixture {
            self.coefficients(point, std::slice::from_ref(&plain.visible.bias), emit);
            for (component, &j) in own.hidden().coupled_order.iter().enumerate() {
                for &i in own
                    .visible()
                    .coupled_order
                    .iter()
                    .filter(|&&i| own.slots[own.visible_row(1 + component).start + i].is_some())
                {
                    let (column, formula) = &self.names[&i];
                    emit(
                        Part::Weight,
                        Some(component),
                        &|| [column.clone(), (*formula).into()],
                        plain.weight(Side::Visible, i, j),
                    );
                }
            }
            return self.hidden_coefficients(point, &plain.hidden.bias, emit);
        }
        for (component, share) in self.shares(point).into_iter().enumerate().filter(|_| count > 1) {
            emit(Part::Share, Some(component), &|| [String::new(), "share".into()], share);
        }
        let mut etas = vec![plain.visible.bias.clone(); count];
        etas.iter_mut().enumerate().for_each(|(component, eta)| plain.write_component(component, eta));
        for unit in &own.visible().units {
            let [mut gathered, mut terms] = [(); 2].map(|()| vec![0.0; unit.len()]);
            for (component, eta) in etas.iter().enumerate() {
                unit.terms(unit.gather(eta, &mut gathered), &mut terms);
                let named = unit
                    .family
                    .terms
                    .iter()
                    .zip(&unit.parts)
                    .flat_map(|(name, part)| part.clone().map(move |at| (*name, at)));
                for ((name, at), &value) in named.zip(&terms) {
                    emit(
                        Part::Term,
                        Some(component).filter(|_| count > 1),
                        &|| [self.names[&at].0.clone(), name.into()],
                        value,
                    );
                }
            }
        }
        if has_effects {
            self.coefficients(point, &etas, emit);
        }
        if !own.design.span(Role::Hidden).is_empty() {
            self.hidden_coefficients(point, &point[own.hidden_row(0)], emit);
        }
    }

    fn shares(&self, point: &[f64]) -> Vec<f64> {
        let own = self.coordinates;
        let [mut shares, mut odds] = [(); 2].map(|()| vec![0.0; own.states.rows()]);
        for &(regressors, weight) in &self.strata {
            odds.fill(0.0);
            own.hidden_terms(regressors)
                .for_each(|(row, factor)| add_scaled(&mut odds, factor, &point[own.hidden_row(row)]));
            let total = log_sum_exp(&odds);
            shares.iter_mut().zip(&odds).for_each(|(share, odds)| *share += weight * (odds - total).exp());
        }
        shares
    }

    /// Each of `etas` is a component's parameters at the covariates' means, or else θ.
    fn coefficients(&self, point: &[f64], etas: &[Vec<f64>], emit: Emit<'_>) {
        let own = self.coordinates;
        for unit in &own.visible().units {
            let (shifted, is_normal) = (shifted_positions(unit), own.is_mixture && unit.family.is_normal());
            // A shared slope in the natural parameter moves each normal component's mean by its own variance.
            let is_shared =
                !(is_normal && unit.entries().any(|entry| entry.1.coupled && entry.1.form.is_second_order()));
            for (component, eta) in etas.iter().enumerate() {
                let (mut intercepts, mut slopes) = (eta.clone(), Vec::new());
                let shared =
                    (own.first_effect()..).zip(&own.design.regressors[own.design.span(Role::Visible)]);
                for (row, regressor) in shared.chain(
                    own.own_effects(component)
                        .zip(&own.design.regressors[own.design.span(Role::ByComponent)]),
                ) {
                    let row = Vec::from_iter(
                        point[own.visible_row(row)].iter().map(|slope| slope / regressor.spread),
                    );
                    add_scaled(&mut intercepts, -regressor.mean, &row);
                    slopes.push((Some(regressor), row));
                }
                for regressor in &own.design.regressors
                    [own.design.span(Role::Offset).start..own.design.span(Role::Exposure).end]
                {
                    offset_positions(own.visible(), regressor.role)
                        .for_each(|at| intercepts[at] -= regressor.mean);
                }
                for (regressor, mut row) in [(None, intercepts)].into_iter().chain(slopes) {
                    let is_once = is_shared && regressor.is_some_and(|own| own.role == Role::Visible);
                    if is_normal {
                        in_means(unit, eta, &mut row);
                    }
                    let wanted = unit
                        .positions()
                        .filter(|at| shifted.contains(at) || regressor.is_none() && !own.is_mixture);
                    for at in wanted.filter(|&at| Some(at) != reference(unit) && (component == 0 || !is_once))
                    {
                        let (column, formula) = &self.names[&at];
                        let is_plain =
                            unit.parts.len() == 1 || own.is_mixture && shifted.len() == unit.columns.len();
                        let words = || {
                            [
                                if is_plain { column.clone() } else { format!("{column} ({formula})") },
                                name_of(regressor),
                            ]
                        };
                        let value = row[at] - reference(unit).map_or(0.0, |first| row[first]);
                        emit(
                            Part::Coefficient,
                            Some(component).filter(|_| etas.len() > 1 && !is_once),
                            &words,
                            value,
                        );
                    }
                }
            }
        }
    }

    fn hidden_coefficients(&self, point: &[f64], biases: &[f64], emit: Emit<'_>) {
        let own = self.coordinates;
        let regressors = &own.design.regressors[own.design.span(Role::Hidden)];
        for (component, at) in
            own.hidden().positions().enumerate().filter(|entry| own.slots[entry.1].is_some())
        {
            let slopes =
                || (1..).zip(regressors).map(|(row, regressor)| (regressor, own.hidden_row(row).start + at));
            let intercept = biases[at]
                - slopes()
                    .map(|(regressor, place)| point[place] * regressor.mean / regressor.spread)
                    .sum::<f64>();
            let slopes = slopes()
                .filter(|slope| own.slots[slope.1].is_some())
                .map(|(regressor, place)| (Some(regressor), point[place] / regressor.spread));
            for (regressor, value) in [(None, intercept)].into_iter().chain(slopes) {
                emit(
                    Part::HiddenCoefficient,
                    Some(component),
                    &|| [String::new(), name_of(regressor)],
                    value,
                );
            }
        }
    }
}

fn name_of(regressor: Option<&Regressor>) -> String {
    regressor.map_or_else(|| "intercept".into(), Regressor::name)
}

/// Turns a normal unit's entries for x into what they add to its means.
fn in_means(unit: &Unit, eta: &[f64], row: &mut [f64]) {
    let mut precision = DMatrix::zeros(unit.columns.len(), unit.columns.len());
    unit.precision(|at| eta[at], precision.as_mut_slice());
    let means = precision.lu().solve(&DVector::from_column_slice(&row[unit.linear()]));
    means.iter().for_each(|means| row[unit.linear()].copy_from_slice(means.as_slice()));
}
