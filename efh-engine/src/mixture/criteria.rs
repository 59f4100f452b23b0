//! Information criteria.

use efh_runtime::Result;
use efh_runtime::contract::{Side, Support};
use efh_runtime::units::Layout;

use crate::data::{Amount, Data};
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
            let count = own + rows * rank - rank * rank.saturating_sub(1) / 2;
            return count.min(saturated(visible));
        }
        let is_latent_class = hidden.is_one_category() && visible.states().is_some();
        (own + other + rows * columns).min(if is_latent_class { saturated(visible) } else { usize::MAX })
    }

    pub fn aic(&self, data: &dyn Data) -> Result<f64> {
        self.penalised(data, |_| 2.0)
    }

    pub fn bic(&self, data: &dyn Data) -> Result<f64> {
        self.penalised(data, f64::ln)
    }

    /// `each` is the cost of a parameter for some number of observations.
    fn penalised(&self, data: &dyn Data, each: fn(f64) -> f64) -> Result<f64> {
        let (mean, Amount { weight, rows }) = self.log_likelihood_and_amount(data.supply())?;
        // Weights that add up to less than the rows are shares, and do not count observations.
        let weight = weight.max(rows as f64);
        Ok(each(weight) * self.free_parameters() as f64 - 2.0 * weight * mean)
    }
}

/// The parameters of any distribution over a finite layer, or of any normal one over a quadratic layer. A model with
/// more is not identified, and fits no better for them.
fn saturated(visible: &Layout) -> usize {
    match visible.states() {
        Some(states) => (states - 1.0) as usize,
        None if visible.is_quadratic() => visible.columns * (visible.columns + 3) / 2,
        None => usize::MAX,
    }
}
