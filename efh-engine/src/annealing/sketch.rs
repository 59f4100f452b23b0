//! All that annealing takes from the data.

use efh_runtime::Result;
use efh_runtime::matrix::{Rows, dot};
use efh_runtime::numeric::Float;
use efh_runtime::parameters::{Layer, Parameters};

use crate::batch::CHUNK;
use crate::em::Islands;
use crate::feed::Baseline;
use crate::source::Source;

/// The most rows that are cut into pieces.
const ROWS: usize = 1000;

/// It is measured from a model's origins, and holds for any other parameters about the same ones.
pub(crate) struct Sketch {
    /// Independent units with the data's moments.
    pub(super) independent: Parameters<f64>,
    /// The share and the visible parameters of each piece of the data, unless one piece describes it as well.
    pub(crate) pieces: Option<(Vec<f64>, Rows<f64>)>,
    /// The statistics of some whole rows.
    pub(super) rows: Rows<f64>,
}

impl Sketch {
    pub fn of<T: Float>(model: &Parameters<T>, data: &Source<'_>) -> Result<Self> {
        let mut independent = Baseline::of::<T>(model, data)?.independent;
        independent.move_origin(&model.visible.origin);

        let (layer, mut cells) = (&independent.visible, vec![0.0; independent.visible.layout.columns]);
        let spaced = data.counted_rows().step_by(data.counted().div_ceil(CHUNK).max(1));
        let whole = Vec::from_iter(spaced.filter(|&row| !data.is_incomplete(row, &mut cells)));
        let mut rows = Rows::new(whole.len(), layer.layout.width);
        data.read::<f64>(layer, whole.iter().copied(), &mut cells, rows.view_mut(0..whole.len()));
        // A piece's share would depend on the total.
        let pieces = layer.layout.total.is_none().then(|| Islands::pieces(data, layer, ROWS)).transpose()?;
        let pieces =
            pieces.map(|mut pieces| (pieces.shares(), pieces.parameters(layer))).filter(|(shares, etas)| {
                let by_chance = (shares.len() * layer.layout.coupled_order.len()) as f64
                    / data.counted().min(ROWS) as f64;
                shares.len() > 1 && gain(layer, shares, etas) > by_chance
            });
        Ok(Self { independent, pieces, rows })
    }
}

/// The nats by which a mixture of well parted pieces describes a row better than the `layer`'s own biases.
fn gain(layer: &Layer<f64>, shares: &[f64], etas: &Rows<f64>) -> f64 {
    let (mut means, mut gain) = (vec![0.0; layer.layout.width], 0.0);
    for (share, eta) in shares.iter().zip(etas.view(0..shares.len()).iter()) {
        layer.write_means(eta, &mut means);
        let log_density = |eta: &[f64]| dot(eta, &means) - layer.log_partition(eta);
        gain += share * (share.ln() + log_density(eta) - log_density(&layer.bias));
    }
    gain
}
