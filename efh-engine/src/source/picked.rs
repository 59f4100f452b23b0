//! The rows of a source that a sum is over.

use std::ops::Range;

use super::Source;

/// The rows that a sum is over.
#[derive(Clone, Copy)]
pub(crate) enum Picked<'a> {
    /// All those whose weight is not zero.
    Counted,
    Listed(&'a [usize]),
}

impl Picked<'_> {
    pub fn count(self, source: &Source<'_>) -> usize {
        if let Self::Listed(rows) = self { rows.len() } else { source.counted() }
    }

    /// The number of places, each of which holds at most one row.
    pub fn places(self, source: &Source<'_>) -> usize {
        if let Self::Listed(rows) = self { rows.len() } else { source.rows() }
    }

    /// Replaces `rows` with those at `places`.
    pub fn list(self, source: &Source<'_>, places: Range<usize>, rows: &mut Vec<usize>) {
        rows.clear();
        match self {
            Self::Listed(listed) => rows.extend_from_slice(&listed[places]),
            Self::Counted if source.counted() == source.rows() => rows.extend(places),
            Self::Counted => rows.extend(places.filter(|&row| source.weight(row) > 0.0)),
        }
    }
}
