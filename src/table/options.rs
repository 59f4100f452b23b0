//! What a program may decide about a table, in place of the survey.

use efh_engine::ColumnKey;
use efh_engine::internals::Key;

/// How a [`Table`](super::Table) models a column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ColumnUnit {
    /// As numbers, in as many bins as suit them.
    Numbers,
    /// As numbers, in at most so many bins: from 1 to 1,024.
    Bins(usize),
    /// As labels without an order, even if they are numbers.
    Labels,
    /// As these labels, from the lowest to the highest. [`ColumnUnit::ordered`] makes it.
    Ordered(Vec<String>),
    /// As dates or times.
    Dates(DateOrder),
    /// Not at all.
    LeftOut,
}

impl ColumnUnit {
    /// These labels, from the lowest to the highest.
    pub fn ordered(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::Ordered(labels.into_iter().map(|label| label.as_ref().to_owned()).collect())
    }
}

/// How a date such as `03/04/2021` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// It is in April.
    DayFirst,
    /// It is in March.
    MonthFirst,
}

/// Overrides some of what [`Table::fit`](super::Table::fit) would pick. Setters never fail; `fit` checks them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableOptions {
    pub(super) units: Vec<(Key<'static>, ColumnUnit)>,
    pub(super) date_order: Option<DateOrder>,
    pub(super) decimal_comma: Option<bool>,
    pub(super) hidden_units: Option<usize>,
}

impl TableOptions {
    /// No overrides.
    pub fn new() -> Self {
        Self::default()
    }

    /// Models a column, given by name or index, in this way. The last choice for a column counts.
    pub fn column(mut self, column: impl ColumnKey, unit: ColumnUnit) -> Self {
        self.units.push((column.key().into_owned(), unit));
        self
    }

    /// The order in every column of dates that could be read in both ways.
    pub fn date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// Whether `1,200 €` is 1.2, in every column of amounts that could be read in both ways.
    pub fn decimal_comma(self, is_comma: bool) -> Self {
        Self { decimal_comma: Some(is_comma), ..self }
    }

    /// The number of hidden units.
    pub fn hidden_units(self, count: usize) -> Self {
        Self { hidden_units: Some(count), ..self }
    }
}
