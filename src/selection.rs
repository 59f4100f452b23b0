//! The choice of a model's size.

use efh_engine::internals::unless_stopped;
use efh_engine::{Data, Dataset, Trainer};
use efh_runtime::{Error, ErrorKind, Float, Result};

use crate::model::Model;

/// What [`select_size`] minimises.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Criterion<'a> {
    /// [`Model::bic`] on the training rows.
    Bic,
    /// [`Model::aic`] on the training rows.
    Aic,
    /// The negated mean log-likelihood of these rows.
    Validation(&'a Dataset),
}

/// The outcome of [`select_size`].
#[non_exhaustive]
pub struct Selection<H, T: Float, R> {
    /// The best size.
    pub size: usize,
    /// The trained model of that size.
    pub model: Model<H, T>,
    /// Its trainer's report.
    pub report: R,
    /// Every size with its value of the criterion.
    pub scores: Vec<(usize, f64)>,
}

// Deriving would ask the same of the declaration, which only names the model.
impl<H, T: Float, R: Clone> Clone for Selection<H, T, R> {
    fn clone(&self) -> Self {
        Self {
            size: self.size,
            model: self.model.clone(),
            report: self.report.clone(),
            scores: self.scores.clone(),
        }
    }
}

impl<H, T: Float, R: std::fmt::Debug> std::fmt::Debug for Selection<H, T, R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = formatter.debug_struct("Selection");
        fields.field("size", &self.size).field("model", &self.model);
        fields.field("report", &self.report).field("scores", &self.scores).finish()
    }
}

/// Trains the model that `new` makes for each size, and keeps the one with the lowest criterion among
/// those with the fewest collapsed variances.
///
/// # Errors
/// There are no sizes, making, training or scoring one of the models fails, or [`watch`](crate::watch) stops one.
pub fn select_size<H, T: Float, M: Trainer>(
    sizes: impl IntoIterator<Item = usize>,
    mut new: impl FnMut(usize) -> Result<Model<H, T>>,
    data: &impl Data,
    trainer: &M,
    criterion: Criterion<'_>,
) -> Result<Selection<H, T, M::Report>> {
    let (mut scores, mut best) = (Vec::<(usize, f64)>::new(), None);
    let mut best_rank = (usize::MAX, f64::INFINITY);
    for size in sizes {
        let mut model = new(size)?;
        let report = unless_stopped(|| model.fit(data, trainer))?;
        let score = match criterion {
            Criterion::Bic => model.bic(data)?,
            Criterion::Aic => model.aic(data)?,
            Criterion::Validation(rows) => -model.log_likelihood(rows)?,
        };
        let rank = (M::collapsed_columns(&report), score);
        if rank < best_rank {
            best_rank = rank;
            best = Some((size, model, report));
        }
        scores.push((size, score));
    }
    let none = || Error::new(ErrorKind::Setting, "there are no sizes to choose from", "give at least one");
    best.map(|(size, model, report)| Selection { size, model, report, scores }).ok_or_else(none)
}
