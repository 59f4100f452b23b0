//! Like columns share what is known of their means.

use efh_runtime::numeric::Float;
use efh_runtime::parameters::Layer;
use efh_runtime::units::{Layout, Unit};

use crate::newton::match_moments;

/// Visits each discrete unit of one statistic, with its position and how far its block's mean is above its own.
pub(super) fn each<T: Float>(layout: &Layout, means: &[T], mut visit: impl FnMut(&Unit, usize, f64)) {
    for units in layout.blocks.iter().map(|block| &layout.units[block.units.clone()]) {
        let support = units[0].family.support;
        if units[0].len() == 1 && support.step() > 0.0 && !support.has_vectors() {
            let mean = |unit: &Unit| means[unit.parts[0].start].to_f64();
            let pooled = units.iter().map(mean).sum::<f64>() / units.len() as f64;
            units.iter().for_each(|unit| visit(unit, unit.parts[0].start, pooled - mean(unit)));
        }
    }
}

/// Sets those units' biases to match their `means`, moved a `share` of the way to the pooled ones.
pub(super) fn set_biases(layer: &mut Layer<f64>, means: &[f64], share: f64) {
    each(&layer.layout, means, |unit, position, gap| {
        if share * gap != 0.0 {
            match_moments(unit, &[means[position] + share * gap], &mut layer.bias[position..=position]);
        }
    });
}
