//! U and V, and the statistics that they shift.

use efh_runtime::contract::{Form, Interval, Side, Support};
use efh_runtime::matrix::add_scaled;
use efh_runtime::parameters::Parameters;
use efh_runtime::units::{Layout, Unit};
use efh_runtime::{Error, ErrorKind, Result};

use super::{Design, Role};
use crate::model::Model;

/// Rows in the layout of a layer's biases, for standardised regressors.
#[derive(Clone)]
pub(crate) struct Effects {
    /// A row for each visible regressor, and then for each component one for each of its own.
    pub visible: Vec<Vec<f64>>,
    pub hidden: Vec<Vec<f64>>,
}

/// Where covariates shift a unit: its location, and not its spread, wherever the statistics tell those apart.
pub(crate) fn shifted_positions(unit: &Unit) -> Vec<usize> {
    let coupled = || unit.entries().filter(|entry| entry.1.coupled);
    let linear = coupled().filter(|(_, own)| {
        own.form == Form::Identity || own.domain == Interval::ALL && !own.form.is_second_order()
    });
    let linear = Vec::from_iter(linear.map(|entry| entry.0));
    if linear.is_empty() { coupled().map(|entry| entry.0).collect() } else { linear }
}

/// Where an offset or an exposure is added: where x is all that a unit has, since a second statistic would rescale it.
pub(crate) fn offset_positions(layout: &Layout, role: Role) -> impl Iterator<Item = usize> {
    let units = layout.units.iter().filter(|unit| unit.len() == 1 && !unit.family.support.has_vectors());
    units.filter_map(move |unit| {
        let (at, x) = unit.part(Form::Identity)?;
        let is_rate = x.domain == Interval::ALL
            && matches!(unit.family.support, Support::Integers(Interval(_, high)) if high.is_infinite());
        (role == Role::Offset || is_rate).then_some(at.start)
    })
}

/// Refuses a role that has nothing to shift in this model.
pub(super) fn expect_places(model: &Model, design: &Design) -> Result<()> {
    for own in &design.regressors {
        let lack = match own.role {
            Role::ByComponent if !model.layout(Side::Hidden).is_one_category() => "components",
            Role::Offset | Role::Exposure
                if offset_positions(model.layout(Side::Visible), own.role).next().is_none() =>
            {
                if own.role == Role::Offset {
                    "unit whose only statistic is x"
                } else {
                    "count whose parameter is a log-rate"
                }
            }
            _ => continue,
        };
        let cause = format!("the model has no {lack} for the covariate {:?} to shift", own.column);
        return Err(Error::new(ErrorKind::Setting, cause, "give it to `Covariates::visible` instead"));
    }
    Ok(())
}

impl Effects {
    pub fn new(model: &Model, design: &Design) -> Self {
        let [visible, hidden] =
            Side::BOTH.map(|side| vec![vec![0.0; model.layout(side).width]; Self::rows(model, design, side)]);
        Self { visible, hidden }
    }

    pub fn rows(model: &Model, design: &Design, side: Side) -> usize {
        let [shared, own, hidden] =
            [Role::Visible, Role::ByComponent, Role::Hidden].map(|role| design.span(role).len());
        side.pick(shared + model.feature_count() * own, hidden)
    }

    pub fn of(&self, side: Side) -> &[Vec<f64>] {
        side.pick(&self.visible, &self.hidden)
    }

    /// Adds U c and the offsets, or V c, to a row of one layer's parameters.
    pub fn shift(
        &self,
        design: &Design,
        (side, layout): (Side, &Layout),
        regressors: &[f64],
        eta: &mut [f64],
    ) {
        let own = &regressors[design.span(side.pick(Role::Visible, Role::Hidden))];
        self.of(side).iter().zip(own).for_each(|(row, &value)| add_scaled(eta, value, row));
        for role in [Role::Offset, Role::Exposure].into_iter().filter(|_| side == Side::Visible) {
            for offset in &regressors[design.span(role)] {
                offset_positions(layout, role).for_each(|at| eta[at] += offset);
            }
        }
    }

    /// The `parameters` at the covariates' means, moved to a row's. A mixture's λ makes up for what that does to its shares.
    pub fn applied(
        &self,
        design: &Design,
        mut parameters: Parameters<f64>,
        regressors: &[f64],
    ) -> Parameters<f64> {
        let (visible, hidden) = (parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        let components = 0..if hidden.is_one_category() { hidden.coupled_order.len() } else { 0 };
        let mut eta = vec![0.0; visible.width];
        let mut partitions = |parameters: &mut Parameters<f64>, sign: f64| {
            for component in components.clone() {
                parameters.write_component(component, &mut eta);
                parameters.hidden.bias[component] += sign * parameters.visible.log_partition(&eta);
            }
        };
        partitions(&mut parameters, 1.0);
        self.shift(design, (Side::Visible, &visible), regressors, &mut parameters.visible.bias);
        self.shift(design, (Side::Hidden, &hidden), regressors, &mut parameters.hidden.bias);
        let own = &regressors[design.span(Role::ByComponent)];
        for (index, row) in self.visible[design.span(Role::Visible).len()..].iter().enumerate() {
            let (component, value) = (index / own.len(), own[index % own.len()]);
            for &at in &visible.coupled_order {
                parameters.set_weight(
                    Side::Visible,
                    at,
                    component,
                    parameters.weight(Side::Visible, at, component) + value * row[at],
                );
            }
        }
        parameters.normalise_counts();
        partitions(&mut parameters, -1.0);
        parameters
    }
}
