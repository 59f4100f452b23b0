//! Default settings train every family, on either side.

mod hidden;
mod visible;

use efh::nalgebra::{DMatrix, DVector};
use efh::prelude::*;

const UNITS: usize = 12;
const CAUSES: usize = 3;

/// Gives the model three fair hidden units, each of which switches a third of the visible units between
/// the natural parameters `off` and `on`; every other unit goes the opposite way.
fn plant<H: Harmonium>(mut model: Model<H>, off: &[f64], on: &[f64]) -> Model<H> {
    let statistics = model.statistics(Side::Visible);
    let (mut theta, mut w) = (DVector::zeros(statistics.len()), model.w());
    for (index, statistic) in statistics.iter().enumerate() {
        let (unit, a) = (index / off.len(), index % off.len());
        let (from, to) = if unit % 2 == 0 { (off[a], on[a]) } else { (on[a], off[a]) };
        theta[index] = from;
        if let Some(row) = statistic.index_in_w {
            w[(row, unit % CAUSES)] = to - from;
        }
    }
    // Each hidden unit turns as many units on as off, so a bias of zero leaves it fair.
    model.set_parameters(&theta, &DVector::zeros(CAUSES), &w).unwrap();
    model
}

/// Training rows and held-out rows.
fn draw<H: Harmonium>(model: &Model<H>) -> (Dataset, Dataset) {
    let samples = model.sample(3000, &Sampling::default()).unwrap();
    assert!(samples.is_exact);
    samples.visible.hold_out_every(3).unwrap()
}

/// The held-out scores of independent units, then of the model trained with default settings.
fn scores<H: Harmonium>(mut model: Model<H>, (train, held_out): &(Dataset, Dataset)) -> DMatrix<f64> {
    let mut baseline = model.clone();
    baseline.fit(train, &Independent::default()).unwrap();
    model.fit(train, &Pcd::default()).unwrap();
    DMatrix::from_columns(
        &[baseline, model].map(|model| model.log_probabilities(Side::Visible, held_out).unwrap()),
    )
}
