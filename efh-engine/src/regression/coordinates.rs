//! The parameters as one vector, in which a state's natural parameters and its log-odds are linear.
//!
//! A *point* has rows of the hidden layer's width, for λ and each row of V, and then rows of the visible layer's, for θ,
//! each hidden statistic's weights and each row of U. In a mixture the first row is the log-shares instead of λ.

use std::ops::Range;

use efh_runtime::contract::{Interval, Side, Support};
use efh_runtime::matrix::Rows;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{Layout, Unit};
use efh_runtime::{Error, ErrorKind, Result};

use crate::covariates::{Conditional, Design, Effects, Role, shifted_positions};

const MOST_STATES: usize = 4096;
const MOST_FREE: usize = 3000;

/// A coordinate that is learned.
#[derive(Clone, Copy)]
pub(super) struct Free {
    pub place: usize,
    /// Its statistic takes separate values, so it is a log-odds or a log-rate, and has a natural unit.
    pub is_discrete: bool,
}

pub(super) struct Coordinates {
    /// The layouts and the origins.
    pub shape: Parameters<f64>,
    pub design: Design,
    pub is_mixture: bool,
    /// Each hidden state's statistics and ln r.
    pub states: Rows<f64>,
    pub log_bases: Vec<f64>,
    /// The hidden layer's come first.
    pub free: Vec<Free>,
    pub hidden_free: usize,
    /// For each place of a point, its index among the free ones.
    pub slots: Vec<Option<u32>>,
    /// The visible positions whose parameter has a bound.
    pub bounds: Vec<(usize, Interval)>,
    visible_rows: usize,
}

/// The first of a set of probabilities is the reference for the others.
pub(super) fn reference(unit: &Unit) -> Option<usize> {
    matches!(unit.family.support, Support::Categories | Support::Counts).then(|| unit.parts[0].start)
}

/// Each reference of a layer, with all its unit's positions.
fn references(layout: &Layout) -> impl Iterator<Item = (usize, Range<usize>)> {
    layout.units.iter().filter_map(|unit| Some((reference(unit)?, unit.parts[0].clone())))
}

/// Moves the weights of one layer's references into the other layer's biases, which changes no probability.
fn zero_references(parameters: &mut Parameters<f64>, side: Side) {
    let (own, other) = parameters.layers(side);
    let (own, other) = (own.layout.clone(), other.layout.clone());
    for (first, all) in references(&own).filter(|unit| unit.0 < own.coupled) {
        for &j in &other.coupled_order {
            let weight = parameters.weight(side, first, j);
            all.clone()
                .for_each(|i| parameters.set_weight(side, i, j, parameters.weight(side, i, j) - weight));
            parameters.layers_mut(side).1.bias[j] += weight;
        }
    }
}

impl Coordinates {
    pub fn new(given: &Conditional, shape: Parameters<f64>) -> Result<Self> {
        shape.finite_z.require("the likelihood")?;
        let (visible, hidden) = (shape.visible.layout.clone(), shape.hidden.layout.clone());
        let count = hidden.states().filter(|&count| count <= MOST_STATES as f64).ok_or_else(|| {
            let cause = format!(
                "maximum likelihood and its errors need a hidden layer of at most {MOST_STATES} states"
            );
            Error::new(ErrorKind::Limit, cause, "use a mixture or fewer units, or train with `Pcd`")
        })? as usize;
        let (mut states, mut cells) = (Rows::new(count, hidden.width), vec![0.0; hidden.columns]);
        let log_bases = Vec::from_iter((0..count).map(|state| {
            hidden.write_state(state, &mut cells);
            shape.hidden.encode(&cells, states.row_mut(state));
            shape.hidden.log_base(&cells)
        }));
        let entries =
            visible.units.iter().flat_map(Unit::entries).filter(|entry| entry.1.domain != Interval::ALL);
        let mut this = Self {
            is_mixture: hidden.is_one_category(),
            bounds: entries.map(|(at, own)| (at, own.domain)).collect(),
            visible_rows: 1 + hidden.coupled_order.len() + given.effects.visible.len(),
            design: given.design.clone(),
            free: Vec::new(),
            hidden_free: 0,
            slots: Vec::new(),
            shape,
            states,
            log_bases,
        };
        this.choose_free(&visible, &hidden).map(|()| this)
    }

    fn choose_free(&mut self, visible: &Layout, hidden: &Layout) -> Result<()> {
        let mut free = Vec::new();
        let mut add = |layout: &Layout, start: usize, positions: &dyn Fn(&Unit) -> Vec<usize>| {
            for unit in &layout.units {
                let is_discrete = unit.family.support.step() > 0.0 || reference(unit).is_some();
                let own = positions(unit).into_iter().filter(|&at| Some(at) != reference(unit));
                free.extend(own.map(|at| Free { place: start + at, is_discrete }));
            }
            let cause = format!(
                "maximum likelihood and its errors allow {MOST_FREE} parameters, and the model has more"
            );
            if free.len() > MOST_FREE {
                Err(Error::new(
                    ErrorKind::Limit,
                    cause,
                    "use a smaller model, or `Em` or `Pcd` without covariates",
                ))
            } else {
                Ok(free.len())
            }
        };
        let mut hidden_free = add(hidden, 0, &|unit| unit.positions().collect())?;
        for row in 1..=self.design.span(Role::Hidden).len() {
            hidden_free = add(hidden, self.hidden_row(row).start, &shifted_positions)?;
        }
        let those = |unit: &Unit, wanted: &dyn Fn(bool) -> bool| {
            Vec::from_iter(unit.positions().filter(|&at| wanted(at < visible.coupled)))
        };
        add(visible, self.visible_row(0).start, &|unit| {
            those(unit, &|is_coupled| !(self.is_mixture && is_coupled))
        })?;
        for (index, &at) in hidden.coupled_order.iter().enumerate() {
            if self.is_mixture || !hidden.units.iter().any(|unit| reference(unit) == Some(at)) {
                add(visible, self.visible_row(1 + index).start, &|unit| {
                    those(unit, &|is_coupled| is_coupled)
                })?;
            }
        }
        for row in self.first_effect()..self.visible_rows {
            add(visible, self.visible_row(row).start, &shifted_positions)?;
        }
        self.slots = vec![None; self.visible_row(self.visible_rows).start];
        (0..).zip(&free).for_each(|(slot, own)| self.slots[own.place] = Some(slot));
        (self.free, self.hidden_free) = (free, hidden_free);
        Ok(())
    }

    pub fn visible(&self) -> &Layout {
        &self.shape.visible.layout
    }

    pub fn hidden(&self) -> &Layout {
        &self.shape.hidden.layout
    }

    pub fn hidden_row(&self, row: usize) -> Range<usize> {
        row * self.hidden().width..(row + 1) * self.hidden().width
    }

    pub fn visible_row(&self, row: usize) -> Range<usize> {
        let start =
            self.hidden_row(1 + self.design.span(Role::Hidden).len()).start + row * self.visible().width;
        start..start + self.visible().width
    }

    /// The visible row at which U begins.
    pub fn first_effect(&self) -> usize {
        1 + self.hidden().coupled_order.len()
    }

    /// The visible rows of a component's own U.
    pub fn own_effects(&self, component: usize) -> Range<usize> {
        let (first, each) = (
            self.first_effect() + self.design.span(Role::Visible).len(),
            self.design.span(Role::ByComponent).len(),
        );
        first + component * each..first + (component + 1) * each
    }

    /// The visible rows that add to the parameters of every state, each with its factor.
    pub fn shared_terms(&self, regressors: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        [(0, 1.0)]
            .into_iter()
            .chain((self.first_effect()..).zip(regressors[self.design.span(Role::Visible)].iter().copied()))
    }

    /// Those that add to one state's alone.
    pub fn own_terms(&self, state: usize, regressors: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let weights =
            (1..).zip(self.hidden().coupled_order.iter().map(move |&at| self.states.row(state)[at]));
        weights.filter(|term| term.1 != 0.0).chain(
            self.own_effects(state).zip(regressors[self.design.span(Role::ByComponent)].iter().copied()),
        )
    }

    /// The same for the hidden rows.
    pub fn hidden_terms(&self, regressors: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        [1.0].into_iter().chain(regressors[self.design.span(Role::Hidden)].iter().copied()).enumerate()
    }

    pub fn point(&self, mut parameters: Parameters<f64>, effects: &Effects) -> Vec<f64> {
        parameters.move_origin(&self.shape.visible.origin);
        for side in Side::BOTH.into_iter().filter(|&side| side == Side::Visible || !self.is_mixture) {
            zero_references(&mut parameters, side);
        }
        let mut point = [&[parameters.hidden.bias.clone()], &effects.hidden[..]].concat().concat();
        for row in point.chunks_exact_mut(self.hidden().width).skip(1) {
            references(self.hidden()).for_each(|(first, all)| all.rev().for_each(|at| row[at] -= row[first]));
        }
        point.extend(&parameters.visible.bias);
        let mut eta = parameters.visible.bias.clone();
        for &j in &self.hidden().coupled_order {
            let mut weights = vec![0.0; eta.len()];
            self.visible()
                .coupled_order
                .iter()
                .for_each(|&i| weights[i] = parameters.weight(Side::Visible, i, j));
            if self.is_mixture {
                parameters.write_component(j, &mut eta);
                point[j] += parameters.visible.log_partition(&eta);
            }
            point.extend(weights);
        }
        for (first, all) in references(self.hidden()) {
            all.rev().for_each(|at| point[at] -= point[first]);
        }
        point.extend(effects.visible.iter().flatten());
        point
    }

    pub fn parameters(&self, point: &[f64]) -> (Parameters<f64>, Effects) {
        let mut parameters = self.shape.clone();
        parameters.hidden.bias.copy_from_slice(&point[self.hidden_row(0)]);
        parameters.visible.bias.copy_from_slice(&point[self.visible_row(0)]);
        for (row, &j) in (1..).zip(&self.hidden().coupled_order) {
            let weights = &point[self.visible_row(row)];
            self.visible()
                .coupled_order
                .iter()
                .for_each(|&i| parameters.set_weight(Side::Visible, i, j, weights[i]));
        }
        parameters.normalise_counts();
        let mut eta = parameters.visible.bias.clone();
        for component in (0..self.states.rows()).filter(|_| self.is_mixture) {
            parameters.write_component(component, &mut eta);
            parameters.hidden.bias[component] -= parameters.visible.log_partition(&eta);
        }
        let visible = (self.first_effect()..self.visible_rows)
            .map(|row| point[self.visible_row(row)].to_vec())
            .collect();
        let hidden = (1..=self.design.span(Role::Hidden).len())
            .map(|row| point[self.hidden_row(row)].to_vec())
            .collect();
        (parameters, Effects { visible, hidden })
    }

    /// The same mixture with these of its components in turn, and the first as the reference.
    pub fn reordered(&self, point: &[f64], order: &[usize]) -> Vec<f64> {
        let mut moved = point.to_vec();
        for (new, &old) in order.iter().enumerate() {
            for start in (0..=self.design.span(Role::Hidden).len()).map(|row| self.hidden_row(row).start) {
                moved[start + new] = point[start + old] - point[start + order[0]];
            }
            for (new, old) in self.own_effects(new).zip(self.own_effects(old)).chain([(1 + new, 1 + old)]) {
                moved[self.visible_row(new)].copy_from_slice(&point[self.visible_row(old)]);
            }
        }
        moved
    }

    /// The free entries of a point or of its gradient.
    pub fn picked(&self, point: &[f64]) -> nalgebra::DVector<f64> {
        nalgebra::DVector::from_iterator(self.free.len(), self.free.iter().map(|own| point[own.place]))
    }
}
