//! What all of a model's chains read: its clamps, and the kernels that were prepared for it.

use efh_runtime::contract::{Kernel, Side};
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::{Layer, Parameters};
use efh_runtime::units::Layout;

use super::Ladder;
use super::clamp::{Clamp, Clamps};
use crate::batch::{PairSlice, Steering};
use crate::kernels::{Odds, SmallProduct};

/// From this many rows on, a pass over all of them hides the latency of each, and tiles pay.
pub(super) const MANY_ROWS: usize = 6;

/// What all groups read.
pub(super) struct Shared<'m, T: Float> {
    pub parameters: &'m Parameters<T>,
    pub clamps: Clamps,
    /// What shifts the visible layer and the hidden one, where the model is small.
    pub small: [Option<SmallProduct<T>>; 2],
    /// The same in place of those, where both layers are bits.
    pub odds: Option<[Odds<T>; 2]>,
}

impl<'m, T: Float> Shared<'m, T> {
    /// For groups of `rows` rows.
    pub fn new(parameters: &'m Parameters<T>, clamps: Clamps, rows: usize) -> Self {
        let visible = matches!(clamps, (None, None)).then(|| odds::<T>(&parameters.visible));
        let odds = visible.flatten().and_then(|visible| Some([visible, odds::<T>(&parameters.hidden)?]));
        let small = Side::BOTH.map(|side| {
            let (own, other) = parameters.layers(side);
            let is_affine = own.layout.total.is_none() && own.layout.confined.is_empty();
            let pays = kernel(&other.layout) == Kernel::RowSums || rows < MANY_ROWS;
            (is_affine && pays && odds.is_none())
                .then(|| SmallProduct::new(&own.incoming, &own.bias, kernel(&other.layout)))?
        });
        Self { parameters, clamps, small, odds }
    }

    pub fn clamp(&self, side: Side) -> Option<&Clamp> {
        side.pick(&self.clamps.0, &self.clamps.1).as_ref()
    }
}

/// The most general kernel that any block of the layer needs.
#[inline(always)]
fn kernel(layout: &Layout) -> Kernel {
    layout.blocks.iter().map(|block| block.family.kernel).max().unwrap_or(Kernel::Dense)
}

/// The table of a small layer whose only statistics are its 0/1 values. Their ln r is one more bias.
fn odds<T: Float>(layer: &Layer<T>) -> Option<Odds<T>> {
    let (layout, support) = (&layer.layout, layer.layout.blocks[0].family.support);
    if !(layout.is_linear() && kernel(layout) == Kernel::RowSums && support.holds(0.0) && support.holds(1.0))
    {
        return None;
    }
    let tilt = layout.blocks[0].family.log_base(&[1.0]) - layout.blocks[0].family.log_base(&[0.0]);
    let bias: Vec<f64> = layer.bias[..layout.columns].iter().map(|bias| bias.to_f64() + tilt).collect();
    Odds::new(&layer.incoming, &bias)
}

/// The sweep of one group.
pub(super) struct Steered<'a, T: Float> {
    pub shared: &'a Shared<'a, T>,
    pub ladder: Option<&'a mut Ladder<T>>,
}

impl<T: Float> Steering<T> for Steered<'_, T> {
    fn condition(
        &mut self,
        rows: &mut PairSlice<T>,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
    ) {
        let Shared { clamps, small, .. } = self.shared;
        match (&mut self.ladder, &small[side as usize]) {
            (Some(ladder), _) => ladder.condition_clamped(parameters, side, rows, streams, clamps.0.as_ref()),
            (None, Some(small)) => {
                let (own, other) = side.order(&mut rows.visible, &mut rows.hidden);
                small.write(other.statistics.as_view(), own.eta.reborrow());
            }
            (None, None) => rows.condition(parameters, side),
        }
    }

    fn hold(
        &mut self,
        rows: &mut PairSlice<T>,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
        cells: &mut [f64],
    ) {
        if let Some(clamp) = self.shared.clamp(side) {
            clamp.hold(parameters.layers(side).0, rows.batch_mut(side), streams, cells);
        }
    }
}
