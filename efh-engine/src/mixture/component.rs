//! A mixture as π and each component's usual terms.

use std::borrow::Borrow;

use efh_runtime::contract::Side;
use efh_runtime::error::require;
use efh_runtime::matrix::{Rows, View};
use efh_runtime::numeric::log_sum_exp;
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::{Layout, Unit};
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::{DMatrix, DVector};

use crate::model::{Model, Terms, expect_shape};
use crate::newton::match_moments;
use crate::source::Schema;

/// How far values that the declaration ties together may differ, relative to their size.
const TIED: f64 = 1e-7;

/// One component of a mixture: its weight π and its distribution.
#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    weight: f64,
    terms: Terms,
    mean: Option<DVector<f64>>,
    covariance: Option<DMatrix<f64>>,
}

impl Component {
    /// A component whose distribution is then given by [`term`](Self::term)s. Weights need not add up to 1.
    pub fn new(weight: f64) -> Self {
        Self { weight, terms: Terms::new(), mean: None, covariance: None }
    }

    /// A component of a layer whose units are all normal, from μ and Σ.
    pub fn normal(weight: f64, mean: DVector<f64>, covariance: DMatrix<f64>) -> Self {
        Self { weight, terms: Terms::new(), mean: Some(mean), covariance: Some(covariance) }
    }

    /// Gives a term of the units, as [`Terms::visible`] does. Terms replace μ and Σ as the description.
    #[must_use]
    pub fn term(self, name: &str, values: impl IntoIterator<Item: Borrow<f64>>) -> Self {
        Self { terms: self.terms.visible(name, values), mean: None, covariance: None, ..self }
    }

    /// π.
    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// A term's values, for every unit that has it, in column order.
    pub fn get(&self, name: &str) -> Option<&DVector<f64>> {
        self.terms.get(Side::Visible, name)
    }

    #[doc(hidden)]
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// μ: each column's mean, or its most likely category. A component that was read from a model has it.
    pub fn mean(&self) -> Option<&DVector<f64>> {
        self.mean.as_ref()
    }

    /// Σ over all the columns, if every unit is normal.
    pub fn covariance(&self) -> Option<&DMatrix<f64>> {
        self.covariance.as_ref()
    }
}

impl Model {
    pub fn components(&self) -> Result<Vec<Component>> {
        self.read_components(true)
    }

    /// A Σ over all the columns may be far larger than the model.
    pub fn read_components(&self, with_covariances: bool) -> Result<Vec<Component>> {
        let (count, centred, plain) =
            (self.component_count()?, self.parameters.converted::<f64>(), self.parameters.about_zero());
        let (mut layer, mut eta) = (plain.visible.clone(), plain.visible.bias.clone());
        let (mut components, order) = (Vec::new(), self.schema.order(layer.layout.columns));
        for component in 0..count {
            centred.write_component(component, &mut eta);
            let mut log_weight = [centred.hidden.bias[component]];
            centred.visible.add_log_partitions(View::single(&eta), &mut log_weight);
            let mean = self.shown_mean(&centred.visible, &eta);
            plain.write_component(component, &mut layer.bias);
            let (terms, covariance) = (
                Terms::of_layer(Side::Visible, &layer),
                with_covariances
                    .then(|| covariance(&layer.layout, &eta))
                    .flatten()
                    .map(|own| own.select_rows(&order).select_columns(&order)),
            );
            components.push(Component { weight: log_weight[0], terms, mean: Some(mean), covariance });
        }
        let log_total = log_sum_exp(&components.iter().map(Component::weight).collect::<Vec<_>>());
        components.iter_mut().for_each(|component| component.weight = (component.weight - log_total).exp());
        Ok(components)
    }

    /// Each column's mean, or its most likely category, at `eta`.
    pub(super) fn shown_mean(&self, layer: &Layer<f64>, eta: &[f64]) -> DVector<f64> {
        let mut cells = vec![0.0; layer.layout.columns];
        for unit in &layer.layout.units {
            let own: Vec<f64> = unit.positions().map(|position| eta[position]).collect();
            unit.expected_cells(&own, &mut cells[unit.columns.clone()]);
        }
        layer.finish_cells(&mut cells);
        self.presentation().show(&mut cells, layer.layout.columns);
        cells.into()
    }

    pub fn set_components(&mut self, components: &[Component]) -> Result<()> {
        expect_shape("the list of components", (components.len(), 1), (self.component_count()?, 1))?;
        let (old, layout) = (self.parameters.about_zero(), self.layout(Side::Visible).clone());
        // First about zero, to find the means; then about the first of those, where no digits are lost.
        let mut parts = Vec::new();
        for (index, component) in components.iter().enumerate() {
            let placed = |error: Error| error.concerning(&format!("component {index}"));
            let mut part = old.neutral_like();
            old.write_component(index, &mut part.visible.bias);
            component.write(&mut part.visible, &self.schema).map_err(placed)?;
            parts.push(part);
        }
        let origin = parts[0].visible.natural_origin();
        let mut etas = Rows::new(parts.len(), layout.width);
        for (index, part) in parts.iter_mut().enumerate() {
            part.move_origin(&origin);
            etas.row_mut(index).copy_from_slice(&part.visible.bias);
        }
        for unit in &layout.units {
            let shared = || unit.positions().filter(|&position| position >= layout.coupled);
            let size = shared().map(|position| etas.row(0)[position].abs()).fold(0.0, f64::max);
            if (1..parts.len())
                .any(|index| shared().any(|p| (etas.row(index)[p] - etas.row(0)[p]).abs() > TIED * size))
            {
                let error = Error::new(
                    ErrorKind::Constraint,
                    "the components differ in a parameter that is not coupled",
                    "give them the same one, or couple it",
                );
                return Err(error.at_column(unit.columns.start, None));
            }
        }
        let mut parameters = parts.swap_remove(0);
        let reference = parameters.visible.bias.clone();
        let weights: Vec<f64> = components.iter().map(Component::weight).collect();
        assign_components(&mut parameters, &reference, &weights, &mut etas);
        self.install_as_is(&parameters)
    }
}

impl Component {
    /// Writes this component's natural parameters over the biases of a layer without origins.
    fn write(&self, layer: &mut Layer<f64>, schema: &Schema) -> Result<()> {
        require(
            self.weight > 0.0 && self.weight.is_finite(),
            "the weight",
            self.weight,
            "use a positive number",
        )?;
        let (Some(mean), Some(given), None) =
            (&self.mean, &self.covariance, self.terms.names(Side::Visible).next())
        else {
            return self.terms.write_layer(Side::Visible, layer);
        };
        let layout = layer.layout.clone();
        expect_shape("μ", mean.shape(), (layout.columns, 1))?;
        expect_shape("Σ", given.shape(), (layout.columns, layout.columns))?;
        let places = Vec::from_iter((0..layout.columns).map(|column| schema.place(column)));
        let (mean, given) = (mean.select_rows(&places), given.select_rows(&places).select_columns(&places));
        if !layout.blocks.iter().all(|block| block.family.is_normal()) {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "μ and Σ describe only normal units",
                "give each family's terms",
            ));
        }
        for unit in &layout.units {
            let (first, mut moments) = (unit.columns.start, vec![0.0; layout.width]);
            unit.products(|position, i, j| moments[position] += given[(first + i, first + j)]);
            let (mut target, mut eta) = (vec![0.0; unit.len()], vec![0.0; unit.len()]);
            match_moments(unit, unit.gather(&moments, &mut target), unit.gather(&layer.bias, &mut eta));
            unit.scatter(&eta, &mut layer.bias);
            let slopes = precision(unit, &layer.bias) * mean.rows(first, unit.columns.len());
            unit.linear().zip(&slopes).for_each(|(position, slope)| layer.bias[position] += slope);
        }
        let agrees = |held: DMatrix<f64>| {
            let scale = |i: usize, j: usize| (given[(i, i)] * given[(j, j)]).sqrt();
            (0..layout.columns).all(|i| {
                (0..layout.columns).all(|j| (held[(i, j)] - given[(i, j)]).abs() <= 1e-5 * scale(i, j))
            })
        };
        if covariance(&layout, &layer.bias).is_some_and(agrees) {
            return Ok(());
        }
        let cause = "Σ is not symmetric and positive definite, or not of the form that the visible layer has";
        Err(Error::new(
            ErrorKind::Constraint,
            cause,
            "give a diagonal Σ for scalar units, and a multiple of I for an isotropic one",
        ))
    }
}

pub(super) fn precision(unit: &Unit, eta: &[f64]) -> DMatrix<f64> {
    let mut precision = DMatrix::zeros(unit.columns.len(), unit.columns.len());
    unit.precision(|position| eta[position], precision.as_mut_slice());
    precision
}

/// The covariance of a layer's columns at `eta`, if all its units are normal.
pub(super) fn covariance(layout: &Layout, eta: &[f64]) -> Option<DMatrix<f64>> {
    layout.blocks.iter().all(|block| block.family.is_normal()).then_some(())?;
    let mut covariance = DMatrix::zeros(layout.columns, layout.columns);
    for unit in &layout.units {
        let (corner, size) = (unit.columns.start, unit.columns.len());
        covariance
            .view_mut((corner, corner), (size, size))
            .copy_from(&precision(unit, eta).cholesky()?.inverse());
    }
    Some(covariance)
}

/// Sets the components, which must agree in their uncoupled parameters. θ is `reference` elsewhere.
pub(crate) fn assign_components(
    parameters: &mut Parameters<f64>,
    reference: &[f64],
    weights: &[f64],
    etas: &mut Rows<f64>,
) {
    let (coupled, end) = (parameters.visible.layout.coupled, parameters.visible.layout.statistics().end);
    parameters.visible.bias[..coupled].copy_from_slice(&reference[..coupled]);
    parameters.visible.bias[coupled..end].copy_from_slice(&etas.row(0)[coupled..end]);
    // A component's row holds a total there, which as a bias would add to every score.
    parameters.visible.bias[end..].fill(0.0);
    for component in 0..weights.len() {
        for (position, (eta, theta)) in etas.row(component).iter().zip(reference).enumerate().take(coupled) {
            parameters.set_weight(Side::Visible, position, component, eta - theta);
        }
    }
    parameters.normalise_counts();
    for (component, weight) in weights.iter().enumerate() {
        parameters.write_component(component, etas.row_mut(component));
        let mut partition = [0.0];
        parameters.visible.add_log_partitions(View::single(etas.row(component)), &mut partition);
        parameters.hidden.bias[component] = weight.ln() - partition[0];
    }
}
