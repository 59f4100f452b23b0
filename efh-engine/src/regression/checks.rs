//! Observed against expected counts: of whole patterns, and of each pair of columns.

use std::collections::BTreeMap;
use std::ops::Range;

use efh_runtime::matrix::definite;
use efh_runtime::units::Unit;

use super::cases::Case;
use super::coordinates::Coordinates;
use super::curvature::Squares;
use super::likelihood::{States, Witness};
use super::quantities::column_name;
use super::report::{Dependence, PatternFit};
use crate::covariates::Role;
use crate::model::Model;

/// The most values of a column that is checked, and of all of them.
const MOST_VALUES: (usize, usize) = (64, 2000);

/// A unit with finitely many values.
struct Finite<'a> {
    index: usize,
    unit: &'a Unit,
    /// Its places among all the units' values, and the statistics and ln r of each.
    places: Range<usize>,
    values: Vec<(Vec<f64>, f64)>,
}

pub(super) struct Checks<'a> {
    units: Vec<Finite<'a>>,
    /// Each state's probability of each value, in the present group.
    probabilities: Option<Vec<Vec<f64>>>,
    observed: Squares,
    expected: Squares,
    /// If every unit is checked and no covariate shifts it: each complete pattern's weight and its probability in each state,
    /// and each state's weight among the complete rows.
    patterns: Option<(Patterns, Vec<f64>)>,
    /// The summed entropy of the rows' hidden states.
    pub entropy: f64,
}

type Patterns = BTreeMap<Vec<usize>, (f64, Vec<f64>)>;

impl<'a> Checks<'a> {
    pub fn new(coordinates: &'a Coordinates) -> Self {
        let (mut units, mut length) = (Vec::new(), 0);
        for (index, unit) in coordinates.visible().units.iter().enumerate() {
            let Some(count) =
                unit.states().filter(|&count| count <= MOST_VALUES.0 && length + count <= MOST_VALUES.1)
            else {
                continue;
            };
            let value = |state| {
                let (cell, mut statistics) = ([unit.state(state)], vec![0.0; unit.len()]);
                unit.statistics(&cell, &mut statistics);
                (statistics, unit.family.log_base(&cell))
            };
            units.push(Finite {
                index,
                unit,
                places: length..length + count,
                values: (0..count).map(value).collect(),
            });
            length += count;
        }
        let is_whole = units.len() == coordinates.visible().units.len()
            && coordinates.design.span(Role::Hidden).start == 0;
        let patterns = is_whole.then(|| (Patterns::new(), vec![0.0; coordinates.states.rows()]));
        Self {
            units,
            probabilities: None,
            observed: Squares::new(length),
            expected: Squares::new(length),
            patterns,
            entropy: 0.0,
        }
    }

    pub fn finish(self, model: &Model, free_parameters: usize) -> (Option<PatternFit>, Vec<Dependence>) {
        let patterns = self.patterns.filter(|own| !own.0.is_empty()).map(|(patterns, masses)| {
            let counts = || {
                patterns
                    .values()
                    .map(|(count, probabilities)| (*count, definite::dot(probabilities, &masses)))
            };
            PatternFit {
                g_squared: 2.0
                    * counts().map(|(count, expected)| count * (count / expected).ln()).sum::<f64>(),
                chi_squared: counts().map(|(count, expected)| count * count / expected - count).sum(),
                degrees_of_freedom: self.units.iter().map(|own| own.values.len() as f64).product::<f64>()
                    - 1.0
                    - free_parameters as f64,
            }
        });
        let (observed, expected, mut pairs) = (self.observed.finish(), self.expected.finish(), Vec::new());
        let varied = Vec::from_iter(self.units.iter().filter(|own| own.values.len() > 1));
        for (one, other) in varied
            .iter()
            .enumerate()
            .flat_map(|(place, one)| varied[place + 1..].iter().map(move |other| (one, other)))
        {
            let cells = one
                .places
                .clone()
                .flat_map(|i| other.places.clone().map(move |j| (i, j)))
                .filter(|&cell| expected[cell] > 0.0);
            let chi_squared: f64 =
                cells.map(|cell| (observed[cell] - expected[cell]).powi(2) / expected[cell]).sum();
            let columns =
                [one, other].map(|own| column_name(model, model.schema.place(own.unit.columns.start)));
            pairs.push(Dependence {
                columns,
                chi_squared,
                residual: chi_squared / ((one.values.len() - 1) * (other.values.len() - 1)) as f64,
            });
        }
        pairs.sort_by(|a, b| b.residual.total_cmp(&a.residual));
        (patterns, pairs)
    }
}

impl Finite<'_> {
    fn probabilities(&self, row: &[f64]) -> impl Iterator<Item = f64> {
        let eta = Vec::from_iter(self.unit.positions().map(|at| row[at]));
        let partition = self.unit.log_partition(&eta);
        self.values
            .iter()
            .map(move |(statistics, log_base)| (definite::dot(statistics, &eta) + log_base - partition).exp())
    }

    /// The place of the value that a case has.
    fn place_in(&self, case: &Case) -> usize {
        let entry = |at| {
            case.entries.binary_search_by_key(&at, |entry| entry.0).map_or(0.0, |found| case.entries[found].1)
        };
        let own = Vec::from_iter(self.unit.positions().map(entry));
        let distance =
            |value: &(Vec<f64>, f64)| value.0.iter().zip(&own).map(|(a, b)| (a - b).abs()).sum::<f64>();
        self.places
            .clone()
            .zip(self.values.iter().map(distance))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |nearest| nearest.0)
    }
}

impl Witness for Checks<'_> {
    fn case(&mut self, states: &States<'_>, _: usize, case: &Case, weight: f64) {
        self.entropy -= weight
            * states
                .posterior
                .iter()
                .filter(|&&share| share > 0.0)
                .map(|share| share * share.ln())
                .sum::<f64>();
        let of_state =
            |state| self.units.iter().flat_map(|own| own.probabilities(states.eta.row(state))).collect();
        let probabilities =
            self.probabilities.get_or_insert_with(|| (0..states.prior.len()).map(of_state).collect());
        let seen = || self.units.iter().filter(|own| !case.missing.contains(&own.index));
        let (pattern, observed) =
            (Vec::from_iter(seen().map(|own| own.place_in(case))), self.observed.next());
        pattern.iter().for_each(|&place| observed[place] = weight.sqrt());
        for (own, prior) in probabilities.iter().zip(&states.prior) {
            let (expected, root) = (self.expected.next(), (weight * prior).sqrt());
            seen().flat_map(|unit| unit.places.clone()).for_each(|place| expected[place] = root * own[place]);
        }
        if let Some((patterns, masses)) = self.patterns.as_mut().filter(|_| case.missing.is_empty()) {
            let each =
                probabilities.iter().map(|own| pattern.iter().map(|&place| own[place]).product()).collect();
            patterns.entry(pattern).or_insert((0.0, each)).0 += weight;
            masses.iter_mut().zip(&states.prior).for_each(|(mass, prior)| *mass += weight * prior);
        }
    }

    fn group(&mut self, _: &States<'_>, _: &Case) {
        self.probabilities = None;
    }
}
