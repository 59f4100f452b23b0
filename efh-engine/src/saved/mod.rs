//! A whole model as plain numbers and words, which the `efh` crate keeps in files.

mod declaration;

use std::collections::BTreeMap;
use std::sync::Arc;

use efh_runtime::constraints::check;
use efh_runtime::contract::Side;
use efh_runtime::error::damaged;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::spec::ModelSpec;
use efh_runtime::{ErrorKind, Result};

pub use declaration::SavedBlock;

use self::declaration::differs;
use crate::bins::{Bins, SavedBins};
use crate::checkpoint::{Archive, Run, SavedRun, Tensor, Tensors, Values, expect_finite, expect_shape};
use crate::data::Dataset;
use crate::missing::Inference;
use crate::model::{Given, Model, Stored, stored};
use crate::source::{Input, OddValues, Schema};

/// How far rounding to `f32` may leave a mixture of counts from its normal form.
const ROUNDING: f64 = 1e-3;

const RESERVOIR: &str = "reservoir";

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
    /// The place among those of each of the layer's columns; empty if the order is the layer's own.
    pub places: Vec<usize>,
    /// The labels of each of the layer's columns that has any. `None` until a record or training settles them.
    pub labels: Option<BTreeMap<usize, Vec<String>>>,
    /// The bins of each of the layer's empirical columns, once training has cut them.
    pub bins: BTreeMap<usize, SavedBins>,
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
    /// θ, λ, W, the origins and any reservoir.
    pub tensors: Tensors,
    /// The run of training, in a checkpoint.
    pub run: Option<Arc<SavedRun>>,
    /// What the Python package keeps of its own.
    pub notes: Option<String>,
}

impl Saved {
    /// The model, and the run that it carries if that is wanted.
    pub fn of(model: &Model, with_run: bool) -> Result<Self> {
        let mut tensors = Tensors::new();
        stored!(model.parameters.clone(), mut parameters => Archive::Saving(&mut tensors).parameters("", &mut parameters))?;
        if let Some(cells) = &model.reservoir {
            let columns = model.columns(Side::Hidden);
            tensors.insert(
                RESERVOIR.into(),
                Tensor { shape: vec![cells.len() / columns, columns], values: Values::narrowest(cells) },
            );
        }
        let run = with_run.then(|| model.run.saved()).flatten();
        // A file that could not be loaded must not replace one that can.
        run.iter().try_for_each(|run| expect_finite(&run.tensors))?;
        Ok(Self {
            name: model.spec.finite_z.model.clone(),
            layers: Side::BOTH.map(|side| SavedBlock::all(model.layout(side))),
            improper: !model.spec.finite_z.is_proper,
            names: model.schema.names.clone(),
            places: model.schema.places.clone(),
            labels: model.schema.labels.clone(),
            bins: model.schema.bins.iter().map(|(&column, bins)| (column, bins.saved())).collect(),
            has_theta: model.given.theta,
            has_weights: model.given.w,
            rounds: model.rounds,
            rows_seen: model.streamed,
            total: model.total.map(|total| total as usize),
            odd_values: model.odd_values,
            inference: model.inference,
            tensors,
            run,
            notes: None,
        })
    }

    /// Checks everything. No size is believed until a tensor of that size is found.
    pub fn into_model(self, spec: ModelSpec) -> Result<Model> {
        let [visible, hidden] = &self.layers;
        let (mut sizes, thetas) = SavedBlock::sizes(Side::Visible, visible, &spec)?;
        let (more, lambdas) = SavedBlock::sizes(Side::Hidden, hidden, &spec)?;
        sizes.extend(more);
        expect_shape(&self.tensors, "theta", &[thetas])?;
        expect_shape(&self.tensors, "lambda", &[lambdas])?;
        let layouts = spec.layouts(&sizes)?;
        SavedBlock::expect_same(Side::Visible, visible, &layouts[0])?;
        SavedBlock::expect_same(Side::Hidden, hidden, &layouts[1])?;
        if self.improper == spec.finite_z.is_proper {
            let word = |improper| if improper { "improper" } else { "proper" }.to_owned();
            return Err(differs("the model".into(), word(self.improper), word(!self.improper)));
        }
        expect_shape(&self.tensors, "w", &layouts.each_ref().map(|layout| layout.coupled_order.len()))?;
        expect_finite(&self.tensors)?;
        self.run.iter().try_for_each(|run| expect_finite(&run.tensors))?;

        let mut model = Model::of_layouts(spec, layouts.clone());
        if matches!(self.tensors["theta"].values, Values::Double(_)) && !model.parameters.is_f64() {
            model.parameters = Stored::Double(model.parameters.converted());
        }
        stored!(&mut model.parameters, parameters => Archive::Restoring(&self.tensors).parameters("", parameters))?;
        model.total = self.total.map(|total| layouts[0].check_total(total)).transpose()?;
        model.choose_precision();
        stored!(&model.parameters, parameters => { check(parameters, None)?;
            if self.has_weights {
                expect_normal_form(parameters)?;
            }
        });
        let bins = self.bins.into_iter().map(|(column, bins)| Ok((column, Bins::restore(bins)?.into())));
        let bins = bins.collect::<Result<_>>()?;
        model.schema.restore(
            Schema { names: self.names, places: self.places, labels: self.labels, bins, takes_codes: false },
            &layouts[0],
        )?;
        if !(self.rows_seen >= 0.0 && self.rows_seen.is_finite()) {
            return Err(damaged(ErrorKind::Value, format!("the model has seen {} rows", self.rows_seen)));
        }
        model.given = Given { theta: self.has_theta, w: self.has_weights };
        (model.rounds, model.streamed) = (self.rounds, self.rows_seen);
        model.set_odd_values(self.odd_values);
        model.set_inference(self.inference)?;
        model.reservoir = self.tensors.get(RESERVOIR).map(|tensor| reservoir(&model, tensor)).transpose()?;
        model.run = self.run.map_or(Run::None, Run::Kept);
        Ok(model)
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

fn reservoir(model: &Model, tensor: &Tensor) -> Result<Arc<[f64]>> {
    let (cells, columns) = (tensor.values.to_vec::<f64>(), model.columns(Side::Hidden));
    let are_states = matches!(tensor.shape[..], [rows, own] if rows > 0 && own == columns)
        && Dataset::from_rows(cells.chunks_exact(columns))
            .is_ok_and(|rows| model.source(Side::Hidden, rows.raw()).is_ok());
    are_states
        .then(|| cells.into())
        .ok_or_else(|| damaged(ErrorKind::Value, "`reservoir` must hold rows of hidden states"))
}
