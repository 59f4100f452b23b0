//! Totals, constraints and improper models, against enumeration and their definitions.

mod constraints;
mod supports;
mod totals;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

/// The model with θ, λ and W, the last given row by row.
fn with<H: Harmonium, T: efh::Float>(
    model: Model<H, T>,
    theta: &[f64],
    lambda: &[f64],
    w: &[f64],
) -> efh::Result<Model<H, T>> {
    let w = DMatrix::from_row_slice(w.len() / model.feature_count(), model.feature_count(), w);
    model.with_parameters(&DVector::from_row_slice(theta), &DVector::from_row_slice(lambda), &w)
}
