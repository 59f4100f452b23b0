//! Passes whose results merge, so that each chunk's part can be worked out where the chunk lies.

use efh_runtime::Result;
use efh_runtime::parameters::Parameters;

use crate::source::Source;

/// The passes of EM, in the order of their first use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// The number of rows, their weight and their gaps.
    Census,
    /// Each column's mean and range.
    Survey,
    /// Each statistic's mean.
    Means,
    /// The rows that starts are tried on.
    Sample,
    /// An E-step.
    Moments,
}

/// What some rows say on a [`Topic`]. The default is that of no rows.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// These merge by adding up.
    pub sums: Vec<f64>,
    /// These merge by keeping the least.
    pub least: Vec<f64>,
    /// Lists of one length, of which those with the highest first numbers are kept.
    pub records: Vec<Vec<f64>>,
    /// So many are.
    pub most_records: usize,
}

impl Answer {
    pub(crate) fn of_sums(sums: Vec<f64>) -> Self {
        Self { sums, ..Self::default() }
    }

    /// The answer of both sets of rows.
    #[must_use]
    pub fn merged(mut self, mut other: Self) -> Self {
        self.sums.resize(self.sums.len().max(other.sums.len()), 0.0);
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, more)| *sum += more);
        self.least.resize(self.least.len().max(other.least.len()), f64::INFINITY);
        self.least.iter_mut().zip(other.least).for_each(|(least, other)| *least = least.min(other));
        self.records.append(&mut other.records);
        self.most_records = self.most_records.max(other.most_records);
        keep_highest(&mut self.records, self.most_records, |record| record[0]);
        self
    }
}

/// Returns the highest key that it drops, or zero.
pub(crate) fn keep_highest<T>(entries: &mut Vec<T>, count: usize, key: fn(&T) -> f64) -> f64 {
    if entries.len() <= count {
        return 0.0;
    }
    let next = key(entries.select_nth_unstable_by(count, |a, b| key(b).total_cmp(&key(a))).1);
    entries.truncate(count);
    next
}

/// Some of the rows, and their place among all.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub source: &'a Source<'a>,
    /// Its share of all the weight.
    pub share: f64,
    /// The counted rows before it.
    pub first: usize,
}

/// A topic, with the parameters and the earlier findings that it needs.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a>(pub Topic, pub Option<&'a Parameters<f64>>, pub &'a Answer);

/// Chunks that lie on other machines.
pub(crate) trait Remote: Sync {
    fn gather(&self, query: Query<'_>) -> Result<Answer>;
}
