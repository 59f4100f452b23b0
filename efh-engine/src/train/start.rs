//! The parameters that a run of a gradient trainer begins with.

use std::ops::ControlFlow;

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Parameters, Sums};

use super::ascent::Ascent;
use super::settings::Settings;
use super::{Mode, Trainer, check_start};
use crate::checkpoint::Values;
use crate::em::Em;
use crate::exact::{MOST_REPEATED_TERMS, Summation};
use crate::feed::{Baseline, Feed};
use crate::model::{Model, stored};
use crate::progress::Task;

/// Whether the run computes in `f64`: as it did before, or else as its start needs.
pub(super) fn is_in_f64(model: &Model, (feed, mode): (&Feed<'_>, Mode), settings: &Settings) -> Result<bool> {
    let run = model.run.saved().filter(|_| mode == Mode::Resume);
    let saved = run
        .as_ref()
        .and_then(|run| run.tensors.get("theta"))
        .map(|theta| matches!(theta.values, Values::Double(_)));
    Ok(match saved {
        _ if model.is_always_f64() => true,
        Some(saved) => saved,
        None if model.given.theta && !holds_lambda(settings) => model.parameters.is_f64(),
        None => model.needs_f64(&about_the_data(model, feed, settings)?.0),
    })
}

/// Sets the `parameters` from the model's and the data's moments.
pub(super) fn begin<P: Float>(
    threads: usize,
    model: &Model,
    feed: &Feed<'_>,
    settings: &Settings,
    parameters: &mut Parameters<P>,
) -> Result<Ascent<P>> {
    let (mut start, baseline) = about_the_data(model, feed, settings)?;
    // Between two quadratic layers, correlated columns make a ridge that steps can neither climb nor stay on. So EM
    // climbs it, and steps follow the marginal spreads, which are the wider the narrower it is.
    let is_free = settings.frozen.is_empty() && !settings.is_penalised() && settings.scaled;
    let has_ridge = is_free
        && start.finite_z.is_proper
        && start.visible.layout.is_quadratic()
        && start.hidden.layout.is_quadratic();
    let factors = (has_ridge && !model.given.theta).then(|| factors(model, feed, settings.seed)).flatten();
    let has_weights = model.given.w || factors.is_some();
    start = factors.unwrap_or(start);
    check_start(model, &start, &feed.sample)?;
    parameters.copy_from(&start);
    let mut ascent = Ascent::new(threads, parameters, settings, Some(&baseline))?;
    ascent.projection().make_room(parameters);
    if !has_weights {
        ascent.break_symmetry(parameters);
    } else if has_ridge {
        let mut moments = Sums::new(&start);
        Summation::new(&start, MOST_REPEATED_TERMS)?.add_moments(&start, 1.0, &mut moments)?;
        ascent.follow_marginals(&start, &moments);
    }
    Ok(ascent)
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
    }
    start.move_origin(&baseline.independent.visible.origin);
    Ok((start, baseline))
}

fn holds_lambda(settings: &Settings) -> bool {
    settings.frozen.iter().any(|part| part.holds_lambda())
}

/// Factor analysis by EM, unless that cannot fit these rows.
fn factors(model: &Model, feed: &Feed<'_>, seed: u64) -> Option<Parameters<f64>> {
    let (mut fitted, em) = (model.clone(), Em::default().seed(seed).tolerance(1e-4));
    let _part_of_training = Task::hidden();
    em.train(&mut fitted, feed, Mode::Begin, &mut |_, _| Ok(ControlFlow::Continue(()))).ok()?;
    Some(fitted.parameters.converted())
}
