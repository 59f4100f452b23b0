//! The parameters of a model with one categorical hidden unit, seen as components.
//!
//! Component k has the parameters θ + Wₖ and the weight πₖ ∝ exp(λₖ + A(θ + Wₖ)). For counts with a total,
//! Wₖ is shifted so that their A is zero, which leaves π the same for every total.

use super::Parameters;
use crate::contract::Side;
use crate::matrix::with_scratch;
use crate::numeric::{Float, log_sum_exp};
use crate::{Error, ErrorKind, Result};

impl<T: Float> Parameters<T> {
    /// θ + Wₖ, for a total of 1.
    pub fn write_component(&self, component: usize, eta: &mut [f64]) {
        let layout = &self.visible.layout;
        eta.iter_mut().zip(&self.visible.bias).for_each(|(eta, bias)| *eta = bias.to_f64());
        (0..layout.coupled)
            .for_each(|position| eta[position] += self.weight(Side::Visible, position, component));
        layout.total.into_iter().for_each(|total| eta[total] = 1.0);
    }

    /// The positions of the counts, if the model is a mixture of them.
    pub fn mixed_counts(&self) -> Option<std::ops::Range<usize>> {
        let layout = &self.visible.layout;
        let counts =
            layout.blocks.iter().find(|block| block.total.is_some() && !layout.total_scales_lambda)?;
        Some(counts.runs[0].clone())
    }

    /// Refuses a mixture of counts.
    pub fn expect_chains_can_train(&self) -> Result<()> {
        let cause = "a mixture of counts has a λ for each total, which chains do not learn";
        self.mixed_counts().map_or(Ok(()), |_| {
            Err(Error::new(ErrorKind::Unavailable, cause, "fit an `efh::Model` with `Em` or `Exact`"))
        })
    }

    /// Makes A of the counts zero in every component of a mixture. Other models stay as they are.
    pub fn normalise_counts(&mut self) {
        let Some(counts) = self.mixed_counts() else { return };
        with_scratch(self.visible.bias.len(), |eta| {
            for component in 0..self.hidden.layout.coupled_order.len() {
                self.write_component(component, eta);
                let excess = log_sum_exp(&eta[counts.clone()]);
                for position in counts.clone() {
                    let weight = self.weight(Side::Visible, position, component) - excess;
                    self.set_weight(Side::Visible, position, component, weight);
                }
            }
        });
    }
}
