//! The Gibbs sweep. Sampling, tempering, annealing and the inference of missing cells each steer it.

use efh_runtime::contract::Side;
use efh_runtime::matrix::ViewMut;
use efh_runtime::numeric::{Float, Stream};
use efh_runtime::parameters::Parameters;

use super::{PairSlice, conditional};

/// What a sampler changes about a plain sweep.
pub(crate) trait Steering<T: Float> {
    /// Shifts the parameters of `side`.
    fn condition(
        &mut self,
        rows: &mut PairSlice<T>,
        parameters: &Parameters<T>,
        side: Side,
        _: &mut [Stream],
    ) {
        rows.condition(parameters, side);
    }

    /// Turns the free draws of `side` into draws given whatever is held. The cells are empty unless asked for.
    fn hold(
        &mut self,
        _: &mut PairSlice<T>,
        _: &Parameters<T>,
        _: Side,
        _: &mut [Stream],
        _cells: &mut [f64],
    ) {
    }
}

impl<T: Float> PairSlice<'_, T> {
    /// Draws `first` given the other layer, and then the other layer.
    pub fn sweep(
        &mut self,
        parameters: &Parameters<T>,
        first: Side,
        streams: &mut [Stream],
        steering: &mut impl Steering<T>,
    ) {
        for side in [first, first.other()] {
            self.resample(parameters, side, streams, &mut [], steering);
        }
    }

    /// Half a sweep. It also writes `cells`, about the origins, unless they are empty.
    pub fn resample(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
        cells: &mut [f64],
        steering: &mut impl Steering<T>,
    ) {
        steering.condition(self, parameters, side, streams);
        self.draw(parameters, side, streams, cells, steering);
    }

    /// The same from parameters that are shifted already.
    pub fn draw(
        &mut self,
        parameters: &Parameters<T>,
        side: Side,
        streams: &mut [Stream],
        cells: &mut [f64],
        steering: &mut impl Steering<T>,
    ) {
        let (layer, own) = (parameters.layers(side).0, self.batch_mut(side));
        let wanted = (!cells.is_empty()).then_some(ViewMut { values: cells, stride: layer.layout.columns });
        conditional::draws(layer, own.eta.as_view(), streams, own.statistics.reborrow(), wanted);
        steering.hold(self, parameters, side, streams, cells);
    }
}

/// A plain sweep.
impl<T: Float> Steering<T> for () {}
