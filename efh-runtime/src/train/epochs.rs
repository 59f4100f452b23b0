//! The loop that every gradient trainer runs.

use rand::seq::SliceRandom;

use super::ascent::{Ascent, Slope};
use super::monitor::Monitor;
use super::settings::{Plan, Settings};
use super::start::{Survey, match_moments, mean_statistics};
use super::{Callback, Report};
use crate::constraints::check;
use crate::contract::Harmonium;
use crate::data::Dataset;
use crate::model::{Model, Storage};
use crate::numeric::Float;
use crate::state::{Input, Parameters, Purpose, Source};
use crate::{Error, ErrorKind, Result};

/// One way to the model's moments.
pub(super) trait Estimator<T: Float>: Slope<T> {
    /// Called before each epoch, counted from 0.
    fn begin_epoch<H: Harmonium>(&mut self, parameters: &Parameters<T>, source: &Source<'_>, epoch: usize);

    /// Makes the slope `gain` times the gradient on these rows. Returns their summed log-likelihood if known.
    fn estimate<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>>;
}

/// Trains a copy of the parameters in precision `P`. The model takes it after each good epoch.
pub(super) fn run<H: Harmonium, T: Float, P: Float>(
    model: &mut Model<H, T>,
    data: &Dataset,
    (settings, plan): (&Settings, Plan),
    mut estimator: impl Estimator<P>,
    callback: Callback<'_, Report, H, T>,
) -> Result<Report> {
    let mut schema = Some(model.schema.completed_from(data));
    let source = Source::unchecked(data.raw(), &model.schema, &model.parameters.visible)?;
    let (mut parameters, mut ascent) = prepare::<H, T, P>(model, &source, settings)?;
    let mut monitor = Monitor::new::<H>(&parameters, &source);
    let mut order: Vec<usize> = (0..source.rows()).collect();
    let all_updates = plan.epochs as f64 * source.rows().div_ceil(plan.batch_size) as f64;
    let mut report = Report { epochs: plan.epochs, ..Report::default() };
    for epoch in 0..plan.epochs {
        if settings.shuffled {
            order.iter_mut().enumerate().for_each(|(index, row)| *row = index);
            order.shuffle(&mut Purpose::Shuffle.stream(settings.seed, epoch, 0));
        }
        estimator.begin_epoch::<H>(&parameters, &source, epoch);
        report.log_likelihood = None;
        for rows in order.chunks(plan.batch_size) {
            let rate = plan.learning_rate * settings.schedule.factor(report.updates as f64 / all_updates);
            (report.updates, report.rows, report.learning_rate) =
                (report.updates + 1, report.rows + rows.len(), rate);
            let score = estimator.estimate::<H>(&parameters, &source, rows, ascent.gain(rate));
            let (theta, lambda) = estimator.biases();
            let finite = theta.iter().chain(lambda).fold(true, |all, value| all & value.to_f64().is_finite());
            let (Ok(score), true) = (score, finite) else { return Err(diverged(&report)) };
            if let Some(score) = score {
                *report.log_likelihood.get_or_insert(0.0) += score / source.rows() as f64;
            }
            ascent.step::<H>(&mut parameters, &mut estimator, rate);
        }
        let fits = |values: &[P]| values.iter().all(|value| value.to_f64().abs() <= Storage::<H, T>::LARGEST);
        let valid = ascent.keeper().check(&parameters).is_ok()
            && [&parameters.visible.bias, &parameters.hidden.bias, parameters.w().values()]
                .into_iter()
                .all(fits);
        let error = monitor.reconstruction_error::<H>(&parameters).filter(|_| valid);
        report.reconstruction_error = error.ok_or_else(|| diverged(&report))?;
        report.epoch = epoch + 1;
        model.adopt(&parameters);
        if let Some(schema) = schema.take() {
            model.schema = schema;
        }
        if callback(&report, model).is_break() {
            break;
        }
    }
    Ok(report)
}

/// Checks the data, and finds the parameters that training starts from.
fn prepare<H: Harmonium, T: Float, P: Float>(
    model: &Model<H, T>,
    source: &Source<'_>,
    settings: &Settings,
) -> Result<(Parameters<P>, Ascent<P>)> {
    if model.has_started {
        source.check::<H::Visible, _>(&model.parameters.visible)?;
        let parameters = model.parameters.converted();
        let means = || mean_statistics::<H::Visible>(source, &model.parameters.visible.converted());
        let ascent = Ascent::new::<H>(&parameters, settings, means);
        return Ok((parameters, ascent));
    }
    let mut start = model.parameters.converted::<f64>();
    let survey = Survey::of(source, start.visible.layout.columns);
    survey.set_origins(&mut start.visible);
    source.check::<H::Visible, Storage<H, T>>(&start.visible.converted())?;
    let means = mean_statistics::<H::Visible>(source, &start.visible);
    match_moments::<H::Visible>(&mut start.visible, &means, &survey, source.rows());
    check(&start.converted::<Storage<H, T>>(), H::CONSTRAINTS, None).map_err(|error| {
        let cause = format!("the data's moments give no valid start: {}", error.cause());
        Error::new(ErrorKind::Value, cause, "rescale the data, or use a model in f64")
    })?;
    let mut parameters = start.converted();
    let mut ascent = Ascent::new::<H>(&parameters, settings, || means);
    ascent.break_symmetry::<H>(&mut parameters);
    Ok((parameters, ascent))
}

fn diverged(report: &Report) -> Error {
    let kept = match report.epoch {
        0 => "the model is as it was before".to_owned(),
        epoch => format!("the model is that of epoch {epoch}"),
    };
    Error::new(
        ErrorKind::Diverged,
        format!(
            "training had left the finite numbers at step {}, in epoch {}, and {kept}",
            report.updates,
            report.epoch + 1
        ),
        format!("use a learning rate well below {:e}", report.learning_rate),
    )
}
