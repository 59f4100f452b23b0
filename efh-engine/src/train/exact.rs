//! Training by the exact gradient.

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::matrix::{Tile, View};
use efh_runtime::parameters::Parameters;

use super::ascent::Slope;
use super::epochs::{self, Estimator};
use super::settings::{Settings, shared_setters};
use super::{Callback, Mode, Report, Trainer};
use crate::exact::{Difference, MOST_REPEATED_TERMS};
use crate::feed::Feed;
use crate::missing::{Inference, Job};
use crate::model::{Model, stored};
use crate::source::{Picked, Source};

/// The updates that a run makes at least, by default.
const DEFAULT_UPDATES: usize = 2000;
/// The rows in a batch, by default.
const DEFAULT_BATCH: usize = 1000;

/// Gradient ascent with the model's moments summed exactly, in `f64`.
///
/// It pays for the whole sum at each update, so it needs two quadratic layers, or at most 2²⁷ terms
/// (states times the other layer's statistics). By default a batch has 1,000 rows.
#[derive(Clone, Debug, Default)]
pub struct Exact {
    settings: Settings,
}

shared_setters!(Exact);

impl Trainer for Exact {
    type Report = Report;

    fn train(
        &self,
        model: &mut Model,
        feed: &Feed<'_>,
        mode: Mode,
        callback: Callback<'_, Report>,
    ) -> Result<Report> {
        let settings = self.settings.for_call(model, feed, mode);
        let plan = settings.plan(
            (feed.census.counted, mode),
            model.weight_count(),
            DEFAULT_BATCH,
            DEFAULT_UPDATES,
        )?;
        let estimator = Summed::new("Exact", model, feed)?;
        epochs::run(model, (feed, mode), (&settings, plan), (None, estimator), callback)
    }
}

/// The exact gradient, for the trainer of this name.
pub(super) struct Summed {
    trainer: &'static str,
    difference: Difference,
}

impl Summed {
    pub fn new(trainer: &'static str, model: &Model, feed: &Feed<'_>) -> Result<Self> {
        stored!(&model.parameters, own => Job::new(own, feed.gapped)).route(Inference::Exact)?;
        let totals = feed.sample.distinct_totals(model.layout(Side::Visible));
        Ok(Self {
            trainer,
            difference: Difference::new(&model.parameters.converted(), MOST_REPEATED_TERMS / totals)?,
        })
    }
}

impl Estimator<f64> for Summed {
    fn settings(&self) -> [Vec<(&'static str, String)>; 2] {
        [vec![("trainer", self.trainer.into())], Vec::new()]
    }

    fn estimate(
        &mut self,
        parameters: &Parameters<f64>,
        source: &Source<'_>,
        rows: &[usize],
        gain: f64,
    ) -> Result<Option<f64>> {
        let mean = self.difference.compute(parameters, source, Picked::Listed(rows), gain)?;
        Ok(Some(mean * rows.len() as f64))
    }
}

impl Slope<f64> for Summed {
    fn biases(&self) -> (&[f64], &[f64]) {
        (&self.difference.sums.visible, &self.difference.sums.hidden)
    }

    fn add_cross(&self, tile: Tile<'_, f64>) {
        let first = tile.first_column * self.difference.sums.cross.rows() + tile.first_row * tile.width;
        tile.values
            .iter_mut()
            .zip(&self.difference.sums.cross.values()[first..])
            .for_each(|(value, sum)| *value += sum);
    }

    fn hidden_means(&self) -> View<'_, f64> {
        self.difference.hybrid.last_means()
    }
}
