//! log Z, remembered for each total until the parameters change.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use efh_runtime::Result;
use efh_runtime::contract::Side;
use efh_runtime::units::MOST_TERMS;

use super::Model;
use crate::exact::Summation;
use crate::source::Source;

#[derive(Default)]
pub(super) struct Normalisers(Mutex<BTreeMap<u64, f64>>);

impl Normalisers {
    pub fn known(&self) -> MutexGuard<'_, BTreeMap<u64, f64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Normalisers {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.known().clone()))
    }
}

impl Model {
    /// Refuses at once rows whose totals together need more than one sum may take.
    pub(super) fn expect_affordable_totals(&self, source: &Source<'_>) -> Result<()> {
        let layout = self.layout(Side::Visible);
        if source.totals(layout).all(|total| self.normalisers.known().contains_key(&total.to_bits())) {
            return Ok(());
        }
        Summation::new(&self.parameters.converted(), MOST_TERMS / source.distinct_totals(layout)).map(drop)
    }

    /// log Z for statistics measured from the origins. `total` is 0 for a model that needs none.
    pub(crate) fn log_z_about_origins(&self, total: f64) -> Result<f64> {
        if let Some(&known) = self.normalisers.known().get(&total.to_bits()) {
            return Ok(known);
        }
        let parameters = self.parameters.converted();
        let mut summation = Summation::new(&parameters, MOST_TERMS)?;
        summation.total = total;
        let log_z = summation.log_z(&parameters)?;
        self.normalisers.known().insert(total.to_bits(), log_z);
        Ok(log_z)
    }
}
