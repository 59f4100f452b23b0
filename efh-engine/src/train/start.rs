//! The parameters that a run of a gradient trainer begins with.

use std::ops::ControlFlow;

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::{Draws, Float};
use efh_runtime::parameters::{Parameters, Sums};

use super::ascent::{Ascent, first_weights};
use super::settings::Settings;
use super::switches::Switch;
use super::{Mode, Trainer, check_start, embedding, pooling};
use crate::batch::Purpose;
use crate::checkpoint::Values;
use crate::em::{Em, Islands};
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::feed::{Baseline, Feed};
use crate::model::{Given, Model, stored};
use crate::progress::Task;

/// Parameters to begin with, and what the steps from them should know.
pub(super) struct Start {
    parameters: Parameters<f64>,
    baseline: Baseline,
    shape: Shape,
}

/// What the data is like. Steps that suit a narrow conditional would throw a ridge or islands out of balance, so
/// there they follow the wider spreads of the marginals.
enum Shape {
    Plain,
    /// Two quadratic layers, whose correlated columns make a ridge that only EM climbs.
    Ridge,
    /// With the deviation of each visible statistic between them.
    Islands(Vec<f64>),
}

/// Whether the run computes in `f64`: as it did before, or else as its `start` needs.
pub(super) fn is_in_f64(model: &Model, mode: Mode, start: Option<&Start>) -> bool {
    let run = model.run.saved().filter(|_| mode == Mode::Resume);
    let saved = run
        .as_ref()
        .and_then(|run| run.tensors.get("theta"))
        .map(|theta| matches!(theta.values, Values::Double(_)));
    let needed = || start.map_or(model.parameters.is_f64(), |start| model.needs_f64(&start.parameters));
    model.is_always_f64() || saved.unwrap_or_else(needed)
}

impl Start {
    /// That of a model which has no θ yet, or whose origins must go. Any other is made only if its run needs one.
    pub fn early(model: &Model, feed: &Feed<'_>, settings: &Settings) -> Result<Option<Self>> {
        (!model.given.theta || !model.given.w || holds_lambda(settings))
            .then(|| Self::new(model, feed, settings))
            .transpose()
    }

    /// From the model's parameters and the data's structure.
    pub fn new(model: &Model, feed: &Feed<'_>, settings: &Settings) -> Result<Self> {
        let (mut parameters, baseline) = about_the_data(model, feed, settings)?;
        let is_free = settings.frozen.is_empty() && settings.scaled && parameters.finite_z.is_proper;
        let (visible, hidden) = (parameters.visible.layout.clone(), parameters.hidden.layout.clone());
        let (mut shape, is_given) = (Shape::Plain, model.given.theta || model.given.w);
        if is_free && !settings.is_penalised() && visible.is_quadratic() && hidden.is_quadratic() {
            let factors = (!model.given.theta).then(|| fit_by_em(model, feed, settings.seed)).flatten();
            shape = if model.given.w || factors.is_some() { Shape::Ridge } else { shape };
            parameters = factors.unwrap_or(parameters);
        } else if is_free && settings.jumps && hidden.is_one_category() {
            parameters =
                (!is_given).then(|| fit_by_em(model, feed, settings.seed)).flatten().unwrap_or(parameters);
        } else if is_free && settings.jumps && !Switch::all(&hidden).is_empty() {
            let mut islands = Islands::find(model, feed, &baseline.independent, settings.seed)?;
            let are_apart = if is_given {
                islands.shares().len() > 1
            } else {
                embedding::embed(&mut islands, &mut parameters)
            };
            if are_apart {
                shape = Shape::Islands(islands.deviations(&parameters.visible));
            }
        }
        check_start(model, &parameters, &feed.sample).map(|()| Self { parameters, baseline, shape })
    }

    /// Sets the `parameters`, which a model has `given` weights or not.
    pub fn begin<P: Float>(
        self,
        threads: usize,
        given: Given,
        settings: &Settings,
        parameters: &mut Parameters<P>,
    ) -> Result<Ascent<P>> {
        parameters.copy_from(&self.parameters);
        let mut ascent = Ascent::new(threads, parameters, settings, Some(&self.baseline))?;
        ascent.projection().make_room(parameters);
        match &self.shape {
            Shape::Islands(deviations) => ascent.widen_visible(deviations),
            Shape::Ridge => {
                let mut moments = Sums::new(&self.parameters);
                Summation::new(&self.parameters, MOST_REPEATED_TERMS)?.add_moments(
                    &self.parameters,
                    1.0,
                    &mut moments,
                )?;
                ascent.follow_marginals(&self.parameters, &moments);
                return Ok(ascent);
            }
            Shape::Plain => {}
        }
        if !given.w {
            ascent.break_symmetry(parameters);
        }
        Ok(ascent)
    }
}

impl Model {
    /// The textbook start of a new model of bits, which needs no pass over the data: its neutral biases, and small weights.
    pub fn start_plainly(&mut self, seed: u64) {
        let mut stream = Purpose::Start.stream(seed, 0, 0);
        stored!(&mut self.parameters, own => {
            let (size, layouts) = (first_weights(own), [own.visible.layout.clone(), own.hidden.layout.clone()]);
            for &i in &layouts[0].coupled_order {
                layouts[1].coupled_order.iter().for_each(|&j| own.set_weight(Side::Visible, i, j, size * stream.normal()));
            }
        });
        self.given = Given::ALL;
    }
}

/// The model's parameters about the data's origins, with the data's θ unless one was given.
fn about_the_data(
    model: &Model,
    feed: &Feed<'_>,
    settings: &Settings,
) -> Result<(Parameters<f64>, Baseline)> {
    let mut baseline = stored!(&model.parameters, own => feed.baseline(own))?;
    if holds_lambda(settings) {
        baseline.independent.visible.restore_moments(&mut baseline.means, 1.0);
        baseline.independent.move_origin(&vec![0.0; model.columns(Side::Visible)]);
    }
    let mut start = model.parameters.converted();
    if !model.given.theta {
        start.visible.copy_from(&baseline.independent.visible);
        pooling::set_biases(&mut start.visible, &baseline.means, settings.pooling);
    }
    start.move_origin(&baseline.independent.visible.origin);
    Ok((start, baseline))
}

fn holds_lambda(settings: &Settings) -> bool {
    settings.frozen.iter().any(|part| part.holds_lambda())
}

/// Factor analysis or a mixture, unless EM cannot fit these rows.
fn fit_by_em(model: &Model, feed: &Feed<'_>, seed: u64) -> Option<Parameters<f64>> {
    let (mut fitted, em) = (model.clone(), Em::default().seed(seed).tolerance(1e-4));
    let _part_of_training = Task::hidden();
    em.train(&mut fitted, feed, Mode::Begin, &mut |_, _| Ok(ControlFlow::Continue(()))).ok()?;
    Some(fitted.parameters.converted())
}
