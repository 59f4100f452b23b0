//! Information criteria.

use efh_runtime::Result;
use efh_runtime::contract::{Side, Support};
use efh_runtime::units::Layout;

use crate::data::Data;
use crate::model::Model;

impl Model {
    pub fn free_parameters(&self) -> usize {
        let (visible, hidden) = (self.layout(Side::Visible), self.layout(Side::Hidden));
        let redundant = |layout: &Layout| {
            layout
                .units
                .iter()
                .filter(|unit| matches!(unit.family.support, Support::Categories | Support::Counts))
                .count()
        };
        let [own, other] = [visible, hidden].map(|layout| layout.positions().count() - redundant(layout));
        let [rows, columns] =
            [visible, hidden].map(|layout| layout.coupled_order.len().saturating_sub(redundant(layout)));
        if hidden.is_quadratic() {
            let rank = rows.min(columns);
            return own + rows * rank - rank * rank.saturating_sub(1) / 2;
        }
        own + other + rows * columns
    }

    pub fn aic(&self, data: &dyn Data) -> Result<f64> {
        self.penalised(data, |_| 2.0)
    }

    pub fn bic(&self, data: &dyn Data) -> Result<f64> {
        self.penalised(data, f64::ln)
    }

    /// `each` is the cost of a parameter for rows of some total weight.
    fn penalised(&self, data: &dyn Data, each: fn(f64) -> f64) -> Result<f64> {
        let (mean, weight) = self.log_likelihood_and_weight(data.supply())?;
        Ok(each(weight) * self.free_parameters() as f64 - 2.0 * weight * mean)
    }
}
