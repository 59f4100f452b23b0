//! The loop that every gradient trainer runs.

use rand::seq::SliceRandom;

use super::ascent::{Ascent, Slope};
use super::monitor::Monitor;
use super::settings::{Plan, Settings};
use super::start::{Baseline, check_start};
use super::stopping::Best;
use super::{Callback, Report, require};
use crate::constraints::Keeper;
use crate::contract::Harmonium;
use crate::data::Dataset;
use crate::model::{Given, Model, Storage};
use crate::numeric::Float;
use crate::state::{Parameters, Purpose, Source};
use crate::{Error, ErrorKind, Result, threads};

/// One way to the model's moments.
pub(super) trait Estimator<T: Float>: Slope<T> + Send {
    /// The threads that an update is worth.
    fn threads(&self) -> usize {
        1
    }

    /// Called before each epoch, with the number of epochs that the model has had.
    fn begin_epoch<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        epoch: usize,
    );

    /// Makes the slope `gain` times the gradient on these rows. Returns their summed log-likelihood if known.
    fn estimate<H: Harmonium>(
        &mut self,
        parameters: &Parameters<T>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>>;

    /// Adds what only this estimator knows to an epoch's report.
    fn end_epoch(&mut self, _report: &mut Report) {}
}

/// Trains a copy of the parameters in precision `P`. The model takes it after each good epoch.
pub(super) fn run<H: Harmonium, T: Float, P: Float>(
    model: &mut Model<H, T>,
    data: &Dataset,
    (settings, plan): (&Settings, Plan),
    mut estimator: impl Estimator<P>,
    callback: Callback<'_, Report, H, T>,
) -> Result<Report> {
    let mut schema = Some(model.schema.completed_from(data, &model.parameters.visible.layout));
    let source = Source::for_training(data, &model.schema, &model.parameters.visible)?;
    let threads = estimator.threads();
    let (mut parameters, mut ascent) = prepare::<H, T, P>(threads, model, &source, settings)?;
    let mut monitor = Monitor::new::<H>(&parameters, &source);
    let mut order: Vec<usize> = source.counted_rows().collect();
    let all_updates = plan.epochs as f64 * source.counted().div_ceil(plan.batch_size) as f64;
    let mut report = Report { epochs: plan.epochs, ..Report::default() };
    // What the model will hold must be checked as it will hold it.
    let mut rounded = (size_of::<P>() != size_of::<Storage<H, T>>()).then(|| model.parameters.clone());
    let mut average = (settings.averaging > 0.0).then(|| (parameters.clone(), 0.0));
    let mut best = match &settings.early_stopping {
        Some(stopping) => {
            let mut named = model.clone();
            named.schema = schema.clone().unwrap_or_default();
            named.adopt(&parameters);
            Some(Best::new(&named, stopping)?)
        }
        None => None,
    };
    for epoch in 0..plan.epochs {
        if settings.shuffled {
            order.iter_mut().zip(source.counted_rows()).for_each(|(place, row)| *place = row);
            order.shuffle(&mut Purpose::Shuffle.stream(settings.seed, model.epochs, 0));
        }
        estimator.begin_epoch::<H>(&parameters, &source, &order, model.epochs);
        report.log_likelihood = None;
        let update = |rows: &[usize]| {
            let rate = plan.learning_rate * settings.schedule.factor(report.updates as f64 / all_updates);
            (report.updates, report.rows, report.learning_rate) =
                (report.updates + 1, report.rows + rows.len(), rate);
            let score = estimator
                .estimate::<H>(&parameters, &source, rows, ascent.gain(rate))
                .map_err(|error| diverged(&report, error.cause()))?;
            let (theta, lambda) = estimator.biases();
            let finite = theta.iter().chain(lambda).fold(true, |all, value| all & value.to_f64().is_finite());
            if !finite {
                return Err(diverged(&report, "the gradient is not finite"));
            }
            if let Some(score) = score {
                *report.log_likelihood.get_or_insert(0.0) += score / source.counted() as f64;
            }
            ascent.step::<H>(&mut parameters, &estimator, rate);
            if let Some((mean, count)) =
                average.as_mut().filter(|_| report.updates as f64 > (1.0 - settings.averaging) * all_updates)
            {
                *count += 1.0;
                mean.move_towards(&parameters, 1.0 / *count);
            }
            Ok(())
        };
        threads::in_pool(threads, || order.chunks(plan.batch_size).try_for_each(update))?;
        // Every constraint is convex, so a mean of valid parameters is valid.
        let parameters = match &mut average {
            Some((mean, 1.0..)) => {
                mean.mirror_w(threads);
                mean.normalise_counts();
                &*mean
            }
            _ => &parameters,
        };
        let valid = match &mut rounded {
            Some(rounded) => {
                rounded.copy_from(parameters);
                ascent.keeper().check(rounded)
            }
            None => ascent.keeper().check(parameters),
        };
        valid.map_err(|error| diverged(&report, error.cause()))?;
        let error = monitor.reconstruction_error::<H>(parameters);
        report.reconstruction_error =
            error.ok_or_else(|| diverged(&report, "a row's score is not finite"))?;
        model.epochs += 1;
        report.epoch = epoch + 1;
        model.adopt(parameters);
        estimator.end_epoch(&mut report);
        if let Some(schema) = schema.take() {
            model.schema = schema;
        }
        let is_stale = best.as_mut().map_or(Ok(false), |best| best.consider(model, &mut report))?;
        if callback(&report, model)?.is_break() || is_stale {
            break;
        }
    }
    if let Some(kept) = best.and_then(Best::into_kept) {
        (*model, report) = kept;
    }
    Ok(report)
}

/// Checks the data, and finds the parameters that training starts from.
fn prepare<H: Harmonium, T: Float, P: Float>(
    threads: usize,
    model: &Model<H, T>,
    source: &Source<'_>,
    settings: &Settings,
) -> Result<(Parameters<P>, Ascent<P>)> {
    let mut parameters = model.parameters.converted();
    if let Some((target, _)) = settings.sparsity {
        let mut coupled = parameters
            .hidden
            .layout
            .blocks
            .iter()
            .flat_map(|block| block.family.statistics)
            .filter(|statistic| statistic.coupled);
        require(
            coupled.all(|statistic| statistic.range.holds(target)),
            "the sparsity target",
            target,
            "use a mean that the hidden units can have",
        )?;
    }
    if model.given == Given::ALL && settings.is_plain() && Keeper::new(&parameters, H::CONSTRAINTS).is_idle()
    {
        source.check::<H::Visible, _>(&model.parameters.visible)?;
        let ascent = Ascent::new::<H>(threads, &mut parameters, settings, None)?;
        return Ok((parameters, ascent));
    }
    let mut baseline = Baseline::of::<H, _>(&model.parameters, source)?;
    if settings.frozen.iter().any(|part| part.holds_lambda()) {
        baseline.independent.visible.restore_moments(&mut baseline.means, 1.0);
        baseline.independent.move_origin(&vec![0.0; model.parameters.visible.origin.len()]);
    }
    let mut start = model.parameters.converted();
    if !model.given.theta {
        start.visible.copy_from(&baseline.independent.visible);
    }
    start.move_origin(&baseline.independent.visible.origin);
    check_start::<H, T>(&start, source)?;
    parameters.copy_from(&start);
    let mut ascent = Ascent::new::<H>(threads, &mut parameters, settings, Some(&baseline))?;
    if !model.given.w {
        ascent.break_symmetry::<H>(&mut parameters);
    }
    Ok((parameters, ascent))
}

fn diverged(report: &Report, symptom: &str) -> Error {
    let kept = match report.epoch {
        0 => "the model is as it was before".to_owned(),
        epoch => format!("the model is that of epoch {epoch}"),
    };
    Error::new(
        ErrorKind::Diverged,
        format!(
            "training diverged at step {}, in epoch {} ({symptom}), and {kept}",
            report.updates,
            report.epoch + 1
        ),
        format!("use a learning rate well below {:e}", report.learning_rate),
    )
}
