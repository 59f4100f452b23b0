//! Models that are conditional on a row's total, such as a document's length.

use super::Model;
use crate::contract::Harmonium;
use crate::layer::LARGEST_TOTAL;
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

impl<H: Harmonium, T: Float> Model<H, T> {
    /// A copy of a model with a block of counts, for rows whose counts add up to `total`.
    ///
    /// Scores of visible rows are always conditional on each row's own total. log Z, samples and whatever
    /// starts from hidden rows have no such row, and use this one.
    ///
    /// # Errors
    /// The model has no such block, or `total` is above 2²⁴.
    pub fn given_total(&self, total: usize) -> Result<Self> {
        if self.parameters.visible.layout.total.is_none() {
            let cause = "no block of this model is conditional on a total";
            return Err(Error::new(ErrorKind::Unavailable, cause, "use the model as it is"));
        }
        if total as f64 > LARGEST_TOTAL {
            let cause = format!("the total is {total}, and the limit is {LARGEST_TOTAL}");
            return Err(Error::new(ErrorKind::Limit, cause, "use a smaller one"));
        }
        Ok(Self { total: Some(total as f64), ..self.clone() })
    }

    /// The chosen total, or 0 for a model that needs none.
    pub(crate) fn chosen_total(&self) -> Result<f64> {
        match (self.parameters.visible.layout.total, self.total) {
            (Some(_), None) => Err(Error::new(
                ErrorKind::Setting,
                "the model is conditional on the total of a row's counts, and none was chosen",
                "call this on `model.given_total(total)?`",
            )),
            (_, total) => Ok(total.unwrap_or(0.0)),
        }
    }
}
