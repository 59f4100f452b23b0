//! The distribution of a cell given the rest of its row, and how surprising its value is there.

use std::fmt;

use efh_engine::internals::DatasetBuilder;
use efh_engine::nalgebra::DMatrix;
use efh_engine::{ColumnKey, Dataset};
use efh_runtime::Result;

use super::Table;
use super::reader::Reader;
use super::variable::{Coded, Coding, Value};

/// The rows whose probabilities are held at once.
const BLOCK: usize = 1 << 14;

/// The distribution of one cell of a [`Table`], given the rest of its row.
#[derive(Clone)]
pub struct Prediction<'t> {
    coding: &'t Coding,
    /// The column's place among its variable's.
    member: usize,
    /// Those of the variable's categories.
    probabilities: Vec<f64>,
}

impl Table {
    /// The distribution of a column in each row, given the row's other cells. What the column holds is not used, nor
    /// are other dummies of its variable, and data with names may lack them.
    ///
    /// # Errors
    /// The table does not model the column, or as for [`impute`](Self::impute).
    pub fn predict(&self, data: &Dataset, column: impl ColumnKey) -> Result<Vec<Prediction<'_>>> {
        let (index, member) = self.plan.variable_of(self.plan.columns.find(&column.key())?)?;
        let probabilities =
            self.model.class_probabilities(&Reader::new(&self.plan, data, Some(index))?.codes()?, index)?;
        let coding = &self.plan.variables[index].coding;
        Ok(probabilities
            .row_iter()
            .map(|row| Prediction { coding, member, probabilities: row.iter().copied().collect() })
            .collect())
    }

    /// Each cell's surprise given the rest of its row: −ln of the chance of a value that is at least as extreme. So
    /// about one true cell in a thousand has 7 or more, in any column.
    ///
    /// The result has the data's shape and names. It is missing where the data is, and in columns that are not modelled.
    ///
    /// # Errors
    /// As for [`impute`](Self::impute).
    pub fn surprise(&self, data: &Dataset) -> Result<Dataset> {
        let reader = Reader::new(&self.plan, data, None)?;
        let (codes, mut builder) = (reader.codes()?.without_weights(), DatasetBuilder::new(data.columns())?);
        for first in (0..data.rows()).step_by(BLOCK) {
            let block = codes.select_rows(first..data.rows().min(first + BLOCK))?;
            let mut cells = DMatrix::repeat(data.columns(), block.rows(), f64::NAN);
            for (index, variable) in self.plan.variables.iter().enumerate() {
                for (row, shares) in
                    self.model.class_probabilities(&block, index)?.transpose().column_iter().enumerate()
                {
                    let surprise = surprise(
                        &variable.coding,
                        reader.read(variable, first + row, None)?,
                        shares.as_slice(),
                    );
                    let places = variable.columns.iter().filter_map(|&column| reader.places[column]);
                    places
                        .filter(|&place| !data.is_missing(first + row, place))
                        .for_each(|place| cells[(place, row)] = surprise);
                }
            }
            cells.as_slice().chunks_exact(data.columns()).try_for_each(|row| builder.push_with_gaps(row))?;
        }
        data.names().into_iter().try_fold(builder.finish()?, Dataset::with_names)
    }
}

fn surprise(coding: &Coding, Coded { code, log_share, tails: [below, above] }: Coded, shares: &[f64]) -> f64 {
    let Some(code) = code else { return 0.0 - log_share };
    let chance = if coding.is_ordered() {
        let [less, more] = [&shares[..code], &shares[code + 1..]].map(|side| side.iter().sum::<f64>());
        2.0 * (less + below * shares[code]).min(more + above * shares[code])
    } else {
        shares.iter().filter(|&&share| share <= shares[code]).sum()
    };
    0.0 - chance.clamp(f64::MIN_POSITIVE, 1.0).ln()
}

impl<'t> Prediction<'t> {
    /// The mean, or `None` for labels. That of a dummy is the chance that it is on, and that of a date is a number for
    /// [`text`](Self::text).
    pub fn mean(&self) -> Option<f64> {
        match self.coding {
            Coding::Numbers(bins, _) => Some(bins.expectation(&self.probabilities)),
            Coding::Dummies(_) => Some(self.probabilities[self.member]),
            Coding::Labels(_) => None,
        }
    }

    /// The number that has this share of the distribution below it: 0.5 gives the median. `None` for labels and
    /// dummies, and for a share that is not from 0 to 1.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let (Coding::Numbers(bins, _), true) = (self.coding, (0.0..=1.0).contains(&share)) else {
            return None;
        };
        let (mut left, mut bin) = (share, 0);
        while bin + 1 < bins.count() && left >= self.probabilities[bin] {
            (left, bin) = (left - self.probabilities[bin], bin + 1);
        }
        Some(bins.quantile(bin, (left / self.probabilities[bin]).min(1.0)))
    }

    /// Each label with its probability. A column of numbers has none: see [`probability`](Self::probability).
    pub fn labels(&self) -> Vec<(&'t str, f64)> {
        match self.coding {
            Coding::Numbers(..) => Vec::new(),
            Coding::Labels(vocabulary) => vocabulary.probabilities(&self.probabilities).collect(),
            Coding::Dummies(dummies) => {
                let ([off, on], share) = (&dummies.words[self.member], self.probabilities[self.member]);
                vec![(off, 1.0 - share), (on, share)]
            }
        }
    }

    /// The probability of a label, a whole number, a date or a shared value, as a file would have it. Any other number
    /// gets its density. `None` if the text is none of the column's values.
    pub fn probability(&self, value: &str) -> Option<f64> {
        let coded = self.coding.encode(&Value::Text(value.into())).ok()?;
        match self.coding {
            Coding::Numbers(..) => Some(self.probabilities[coded.code?] * coded.log_share.exp()),
            Coding::Labels(vocabulary) => Some(self.labels()[vocabulary.find(value)?].1),
            Coding::Dummies(_) => Some(self.labels()[coded.code?].1),
        }
    }

    /// What [`Table::impute`] would put in the cell, as text.
    pub fn best_guess(&self) -> String {
        self.coding.best_guess(self.member, &self.probabilities).text().into_owned()
    }

    /// A mean or a quantile as the column writes it, which for a date is its spelling.
    pub fn text(&self, number: f64) -> String {
        let number = if let Coding::Numbers(bins, _) = self.coding { bins.rounded(number) } else { number };
        self.coding.show(number).text().into_owned()
    }
}

impl fmt::Debug for Prediction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Prediction").field("best_guess", &self.best_guess()).finish_non_exhaustive()
    }
}
