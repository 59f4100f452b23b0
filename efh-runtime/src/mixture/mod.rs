//! What a program asks of mixtures and factor models, beyond what every harmonium has.

mod component;
pub(crate) mod lanes;
mod loadings;
mod outlines;
mod scores;
mod selection;

pub use component::Component;
pub use loadings::FactorAnalysis;
pub use selection::{Criterion, Selection, select_size};

use nalgebra::DMatrix;

use crate::contract::{Harmonium, Side};
use crate::data::Dataset;
use crate::model::Model;
use crate::numeric::Float;
use crate::{Error, ErrorKind, Result};

/// These need a mixture: a model whose hidden layer is one categorical unit.
impl<H: Harmonium, T: Float> Model<H, T> {
    /// p(component given row), with a row for each row of data.
    ///
    /// # Errors
    /// The model is no mixture, or the data does not suit it.
    pub fn responsibilities(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.component_count()?;
        self.conditional_means(Side::Hidden, data)
    }

    /// The most likely component of each row.
    ///
    /// # Errors
    /// As for [`responsibilities`](Self::responsibilities).
    pub fn predict(&self, data: &Dataset) -> Result<Vec<usize>> {
        Ok(self.responsibilities(data)?.transpose().column_iter().map(|shares| shares.argmax().0).collect())
    }

    fn component_count(&self) -> Result<usize> {
        if self.parameters.hidden.layout.is_one_category() {
            return Ok(self.feature_count());
        }
        let cause = format!("{} has no components, as its hidden layer is not one categorical unit", H::NAME);
        Err(Error::new(ErrorKind::Unavailable, cause, "declare `hidden = Mixture`"))
    }
}
