//! The M-step of a mixture: π is the mean responsibility, and each component matches its own moments.

use efh_runtime::matrix::{Rows, add_scaled};
use efh_runtime::parameters::{Parameters, Sums};
use efh_runtime::units::{Layout, Unit};

use super::matching::{Matcher, Scale};
use super::seeding::Cluster;
use super::{Floor, shared};
use crate::mixture::assign_components;
use crate::newton::Matched;

/// The share of the data below which a component is empty, and the weight that it then keeps.
const EMPTY: f64 = 1e-15;

pub(super) struct Components {
    weights: Vec<f64>,
    /// Each component's mean of the coupled statistics, and the pooled mean of the others.
    moments: Rows<f64>,
    etas: Rows<f64>,
    row: Vec<f64>,
}

impl Components {
    pub fn new(parameters: &Parameters<f64>) -> Self {
        let (count, width) = (parameters.hidden.layout.coupled_order.len(), parameters.visible.layout.width);
        Self {
            weights: vec![0.0; count],
            moments: Rows::new(count, width),
            etas: Rows::new(count, width),
            row: vec![0.0; width],
        }
    }

    pub fn maximise(&mut self, parameters: &mut Parameters<f64>, sums: &Sums, matcher: &mut Matcher) {
        let layout = parameters.visible.layout.clone();
        for (component, weight) in self.weights.iter_mut().enumerate() {
            let (moments, eta) = (self.moments.row_mut(component), self.etas.row_mut(component));
            parameters.write_component(component, eta);
            moments.iter_mut().zip(&sums.visible).for_each(|(moment, sum)| *moment = sum / sums.mass);
            *weight = (sums.hidden[component] / sums.mass).max(EMPTY);
            if *weight > EMPTY {
                (0..layout.coupled)
                    .for_each(|p| moments[p] = sums.cross.get(p, component) / sums.hidden[component]);
                continue;
            }
            // Its own moments, so that it stays where it is.
            matcher.floors.push(Floor::EmptyComponent { component });
            parameters.visible.write_means(eta, &mut self.row);
            moments[..layout.coupled].copy_from_slice(&self.row[..layout.coupled]);
        }
        self.match_units(&layout, matcher);
        assign_components(parameters, &matcher.reference, &self.weights, &mut self.etas);
    }

    /// The visible parameters of each of some `clusters`, whose masses add up to 1.
    pub fn of_clusters(clusters: &[Cluster], layout: &Layout, matcher: &mut Matcher) -> Rows<f64> {
        let rows = || Rows::new(clusters.len(), layout.width);
        let weights = clusters.iter().map(|cluster| cluster.mass).collect();
        let mut this = Self { weights, moments: rows(), etas: rows(), row: vec![0.0; layout.width] };
        clusters.iter().for_each(|cluster| add_scaled(&mut this.row, cluster.mass, &cluster.means));
        for (index, cluster) in clusters.iter().enumerate() {
            this.etas.row_mut(index).copy_from_slice(&matcher.reference);
            this.moments.row_mut(index).copy_from_slice(&this.row);
            this.moments.row_mut(index)[..layout.coupled].copy_from_slice(&cluster.means[..layout.coupled]);
        }
        this.match_units(layout, matcher);
        this.etas
    }

    fn match_units(&mut self, layout: &Layout, matcher: &mut Matcher) {
        for unit in &layout.units {
            match unit.family.statistics.iter().all(|statistic| statistic.coupled) {
                true => self.match_each(unit, matcher),
                false if unit.family.quadratic && unit.family.is_normal() => self.match_tied(unit, matcher),
                false => self.match_shared(unit, matcher),
            }
        }
    }

    fn match_each(&mut self, unit: &Unit, matcher: &mut Matcher) {
        for (component, &weight) in self.weights.iter().enumerate().filter(|(_, weight)| **weight > EMPTY) {
            let moments = self.moments.row_mut(component);
            matcher.regularise(unit, moments, weight, Scale::Own);
            matcher.solve(unit, moments, self.etas.row_mut(component), Some(component));
        }
    }

    /// The closed form for a normal unit with one covariance: the pooled one, less that of the means.
    fn match_tied(&mut self, unit: &Unit, matcher: &mut Matcher) {
        let (central, linear) = (&mut self.row, unit.linear().start);
        unit.positions().for_each(|position| central[position] = self.moments.row(0)[position]);
        for (means, weight) in self.moments.view(0..self.weights.len()).iter().zip(&self.weights) {
            unit.products(|position, i, j| {
                central[position] -= weight * means[linear + i] * means[linear + j]
            });
        }
        matcher.solve_central(unit, central, self.etas.row_mut(0), Scale::Own);
        unit.positions().for_each(|position| central[position] = self.etas.row(0)[position]);
        for component in 0..self.weights.len() {
            let (eta, means) = (self.etas.row_mut(component), self.moments.row(component));
            unit.positions().for_each(|position| eta[position] = central[position]);
            matcher.move_mean(unit, eta, |i| means[linear + i]);
        }
    }

    fn match_shared(&mut self, unit: &Unit, matcher: &mut Matcher) {
        for (component, &weight) in self.weights.iter().enumerate() {
            matcher.regularise(unit, self.moments.row_mut(component), weight, Scale::None);
            // Keeps the problem bounded if the components have no spread at all.
            matcher.temper(unit, self.moments.row_mut(component), 1e-13);
        }
        if shared::solve(unit, &self.weights, &self.moments, &mut self.etas) == Matched::AtFloor {
            matcher.floors.push(Floor::Domain { component: None, column: unit.columns.start });
        }
    }
}
