//! Covariates: columns that are given and not modelled, and that shift the biases.
//!
//! The `choice` of columns becomes a `design` of standardised regressors, whose `effects` turn a plain model into the one
//! for a row. A plain model knows nothing of this, and so pays nothing for it.

mod choice;
mod design;
mod effects;
mod jobs;

use std::collections::BTreeSet;

use efh_runtime::contract::Side;
use efh_runtime::error::damaged;
use efh_runtime::parameters::Parameters;
use efh_runtime::{Error, ErrorKind, Result};

pub use choice::{Covariates, Role};
pub use design::{Design, Regressor};
pub(crate) use effects::{Effects, offset_positions, shifted_positions};

use crate::data::{Chunks, Data, Dataset, Supply, folded};
use crate::feed::Feed;
use crate::model::Model;
use crate::trainer::Sealed;

/// A way to train a model with covariates: [`MaximumLikelihood`](crate::MaximumLikelihood), [`Em`](crate::Em),
/// [`Pcd`](crate::Pcd) or [`Cd`](crate::Cd).
pub trait ConditionalTrainer: Sealed {
    /// What the trainer reports.
    type Report;

    /// The `feed` has the responses, and the `rows` have the covariates too.
    #[doc(hidden)]
    fn train_given(&self, model: &mut Conditional, feed: &Feed<'_>, rows: Supply<'_>)
    -> Result<Self::Report>;
}

/// What `efh::Conditional` holds. The methods are documented there.
#[doc(hidden)]
#[derive(Clone)]
pub struct Conditional {
    /// The model at the covariates' means.
    pub model: Model,
    /// Until the first fit makes the design from it.
    choice: Option<Covariates>,
    pub design: Design,
    pub(crate) effects: Effects,
}

impl Conditional {
    pub fn new(model: Model, choice: &Covariates) -> Self {
        let effects = Effects::new(&model, &Design::default());
        Self {
            model,
            choice: Some(choice.clone()).filter(|choice| !choice.columns.is_empty()),
            design: Design::default(),
            effects,
        }
    }

    pub fn plain(model: &Model) -> Self {
        Self::new(model.clone(), &Covariates::new())
    }

    pub fn has_covariates(&self) -> bool {
        self.choice.is_some() || !self.design.regressors.is_empty()
    }

    pub fn fit<M: ConditionalTrainer>(&mut self, data: &dyn Data, trainer: &M) -> Result<M::Report> {
        let (rows, mut fitted) = (data.supply(), self.clone());
        if let Some(choice) = fitted.choice.take() {
            fitted.design = Design::of(&choice, rows)?;
            fitted.effects = Effects::new(&fitted.model, &fitted.design);
            effects::expect_places(&fitted.model, &fitted.design)?;
        }
        let given = BTreeSet::from_iter(fitted.design.regressors.iter().map(|own| folded(&own.column)));
        let names = fitted.model.column_names().unwrap_or_default();
        if let Some(name) = names.iter().find(|name| given.contains(&folded(name))) {
            let cause = format!("{name:?} is both a covariate and a column of the model");
            return Err(Error::new(ErrorKind::Setting, cause, "make it only one of them"));
        }
        let apart = |error: Error| {
            if error.kind() == ErrorKind::Shape {
                error.concerning("the columns that are no covariates")
            } else {
                error
            }
        };
        let others = |data: &Dataset| match data.names() {
            Some(names) => {
                data.select_columns((0..names.len()).filter(|&own| !given.contains(&folded(&names[own]))))
            }
            None => Ok(data.clone()),
        };
        let responses: Box<dyn Data> = match rows {
            Supply::Whole(data) => Box::new(others(data).map_err(apart)?),
            Supply::Stream(chunks) => {
                Box::new(Chunks::new(move || chunks.reopen().map(move |chunk| others(&chunk?))))
            }
        };
        let mut sample = None;
        let feed = Feed::new(
            &fitted.model.schema,
            fitted.model.layout(Side::Visible),
            responses.supply(),
            &mut sample,
        )
        .map_err(apart)?;
        let report = trainer.train_given(&mut fitted, &feed, rows)?;
        fitted.model.schema = feed.schema.clone();
        *self = fitted;
        Ok(report)
    }

    pub(crate) fn expect_fitted(&self) -> Result<()> {
        let cause = "the model has not met its covariates yet";
        self.choice
            .iter()
            .try_for_each(|_| Err(Error::new(ErrorKind::Unavailable, cause, "call `fit` first")))
    }

    /// The parameters for one row's regressors.
    pub(crate) fn parameters_at(&self, regressors: &[f64]) -> Parameters<f64> {
        self.effects.applied(&self.design, self.model.parameters.converted(), regressors)
    }

    /// The rows of U and of V, each with the layer's statistics in the order that users see.
    pub fn saved_effects(&self) -> Result<[Vec<Vec<f64>>; 2]> {
        self.expect_fitted()?;
        Ok(Side::BOTH.map(|side| {
            let row = |row: &Vec<f64>| self.model.layout(side).positions().map(|at| row[at]).collect();
            self.effects.of(side).iter().map(row).collect()
        }))
    }

    pub fn restore(model: Model, design: Design, saved: [Vec<Vec<f64>>; 2]) -> Result<Self> {
        let refusal = || damaged(ErrorKind::Shape, "the covariates do not suit the model");
        let fits = |side: Side| {
            let (rows, length) = (&saved[side as usize], model.layout(side).positions().count());
            rows.len() == Effects::rows(&model, &design, side) && rows.iter().all(|row| row.len() == length)
        };
        if !design.is_valid() || !Side::BOTH.into_iter().all(fits) {
            return Err(refusal());
        }
        effects::expect_places(&model, &design).map_err(|_| refusal())?;
        let mut effects = Effects::new(&model, &design);
        for (side, rows) in Side::BOTH.into_iter().zip([&mut effects.visible, &mut effects.hidden]) {
            for (row, saved) in rows.iter_mut().zip(&saved[side as usize]) {
                model.layout(side).positions().zip(saved).for_each(|(at, &value)| row[at] = value);
            }
        }
        Ok(Self { model, choice: None, design, effects })
    }

    pub fn explain(&self) -> String {
        self.model.explain().trim_end().to_owned() + "\n" + &self.effects_in_words()
    }

    /// What the covariates add to the model's formulas.
    pub fn effects_in_words(&self) -> String {
        let names = |role| {
            let chosen =
                self.choice.iter().flat_map(|choice| &choice.columns).filter(move |own| own.0 == role);
            let fitted = self.design.regressors[self.design.span(role)].iter().map(Regressor::name);
            Vec::from_iter(chosen.map(|own| own.1.clone()).chain(fitted))
        };
        let formulas = [
            (Role::Visible, "θ(c) = θ + U c,  ∂U = (f − ⟨f⟩_c) cᵀ"),
            (Role::ByComponent, "Wₖ(c) = Wₖ + Uₖ c,  ∂Uₖ = γₖ (f − ⟨f⟩_kc) cᵀ"),
            (Role::Offset, "θ(c) gains c"),
            (Role::Exposure, "θ(c) gains ln c"),
            (Role::Hidden, "λ(c) = λ + V c,  ∂V = (B′ − ⟨B′⟩_c) cᵀ"),
        ];
        let lines = formulas
            .into_iter()
            .map(|(role, formula)| (formula, names(role)))
            .filter(|own| !own.1.is_empty());
        let lines = lines.map(|(formula, names)| format!("\n{formula},  for c = ({})", names.join(", ")));
        String::from_iter(lines)
    }
}
