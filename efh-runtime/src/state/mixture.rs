//! The parameters of a model with one categorical hidden unit, seen as components.
//!
//! Component k has the parameters θ + Wₖ and the weight πₖ ∝ exp(λₖ + A(θ + Wₖ)). For counts with a total,
//! Wₖ is shifted so that their A is zero, which leaves π the same for every total.

use super::{Half, Parameters, Sums};
use crate::contract::Side;
use crate::exact::log_sum_exp;
use crate::kernels::{Rows, View, ViewMut, with_scratch};
use crate::layer::Layer;
use crate::numeric::Float;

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

impl Parameters<f64> {
    /// Sets the components, which must agree in their uncoupled parameters. θ is `reference` elsewhere.
    pub fn set_components<L: Layer>(&mut self, reference: &[f64], weights: &[f64], etas: &mut Rows<f64>) {
        let (coupled, end) = (self.visible.layout.coupled, self.visible.layout.statistics().end);
        self.visible.bias[..coupled].copy_from_slice(&reference[..coupled]);
        self.visible.bias[coupled..end].copy_from_slice(&etas.row(0)[coupled..end]);
        for component in 0..weights.len() {
            for (position, (eta, theta)) in
                etas.row(component).iter().zip(reference).enumerate().take(coupled)
            {
                self.set_weight(Side::Visible, position, component, eta - theta);
            }
        }
        self.normalise_counts();
        for (component, weight) in weights.iter().enumerate() {
            self.write_component(component, etas.row_mut(component));
            let mut partition = [0.0];
            self.visible.add_log_partitions::<L>(View::single(etas.row(component)), &mut partition);
            self.hidden.bias[component] = weight.ln() - partition[0];
        }
    }

    /// Turns hybrid − model moments into the gradient of a model whose counts are normalised anew after
    /// every change: what would only scale a component's probabilities is taken out.
    pub fn project_counts(&self, gradient: &mut Sums) {
        let Some(counts) = self.mixed_counts() else { return };
        with_scratch(self.visible.bias.len(), |eta| {
            for component in 0..self.hidden.layout.coupled_order.len() {
                self.write_component(component, eta);
                let partition = log_sum_exp(&eta[counts.clone()]);
                let excess: f64 =
                    counts.clone().map(|position| gradient.cross.get(position, component)).sum();
                for position in counts.clone() {
                    let share = excess * (eta[position] - partition).exp();
                    gradient.cross.set(position, component, gradient.cross.get(position, component) - share);
                    gradient.visible[position] -= share;
                }
            }
        });
    }
}

impl Half<f64> {
    /// A′ for one row of parameters.
    pub fn write_means<L: Layer>(&self, eta: &[f64], means: &mut [f64]) {
        self.means::<L>(View::single(eta), ViewMut::single(means));
    }
}
