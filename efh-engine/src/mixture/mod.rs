//! What a program asks of mixtures and factor models, beyond what every harmonium has.

mod component;
mod criteria;
mod loadings;
mod outlines;

use efh_runtime::contract::Side;
use efh_runtime::{Error, ErrorKind, Result};
use nalgebra::DMatrix;

pub use component::Component;
pub(crate) use component::assign_components;
pub use loadings::FactorAnalysis;

use crate::data::Dataset;
use crate::model::Model;

impl Model {
    pub fn responsibilities(&self, data: &Dataset) -> Result<DMatrix<f64>> {
        self.component_count()?;
        self.conditional_means(Side::Hidden, data)
    }

    pub fn predict(&self, data: &Dataset) -> Result<Vec<usize>> {
        Ok(self.responsibilities(data)?.transpose().column_iter().map(|shares| shares.argmax().0).collect())
    }

    fn component_count(&self) -> Result<usize> {
        if self.is_mixture() {
            return Ok(self.feature_count());
        }
        let cause = format!(
            "{} has no components, as its hidden layer is not one categorical unit",
            self.spec.finite_z.model
        );
        Err(Error::new(ErrorKind::Unavailable, cause, "declare `hidden = Mixture`"))
    }
}
