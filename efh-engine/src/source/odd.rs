//! What becomes of a value that a model cannot take.

/// What a model makes of an *odd* value in the rows that it scores, transforms or imputes: one outside its
/// column's support, one too large for the model's precision, or an unknown label.
///
/// Training always refuses such a value. So does a block of counts with a total, which the value would
/// leave unknown. NaN in a slice is always an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OddValues {
    /// The call fails, and names the row and the column.
    #[default]
    Refuse,
    /// The cell counts as missing.
    Missing,
    /// The row has a log-probability of −∞ and a free energy of +∞. For features and imputations the cell
    /// counts as missing.
    Impossible,
}
