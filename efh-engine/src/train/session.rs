//! All that a run of a gradient trainer keeps from one epoch to the next.

use efh_runtime::error::{damaged, require};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::Parameters;
use efh_runtime::{ErrorKind, Result};

use super::ascent::Ascent;
use super::epochs::Estimator;
use super::settings::{Plan, Settings};
use super::start::Start;
use super::{Mode, Report};
use crate::checkpoint::{Archive, State, Tensors, invalid_run};
use crate::feed::{Feed, Passes};
use crate::model::{Given, Model, stored};
use crate::projection::Projection;

pub(super) struct Session<P: Float, E> {
    pub parameters: Parameters<P>,
    pub ascent: Ascent<P>,
    pub estimator: E,
    /// The mean of the parameters over so many updates.
    pub average: Option<(Parameters<P>, usize)>,
    /// The epoch with the best validation score.
    pub best: Option<(Parameters<P>, Report)>,
    pub report: Report,
    /// The rows of the next epoch that are done, in a run that was stopped between two chunks.
    pub rows_done: usize,
    settings: Vec<(&'static str, String)>,
}

impl<P: Float, E: Estimator<P>> Session<P, E> {
    /// Checks the data, and begins a run or takes up the model's.
    pub fn open(
        model: &Model,
        (feed, mode): (&Feed<'_>, Mode),
        (settings, plan): (&Settings, Plan),
        (start, estimator): (Option<Start>, E),
    ) -> Result<Box<Self>> {
        let mut parameters = model.parameters.converted();
        check_sparsity(&parameters, settings)?;
        let [mut named, later] = estimator.settings();
        named.push(("precision", model.spec.precision.into()));
        named.extend(settings.of_state());
        let shaping = named.len();
        named.extend(later);
        named.extend(settings.of_course(plan, model, (feed, mode)));
        let saved = match mode {
            Mode::Begin => None,
            Mode::Resume => model.run_to_resume(&named)?,
            Mode::Partial => model.run.saved().filter(|run| run.expect_settings(&named[..shaping]).is_ok()),
        };
        let needs_nothing =
            model.given == Given::ALL && settings.is_plain() && Projection::new(&parameters).is_idle();
        let ascent = if saved.is_some() || needs_nothing {
            feed.each(&mut |source, _| stored!(&model.parameters, own => source.check(&own.visible)))?;
            Ascent::new(estimator.threads(), &mut parameters, settings, None)?
        } else {
            start.map_or_else(|| Start::new(model, feed, settings), Ok)?.begin(
                estimator.threads(),
                model.given,
                settings,
                &mut parameters,
            )?
        };
        let average = (settings.averaging > 0.0).then(|| (parameters.clone(), 0));
        let (best, report) = (None, Report::default());
        let mut session = Box::new(Self {
            parameters,
            ascent,
            estimator,
            average,
            best,
            report,
            rows_done: 0,
            settings: named,
        });
        if let Some(saved) = saved {
            session.restore(&saved.tensors)?;
            match mode {
                Mode::Partial => session.rows_done = 0,
                _ if session.rows_done >= feed.census.counted => {
                    return Err(damaged(
                        ErrorKind::Value,
                        "the run has done more rows of an epoch than there are",
                    ));
                }
                _ => require(
                    session.report.epoch <= plan.epochs,
                    "the number of epochs",
                    plan.epochs,
                    "use at least as many as the run has had",
                )?,
            }
        }
        Ok(session)
    }

    fn restore(&mut self, tensors: &Tensors) -> Result<()> {
        self.exchange(&mut Archive::Restoring(tensors))?;
        let others = self.average.iter().map(|(mean, _)| mean).chain(self.best.iter().map(|(best, _)| best));
        others
            .chain([&self.parameters])
            .try_for_each(|own| self.ascent.projection().check(own).map_err(invalid_run))
    }
}

impl<P: Float, E: Estimator<P>> State for Session<P, E> {
    fn settings(&self) -> &[(&'static str, String)] {
        &self.settings
    }

    fn exchange(&mut self, archive: &mut Archive<'_>) -> Result<()> {
        archive.parameters("", &mut self.parameters)?;
        self.report.exchange("report.", archive)?;
        archive.count("rows_done", &mut self.rows_done)?;
        self.ascent.exchange(archive, &self.parameters)?;
        self.estimator.exchange(archive, &self.parameters)?;
        if let Some((mean, updates)) = &mut self.average {
            archive.parameters("average.", mean)?;
            archive.count("average.updates", updates)?;
        }
        if archive.includes("best.w", self.best.is_some()) {
            let (best, report) =
                self.best.get_or_insert_with(|| (self.parameters.clone(), Report::default()));
            archive.parameters("best.", best)?;
            report.exchange("best.report.", archive)?;
        }
        Ok(())
    }
}

fn check_sparsity<P: Float>(parameters: &Parameters<P>, settings: &Settings) -> Result<()> {
    let Some((target, _)) = settings.sparsity else { return Ok(()) };
    let statistics = parameters.hidden.layout.blocks.iter().flat_map(|block| &block.family.statistics);
    let is_possible =
        statistics.filter(|statistic| statistic.coupled).all(|statistic| statistic.range.holds(target));
    require(is_possible, "the sparsity target", target, "use a mean that the hidden units can have")
}
