//! A whole model, out and back in.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::declaration::differs;
use super::ledger::expect_shape;
use super::{Ledger, Run, SavedBlock, SavedRun, Tensors, damaged, expect_finite};
use crate::constraints::check;
use crate::contract::{Harmonium, Side};
use crate::missing::Inference;
use crate::model::{Given, Model};
use crate::numeric::Float;
use crate::state::{OddValues, Parameters};
use crate::{ErrorKind, Result};

/// How far rounding to `f32` may leave a mixture of counts from its normal form.
const ROUNDING: f64 = 1e-3;

/// All that a model is.
#[derive(Debug)]
pub struct Saved {
    /// The struct's name, for people.
    pub name: String,
    /// The visible blocks, then the hidden ones.
    pub layers: [Vec<SavedBlock>; 2],
    /// The declaration says `improper`.
    pub improper: bool,
    /// The visible columns' names.
    pub names: Option<Vec<String>>,
    /// The labels of each column that has any. `None` until a record or training settles them.
    pub labels: Option<BTreeMap<usize, Vec<String>>>,
    /// θ was given or learned.
    pub has_theta: bool,
    /// So was W.
    pub has_weights: bool,
    /// The rounds of training so far, which number its random streams.
    pub rounds: u32,
    /// The weight of the rows that EM has taken in.
    pub rows_seen: f64,
    /// The argument of `given_total`.
    pub total: Option<usize>,
    /// The choice of `set_odd_values`.
    pub odd_values: OddValues,
    /// The choice of `set_inference`.
    pub inference: Inference,
    /// θ, λ, W and the origins.
    pub tensors: Tensors,
    /// The run of training, in a checkpoint.
    pub run: Option<Arc<SavedRun>>,
}

impl Saved {
    /// The model, and the run that it carries if that is wanted.
    pub fn of<H: Harmonium, T: Float>(model: &Model<H, T>, with_run: bool) -> Result<Self> {
        let Parameters { visible, hidden } = &model.parameters;
        let mut tensors = Tensors::new();
        Ledger::Saving(&mut tensors).parameters("", &mut model.parameters.clone())?;
        let run = with_run.then(|| model.run.saved()).flatten();
        // A file that could not be loaded must not replace one that can.
        run.iter().try_for_each(|run| expect_finite(&run.tensors))?;
        Ok(Self {
            name: H::NAME.into(),
            layers: [
                SavedBlock::all::<H::Visible>(&visible.layout),
                SavedBlock::all::<H::Hidden>(&hidden.layout),
            ],
            improper: !H::IS_PROPER,
            names: model.schema.names.clone(),
            labels: model.schema.labels.clone(),
            has_theta: model.given.theta,
            has_weights: model.given.w,
            rounds: model.rounds,
            rows_seen: model.streamed,
            total: model.total.map(|total| total as usize),
            odd_values: model.odd_values,
            inference: model.inference,
            tensors,
            run,
        })
    }

    /// Checks everything. No size is believed until a tensor of that size is found.
    pub fn into_model<H: Harmonium, T: Float>(self) -> Result<Model<H, T>> {
        let [visible, hidden] = &self.layers;
        let (mut sizes, thetas) = SavedBlock::sizes::<H::Visible>(Side::Visible, visible, H::VISIBLE)?;
        let (more, lambdas) = SavedBlock::sizes::<H::Hidden>(Side::Hidden, hidden, H::HIDDEN)?;
        sizes.extend(more);
        expect_shape(&self.tensors, "theta", &[thetas])?;
        expect_shape(&self.tensors, "lambda", &[lambdas])?;
        let layouts = Model::<H, T>::layouts(&sizes)?;
        SavedBlock::expect_same::<H::Visible>(Side::Visible, visible, &layouts[0])?;
        SavedBlock::expect_same::<H::Hidden>(Side::Hidden, hidden, &layouts[1])?;
        if self.improper == H::IS_PROPER {
            let word = |improper| if improper { "improper" } else { "proper" }.to_owned();
            return Err(differs("the model".into(), word(self.improper), word(!H::IS_PROPER)));
        }
        expect_shape(&self.tensors, "w", &layouts.each_ref().map(|layout| layout.coupled_order.len()))?;
        expect_finite(&self.tensors)?;
        self.run.iter().try_for_each(|run| expect_finite(&run.tensors))?;

        let mut model = Model::<H, T>::of_layouts(layouts);
        Ledger::Restoring(&self.tensors).parameters("", &mut model.parameters)?;
        check(&model.parameters, H::CONSTRAINTS, None)?;
        if self.has_weights {
            expect_normal_form(&model.parameters)?;
        }
        model.schema.restore(self.names, self.labels, &model.parameters.visible.layout)?;
        if !(self.rows_seen >= 0.0 && self.rows_seen.is_finite()) {
            return Err(damaged(ErrorKind::Value, format!("the model has seen {} rows", self.rows_seen)));
        }
        model.given = Given { theta: self.has_theta, w: self.has_weights };
        (model.rounds, model.streamed) = (self.rounds, self.rows_seen);
        model.set_odd_values(self.odd_values);
        model.set_inference(self.inference)?;
        model.run = self.run.map_or(Run::None, Run::Kept);
        match self.total {
            Some(total) => model.given_total(total),
            None => Ok(model),
        }
    }
}

/// A mixture of counts has the same weights for every total only if each component is normalised.
fn expect_normal_form<T: Float>(parameters: &Parameters<T>) -> Result<()> {
    if parameters.mixed_counts().is_none() {
        return Ok(());
    }
    let mut normal = parameters.clone();
    normal.normalise_counts();
    let is_near = |own: &[T], normal: &[T]| {
        own.iter().zip(normal).all(|(&own, &normal)| (own - normal).to_f64().abs() <= ROUNDING)
    };
    if is_near(&parameters.visible.bias, &normal.visible.bias)
        && is_near(parameters.w().values(), normal.w().values())
    {
        return Ok(());
    }
    Err(damaged(ErrorKind::Constraint, "a component's probabilities of the counts do not add up to 1"))
}
