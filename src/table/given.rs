//! A table given some of its columns. One joint model can take any of them as covariates.

use efh_engine::{ColumnKey, Dataset, Imputation, Inference};
use efh_runtime::Result;

use super::Table;
use super::reader::Reader;

/// Most of a row is missing here, so its chains need longer than those of a few gaps.
const SWEEPS: usize = 200;

impl Table {
    /// The mean log-likelihood of the other modelled cells, given those of the `covariates`. Chains estimate it.
    ///
    /// # Errors
    /// A covariate is not modelled, or as for [`log_likelihood`](Self::log_likelihood).
    pub fn log_likelihood_given(
        &self,
        data: &Dataset,
        covariates: impl IntoIterator<Item = impl ColumnKey>,
    ) -> Result<f64> {
        // It cancels, and the copy should not estimate it again.
        self.log_z()?;
        let (given, mut table) = (self.only(data, covariates)?, self.clone());
        table.model.set_inference(Inference::chains(SWEEPS, 0))?;
        Ok(table.log_likelihood(data)?.mean - table.log_likelihood(&given)?.mean)
    }

    /// The data with every other modelled cell drawn anew, given the row's `covariates`.
    ///
    /// # Errors
    /// A covariate is not modelled, or as for [`impute`](Self::impute).
    pub fn sample_given(
        &self,
        data: &Dataset,
        covariates: impl IntoIterator<Item = impl ColumnKey>,
        seed: u64,
    ) -> Result<Dataset> {
        self.impute(&self.only(data, covariates)?, Imputation::Draw { seed })
    }

    /// With gaps for the other variables.
    fn only(&self, data: &Dataset, covariates: impl IntoIterator<Item = impl ColumnKey>) -> Result<Dataset> {
        let (places, mut is_hidden) =
            (Reader::new(&self.plan, data, None)?.places, vec![false; data.columns()]);
        places.iter().flatten().for_each(|&place| is_hidden[place] = true);
        for covariate in covariates {
            let variable =
                &self.plan.variables[self.plan.variable_of(self.plan.columns.find(&covariate.key())?)?.0];
            variable
                .columns
                .iter()
                .filter_map(|&column| places[column])
                .for_each(|place| is_hidden[place] = false);
        }
        data.with_missing(|_, place| is_hidden[place])
    }
}
