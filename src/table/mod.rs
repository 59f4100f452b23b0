//! A model of any table. A `survey` of the columns gives a `plan`, in which each `variable` is one categorical unit.
//! The `reader` turns rows into their codes for an assembled model, and the `writer` turns its results back.

mod amounts;
mod columns;
mod dates;
mod dummies;
mod fit;
mod given;
#[cfg(feature = "pictures")]
mod histograms;
mod impute;
mod options;
mod plan;
mod pooled;
mod prediction;
mod puzzle;
mod reader;
mod sample;
mod survey;
mod variable;
mod vocabulary;
mod writer;

use std::fmt;
use std::sync::OnceLock;

use efh_engine::{AutomaticReport, Data, Dataset, Estimate, LogZ};
use efh_runtime::{Result, Side};

#[cfg(feature = "pictures")]
pub(crate) use histograms::Histogram;
pub use options::{ColumnUnit, DateOrder, TableOptions};
pub(crate) use plan::Plan;
pub use pooled::Pooled;
pub use prediction::Prediction;
#[cfg(feature = "files")]
pub(crate) use {
    amounts::{Amounts, MOST_DECIMALS},
    columns::Columns,
    dates::Calendar,
    dummies::Dummies,
    variable::{Coding, Notation, Variable},
    vocabulary::Vocabulary,
};

use self::reader::{Reader, coded};
use crate::model::{Assembled, Model};

/// One joint model of a table's columns, as they come: numbers, labels, dates and dummies, with or without gaps.
///
/// It fills in gaps, predicts any column, draws rows and finds odd cells.
///
/// ```
/// use efh::prelude::*;
///
/// let data = Dataset::from_rows((0..60).map(|row| [Some(row % 3), (row > 0).then_some(10 + row % 3)]))?;
/// let table = Table::fit(&data, &Automatic::default())?;
/// assert_eq!(table.impute(&data, Imputation::Mean)?.get(0, 1), Some(10.0));
/// # Ok::<(), efh::Error>(())
/// ```
#[derive(Clone)]
pub struct Table {
    pub(crate) plan: Plan,
    pub(crate) model: Model<Assembled>,
    report: AutomaticReport,
    log_z: OnceLock<LogZ>,
}

impl Table {
    pub(crate) fn new(plan: Plan, model: Model<Assembled>, report: AutomaticReport) -> Self {
        Self { plan, model, report, log_z: OnceLock::new() }
    }

    /// A line for each column, with its unit or the reason that it is left out, and one for the hidden layer.
    pub fn explain(&self) -> String {
        let (units, chosen) = (self.model.columns(Side::Hidden), self.report.chosen);
        format!(
            "{}\n{units} hidden units, trained for {} epochs with an L1 penalty of {:.1e}",
            self.plan, chosen.epochs, chosen.l1
        )
    }

    /// The penalties that were tried, each with the mean log-probability of a hidden cell of the held-out rows. The
    /// chosen one has the penalty and the epochs of the last run, which took all the rows.
    pub fn report(&self) -> &AutomaticReport {
        &self.report
    }

    /// The mean log-likelihood of the observed cells in the modelled columns. The first call may take some seconds to
    /// estimate log Z.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute), and for [`Model::anneal`].
    pub fn log_likelihood(&self, data: &impl Data) -> Result<Estimate> {
        let (mut sum, mut weight) = (0.0, 0.0);
        data.supply().each(&mut |chunk| {
            weight += (0..chunk.rows()).map(|row| chunk.weight(row)).sum::<f64>();
            let reader = Reader::new(&self.plan, chunk, None)?;
            reader.codes_with(None, &mut |row, _, coded| sum += chunk.weight(row) * coded.log_share).map(drop)
        })?;
        let codes = coded(data.supply(), |chunk: &Dataset| Reader::new(&self.plan, chunk, None)?.codes())?;
        let mut estimate = self.model.log_likelihood_given(&codes, self.log_z()?)?;
        estimate.mean += sum / weight;
        Ok(estimate)
    }

    fn log_z(&self) -> Result<&LogZ> {
        if let Some(known) = self.log_z.get() {
            return Ok(known);
        }
        let log_z = self.model.engine.estimate_own_log_z()?;
        Ok(self.log_z.get_or_init(|| log_z))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Table")
            .field("columns", &self.plan.columns.count)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
